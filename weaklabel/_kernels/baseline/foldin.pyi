import numpy as np

class Folder:
    def __init__(
        self,
        indptr: np.ndarray,
        indices: np.ndarray,
        repeats: np.ndarray,
        word_counts: np.ndarray,
        beta: float,
        prior: np.ndarray,
        rows: np.ndarray,
    ) -> None: ...
    def expect(
        self,
        first: int,
        last: int,
        n_steps: int,
        counts: np.ndarray,
        starts: np.ndarray | None = None,
        topics: np.ndarray | None = None,
    ) -> None: ...
    def sample(
        self, first: int, last: int, n_sweeps: int, counts: np.ndarray, seed: int, topics: np.ndarray
    ) -> None: ...
