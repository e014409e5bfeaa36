"""Count matrices, checked and laid out as the kernels read them."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from weaklabel import _kernels
from weaklabel.errors import InputError

Counts: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix

MAX_TOKENS = 2**31 - 1
WIDEST_VECTOR = 16


def check_integer(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def check_positive(name: str, value: object) -> None:
    """None passes: it asks for the value to be learned."""
    if value is not None and not (isinstance(value, Real) and 1e-6 <= float(value) <= 1e6):
        raise InputError(f"{name} must be None or a number from 1e-6 to 1e6, not {value!r}")


def check_counts(estimator: BaseEstimator, X: Counts, *, fitting: bool) -> sparse.csr_array:
    """`X` as int32 CSR with sorted indices and no stored zeros. The caller's matrix is never changed."""
    if not fitting:
        check_is_fitted(estimator)
    try:
        counts = sparse.csr_array(validate_data(estimator, X, reset=fitting, accept_sparse="csr"))
        counts.check_format()
    except ValueError as error:
        raise InputError(f"X must be a documents x words matrix of counts. {error}") from error
    if counts.data.min(initial=0) < 0:
        raise InputError(f"Negative values in data: X must hold counts, but has {counts.data.min()}")
    if counts.dtype.kind == "f" and (fractional := counts.data != np.rint(counts.data)).any():
        raise InputError(
            f"X must hold whole counts, but has {counts.data[fractional.argmax()]:g}; "
            "pass raw counts, not TF-IDF weights or normalised histograms"
        )
    if (tokens := counts.data.sum(dtype=float)) > MAX_TOKENS:
        raise InputError(f"X has {tokens:,.0f} tokens; the limit is {MAX_TOKENS:,}")
    if fitting and tokens == 0:
        raise InputError("X has no tokens: every count is 0")
    parts = (np.ascontiguousarray(part, np.int32) for part in (counts.data, counts.indices, counts.indptr))
    counts = sparse.csr_array(tuple(parts), shape=counts.shape)
    if not (counts.has_canonical_format and counts.data.all()):
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Aligned zeros whose last axis is rounded up to whole vectors."""
    return _kernels.gibbs.aligned_zeros((*shape[:-1], shape[-1] + -shape[-1] % WIDEST_VECTOR), dtype)


def padded(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A copy of `array` in `padded_zeros`."""
    result = padded_zeros(array.shape, dtype)
    result[..., : array.shape[-1]] = array
    return result


def document_lengths(counts: sparse.csr_array) -> np.ndarray:
    # Summing would first widen every count to 64 bits.
    return counts @ np.ones(counts.shape[1], np.int32)


@dataclass(frozen=True)
class Corpus:
    """The training tokens, which all chains share: document d is `words[starts[d] : starts[d + 1]]`."""

    counts: sparse.csr_array
    starts: np.ndarray
    words: np.ndarray

    @classmethod
    def from_counts(cls, counts: sparse.csr_array) -> "Corpus":
        starts = np.concatenate([[0], document_lengths(counts).cumsum(dtype=np.int64)])
        words = np.empty(starts[-1], np.int32)
        _kernels.gibbs.expand(counts.indices, counts.data, words)
        return cls(counts, starts, words)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)
