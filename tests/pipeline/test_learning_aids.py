import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from weaklabel.datatypes import TimedFeatures
from weaklabel.pipeline.bags import Findings, Region, Supervision, VideoBag
from weaklabel.pipeline.channels.local import Trajectories
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.encoders import Fisher
from weaklabel.pipeline.learners.base import Run
from weaklabel.pipeline.learners.context import REACH, blended, neighbourhood
from weaklabel.pipeline.learners.coverage import covered_share
from weaklabel.pipeline.learners.ridge import PENALTY, RidgeHead, inferred_labels
from weaklabel.pipeline.validation import cross_validate


def snippets(count):
    return [Region(i / 2, i / 2 + 1) for i in range(count)]


@given(st.integers(1, 30), st.floats(0.1, 5), st.integers(0, 99))
def test_the_neighbourhood_is_its_dense_formula(count, seconds, seed):
    rows = np.random.default_rng(seed).standard_normal((count, 4))
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    gaps = np.abs(np.subtract.outer(*[np.arange(count) / 2] * 2)) / seconds
    dense = np.exp(-(gaps**2) / 2) * (gaps <= REACH) * np.maximum(unit @ unit.T, 0)
    found = neighbourhood(snippets(count), rows, seconds).toarray()
    np.testing.assert_allclose(found, dense / dense.sum(axis=1, keepdims=True), atol=1e-5)


def test_blending_stops_at_a_change_and_leaves_a_still_moment_empty():
    rows = np.array([[1, 0.3, 0], [1, -0.3, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1]], np.float32)
    found = blended(rows, neighbourhood(snippets(5), rows - rows.mean(axis=0), 1.5))
    assert np.abs(found[:2, 1]).max() < 0.15
    np.testing.assert_allclose(found[2:], rows[2:], atol=1e-6)
    assert not found[:2, 2].any()


def test_the_ridge_head_is_ridge_regression():
    random = np.random.default_rng(0)
    rows, targets = random.standard_normal((60, 5)).astype(np.float32), random.random((60, 2))
    head = RidgeHead().fit(np.split(rows, 3), np.split(targets, 3))
    expected = Ridge(PENALTY).fit(rows, targets).predict(rows).clip(0, 1)
    np.testing.assert_allclose(head.probabilities(rows), expected, atol=1e-5)


def test_only_present_names_get_hard_labels():
    curves = np.array([[0.1, 0.9, 0.2], [0.3, 0.8, 0.4], [0.2, 0.1, 0.1]])
    found = inferred_labels(curves, np.array([1, 0, np.nan]))
    np.testing.assert_array_equal(found, [[0, 0, 0.2], [1, 0, 0.4], [1, 0, 0.1]])


def planted(share, count=40, length=50):
    """Bags of noise; in every other one, a run of instances has the tag's direction added."""
    random = np.random.default_rng(0)
    features = 0.2 * random.standard_normal((count, length, 8)).astype(np.float32)
    features[::2, : round(share * length), 0] += 1
    bags = [VideoBag(length / 2, (1, 1), snippets(length), {"motion": f}, {}, f[:1]) for f in features]
    return bags, Supervision((np.arange(count) % 2 == 0)[:, None] * 1.0, 1, np.ones(count))


@pytest.mark.parametrize("share", [0.04, 0.3, 0.9])
def test_the_minimum_fraction_follows_the_data(share):
    bags, supervision = planted(share)
    config = Config.load("default")

    def make():
        return config.learner.build(config.channels)

    choice, findings = cross_validate(make, bags, supervision, np.arange(40) // 10, Run(0, 1))
    assert share / 2 - 0.03 < choice["min_fraction"] < share + 0.03
    curve = findings[0].instances[:, 0]
    assert abs((curve >= curve.max() / 2).mean() - share) < 0.08


def test_coverage_leaves_out_the_spill_around_an_action():
    tagged = np.array([0, 0.05, 0.2, 0.9, 1, 0.9, 0.2, 0.05, 0, 0])[:, None]
    assert covered_share([tagged, 0 * tagged], np.array([[1.0], [0.0]])) == pytest.approx(0.3)


def test_coverage_is_unknown_without_videos_that_lack_the_tag():
    findings = [Findings(np.ones(1), np.ones((5, 1)))] * 3
    assert covered_share([each.instances for each in findings], np.ones((3, 1))) is None


def test_a_mirrored_video_differs_only_in_the_direction_block():
    random, channel = np.random.default_rng(0), Trajectories()
    places = (random.random((400, 4)) - [0, 0, 0.3, 0.5]).astype(np.float32)
    plain = TimedFeatures(np.zeros(400), places, random.random((400, 426), np.float32))
    mirrored = TimedFeatures(
        plain.seconds, [1, 0, 0, 0] + places * [-1, 1, -1, 1], channel.mirror(plain.values)
    )
    encoder = Fisher(channel, n_components=2, place=True, mirror=True)
    encoder.fit(encoder.rows(plain)[:200], 0)
    vectors = encoder.vectors(np.stack([encoder.statistics(each) for each in (plain, mirrored)]))
    direction = 2 * 2 * (3 + 2)
    np.testing.assert_allclose(*vectors[:, :-direction], atol=2e-3)
    assert np.dot(*vectors[:, -direction:]) < 0.9
