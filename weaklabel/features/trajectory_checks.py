"""Checks of the trajectory extractor's settings and frames."""

from numbers import Integral

import numpy as np

from weaklabel.errors import InputError

LARGEST = 10_000_000


def whole(name: str, value: object, low: int, high: int = LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def check_frame(gray: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    gray = np.asarray(gray)
    if gray.dtype != np.uint8 or gray.ndim != 2 or gray.shape != (shape or gray.shape):
        raise InputError(f"frames must be grey, uint8 and of one size, not {gray.shape} {gray.dtype}")
    return np.ascontiguousarray(gray)
