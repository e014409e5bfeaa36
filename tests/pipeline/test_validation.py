import numpy as np
import pytest
from scipy.special import expit

from weaklabel.pipeline.calibration import Calibration
from weaklabel.pipeline.lookalikes import lookalike_groups


def test_calibration_recovers_true_probabilities_and_the_best_threshold():
    random = np.random.default_rng(0)
    scores = random.normal(10, 3, (4000, 2))
    truth = expit((scores - 10) * [1.0, 0.6] + [-2, 0])
    labels = np.where(random.random(truth.shape) < 0.2, np.nan, random.random(truth.shape) < truth)
    calibration = Calibration().fit(scores, labels)
    assert np.abs(calibration.probabilities(scores) - truth).max() < 0.05

    def f1(threshold):
        return 2 * (truth * (truth >= threshold)).sum(0) / ((truth >= threshold).sum(0) + truth.sum(0))

    assert f1(calibration.thresholds) == pytest.approx(
        np.max([f1(t) for t in np.arange(0, 1, 0.01)], 0), 0.01
    )


def test_calibration_never_reverses_a_ranking():
    scores = np.arange(20.0)[:, None]
    assert (np.diff(Calibration().fit(scores, 1.0 * (scores < 5)).probabilities(scores), axis=0) > 0).all()


def looks_of(scenes):
    random = np.random.default_rng(0)
    pictures = random.normal(size=(max(scenes) + 1, 192))
    looks = [pictures[scene] + random.normal(0, 0.2, (3, 192)) for scene in scenes]
    return [look / np.linalg.norm(look, axis=1, keepdims=True) for look in looks]


def test_videos_of_one_scene_share_a_group():
    scenes = np.arange(48) % 16
    groups = lookalike_groups(looks_of(scenes), np.eye(2)[scenes % 2], 4)
    assert np.array_equal(groups[:, None] == groups, scenes[:, None] == scenes)


def test_one_fixed_camera_still_gives_many_groups():
    groups = lookalike_groups(looks_of([0] * 48), 1.0 * (np.arange(48) < 4)[:, None], 4)
    assert np.bincount(groups).max() <= 6
    assert len(set(groups[:4])) > 1
