"""One Markov chain over the tokens' topics: the state that the sampler moves, and its priors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from weaklabel import _kernels
from weaklabel.state import Arrays
from weaklabel.topics import dirichlet
from weaklabel.topics.corpus import Corpus, padded, padded_zeros
from weaklabel.topics.interrupts import WORK_PER_CALL, stop_if_interrupted

if TYPE_CHECKING:
    from weaklabel._kernels.baseline.gibbs import Tags

FIRST_PRIOR = 0.1
TRACE_EVERY = 10


class Chain:
    """Starts from topics drawn uniformly among those allowed.

    Args:
        corpus: The tokens.
        allowed: Documents x topics booleans, or one row for all documents. No row is empty.
        alpha: The prior on a document's topics, or None to learn one for each topic.
        beta: The prior on a topic's words, or None to learn it.
        seed: Decides every draw.
    """

    def __init__(
        self, corpus: Corpus, allowed: np.ndarray, alpha: float | None, beta: float | None, seed: int
    ) -> None:
        self.corpus, self.allowed, self.n_topics = corpus, allowed, allowed.shape[1]
        self.rng = np.random.default_rng(seed)
        self.learns_alpha, self.learns_beta = alpha is None, beta is None
        self.alpha, self.beta = np.full(self.n_topics, float(alpha or FIRST_PRIOR)), beta or FIRST_PRIOR
        self.tags: Tags | None = None
        self.trace: list[float] = []
        self.topics = np.empty(len(corpus.words), np.uint16)
        self.padded_document_counts, self.padded_word_counts = (
            padded_zeros((rows, self.n_topics), np.int32) for rows in corpus.counts.shape
        )
        self.document_counts = self.padded_document_counts[:, : self.n_topics]
        self.word_counts = self.padded_word_counts[:, : self.n_topics]
        self._alpha, self._totals = padded(self.alpha, np.float32), padded_zeros((self.n_topics,), np.int32)
        self._tallied: tuple[dirichlet.Tally, dirichlet.Tally] | None = None
        self._sampler = _kernels.gibbs.Sampler(
            corpus.starts,
            corpus.words,
            padded(allowed, np.uint8),
            self._alpha,
            self.topics,
            self.padded_document_counts,
            self.padded_word_counts,
            self._totals,
            seed,
        )
        self._sampler.scatter()

    def sweep(self) -> None:
        """Resample every token's topic, under the likelihood of `tags` if there is one."""
        n_tokens, step = len(self.topics), WORK_PER_CALL // max(len(self._totals), 64)
        for first in range(0, n_tokens, step):
            stop_if_interrupted()
            self._sampler.sweep(first, min(first + step, n_tokens), self.beta, self.tags)
        self._tallied = None

    def run(self, n_sweeps: int, *, learn_from: int, learn_every: int) -> Iterator[int]:
        """Sweep, learn the priors and keep the trace. Yields after each sweep, counting from 1."""
        for sweep in range(1, n_sweeps + 1):
            self.sweep()
            if sweep >= learn_from and sweep % learn_every == 0:
                self.learn_priors()
            if sweep % TRACE_EVERY == 0 or sweep == n_sweeps:
                self.trace.append(self.log_likelihood() / len(self.topics))
            yield sweep

    def _tallies(self) -> tuple[dirichlet.Tally, dirichlet.Tally]:
        self._tallied = self._tallied or (
            dirichlet.Tally.of(self.padded_document_counts),
            dirichlet.Tally.of(self.padded_word_counts),
        )
        return self._tallied

    def learn_priors(self) -> None:
        """Gibbs-EM: move the priors that are not fixed towards their best values for this sample."""
        if self.learns_alpha:
            self.alpha = dirichlet.learn_alpha(
                self.alpha, self._tallies()[0], self.corpus.lengths, self.allowed
            )
            self._alpha[: self.n_topics] = self.alpha
        if self.learns_beta:
            n_words = len(self.padded_word_counts)
            self.beta = dirichlet.learn_beta(self.beta, self._tallies()[1], self._totals, n_words)

    def log_likelihood(self) -> float:
        """log p(words, topics | alpha, beta)."""
        documents, words = self._tallies()
        return dirichlet.log_likelihood(
            documents, self.alpha[documents.columns], self.corpus.lengths, self.allowed @ self.alpha
        ) + dirichlet.log_likelihood(words, self.beta, self._totals, len(self.padded_word_counts) * self.beta)

    def result(self) -> Arrays:
        """The last sample, under the names of the estimators' attributes."""
        mixtures = self.document_counts.astype(np.float32)
        mixtures += self.allowed * self.alpha.astype(np.float32)
        mixtures /= mixtures.sum(1, keepdims=True)
        return {
            "word_counts_": self.word_counts,
            "alpha_": self.alpha,
            "beta_": np.asarray(self.beta, float),
            "log_likelihood_": np.array(self.trace),
            "document_topics_": mixtures,
            "assignments_": self.topics,
        }
