import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.features.trajectory_oracles import mover_boxes, scene
from weaklabel.errors import InputError
from weaklabel.features import (
    DenseTrajectories,
    LocalFeatures,
    dense_trajectories,
    draw_features,
    improved_trajectories,
)

BLOCKS = np.split(np.arange(426), [30, 126, 234, 330])


@pytest.fixture(scope="module")
def still_camera():
    return scene(24, 80, 100)


@pytest.fixture(scope="module")
def panning():
    return scene(36, 120, 160, pan=(-1.5, 0.5), mover=(1.5, -1))


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def nearest(info, wanted):
    """For each wanted track, the distance to the nearest of the same frame and scale, and its row."""
    weights = [100, 1, 1, 0, 0, 0, 100]
    return KDTree(info[:, :7] * weights).query(wanted[:, :7] * weights)


@pytest.mark.parametrize("kind", ["dt", "idt"])
def test_the_original_programs_are_matched(real_data, instruction_set, kind):
    clip = "walk_160x120"
    reference = np.load(real_data / "reference" / f"{clip}.{kind}.npz")
    found = dense_trajectories(real_data / "reference" / f"{clip}.mkv", stabilize=kind == "idt")
    assert len(found) == pytest.approx(reference["total"], rel=0.02)
    wanted = reference["info"][reference["rows"]]
    rows = nearest(found.info, wanted)[1]
    assert np.median(np.abs(found.info[rows] - wanted), axis=0).max() < 1e-3
    for block in BLOCKS:
        assert (
            np.median(cosines(found.descriptors[rows][:, block], reference["desc"][:, block].astype(float)))
            > 0.99
        )


@pytest.mark.parametrize("coarse_levels", [0, 1, 2])
def test_tracks_follow_what_moves(still_camera, coarse_levels):
    found = dense_trajectories(still_camera, coarse_levels=coarse_levels)
    squares = mover_boxes(24, 80, 100)[found.info[:, 0].astype(int) - 15]
    on_square = (np.abs(found.paths[:, 0] - squares[:, :2] - 12) < 7).all(axis=1)
    assert np.median(found.motion[on_square], axis=0) == pytest.approx([1.3, -0.6], abs=0.1)
    assert np.median(found.centres[:, :2], axis=0) == pytest.approx([50, 40], abs=8)
    np.testing.assert_allclose(found.paths.mean(axis=1), found.centres[:, :2], atol=1e-3)
    np.testing.assert_allclose(found.info[:, 7:], found.centres / [100, 80, 24], rtol=1e-5)


def test_the_cap_keeps_a_fair_sample(panning):
    every, capped = dense_trajectories(panning), dense_trajectories(panning, max_per_frame=20)
    per_frame = [np.bincount(found.info[:, 0].astype(int)) for found in (every, capped)]
    np.testing.assert_array_equal(per_frame[1], np.minimum(per_frame[0], 20))
    distances, rows = nearest(every.info, capped.info)
    assert not distances.any() and len(set(rows)) == len(rows)
    np.testing.assert_allclose(capped.descriptors, every.descriptors[rows], atol=5e-3)
    chances = np.minimum(20 / per_frame[0][every.info[:, 0].astype(int)], 1)
    expected = np.average(every.info[:, 6:9], axis=0, weights=chances)
    assert capped.info[:, 6:9].mean(axis=0) == pytest.approx(expected, rel=0.05)


def test_mirror_predicts_the_mirrored_clip():
    # The width is whole cells, so the seeds mirror too.
    frames = scene(18, 80, 100, mover=(1.3, -0.4))
    found, truth = (dense_trajectories(clip, scales=1) for clip in (frames, frames[:, :, ::-1]))
    info = found.info.copy()
    info[:, 1] = 99 - info[:, 1]
    distances, rows = nearest(truth.info, info)
    assert np.median(distances) < 0.01
    mirrored = DenseTrajectories().mirror(found.descriptors)
    for block in BLOCKS:
        assert np.median(cosines(mirrored[:, block], truth.descriptors[rows][:, block])) > 0.995
        assert np.median(cosines(found.descriptors[:, block], truth.descriptors[rows][:, block])) < 0.98
    np.testing.assert_array_equal(DenseTrajectories().mirror(mirrored), found.descriptors)


def test_improved_trajectories_drop_the_panning_background(instruction_set, panning):
    plain, improved = dense_trajectories(panning), improved_trajectories(panning)

    def moving_by(found, step):
        return np.hypot(*((found.paths[:, -1] - found.paths[:, 0]) / 15 - step).T) < 0.15

    assert moving_by(improved, (-1.5, 0.5)).sum() < 0.1 * moving_by(plain, (-1.5, 0.5)).sum()
    on_mover = moving_by(improved, (1.5, -1))
    assert on_mover.sum() >= 0.9 * moving_by(plain, (1.5, -1)).sum() > 0
    assert np.median(improved.motion[on_mover], axis=0) == pytest.approx([3, -1.5], abs=0.2)


def test_boxes_stop_a_large_person_passing_for_the_camera():
    frames = scene(17, 150, 160, mover=(1.5, 0), side=126)
    people = dict(enumerate(mover_boxes(17, 150, 160, (1.5, 0), 126)))

    def in_the_middle(found):
        return (np.abs(found.centres[:, :2] - [80, 75]) < 35).all(axis=1).sum()

    assert in_the_middle(improved_trajectories(frames)) == 0
    assert in_the_middle(improved_trajectories(frames, people=people)) > 100


@pytest.mark.parametrize(
    "settings",
    [
        {"length": 1},
        {"stride": 2.5},
        {"t_cells": 16},
        {"max_per_frame": 0},
        {"coarse_levels": True},
        {"stabilize": "no"},
        {"people": {}},
        {"people": {0: [[1, 2, 3]]}, "stabilize": True},
        {"people": {0: [[9, 2, 3, 4]]}, "stabilize": True},
        {"people": [[1, 2, 3, 4]], "stabilize": True},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        DenseTrajectories(**settings)


def test_extracting_loads_neither_scipy_nor_scikit_learn():
    code = "import sys, weaklabel.cli as c\ntry: c.main(['extract', '-h'])\nfinally: print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "weaklabel.features.trajectories" in modules
    assert not {"scipy", "sklearn", "cv2"} & set(modules)


@pytest.mark.parametrize("as_points", [False, True])
def test_the_picture_marks_the_mover_alone(still_camera, as_points):
    found = dense_trajectories(still_camera)
    if as_points:
        found = LocalFeatures(found.info, found.descriptors, found.centres, found.motion)
    picture = np.asarray(draw_features(still_camera, found, frames=[8]))
    rows, columns = np.nonzero(np.ptp(picture, axis=2))
    zoom = picture.shape[1] / 100
    assert np.abs(columns / zoom - 50).max() < 40 and np.abs(rows / zoom - 40).max() < 35
    assert draw_features(still_camera, found).size == (3 * picture.shape[1], 2 * picture.shape[0])
    with pytest.raises(InputError, match="no frame 99"):
        draw_features(still_camera, found, frames=[3, 99])
