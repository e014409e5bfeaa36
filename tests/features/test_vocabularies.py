import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import norm
from sklearn.base import clone

from weaklabel.errors import InputError
from weaklabel.features import Codebook, FisherVector
from weaklabel.features.vocabulary import RowSample


def clusters(count, seed=0):
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(9).normal(size=(4, 10)) * 4
    return (centres[random.integers(4, size=count)] + random.normal(size=(count, 10))).astype(np.float32)


@pytest.fixture(scope="module", params=[Codebook, FisherVector])
def vocabulary(request):
    return request.param(5, blocks={"a": 4, "b": 6}, random_state=0).fit(clusters(2000))


def test_words_are_the_nearest_centres():
    codebook, points = Codebook(7, blocks=[4, 6], random_state=0).fit(clusters(900)), clusters(1500, 1)
    nearest = [cdist(points[:, b], codebook.centres_[:, b]).argmin(axis=1) for b in (np.s_[:4], np.s_[4:])]
    assert np.array_equal(codebook.predict(points), np.column_stack(nearest) + np.array([0, 7]))


def test_k_means_reaches_the_clusters():
    points = clusters(2000)
    distances = cdist(points, Codebook(16, random_state=0).fit(points).centres_, "sqeuclidean")
    assert distances.min(axis=1).mean() < 10  # The noise within a cluster.


def test_fisher_vectors_follow_their_definition():
    fisher, points = FisherVector(3, random_state=0).fit(clusters(900)), clusters(1500, 1)
    (mixture,) = fisher.mixtures_
    x = (points.astype(float) @ mixture.basis - mixture.offset)[:, None]
    deviations, weights = np.sqrt(mixture.variances), mixture.weights[:, None]
    posteriors = softmax(norm.logpdf(x, mixture.means, deviations).sum(axis=2) + np.log(weights.T), axis=1)
    z = (x - mixture.means) / deviations
    first = (posteriors[..., None] * z).sum(axis=0) / np.sqrt(weights)
    second = (posteriors[..., None] * (z**2 - 1)).sum(axis=0) / np.sqrt(2 * weights)
    gradient = np.concatenate([first.ravel(), second.ravel()])
    expected = np.sign(gradient) * np.sqrt(np.abs(gradient))
    np.testing.assert_allclose(fisher.transform([points])[0], expected / np.linalg.norm(expected), atol=2e-3)


@given(st.integers(0, 300))
def test_statistics_add_up(vocabulary, split):
    points = clusters(300, 2)
    parts = vocabulary.statistics(points[:split]) + vocabulary.statistics(points[split:])
    np.testing.assert_allclose(parts, vocabulary.statistics(points), rtol=1e-3, atol=1e-2)


def test_an_empty_set_keeps_its_row_and_state_survives(vocabulary):
    sets = [clusters(50, 3), np.empty((0, 10))]
    vectors = vocabulary.transform(sets)
    assert vectors[0].any() and not vectors[1].any()
    assert np.array_equal(clone(vocabulary).restore(vocabulary.to_arrays()).transform(sets), vectors)


@pytest.mark.parametrize("kind", [Codebook, FisherVector])
def test_a_few_identical_descriptors_are_enough(kind):
    assert np.isfinite(kind(8).fit(np.ones((3, 6))).transform([clusters(5)[:, :6]])).all()


@pytest.mark.parametrize(
    ("X", "cause"),
    [([], "no descriptors"), (np.ones((9, 7)), "add up"), (np.full((9, 10), np.nan), "finite")],
)
def test_bad_input_is_named(vocabulary, X, cause):
    with pytest.raises(InputError, match=cause):
        clone(vocabulary).fit(X)


def test_the_sample_is_bounded_and_uniform():
    sample = RowSample(500, np.random.default_rng(0))
    for batch in np.arange(100_000).reshape(200, -1, 1):
        sample.add(batch)
    assert len(np.unique(sample.rows())) == 500
    assert np.bincount(sample.rows()[:, 0] // 25_000) == pytest.approx([125] * 4, abs=30)
