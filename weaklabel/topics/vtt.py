"""Video Tags and Topics (Hospedales, Gong and Xiang 2011). docs/topics.md maps the equations to the code."""

from functools import partial
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from weaklabel.errors import unknown_name
from weaklabel.state import Arrays
from weaklabel.topics.chain import Chain
from weaklabel.topics.corpus import WIDEST_VECTOR, Corpus, check_integer, check_positive
from weaklabel.topics.foldin import expected_counts, sampled_counts
from weaklabel.topics.logistic import Weights, choose_penalty, fit_logistic, tag_signs
from weaklabel.topics.relevance import TagModel, relevant_shares
from weaklabel.topics.tagging import TopicTagger

PROCEDURES = ("seeded", "paper")
PAPER_TOPICS = 32
BACKGROUND_TOPICS = 8
UPDATE_EVERY = 5
CROSS_VALIDATE_EVERY = 25
FIRST_PENALTY = 0.03
# The alpha learned under seeding is too large for documents that may use every topic.
FOLD_IN_PRIOR = 0.5


def topic_owners(n_tags: int, n_topics: int | None, each: int | None) -> np.ndarray:
    """The tag that each topic is seeded with, or -1. With no more topics than tags, none is seeded."""
    if n_topics is None:
        each = each or (4 if n_tags < 10 else 1)
        n_topics = -(-(each * n_tags + BACKGROUND_TOPICS) // WIDEST_VECTOR) * WIDEST_VECTOR
    else:
        each = max((n_topics - BACKGROUND_TOPICS) // n_tags, int(n_topics > n_tags))
    return np.concatenate([np.repeat(np.arange(n_tags), each), np.full(n_topics - each * n_tags, -1)])


def _root_shares(counts: np.ndarray) -> np.ndarray:
    return np.sqrt(counts / (counts.sum(1, keepdims=True) + 1))


def _untagged_counts(chain: Chain, prior: np.ndarray) -> np.ndarray:
    """The training documents' topic counts as if they were new. The sampled ones have seen the tags."""
    corpus = chain.corpus
    return expected_counts(
        corpus.counts, chain.word_counts, chain.beta, prior, leave_out=(corpus.starts, chain.topics)
    )


class VTT(TopicTagger):
    """Learns topics, which of them matter to the tags, and a logistic model of each tag, all together.

    Args:
        n_topics: None is 32 for the paper's procedure; otherwise it grows with the number of tags.
        topics_per_tag: How many topics each tag is seeded with, where `n_topics` is None. By default 4, or 1
            from ten tags up.
        procedure: "seeded" gives each tag topics of its own and reads documents deterministically. "paper"
            samples the relevance of unseeded topics, and the topics of test documents.
        n_sweeps: How often each token is resampled. The priors are learned in the second half.
        n_chains: Independent chains, whose probabilities are averaged.
        alpha: The Dirichlet prior on a document's topics. None learns one for each topic.
        beta: The Dirichlet prior on a topic's words. None learns it.
        penalty: Lambda, on the squared weights that predict tags. None cross-validates it.
        n_jobs: Chains run at once; -1 uses every core. Results do not depend on it.
        random_state: Seeds the chains.

    Attributes:
        relevant_: Chains x topics: True for relevant topics, False for background.
        coef_: Chains x topics x tags weights.
        intercept_: Chains x tags.
        penalty_: Each chain's lambda.
        gamma_: Each chain's prior probability that a topic is relevant.
        topic_tags_: The tag that each topic was seeded with, or -1.
    """

    _fitted: ClassVar[tuple[str, ...]] = (
        *TopicTagger._fitted,
        *("relevant_", "intercept_", "penalty_", "gamma_", "topic_tags_", "seeds_"),
    )
    relevant_: np.ndarray
    intercept_: np.ndarray
    penalty_: np.ndarray
    gamma_: np.ndarray
    seeds_: np.ndarray

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        topics_per_tag: int | None = None,
        procedure: str = "seeded",
        n_sweeps: int = 200,
        n_chains: int = 3,
        alpha: float | None = None,
        beta: float | None = None,
        penalty: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.topics_per_tag = topics_per_tag
        self.procedure = procedure
        self.n_sweeps = n_sweeps
        self.n_chains = n_chains
        self.alpha = alpha
        self.beta = beta
        self.penalty = penalty
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, counts: sparse.csr_array, Y: np.ndarray) -> None:
        if self.procedure not in PROCEDURES:
            raise unknown_name("procedure", self.procedure, PROCEDURES)
        check_positive("penalty", self.penalty)
        if self.topics_per_tag is not None:
            check_integer("topics_per_tag", self.topics_per_tag, 1, 1000)
        self._check_settings(PAPER_TOPICS if self.n_topics is None else self.n_topics)
        if self.procedure == "paper":
            owners, fit_chain = np.full(self.n_topics or PAPER_TOPICS, -1), self._fit_paper_chain
        else:
            owners = topic_owners(Y.shape[1], self.n_topics, self.topics_per_tag)
            fit_chain = partial(self._fit_seeded_chain, (owners < 0) | (Y[:, owners] != 0))
            self._check_settings(len(owners))
        self._run_chains(partial(fit_chain, Corpus.from_counts(counts), tag_signs(Y)))
        self.topic_tags_ = owners

    def _fit_seeded_chain(self, allowed: np.ndarray, corpus: Corpus, signs: np.ndarray, seed: int) -> Arrays:
        chain = Chain(corpus, allowed, self.alpha, self.beta, seed)
        model = TagModel(signs, chain.n_topics, offset=1, penalty=FIRST_PENALTY)
        burn_in = self.n_sweeps // 2
        for sweep in chain.run(self.n_sweeps, learn_from=burn_in, learn_every=UPDATE_EVERY):
            if sweep % UPDATE_EVERY == 0 and sweep < self.n_sweeps:
                if sweep >= burn_in:
                    model.select_relevant(chain.document_counts)
                model.refit(chain.document_counts, max_steps=5)
                chain.tags = model.likelihood()
        model.select_relevant(chain.document_counts)
        model.learn_gamma()

        features = _root_shares(_untagged_counts(chain, np.full(chain.n_topics, FOLD_IN_PRIOR)))
        penalty = self.penalty or choose_penalty(features, signs, chain.rng)
        return chain.result() | _tag_arrays(model, fit_logistic(features, signs, penalty), penalty, seed)

    def _fit_paper_chain(self, corpus: Corpus, signs: np.ndarray, seed: int) -> Arrays:
        chain = Chain(corpus, np.ones((1, self.n_topics or PAPER_TOPICS), bool), self.alpha, self.beta, seed)
        model = TagModel(signs, chain.n_topics, offset=0, penalty=self.penalty or FIRST_PENALTY)
        burn_in = self.n_sweeps // 2
        for sweep in chain.run(self.n_sweeps, learn_from=burn_in + 1, learn_every=UPDATE_EVERY):
            if sweep > burn_in and sweep % CROSS_VALIDATE_EVERY == 0 and self.penalty is None:
                model.learn_penalty(_untagged_counts(chain, chain.alpha), chain.rng)
            if sweep % UPDATE_EVERY == 0 or sweep == self.n_sweeps:
                model.sample_relevance(chain.document_counts, chain.rng)
                chain.tags = model.likelihood()
                if sweep > burn_in:
                    model.learn_gamma()
        return chain.result() | _tag_arrays(model, model.weights, model.penalty, seed)

    def _fold_in_prior(self, chain: int) -> np.ndarray:
        alpha = self.alpha_[chain]
        return alpha if self.procedure == "paper" else np.full_like(alpha, FOLD_IN_PRIOR)

    def _features(self, counts: sparse.csr_array, chain: int) -> np.ndarray:
        if self.procedure != "paper":
            return _root_shares(self._topic_counts(counts, chain))
        sample = sampled_counts(
            counts, self.word_counts_[chain], self.beta_[chain], self.alpha_[chain], self.seeds_[chain]
        )
        return relevant_shares(sample, self.relevant_[chain], offset=0)

    def _probabilities(self, counts: sparse.csr_array) -> np.ndarray:
        """Eq. 7."""
        chains = map(Weights, self.coef_, self.intercept_)
        total = sum(expit(weights.logits(self._features(counts, i))) for i, weights in enumerate(chains))
        return np.asarray(total) / len(self.coef_)


def _tag_arrays(model: TagModel, weights: Weights, penalty: float, seed: int) -> Arrays:
    return {
        "relevant_": model.relevant,
        "gamma_": np.asarray(model.gamma),
        "coef_": weights.coef,
        "intercept_": weights.intercept,
        "penalty_": np.asarray(penalty, float),
        "seeds_": np.asarray(seed, np.int64),
    }
