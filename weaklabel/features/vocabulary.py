"""What `Codebook` and `FisherVector` share: a bounded fit, a vocabulary a block, additive statistics."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from weaklabel.errors import InputError
from weaklabel.parallel import one_thread
from weaklabel.state import Stateful

# Rows handled at once: enough for BLAS, few enough for the intermediate arrays to stay in cache.
CHUNK = 1024


class RowSample:
    """A uniform sample of at most `size` of the rows that are added, in bounded memory."""

    def __init__(self, size: int, random: np.random.Generator) -> None:
        self._size, self._random = size, random
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []
        self._held, self._cutoff = 0, 1.0

    def add(self, rows: np.ndarray) -> None:
        keys = self._random.random(len(rows))
        kept = keys <= self._cutoff
        self._parts.append((keys[kept], rows[kept]))
        self._held += int(kept.sum())
        if self._held > 2 * self._size:
            self.rows()

    def rows(self) -> np.ndarray:
        """The sample so far, in random order."""
        keys, rows = (np.concatenate(column) for column in zip(*self._parts, strict=True))
        order = np.argsort(keys)[: self._size]
        self._parts, self._held = [(keys[order], rows[order])], len(order)
        if self._held == self._size:
            self._cutoff = keys[order[-1]]
        return self._parts[0][1]


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of the centre nearest to each point."""
    half_norms = 0.5 * np.einsum("kd,kd->k", centres, centres)
    nearest = np.empty(len(points), np.int64)
    for start in range(0, len(points), CHUNK):
        closeness = points[start : start + CHUNK] @ centres.T
        closeness -= half_norms
        nearest[start : start + CHUNK] = closeness.argmax(axis=1)
    return nearest


class Vocabulary(Stateful, TransformerMixin, BaseEstimator):
    """Turns each set of descriptors, such as a video's, into one vector.

    To encode a stream, add up the `statistics` of its batches and pass the sum to `vectors`.
    """

    blocks: Mapping[str, int] | Sequence[int] | None
    max_samples: int
    random_state: int | None
    widths_: np.ndarray
    n_shared = 0

    @property
    def _width(self) -> int:
        return int(self.widths_.sum()) + self.n_shared

    def _learn(self, sample: np.ndarray, random: np.random.Generator) -> None:
        raise NotImplementedError

    def statistics(self, descriptors: np.ndarray) -> np.ndarray:
        """A vector that sums over the rows of `descriptors`."""
        raise NotImplementedError

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        """The encoding of each row of summed `statistics`."""
        raise NotImplementedError

    def fit(self, X: np.ndarray | Iterable[np.ndarray], y: object = None) -> Self:
        """Learn from at most `max_samples` rows of `X`: an array of descriptors, or any iterable of them."""
        random = np.random.default_rng(self.random_state)
        sampler, width = RowSample(self.max_samples, random), None
        for batch in [X] if isinstance(X, np.ndarray) and X.ndim == 2 else X:
            descriptors = checked_descriptors(batch, width)
            width = descriptors.shape[1]
            sampler.add(descriptors)
        if width is None or not len(sample := sampler.rows()):
            raise InputError("there are no descriptors to learn a vocabulary from")
        widths = (
            self.blocks.values()
            if isinstance(self.blocks, Mapping)
            else self.blocks or [width - self.n_shared]
        )
        self.widths_ = np.array(list(widths), np.int64)
        if self._width != width:
            raise InputError(f"the blocks add up to {self._width} columns, but there are {width}")
        with one_thread():
            self._learn(sample, random)
        return self

    def transform(self, X: Iterable[np.ndarray]) -> np.ndarray:
        """One row for each array of descriptors in `X`. An empty array gives a row of zeros."""
        check_is_fitted(self)
        with one_thread():
            sums = [self.statistics(checked_descriptors(each, self._width)) for each in X]
            return self.vectors(np.stack(sums))


def checked_descriptors(descriptors: np.ndarray, width: int | None) -> np.ndarray:
    descriptors = np.asarray(descriptors, np.float32)
    if descriptors.ndim != 2 or descriptors.shape[1] != (width or descriptors.shape[1]):
        raise InputError(
            f"expected arrays of shape (descriptors, {width or 'width'}), not {descriptors.shape}"
        )
    if not np.isfinite(descriptors).all():
        raise InputError("descriptors must be finite")
    return descriptors


def column_slices(widths: Iterable[int]) -> list[slice]:
    """The columns of blocks of these widths, laid side by side."""
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *widths]).tolist())]
