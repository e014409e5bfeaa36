import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score

from weaklabel import metrics
from weaklabel.datatypes import Segment
from weaklabel.errors import InputError

seeds = st.integers(0, 1000)


def table(seed, unknown=0.2):
    """Labels, and scores with many ties."""
    rng = np.random.default_rng(seed)
    Y = (rng.random((12, 4)) < 0.3).astype(float)
    Y[rng.random(Y.shape) < unknown] = np.nan
    return Y, rng.integers(0, 11, Y.shape) / 10


@given(seeds)
def test_average_precision_is_scikit_learns_on_the_known_labels(seed):
    Y, scores = table(seed)
    expected = [
        average_precision_score(y[y >= 0], s[y >= 0]) if (y == 1).any() else np.nan
        for y, s in zip(Y.T, scores.T, strict=True)
    ]
    np.testing.assert_allclose(metrics.average_precision(Y, scores), expected)
    assert metrics.mean_average_precision(Y, scores) == pytest.approx(np.nanmean(expected))


@given(seeds)
def test_f_measure_is_scikit_learns_sample_average(seed):
    Y, scores = table(seed, unknown=0)
    expected = f1_score(Y, scores > 0.5, average="samples", zero_division=1)
    assert metrics.f_measure(Y, scores > 0.5) == pytest.approx(expected)


@given(seeds)
def test_areas_match_their_curves(seed):
    Y, scores = table(seed)
    curves = metrics.threshold_curves(Y, scores)
    # Scores are tenths, so each curve is flat around 0.05, 0.15, ...
    assert metrics.f_measure_auc(Y, scores) == pytest.approx(curves.f_measure[5::10].mean())
    assert metrics.accuracy_auc(Y, scores) == pytest.approx(curves.accuracy[5::10].mean())


def test_rank_measures_skip_unknown_tags():
    Y = [[1, 0, 1, 0], [np.nan, 1, 0, 1], [np.nan] * 4]
    scores = [[0.9, 0.8, 0.1, 0], [1, 0.5, 0.1, 0.4], [np.nan] * 4]
    measures = metrics.annotation_measures(Y, scores)
    assert measures["rank_2_f_measure"] == pytest.approx(0.75)
    assert measures["rank_2_accuracy"] == pytest.approx(5 / 7)


def test_retrieval_follows_the_number_retrieved():
    Y, scores = [[1, 0], [0, 0], [np.nan, 0], [1, 0]], [[4, 0], [3, 0], [9, 0], [1, 0]]
    curves = metrics.retrieval_f_measure(Y, scores)
    np.testing.assert_allclose(curves[:, 0], [2 / 3, 1 / 2, 4 / 5, np.nan])
    assert np.isnan(curves[:, 1]).all()
    assert metrics.retrieval_auc(Y, scores) == pytest.approx((2 / 3 + 1 / 2 + 4 / 5) / 3)


def test_a_true_segment_is_claimed_once_and_precision_is_interpolated():
    truth = [Segment("a", "run", 0, 10), Segment("b", "run", 0, 10), Segment("a", "sit", 0, 1)]
    found = [
        Segment("a", "run", 0, 9, 0.9),
        Segment("a", "run", 0, 10, 0.8),
        Segment("c", "run", 0, 10, 0.7),
        Segment("b", "run", 0, 5, 0.6),
        Segment("a", "fly", 0, 1, 1.0),
    ]
    assert metrics.segment_average_precision(truth, found, 0.5) == {"run": 0.75, "sit": 0}
    assert metrics.segment_map(truth, found, 0.7) == 0.25
    assert np.isnan(metrics.segment_map([], found))


@pytest.mark.parametrize(
    ("Y", "scores", "message"),
    [
        ([[1, 0]], [[1]], "videos x tags"),
        ([[2]], [[1]], "must hold"),
        ([[1]], [[np.nan]], "score is NaN"),
        ([[1]], [[1.5]], "probabilities"),
    ],
)
def test_bad_tables_are_refused(Y, scores, message):
    with pytest.raises(InputError, match=message):
        metrics.annotation_measures(Y, scores)
