"""Correspondence LDA (Blei and Jordan 2003): each tag comes from the topic of one token."""

from functools import partial

import numpy as np
from scipy import sparse

from weaklabel import _kernels
from weaklabel.state import Arrays
from weaklabel.topics.chain import Chain
from weaklabel.topics.corpus import Corpus
from weaklabel.topics.logistic import product_by_rows
from weaklabel.topics.tagging import TopicTagger

TAG_PRIOR = 0.1


class TagTopics:
    """The topic that produced each present tag. Tags of empty documents have no token to come from."""

    def __init__(self, chain: Chain, present: np.ndarray) -> None:
        self.chain = chain
        pairs = np.nonzero(present & (chain.corpus.lengths > 0)[:, None])
        self.documents, self.tags = (index.astype(np.int32) for index in pairs)
        self.topics = np.full(len(self.tags), -1, np.int32)
        self.chosen = np.zeros_like(chain.padded_document_counts)
        self.tag_counts = np.zeros((present.shape[1], chain.n_topics), np.int32)
        self.resample()
        chain.tags = _kernels.gibbs.CorrespondenceTags(self.chosen)

    def resample(self) -> None:
        _kernels.gibbs.resample_tag_topics(
            self.documents,
            self.tags,
            self.chain.rng.random(len(self.tags)),
            self.chain.padded_document_counts,
            TAG_PRIOR,
            self.topics,
            self.chosen,
            self.tag_counts,
        )


class CorrLDA(TopicTagger):
    """A baseline whose tags compete: a document's probabilities sum to 1. It learns only from present tags.

    `predict` gives the tags that are at least half as likely as a document's likeliest. The arguments are
    those of `LDA`; the priors are learned in the second half of the sweeps.

    Attributes:
        coef_: Chains x topics x tags: each topic's distribution over tags.
    """

    def __init__(
        self,
        n_topics: int = 32,
        *,
        n_sweeps: int = 200,
        n_chains: int = 3,
        alpha: float | None = None,
        beta: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.n_chains = n_chains
        self.alpha = alpha
        self.beta = beta
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, counts: sparse.csr_array, Y: np.ndarray) -> None:
        self._check_settings(self.n_topics)
        self._run_chains(partial(self._fit_chain, Corpus.from_counts(counts), Y == 1))

    def _fit_chain(self, corpus: Corpus, present: np.ndarray, seed: int) -> Arrays:
        chain = Chain(corpus, np.ones((1, self.n_topics), bool), self.alpha, self.beta, seed)
        tags = TagTopics(chain, present)
        for _ in chain.run(self.n_sweeps, learn_from=self.n_sweeps // 2 + 1, learn_every=5):
            tags.resample()
        smoothed = tags.tag_counts + TAG_PRIOR
        return chain.result() | {"coef_": (smoothed / smoothed.sum(0)).T}

    def _probabilities(self, counts: sparse.csr_array) -> np.ndarray:
        total = sum(product_by_rows(self._mixtures(counts, i), coef) for i, coef in enumerate(self.coef_))
        return np.minimum(total / len(self.coef_), 1)

    def _present(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= probabilities.max(1, keepdims=True) / 2
