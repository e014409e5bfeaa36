import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from weaklabel.topics.logistic import choose_penalty, fit_logistic, log_loss, tag_signs
from weaklabel.topics.relevance import TagModel


def problem(seed, strength):
    rng = np.random.default_rng(seed)
    features = rng.dirichlet(np.full(6, 0.5), 150)
    Y = (rng.random((150, 3)) < expit(strength * (features[:, :3] - 0.2))).astype(float)
    Y[rng.random(Y.shape) < 0.2] = np.nan
    return features, Y


@given(seed=st.integers(0, 999), penalty=st.sampled_from([0.003, 0.1, 3]))
def test_the_weights_are_as_good_as_a_generic_solvers(seed, penalty):
    features, Y = problem(seed, strength=10)
    fit = fit_logistic(features, tag_signs(Y), penalty)
    for y, coef, intercept in zip(Y.T, fit.coef.T, fit.intercept, strict=True):
        peer = LogisticRegression(C=0.5 / penalty, solver="newton-cholesky").fit(features[y >= 0], y[y >= 0])
        ours, theirs = (
            log_loss(features @ w + b, tag_signs(y)) + penalty * w @ w
            for w, b in ((coef, intercept), (peer.coef_[0], peer.intercept_))
        )
        assert ours == pytest.approx(theirs, abs=0.02)


def test_cross_validation_penalises_noise_more_than_signal():
    noise, signal = (
        choose_penalty(features, tag_signs(Y), np.random.default_rng(0))
        for features, Y in (problem(0, strength=0), problem(0, strength=30))
    )
    assert noise >= 0.3
    assert signal <= 0.01


def test_both_relevance_rules_find_the_topics_that_decide_the_tags():
    rng = np.random.default_rng(0)
    Y = np.eye(2)[rng.integers(0, 2, 200)]
    counts = np.column_stack([3 * Y + rng.poisson(1, Y.shape), rng.geometric(0.02, (200, 3))])
    sampled, selected = (TagModel(tag_signs(Y), 5, offset=0, penalty=0.3) for _ in range(2))
    for _ in range(3):
        sampled.sample_relevance(counts, rng)
    selected.select_relevant(counts)
    assert sampled.relevant.tolist() == selected.relevant.tolist() == [True, True, False, False, False]
    assert not sampled.weights.coef[2:].any()
