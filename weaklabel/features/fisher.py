"""Improved Fisher vectors.

Each block of a descriptor is reduced by whitened PCA and modelled by a mixture of diagonal Gaussians. With
posteriors g and z = (x - mean) / deviation, component k of weight w contributes sum(g z) / sqrt(w) and
sum(g (z² - 1)) / sqrt(2 w). Each block then takes a signed square root and is scaled to unit length.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Self

import numpy as np

from weaklabel.errors import InputError
from weaklabel.features.codebook import k_means
from weaklabel.features.vocabulary import CHUNK, Vocabulary, column_slices
from weaklabel.state import Arrays, Stateful, nest, unnest

# PCA halves a block, but not below this.
MIN_AXES = 4
# Of whitened data. It keeps a component from collapsing on repeated descriptors.
MIN_VARIANCE = 0.02
# Posteriors stop here, far above the denormal numbers that would slow BLAS down.
MIN_LOG_POSTERIOR = -25.0


class _Mixture(Stateful):
    """One block's projection and Gaussians."""

    _fitted = ("basis", "offset", "weights", "means", "variances")

    def fit(
        self,
        sample: np.ndarray,
        shared: np.ndarray,
        n_components: int,
        n_rounds: int,
        random: np.random.Generator,
    ) -> Self:
        centre = sample.mean(axis=0)
        centred = sample - centre
        spreads, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(sample))
        kept = slice(-max(ceil(len(spreads) / 2), MIN_AXES), None)
        self.basis = (axes[:, kept] / np.sqrt(spreads[kept] + 1e-4 * spreads[-1] + 1e-12)).astype(np.float32)
        self.offset = centre @ self.basis
        terms = self._terms(sample, shared)
        width = len(terms) // 2
        self.means = k_means(np.ascontiguousarray(terms[1 : 1 + width].T), n_components, 2, random)
        self.variances = np.ones_like(self.means)
        self.weights = np.full(n_components, 1 / n_components, np.float32)
        chunks = [terms[:, start : start + CHUNK].copy() for start in range(0, len(sample), CHUNK)]
        for _ in range(n_rounds):
            self._prepare()
            sums = np.sum([self._moments(chunk) for chunk in chunks], axis=0)
            # One imagined descriptor from the overall distribution keeps an unused component defined.
            counts = sums[:, :1] + 1
            self.weights = counts[:, 0] / counts.sum()
            self.means = sums[:, 1 : 1 + width] / counts
            self.variances = np.maximum((sums[:, 1 + width :] + 1) / counts - self.means**2, MIN_VARIANCE)
        return self._prepare()

    def _prepare(self) -> Self:
        """A component's log density is linear in (1, x, x²): store the coefficients."""
        scaled = self.means / self.variances
        constant = np.log(self.weights) - 0.5 * (np.log(self.variances) + self.means * scaled).sum(axis=1)
        self._coefficients = np.column_stack([constant, scaled, -0.5 / self.variances])
        return self

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        return super().restore(arrays)._prepare()

    def _terms(self, descriptors: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """(1, x, x²), a column for each descriptor, so that sums over components run along rows."""
        own = self.basis.shape[1]
        width = own + shared.shape[1]
        terms = np.empty((1 + 2 * width, len(descriptors)), np.float32)
        terms[0], terms[1 + own : 1 + width] = 1, shared.T
        reduced = np.matmul(self.basis.T, descriptors.T, out=terms[1 : 1 + own])
        reduced -= self.offset[:, None]
        np.square(terms[1 : 1 + width], out=terms[1 + width :])
        return terms

    def _moments(self, terms: np.ndarray) -> np.ndarray:
        posteriors = self._coefficients @ terms
        posteriors -= posteriors.max(axis=0)
        np.exp(np.maximum(posteriors, MIN_LOG_POSTERIOR, out=posteriors), out=posteriors)
        posteriors *= 1 / posteriors.sum(axis=0)
        return posteriors @ terms.T

    def statistics(self, descriptors: np.ndarray, shared: np.ndarray) -> np.ndarray:
        sums = self._moments(self._terms(descriptors[:CHUNK], shared[:CHUNK]))
        for start in range(CHUNK, len(descriptors), CHUNK):
            rows = slice(start, start + CHUNK)
            sums += self._moments(self._terms(descriptors[rows], shared[rows]))
        return sums.ravel()

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        n_components, width = self.means.shape
        sums = statistics.reshape(len(statistics), n_components, -1)
        counts, firsts, seconds = sums[..., :1], sums[..., 1 : 1 + width], sums[..., 1 + width :]
        shifts = firsts - counts * self.means
        spreads = seconds - (firsts + shifts) * self.means - counts * self.variances
        weights = self.weights[:, None]
        shifts /= np.sqrt(weights * self.variances)
        spreads /= np.sqrt(2 * weights) * self.variances
        gradients = np.hstack([part.reshape(len(sums), -1) for part in (shifts, spreads)])
        sizes = np.abs(gradients)
        sizes /= np.maximum(sizes.sum(axis=1, keepdims=True), 1e-12)
        return np.copysign(np.sqrt(sizes, out=sizes), gradients, out=sizes)


class FisherVector(Vocabulary):
    """Describes how a set of descriptors departs from a Gaussian mixture.

    Args:
        n_components: Gaussians for each block.
        blocks: The widths of the descriptor's parts, as in an extractor's `blocks`. Each part gets a mixture
            of its own. None treats the descriptor as one.
        n_shared: How many more columns follow the blocks and join each of them, such as a place in the frame.
        max_samples: The most descriptors that `fit` keeps.
        n_rounds: Rounds of expectation-maximisation.
        random_state: Seeds the sample and the starting means.
    """

    _fitted = ("widths_", "shared_means_", "shared_spreads_")

    def __init__(
        self,
        n_components: int = 64,
        *,
        blocks: Mapping[str, int] | Sequence[int] | None = None,
        n_shared: int = 0,
        max_samples: int = 50_000,
        n_rounds: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.blocks = blocks
        self.n_shared = n_shared
        self.max_samples = max_samples
        self.n_rounds = n_rounds
        self.random_state = random_state

    def _learn(self, sample: np.ndarray, random: np.random.Generator) -> None:
        if self.n_components < 1:
            raise InputError(f"n_components must be at least 1, not {self.n_components}")
        shared = sample[:, self.widths_.sum() :]
        self.shared_means_, self.shared_spreads_ = shared.mean(axis=0), shared.std(axis=0) + np.float32(1e-6)
        self.mixtures_ = [
            _Mixture().fit(sample[:, block], self._shared(sample), self.n_components, self.n_rounds, random)
            for block in column_slices(self.widths_)
        ]

    def _shared(self, descriptors: np.ndarray) -> np.ndarray:
        return (descriptors[:, self.widths_.sum() :] - self.shared_means_) / self.shared_spreads_

    @property
    def output_widths(self) -> list[int]:
        """The width of each block's part of a Fisher vector."""
        return [2 * mixture.means.size for mixture in self.mixtures_]

    def statistics(self, descriptors: np.ndarray) -> np.ndarray:
        """The posterior-weighted sums of 1, x and x² for every component."""
        descriptors = np.asarray(descriptors, np.float32)
        shared = self._shared(descriptors)
        pairs = zip(self.mixtures_, column_slices(self.widths_), strict=True)
        return np.concatenate([mixture.statistics(descriptors[:, block], shared) for mixture, block in pairs])

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        """Normalised Fisher vectors."""
        widths = (width + self.n_components for width in self.output_widths)
        pairs = zip(self.mixtures_, column_slices(widths), strict=True)
        return np.hstack([mixture.vectors(statistics[:, block]) for mixture, block in pairs])

    def to_arrays(self) -> Arrays:
        arrays = super().to_arrays()
        for number, mixture in enumerate(self.mixtures_):
            arrays |= nest(str(number), mixture.to_arrays())
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        super().restore(arrays)
        self.mixtures_ = [
            _Mixture().restore(unnest(str(number), arrays)) for number in range(len(self.widths_))
        ]
        return self
