"""What the topic models share: running their chains, and reading topics from the result."""

from collections.abc import Callable
from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from weaklabel.errors import InputError
from weaklabel.state import Arrays, Stateful
from weaklabel.topics.corpus import Counts, check_counts, check_integer, check_positive
from weaklabel.topics.foldin import expected_counts
from weaklabel.topics.interrupts import interruptible_map

MAX_TOPICS = 10_000


class CountEstimator(Stateful, BaseEstimator):
    """An estimator whose input is a documents x words matrix of counts, dense or sparse."""

    n_features_in_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # "Categorical" is scikit-learn's only way to say that X holds whole numbers.
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.input_tags.categorical = True
        return tags


class TopicModel(TransformerMixin, CountEstimator):
    """Independent chains of one model. Topics are not comparable between chains, so most results have one
    entry a chain; those that do not describe `best_chain_`.

    Attributes:
        word_counts_: Chains x words x topics token counts in the last sample.
        alpha_: Chains x topics.
        beta_: One for each chain.
        log_likelihood_: Chains x checkpoints: log p(words, topics) per token, after every tenth sweep and
            after the last.
        document_topics_: Chains x training documents x topics mixtures in the last sample.
        assignments_: For each chain, the topic of every training token, ordered by document and then word.
            `to_arrays` leaves out this and `document_topics_`.
    """

    _fitted: ClassVar[tuple[str, ...]] = (
        "n_features_in_",
        "word_counts_",
        "alpha_",
        "beta_",
        "log_likelihood_",
    )

    n_sweeps: int
    n_chains: int
    alpha: float | None
    beta: float | None
    n_jobs: int | None
    random_state: int | np.random.RandomState | None
    word_counts_: np.ndarray
    alpha_: np.ndarray
    beta_: np.ndarray
    log_likelihood_: np.ndarray
    document_topics_: np.ndarray
    assignments_: list[np.ndarray]

    def _check_settings(self, n_topics: int) -> None:
        check_integer("n_topics", n_topics, 1, MAX_TOPICS)
        check_integer("n_sweeps", self.n_sweeps, 1, 10**9)
        check_integer("n_chains", self.n_chains, 1, 10_000)
        check_positive("alpha", self.alpha)
        check_positive("beta", self.beta)

    def _run_chains(self, fit_chain: Callable[[int], Arrays]) -> None:
        """Set an attribute for each array that `fit_chain(seed)` returns, with the chains stacked."""
        seeds = check_random_state(self.random_state).randint(2**63 - 1, size=self.n_chains, dtype=np.int64)
        results = interruptible_map(fit_chain, seeds.tolist(), n_jobs=self.n_jobs)
        # Stacking the largest arrays would briefly hold them twice.
        self.assignments_ = [result.pop("assignments_") for result in results]
        for name in list(results[0]):
            setattr(self, name, np.stack([result.pop(name) for result in results]))

    @property
    def best_chain_(self) -> int:
        """The chain that ended with the highest log likelihood."""
        check_is_fitted(self)
        return int(self.log_likelihood_[:, -1].argmax())

    @property
    def topic_words_(self) -> np.ndarray:
        """Chains x topics x words: each topic's distribution over words, at its posterior mean."""
        check_is_fitted(self)
        return np.stack([self._topic_words(chain) for chain in range(len(self.beta_))])

    @property
    def components_(self) -> np.ndarray:
        """Topics x words: `topic_words_` of the best chain."""
        return self._topic_words(self.best_chain_)

    def _topic_words(self, chain: int) -> np.ndarray:
        smoothed = self.word_counts_[chain] + self.beta_[chain]
        return (smoothed / smoothed.sum(0)).T

    def _fold_in_prior(self, chain: int) -> np.ndarray:
        return self.alpha_[chain]

    def _topic_counts(self, counts: sparse.csr_array, chain: int) -> np.ndarray:
        return expected_counts(
            counts, self.word_counts_[chain], self.beta_[chain], self._fold_in_prior(chain)
        )

    def _mixtures(self, counts: sparse.csr_array, chain: int) -> np.ndarray:
        smoothed = self._topic_counts(counts, chain) + self._fold_in_prior(chain)
        return smoothed / smoothed.sum(1, keepdims=True)

    def _word_topics(self, document: sparse.csr_array, chain: int) -> np.ndarray:
        joint = self._topic_words(chain).T * self._mixtures(document, chain)
        return joint / joint.sum(1, keepdims=True)

    def transform(self, X: Counts) -> np.ndarray:
        """Documents x topics mixtures under the best chain. An empty document gets the prior's mean."""
        return self._mixtures(check_counts(self, X, fitting=False), self.best_chain_)

    def transform_chains(self, X: Counts) -> np.ndarray:
        """Chains x documents x topics: `transform` under every chain."""
        counts = check_counts(self, X, fitting=False)
        return np.stack([self._mixtures(counts, chain) for chain in range(len(self.beta_))])

    def token_topics(self, X: Counts) -> np.ndarray:
        """Words x topics: p(topic | word, document) under the best chain, for the one document in `X`."""
        counts = check_counts(self, X, fitting=False)
        if counts.shape[0] != 1:
            raise InputError(f"token_topics takes one document at a time, not {counts.shape[0]}")
        return self._word_topics(counts, self.best_chain_)

    def chain_agreement(self) -> np.ndarray:
        """Chains x chains, from 0 to 1: the mean Bhattacharyya coefficient of topics matched one to one."""
        roots = np.sqrt(self.topic_words_)
        agreement = np.eye(len(roots))
        for a, b in combinations(range(len(roots)), 2):
            similarity = roots[a] @ roots[b].T
            agreement[a, b] = agreement[b, a] = similarity[linear_sum_assignment(-similarity)].mean()
        return agreement

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """A name for each column of `transform`."""
        check_is_fitted(self)
        return np.array([f"topic{k}" for k in range(self.alpha_.shape[1])], object)
