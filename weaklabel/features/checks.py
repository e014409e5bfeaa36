"""Checks of extractors' settings and frames. Each returns the value in the form that the kernels take."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from weaklabel.errors import InputError, unknown_name

# Past any pixel or frame number, and far from overflow.
LARGEST = 10_000_000


def number(name: str, value: object, low: float, high: float = LARGEST) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:,}, not {value!r}")
    return float(value)


def whole(name: str, value: object, low: int, high: int = LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def choice(name: str, value: str, known: Sequence[str]) -> str:
    if value not in known:
        raise unknown_name(name, value, known)
    return value


def table(name: str, rows: ArrayLike, positions: str, sizes: str) -> np.ndarray:
    """Rows of the named positions, then the named sizes, which must be positive."""
    columns = f"{positions} {sizes}".split()
    expected = f"{name} must be one or more rows of {', '.join(columns)}"
    try:
        array = np.array(rows, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}: {error}") from None
    if array.ndim != 2 or array.shape[1] != len(columns) or not len(array):
        raise InputError(f"{expected}, not an array of shape {array.shape}")
    bad = ~(np.abs(array) <= LARGEST)
    bad[:, len(positions.split()) :] |= array[:, len(positions.split()) :] <= 0
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(f"{name}: row {row + 1} cannot have a {columns[column]} of {array[row, column]:g}")
    return array


def check_frame(gray: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A contiguous grey frame, of the same `shape` as any earlier ones."""
    gray = np.asarray(gray)
    if gray.dtype != np.uint8 or gray.ndim != 2 or not gray.size:
        raise InputError(f"a frame must be (height, width) uint8 pixels, not {gray.shape} {gray.dtype}")
    if shape and gray.shape != shape:
        raise InputError(f"a frame has shape {gray.shape}, but earlier frames have {shape}")
    return np.ascontiguousarray(gray)
