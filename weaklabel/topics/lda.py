"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003) by collapsed Gibbs sampling."""

from functools import partial
from typing import Self

import numpy as np

from weaklabel.state import Arrays
from weaklabel.topics.base import TopicModel
from weaklabel.topics.chain import Chain
from weaklabel.topics.corpus import Corpus, Counts, check_counts


class LDA(TopicModel):
    """Unsupervised topics. `TopicModel` describes the fitted attributes.

    Args:
        n_topics: How many topics.
        n_sweeps: How often each token is resampled.
        n_chains: Independent chains.
        alpha: The Dirichlet prior on a document's topics. None learns one for each topic, every tenth sweep
            after the first quarter.
        beta: The Dirichlet prior on a topic's words. None learns it likewise.
        n_jobs: Chains run at once; -1 uses every core. Results do not depend on it.
        random_state: Seeds the chains.
    """

    def __init__(
        self,
        n_topics: int = 32,
        *,
        n_sweeps: int = 200,
        n_chains: int = 1,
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

    def fit(self, X: Counts, y: object = None) -> Self:
        """Learn topics from a documents x words matrix of counts. `y` is ignored."""
        self._check_settings(self.n_topics)
        self._run_chains(partial(self._fit_chain, Corpus.from_counts(check_counts(self, X, fitting=True))))
        return self

    def _fit_chain(self, corpus: Corpus, seed: int) -> Arrays:
        chain = Chain(corpus, np.ones((1, self.n_topics), bool), self.alpha, self.beta, seed)
        for _ in chain.run(self.n_sweeps, learn_from=self.n_sweeps // 4, learn_every=10):
            pass
        return chain.result()
