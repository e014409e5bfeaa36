import numpy as np

class Voter:
    def __init__(
        self,
        height: int,
        width: int,
        longest_slice: int,
        subblocks: int,
        n_bins: int,
        signed_: bool,
        normals: np.ndarray,
        overlap: float,
    ) -> None: ...
    def push(
        self, gray: np.ndarray, tasks: np.ndarray, rectangles: np.ndarray, cells: int, pool: np.ndarray
    ) -> None: ...

def assemble(
    pool: np.ndarray,
    starts: np.ndarray,
    time_step: int,
    softening: float,
    whole: bool,
    descriptors: np.ndarray,
    energies: np.ndarray,
) -> None: ...
