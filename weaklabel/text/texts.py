"""Descriptions, the phrases that stand for names, and an extra corpus, counted over one vocabulary."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

Stems = Sequence[Sequence[str]]


def _count(documents: Stems, vocabulary: Mapping[str, int]) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, documents)], dtype=np.int32)
    columns = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(documents)), np.int32, starts[-1])
    ones = np.ones(len(columns), np.float32)
    counts = sparse.csr_array((ones, columns, starts), (len(documents), len(vocabulary)))
    counts.sum_duplicates()
    return counts


def scaled_rows(matrix: sparse.csr_array, totals: np.ndarray) -> sparse.csr_array:
    """Each row divided by its total; a row whose total is 0 stays as it is."""
    return sparse.csr_array(matrix.multiply(1 / np.where(totals > 0, totals, 1)[:, None]))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return scaled_rows(matrix, np.sqrt(matrix.multiply(matrix).sum(axis=1)))


class Texts:
    """Count matrices with a column for each stem.

    Attributes:
        descriptions: One row a description.
        phrases: One row for each name and each synonym, holding 1 for each of its stems.
        corpus: One row for each document of the extra corpus.
        frequency: For each stem, the number of descriptions and corpus documents that hold it.
        idf: Each stem's inverse document frequency; highest for a stem that only a phrase holds.
    """

    def __init__(self, descriptions: Stems, phrases: Stems, corpus: Stems) -> None:
        stems = sorted(set(chain.from_iterable((*descriptions, *phrases, *corpus))))
        vocabulary = {stem: column for column, stem in enumerate(stems)}
        self.descriptions = _count(descriptions, vocabulary)
        self.phrases = _count(phrases, vocabulary).sign()
        self.corpus = _count(corpus, vocabulary)
        columns = np.concatenate([self.descriptions.indices, self.corpus.indices])
        self.frequency = np.bincount(columns, minlength=len(stems))
        documents = len(descriptions) + len(corpus)
        self.idf = (1 + np.log((1 + documents) / (1 + self.frequency))).astype(np.float32)

    def tfidf(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Rows of unit length, with counts damped by a logarithm."""
        weighted = counts.copy()
        weighted.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return unit_rows(weighted)

    def mentions(self) -> np.ndarray:
        """(descriptions, phrases): whether the description holds every stem of the phrase."""
        lengths = self.phrases.sum(axis=1)
        return ((self.descriptions.sign() @ self.phrases.T).toarray() == lengths) & (lengths > 0)

    def coverage(self, *parts: sparse.csr_array) -> np.ndarray:
        """For each phrase, the share of its TF-IDF vector that is carried by stems that occur in `parts`.

        A missing stem weighs most, so texts that only say "playing" cover under half of "playing flute".
        """
        occurs = sum(part.sum(axis=0) for part in parts) > 0
        return self.tfidf(self.phrases).power(2) @ occurs
