"""Descriptions and phrases in the topics of several LDA chains. One chain alone is a noisy judge."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from weaklabel.parallel import parallel_map
from weaklabel.text.texts import Texts, scaled_rows, unit_rows
from weaklabel.topics import LDA

PAPER_TOPICS = 200
# Chains mix faster under priors that are broader than the one which reads their samples best.
_ALPHA, _BETA, _PRIOR = 0.03, 0.07, 0.01
_SWEEPS = 60
_TOPICS_IN_ALL_CHAINS = 1600
_CHAINS = (4, 32)
# A stem is too common if it passes both. In a small collection, that may only mean that its action is.
_COMMON_SHARE, _COMMON_COUNT = 0.4, 100


class _Sample(NamedTuple):
    """One chain's last state, in tokens: (descriptions, topics), (phrase stems, topics) and (topics,)."""

    descriptions: sparse.csr_array
    stems: np.ndarray
    totals: np.ndarray


def _sample(tokens: sparse.csr_array, rows: int, stems: np.ndarray, n_topics: int, seed: int) -> _Sample:
    lda = LDA(n_topics, n_sweeps=_SWEEPS, alpha=_ALPHA, beta=_BETA, random_state=seed).fit(tokens)
    lengths = tokens[:rows].sum(axis=1)[:, None]
    counts = np.rint(lda.document_topics_[0, :rows] * (lengths + n_topics * _ALPHA) - _ALPHA)
    words = lda.word_counts_[0].astype(np.float32)
    return _Sample(sparse.csr_array(counts.astype(np.float32)), words[stems], words.sum(axis=0))


def _mixtures(sample: _Sample) -> np.ndarray:
    smoothed = sample.descriptions.toarray() + _PRIOR
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


class TopicSpace:
    """Topics of the descriptions and the extra corpus together.

    Repeats are damped by a square root. Stems of one document alone, or of very many, link nothing and are
    left out unless a phrase holds them, which also serves languages that have no stop list here.
    """

    def __init__(
        self, texts: Texts, n_topics: int | None, random: np.random.RandomState, n_jobs: int | None
    ) -> None:
        documents = sparse.vstack([texts.descriptions, texts.corpus], format="csr").sqrt().ceil()
        named = texts.phrases.sum(axis=0) > 0
        common = max(_COMMON_SHARE * documents.shape[0], _COMMON_COUNT)
        kept = named | ((texts.frequency > 1) & (texts.frequency <= common))
        if not texts.frequency[kept].any():  # So little text that nothing is shared.
            kept = np.ones_like(kept)
        tokens = documents[:, np.flatnonzero(kept)]
        if n_topics is None:
            n_topics = int(np.clip(np.sqrt(tokens.nnz) / 2.75, 4, PAPER_TOPICS))
        seeds = random.randint(2**31 - 1, size=np.clip(_TOPICS_IN_ALL_CHAINS // n_topics, *_CHAINS))
        sample = partial(_sample, tokens, texts.descriptions.shape[0], np.flatnonzero(named[kept]), n_topics)
        self._samples = list(parallel_map(sample, seeds.tolist(), n_jobs=n_jobs))
        self._n_words = tokens.shape[1]
        # Each phrase as a weighted mean of its stems that occur somewhere, rare ones weighing more.
        weights = texts.phrases.multiply(texts.idf * (texts.frequency > 0)).tocsr()[:, np.flatnonzero(named)]
        self._phrases = scaled_rows(weights, weights.sum(axis=1))

    def mixtures(self) -> np.ndarray:
        """(descriptions, topics) distributions, from the first chain."""
        return _mixtures(self._samples[0])

    def features(self) -> sparse.csr_array:
        """Unit rows of every chain's topic shares, whose dot product is a Bhattacharyya coefficient."""
        return unit_rows(
            sparse.hstack([sample.descriptions for sample in self._samples], format="csr").sqrt()
        )

    def likelihood(self) -> np.ndarray:
        """(descriptions, phrases): the mean log p(stem | description) over the phrase's stems."""
        total = np.float32(0)
        for sample in self._samples:
            stems = (sample.stems + _PRIOR) / (sample.totals + _PRIOR * self._n_words)
            total = total + np.log(_mixtures(sample) @ stems.T)
        return total @ self._phrases.T / len(self._samples)

    def cosine(self) -> np.ndarray:
        """(descriptions, phrases): the paper's topic relatedness, with a phrase's p(topic | stem) summed."""
        total = np.float32(0)
        for sample in self._samples:
            phrases = self._phrases @ (sample.stems / np.maximum(sample.stems.sum(axis=1, keepdims=True), 1))
            total = total + unit_rows(sample.descriptions) @ _unit(phrases).T
        return np.asarray(total / len(self._samples))
