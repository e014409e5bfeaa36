from collections.abc import Sequence

import numpy as np

class Tracker:
    def __init__(
        self,
        sizes: Sequence[tuple[int, int]],
        length: int,
        stride: int,
        patch_size: int,
        cells: int,
        time_cells: int,
        seed_gap: int,
        finest: int,
        max_per_frame: int,
        stabilize: bool,
    ) -> None: ...
    def push(self, gray: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def follow(self, gray: np.ndarray) -> None: ...
    def complete(self, gray: np.ndarray, steadied: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def drain(self, frame: int) -> tuple[np.ndarray, np.ndarray]: ...
    def corner_strengths(self) -> np.ndarray: ...
    def latest_flow(self, level: int) -> np.ndarray: ...
