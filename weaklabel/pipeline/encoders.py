"""Encoders: the features in a region become one vector."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import WeaklabelError
from weaklabel.features import Codebook, FisherVector
from weaklabel.features.vocabulary import Vocabulary, column_slices
from weaklabel.pipeline.channels.base import Channel
from weaklabel.pipeline.settings import require_positive
from weaklabel.state import Arrays, Stateful, nest, unnest

# Beside the other blocks. More would undo the gain of mirroring.
DIRECTION_WEIGHT = 0.5


class WidthError(WeaklabelError):
    """Features are not as wide as those that the encoder was fitted on."""


class Encoder(Stateful):
    """Features give `rows`, whose `statistics` add up; sums give `vectors`; `reduce` makes those short.

    Attributes:
        sample_size: How many features `fit` wants.
        reduction_sample_size: How many vectors `fit_reduction` wants; 0 if there is nothing to fit.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("width",)
    sample_size = 1
    reduction_sample_size = 0

    def __init__(self, channel: Channel) -> None:
        """Make an encoder of this channel's features."""

    def rows(self, features: TimedFeatures) -> np.ndarray:
        """What is encoded of each of some features."""
        return features.values

    def fit(self, sample: np.ndarray, seed: int) -> None:
        self.width = sample.shape[1]

    def statistics(self, features: TimedFeatures) -> np.ndarray:
        rows = self.rows(features) if len(features) else np.empty((0, self.width), np.float32)
        if rows.shape[1] != self.width:  # A user's own features can have any width.
            raise WidthError(f"features of {rows.shape[1]} columns, not {self.width}")
        return self._statistics(rows)

    def _statistics(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit_reduction(self, vectors: np.ndarray, seed: int) -> None:
        raise NotImplementedError

    def reduce(self, vectors: np.ndarray) -> np.ndarray:
        return vectors


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1; zero rows stay zero."""
    return (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)).astype(np.float32)


class Mean(Encoder):
    """The direction of the features' mean: for embeddings."""

    def _statistics(self, values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0)

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        return unit_rows(statistics)


class _VocabularyEncoder(Encoder):
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.sample_size = vocabulary.max_samples

    def fit(self, sample: np.ndarray, seed: int) -> None:
        super().fit(sample, seed)
        self._vocabulary.set_params(random_state=seed).fit(sample)

    def _statistics(self, values: np.ndarray) -> np.ndarray:
        return self._vocabulary.statistics(values)

    def to_arrays(self) -> Arrays:
        return super().to_arrays() | nest("vocabulary", self._vocabulary.to_arrays())

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self._vocabulary.restore(unnest("vocabulary", arrays))
        return super().restore(arrays)


class Words(_VocabularyEncoder):
    """A histogram of visual words.

    Args:
        n_words: Words for each block of the descriptor, or for the whole of it without `by_block`.
        counts: Plain counts, as topic models need; otherwise square roots of the words' shares.
    """

    def __init__(
        self,
        channel: Channel,
        *,
        n_words: int = 1000,
        by_block: bool = True,
        counts: bool = False,
        sample_size: int = 100_000,
    ) -> None:
        require_positive(n_words=n_words, sample_size=sample_size)
        blocks = channel.blocks if by_block else None
        super().__init__(Codebook(n_words, blocks=blocks, max_samples=sample_size))
        self._counts = counts

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        return statistics.astype(np.float32) if self._counts else unit_rows(np.sqrt(statistics))


class Fisher(_VocabularyEncoder):
    """Fisher vectors, each block projected on its own principal axes.

    Args:
        n_components: Gaussians for each block.
        n_axes: Axes kept for each block.
        place: Join each feature's place in the frame to every block.
        mirror: If the channel can, mirror the features that move left, so that an action and its mirror image
            teach each other. A small block of true places and speeds still tells the two apart.
        weigh_blocks: Use the channel's weights for its blocks, rather than equal ones.
    """

    _fitted = ("width", "axes")
    reduction_sample_size = 3000

    def __init__(
        self,
        channel: Channel,
        *,
        n_components: int = 64,
        n_axes: int = 170,
        place: bool = False,
        mirror: bool = False,
        weigh_blocks: bool = False,
        sample_size: int = 50_000,
    ) -> None:
        require_positive(n_components=n_components, n_axes=n_axes, sample_size=sample_size)
        self._n_axes, self._place, self._mirror = n_axes, place, channel.mirror if mirror else None
        blocks = channel.blocks and channel.blocks | ({"direction": 3} if self._mirror else {})
        weights = {"direction": DIRECTION_WEIGHT} | (channel.block_weights if weigh_blocks else {})
        self._weights = [weights.get(name, 1.0) for name in blocks or ["all"]]
        self._fisher = FisherVector(n_components, blocks=blocks, n_shared=2 * place, max_samples=sample_size)
        super().__init__(self._fisher)

    def rows(self, features: TimedFeatures) -> np.ndarray:
        places, speeds = np.hsplit(features.places, 2)
        direction = [places[:, :1], np.copysign(np.sqrt(np.abs(speeds)), speeds)] if self._mirror else []
        rows = np.hstack([features.values, *direction, places[:, : 2 * self._place]], dtype=np.float32)
        if self._mirror:
            left = np.flatnonzero(speeds[:, 0] < 0)
            rows[left, : features.values.shape[1]] = self._mirror(features.values[left])
            if self._place:
                rows[left, -2] = 1 - rows[left, -2]
        return rows

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        return self._fisher.vectors(statistics)

    def fit_reduction(self, vectors: np.ndarray, seed: int) -> None:
        random = np.random.default_rng(seed)
        blocks = column_slices(self._fisher.output_widths)
        n_axes = min(self._n_axes, len(vectors), *self._fisher.output_widths)
        axes = [
            w * _leading_axes(vectors[:, b], n_axes, random)
            for w, b in zip(self._weights, blocks, strict=True)
        ]
        # Half precision halves the model file; rounding now keeps saving exact.
        self.axes = np.vstack(axes).astype(np.float16)
        self._axes = self.axes.astype(np.float32)

    def reduce(self, vectors: np.ndarray) -> np.ndarray:
        blocks = column_slices(self._fisher.output_widths)
        # New videos lose more in the projection than those that chose the axes; unit length evens that out.
        return unit_rows(np.hstack([vectors[:, block] @ self._axes[block] for block in blocks]))

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        super().restore(arrays)
        self._axes = self.axes.astype(np.float32)
        return self


def _leading_axes(rows: np.ndarray, n_axes: int, random: np.random.Generator) -> np.ndarray:
    """An orthonormal basis near the span of the leading singular vectors, by subspace iteration."""
    mixes = random.standard_normal((len(rows), n_axes), np.float32)
    for _ in range(2):
        mixes = _orthonormal(rows @ (rows.T @ mixes))
    return _orthonormal(rows.T @ mixes)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Through the small Gram matrix, which is much quicker than QR. Spare columns come out near 0."""
    wide = columns.astype(np.float64)
    spreads, turn = np.linalg.eigh(wide.T @ wide)
    return columns @ (turn / np.sqrt(np.abs(spreads) + 1e-10 * spreads[-1] + 1e-30)).astype(np.float32)
