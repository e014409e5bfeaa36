"""Each sampler's stationary distribution is the enumerated posterior."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import chi2

from tests.topics import oracles
from weaklabel.topics import chain as chain_module
from weaklabel.topics import foldin
from weaklabel.topics.chain import Chain
from weaklabel.topics.corrlda import TAG_PRIOR, TagTopics
from weaklabel.topics.logistic import Weights, tag_signs
from weaklabel.topics.relevance import TagModel

# Five tokens. Two documents open on the same word, and one is empty.
TINY = np.array([[2, 1, 0], [0, 0, 0], [1, 0, 1]])
TAGS = np.array([[1, 0], [0, 1], [np.nan, 1]])
# Three topics in one vector, and three spread over several with two in one lane.
LAYOUTS = {"narrow": [0, 1, 2], "wide": [1, 33, 38]}


def tiny_chain(topics, forbidden=None):
    allowed = np.zeros((len(TINY), topics[-1] + 1), bool)
    allowed[:, topics] = True
    if forbidden:
        allowed[forbidden] = False
    return Chain(oracles.corpus_of(TINY), allowed if forbidden else allowed[:1], 0.7, 0.5, seed=1)


def visits(chain, topics, n_samples=8000, thinning=2, between=lambda: None):
    states = np.empty((n_samples, len(chain.topics)), int)
    for state in states:
        for _ in range(thinning):
            chain.sweep()
            between()
        state[:] = chain.topics
    assert np.isin(states, topics).all()
    codes = np.ravel_multi_index(tuple(np.searchsorted(topics, states).T), (3,) * 5)
    return np.bincount(codes, minlength=3**5)


def fits(seen, expected):
    """Pearson's test, allowing a third more for the correlation between sweeps."""
    possible = expected > 0
    mean = seen.sum() * expected[possible]
    misfit = ((seen[possible] - mean) ** 2 / mean).sum()
    return not seen[~possible].any() and misfit < 1.33 * chi2.ppf(0.999, possible.sum() - 1)


@pytest.mark.parametrize(("layout", "forbidden"), [("narrow", None), ("wide", (2, 33))])
def test_lda_is_exact(instruction_set, layout, forbidden):
    topics = LAYOUTS[layout]
    chain = tiny_chain(topics, forbidden)
    seen = visits(chain, topics)
    assert fits(seen, oracles.posterior(chain, topics))
    chain.beta *= 1.5
    assert not fits(seen, oracles.posterior(chain, topics))


@pytest.mark.parametrize(
    ("size", "offset", "layout"), [(0.5, 0, "wide"), (2, 0, "narrow"), (2.5, 1, "narrow")]
)
def test_vtt_is_exact(instruction_set, size, offset, layout):
    topics = LAYOUTS[layout]
    chain = tiny_chain(topics)
    model = TagModel(tag_signs(TAGS), chain.n_topics, offset, penalty=1)
    model.relevant = np.isin(np.arange(chain.n_topics), topics[:2])
    model.weights = Weights(model.weights.coef, np.array([0.3, -0.5]))
    model.weights.coef[topics[:2]] = size * np.array([[1, -0.6], [-0.8, 1]])
    chain.tags = model.likelihood()
    seen = visits(chain, topics)
    likelihood = partial(
        oracles.logistic_likelihood, Y=TAGS, **model.weights._asdict(), relevant=model.relevant, offset=offset
    )
    assert fits(seen, oracles.posterior(chain, topics, likelihood))
    assert not fits(seen, oracles.posterior(chain, topics))


def test_corrlda_is_exact(instruction_set):
    topics, Y = LAYOUTS["narrow"], np.array([[1, 0], [0, 0], [1, 1]])
    chain = tiny_chain(topics)
    seen = visits(chain, topics, 4000, thinning=5, between=TagTopics(chain, Y == 1).resample)
    likelihood = partial(oracles.correspondence_likelihood, Y=Y, eta=TAG_PRIOR)
    assert fits(seen, oracles.posterior(chain, topics, likelihood))
    assert not fits(seen, oracles.posterior(chain, topics))


def test_sampled_fold_in_is_exact(instruction_set):
    word_counts, prior = np.random.default_rng(0).integers(0, 9, (2, 20)), np.linspace(0.2, 1, 20)
    phi = (word_counts + 0.5) / (word_counts + 0.5).sum(0)
    pairs = np.outer(phi[0] * prior, phi[1]) * (prior + np.eye(20))
    counts = oracles.corpus_of([[1, 1]]).counts
    draws = [foldin.sampled_counts(counts, word_counts, 0.5, prior, seed)[0] for seed in range(1000)]
    assert fits(np.sum(draws, axis=0), (pairs.sum(0) + pairs.sum(1)) / pairs.sum() / 2)


@given(seed=st.integers(0, 999), n_topics=st.integers(1, 70), n_documents=st.integers(1, 40))
def test_counts_follow_the_tokens(instruction_set, monkeypatch, seed, n_topics, n_documents):
    monkeypatch.setattr(chain_module, "WORK_PER_CALL", 3000)
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.7, (n_documents, 12))
    X[0, 0] = 600
    allowed = (rng.random((n_documents, n_topics)) < 0.5) | (np.arange(n_topics) == 0)
    chain = Chain(oracles.corpus_of(X), allowed, None, None, seed)
    list(chain.run(3, learn_from=0, learn_every=2))
    documents, words = oracles.count(chain.corpus, chain.topics, n_topics)
    np.testing.assert_array_equal(chain.document_counts, documents)
    np.testing.assert_array_equal(chain.result()["word_counts_"], words)
    np.testing.assert_array_equal(documents.sum(1), X.sum(1))
    expected = oracles.log_joint(documents, words, allowed * chain.alpha, chain.beta)
    assert chain.trace == [pytest.approx(expected / X.sum())]


def test_the_learned_priors_maximise_the_likelihood():
    rng = np.random.default_rng(0)
    allowed = (rng.random((30, 3)) < 0.7) | [True, False, False]
    chain = Chain(oracles.corpus_of(rng.poisson(rng.gamma(0.3, 8, (30, 9)))), allowed, None, None, seed=0)
    list(chain.run(20, learn_from=99, learn_every=1))
    for _ in range(100):
        chain.learn_priors()
    documents, words = oracles.count(chain.corpus, chain.topics, 3)
    best = minimize(
        lambda x: -oracles.log_joint(documents, words, allowed * np.exp(x[:3]), np.exp(x[3])), [0] * 4
    )
    np.testing.assert_allclose([*chain.alpha, chain.beta], np.exp(best.x), rtol=0.01)


@pytest.mark.parametrize("n_topics", [3, 40])
def test_expected_counts_match_the_fixed_point(instruction_set, n_topics):
    X = np.random.default_rng(0).poisson(1, (5, 50)) * [[1], [0], [1], [9], [0]]
    corpus, prior = oracles.corpus_of(X), np.linspace(0.1, 1, n_topics)
    chain = Chain(corpus, np.ones((1, n_topics), bool), 0.1, 0.1, seed=0)
    words = chain.result()["word_counts_"]
    plain = foldin.expected_counts(corpus.counts, words, 0.1, prior)
    left_out = foldin.expected_counts(
        corpus.counts, words, 0.1, prior, leave_out=(corpus.starts, chain.topics)
    )
    for d, x in enumerate(X):
        own, tokens = np.zeros_like(words), slice(*corpus.starts[d : d + 2])
        np.add.at(own, (corpus.words[tokens], chain.topics[tokens]), 1)
        for found, smoothed in ((plain, words + 0.1), (left_out, words - own + 0.1)):
            expected = oracles.fold_in(x, smoothed / smoothed.sum(0), prior, foldin.FIXED_POINT_STEPS)
            np.testing.assert_allclose(found[d], expected, rtol=1e-3, atol=1e-5)
