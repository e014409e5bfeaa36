"""Visual words by k-means."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from weaklabel.errors import InputError
from weaklabel.features.vocabulary import Vocabulary, checked_descriptors, column_slices, nearest_centres


def k_means(points: np.ndarray, n_centres: int, n_rounds: int, random: np.random.Generator) -> np.ndarray:
    """Lloyd's algorithm from random points. With too few points, the spare centres repeat and go unused."""
    centres = points[np.resize(random.permutation(len(points)), n_centres)]
    rows = np.arange(len(points))
    for _ in range(n_rounds):
        nearest = nearest_centres(points, centres)
        members = csr_array((np.ones(len(rows), np.float32), (nearest, rows)), shape=(n_centres, len(rows)))
        sizes = np.bincount(nearest, minlength=n_centres)[:, None]
        np.divide(members @ points, sizes, out=centres, where=sizes > 0, casting="same_kind")
    return centres


class Codebook(Vocabulary):
    """Counts how many of a set's descriptors fall nearest to each word.

    Args:
        n_words: Words for each block.
        blocks: The widths of the descriptor's parts, as in an extractor's `blocks`. Each part gets words of
            its own. None treats the descriptor as one.
        max_samples: The most descriptors that `fit` keeps.
        n_rounds: Rounds of k-means.
        random_state: Seeds the sample and the starting centres.

    Attributes:
        centres_: (n_words, width); each block's centres lie in its own columns.
    """

    _fitted = ("widths_", "centres_")

    def __init__(
        self,
        n_words: int = 2000,
        *,
        blocks: Mapping[str, int] | Sequence[int] | None = None,
        max_samples: int = 100_000,
        n_rounds: int = 8,
        random_state: int | None = None,
    ) -> None:
        self.n_words = n_words
        self.blocks = blocks
        self.max_samples = max_samples
        self.n_rounds = n_rounds
        self.random_state = random_state

    def _learn(self, sample: np.ndarray, random: np.random.Generator) -> None:
        if self.n_words < 1:
            raise InputError(f"n_words must be at least 1, not {self.n_words}")
        parts = (np.ascontiguousarray(sample[:, block]) for block in column_slices(self.widths_))
        self.centres_ = np.hstack([k_means(part, self.n_words, self.n_rounds, random) for part in parts])

    def predict(self, descriptors: np.ndarray) -> np.ndarray:
        """(descriptors, blocks) words; those of block b are numbered from b * n_words."""
        check_is_fitted(self)
        descriptors = checked_descriptors(descriptors, self.widths_.sum())
        words = [
            nearest_centres(descriptors[:, block], self.centres_[:, block]) + number * self.n_words
            for number, block in enumerate(column_slices(self.widths_))
        ]
        return np.column_stack(words)

    def statistics(self, descriptors: np.ndarray) -> np.ndarray:
        """The count of each word."""
        return np.bincount(self.predict(descriptors).ravel(), minlength=self.n_words * len(self.widths_))

    def vectors(self, statistics: np.ndarray) -> np.ndarray:
        """The counts as they are, ready for a topic model."""
        return statistics
