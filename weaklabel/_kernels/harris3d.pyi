import numpy as np

class ScaleSpace:
    def __init__(
        self,
        height: int,
        width: int,
        first_level: int,
        n_levels: int,
        lags: list[int],
        reach: float,
        duration: float,
        k: float,
        threshold: float,
        border: int,
    ) -> None: ...
    def push(self, gray: np.ndarray, detect: bool) -> np.ndarray: ...
    def describe(self, points: np.ndarray, descriptors: np.ndarray) -> None: ...
