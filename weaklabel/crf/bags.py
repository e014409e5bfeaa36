"""Bags of instances and their labels, as users give them and as training reads them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from weaklabel.errors import InputError


@dataclass(frozen=True, eq=False)
class Bag:
    """The instances (snippets or tracklets) of one video. It may have none.

    Attributes:
        action: Instances x features.
        role: Instances x features. Without them, roles are told from the action features.
        global_: One vector for the whole bag.
    """

    action: np.ndarray
    role: np.ndarray | None = None
    global_: np.ndarray | None = None


Bags = Iterable[Bag | np.ndarray]


@dataclass(frozen=True, eq=False)
class Stack:
    """Bags end to end: bag i owns the rows from `offsets[i]` to `offsets[i + 1]`, and row i of `global_`."""

    action: np.ndarray
    role: np.ndarray | None
    global_: np.ndarray
    offsets: np.ndarray

    @cached_property
    def variances(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the action, role and global features, which are centred."""
        action = mean_squares(self.action)
        return action, action if self.role is None else mean_squares(self.role), mean_squares(self.global_)

    def reduce(self, operation: np.ufunc, rows: np.ndarray) -> np.ndarray:
        """Each bag's sum or maximum of `rows`, which has one for each instance. An empty bag gets zeros."""
        filled = np.diff(self.offsets) > 0
        result = np.zeros((len(filled), rows.shape[1]))
        result[filled] = operation.reduceat(rows, self.offsets[:-1][filled])
        return result

    def bags(self) -> list[Bag]:
        """Views of the bags."""
        return [
            Bag(self.action[start:end], None if self.role is None else self.role[start:end], vector)
            for (start, end), vector in zip(pairwise(self.offsets), self.global_, strict=True)
        ]


def mean_squares(rows: np.ndarray) -> np.ndarray:
    """Of each column, without a second copy of `rows`."""
    return np.einsum("ij,ij->j", rows, rows, dtype=np.float64) / len(rows)


def aligned_zeros(n_rows: int, width: int) -> np.ndarray:
    """Float32 rows for the product kernels: widened to a multiple of 16, each starting a cache line."""
    width += -width % 16
    buffer = np.zeros(n_rows * width + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + n_rows * width].reshape(n_rows, width)


def aligned_copy(rows: np.ndarray) -> np.ndarray:
    """`rows`, in `aligned_zeros`."""
    copy = aligned_zeros(*rows.shape)
    copy[:, : rows.shape[1]] = rows
    return copy


def as_numbers(values: ArrayLike, what: str) -> np.ndarray:
    """`values` as a numeric array, without a copy if they are one."""
    try:
        array = np.asarray(values)
        return array if array.dtype.kind in "fiub" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a dense array of numbers: {error}") from error


def _instances(values: ArrayLike, what: str) -> np.ndarray:
    array = as_numbers(values, what)
    if array.shape == (0,):
        return array.reshape(0, 0)
    if array.ndim != 2:
        raise InputError(f"{what} must be instances x features, but have shape {array.shape}")
    return array


def check_bags(bags: Bags) -> list[Bag]:
    """Each bag as a `Bag` of arrays whose shapes agree."""
    checked = []
    for i, given in enumerate(bags):
        bag = given if isinstance(given, Bag) else Bag(given)
        action = _instances(bag.action, f"the action features of bag {i}")
        role = None if bag.role is None else _instances(bag.role, f"the role features of bag {i}")
        if role is not None and len(role) != len(action):
            raise InputError(
                f"bag {i} has {len(action)} rows of action features but {len(role)} of role features"
            )
        vector = None if bag.global_ is None else as_numbers(bag.global_, f"the global features of bag {i}")
        if vector is not None and vector.ndim != 1:
            raise InputError(
                f"the global features of bag {i} must be a vector, but have shape {vector.shape}"
            )
        checked.append(Bag(action, role, vector))
    return checked


def check_labels(labels: ArrayLike, n_bags: int, what: str) -> np.ndarray:
    """Bags x labels of 1, 0 and NaN. A vector is one label."""
    table = as_numbers(labels, what).astype(np.float64)
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or len(table) != n_bags:
        raise InputError(f"{what} needs a row for each of the {n_bags} bags, but has shape {table.shape}")
    wrong = table[(table != 0) & (table != 1) & ~np.isnan(table)]
    if wrong.size:
        raise InputError(f"{what} may hold 1 (present), 0 (absent) and NaN (unknown), but holds {wrong[0]:g}")
    return table


def check_weights(sample_weight: ArrayLike | None, n_bags: int) -> np.ndarray:
    """A weight for each bag."""
    if sample_weight is None:
        return np.ones(n_bags)
    weights = as_numbers(sample_weight, "sample_weight").astype(np.float64)
    if weights.shape != (n_bags,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight needs a finite weight, 0 or more, for each of the {n_bags} bags")
    return weights
