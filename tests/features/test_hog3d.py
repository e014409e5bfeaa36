from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features import volume_oracles as oracles
from tests.features.trajectory_oracles import scene
from weaklabel.errors import InputError
from weaklabel.features import Hog3d, hog3d
from weaklabel.features.gradient_volumes import face_normals

FRAMES = scene(26, 45, 53, pan=(0.4, 0.7))
SMALL = {"xy_cells": 2, "t_cells": 2, "subblocks": 2}


def expected(rectangles, first, length, bins="polar", full_orientation=False, norm="cell", **geometry):
    if bins == "polar":
        votes = partial(oracles.polar_votes, signed=full_orientation)
    else:
        normals = face_normals(bins, full_orientation).astype(float)
        votes = partial(oracles.face_votes, normals=normals, signed=full_orientation)
    return oracles.hog3d_box(FRAMES, rectangles, first, length, votes=votes, norm=norm, **geometry)


@pytest.mark.parametrize("full_orientation", [False, True])
@pytest.mark.parametrize("bins", ["polar", "icosahedron", "dodecahedron"])
def test_the_grid_matches_the_oracle(instruction_set, bins, full_orientation):
    settings = SMALL | {"bins": bins, "full_orientation": full_orientation}
    found = hog3d(FRAMES, xy_stride=9, t_stride=4, t_max_scale=2, **settings)
    assert [len(np.unique(scales)) for scales in found.info[:, 6:].T] == [3, 3]
    for row in range(0, len(found), 11):
        x, y, t, sigma, tau = found.info[row, [0, 1, 2, 6, 7]].astype(float)
        square = (x - 9 * sigma, y - 9 * sigma, 18 * sigma, 18 * sigma)
        wanted = expected([square] * 2, t - 4 * tau, 8 * tau, **settings)
        np.testing.assert_allclose(found.descriptors[row], wanted, atol=2e-3)


@given(
    corner=st.tuples(st.integers(0, 20), st.integers(0, 12), st.integers(0, 9)),
    size=st.tuples(st.integers(9, 33), st.integers(9, 33), st.integers(9, 16)),
    xy_cells=st.integers(1, 3),
    t_cells=st.integers(1, 3),
    subblocks=st.integers(1, 3),
    norm=st.sampled_from(["cell", "global"]),
)
def test_any_cuboid_matches_the_oracle(instruction_set, corner, size, **settings):
    found = hog3d(FRAMES, cuboids=[corner + size], **settings)
    wanted = expected([corner[:2] + size[:2]] * 3, corner[2], size[2], **settings)
    np.testing.assert_allclose(found.descriptors, [wanted], atol=2e-3)


@pytest.mark.parametrize(
    ("solid", "faces", "cosine"), [("icosahedron", 20, 0.745), ("dodecahedron", 12, 0.447)]
)
def test_the_solids_are_regular(solid, faces, cosine):
    normals = face_normals(solid, True)
    cosines = np.sort(normals @ normals.T)
    np.testing.assert_allclose(cosines, cosines[[0] * faces], atol=1e-6)
    assert cosines[0, -2:] == pytest.approx([cosine, 1], abs=1e-3)


def test_points_in_any_order_match_the_grid(instruction_set):
    settings = SMALL | {"xy_stride": 8, "t_stride": 3, "t_max_scale": 2, "scale_step": 2}
    grid = hog3d(FRAMES, **settings)
    points = np.random.default_rng(0).permutation(grid.info[:, [0, 1, 2, 6, 7]])
    outside = [[2, 20, 10, 1, 1], [20, 20, 1, 1, 1], [20, 20, 25, 1, 1]]
    found = hog3d(FRAMES, points=np.vstack([points, outside]), **settings)
    order, grid_order = np.lexsort(found.info.T), np.lexsort(grid.info.T)
    np.testing.assert_array_equal(found.info[order], grid.info[grid_order])
    np.testing.assert_allclose(found.descriptors[order], grid.descriptors[grid_order], atol=1e-5)


def test_cells_follow_a_track_and_stop_at_the_frame(instruction_set):
    moving, leaving = [[2, 4, 6, 20, 24], [22, 24, 16, 20, 24]], [[0, 41, 5, 20, 24], [8, 41, 5, 20, 24]]
    found = hog3d(FRAMES, tracks=[moving, leaving], t_stride=4, **SMALL)
    assert found.info[:, [8, 2]].tolist() == [[1, 4], [0, 6], [0, 10], [0, 14], [0, 18]]
    np.testing.assert_allclose(found.motion, [[0, 0]] + [[1, 0.5]] * 4)
    np.testing.assert_allclose(
        found.descriptors[0], expected([(41, 5, 12, 24)] * 2, 0, 8, **SMALL), atol=2e-3
    )
    rectangles = [(2 + frame, 5 + frame / 2, 20, 24) for frame in (7.5, 11.5)]
    np.testing.assert_allclose(found.descriptors[2], expected(rectangles, 6, 8, **SMALL), atol=2e-3)


def test_sums_stay_exact_after_the_integral_video_wraps_around(instruction_set):
    frames = np.random.default_rng(0).integers(200, 256, (5, 400, 400), np.uint8)
    # 150 frames of these total more than 32 bits hold.
    found = hog3d(list(frames) * 30, cuboids=[[380, 380, t, 16, 16, 10] for t in range(0, 140, 5)], **SMALL)
    np.testing.assert_array_equal(found.descriptors, found.descriptors[[0] * 28])


def test_the_original_program_is_matched(real_data, instruction_set):
    reference = np.load(real_data / "reference" / "walk_160x120.hog3d.npz")
    found = hog3d(real_data / "reference" / "walk_160x120.mkv", xy_stride=16, t_stride=5, xy_max_scale=4.01)
    assert len(found) == pytest.approx(reference["total"], rel=0.05)
    differences = np.abs(reference["info"][reference["rows"], None] - found.info).max(axis=2)
    assert differences.min(axis=1).max() < 1e-3
    assert np.abs(found.descriptors[differences.argmin(axis=1)] - reference["desc"]).mean() < 0.02


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bins": "icosahedral"}, "icosahedron"),
        ({"xy_stride": 0}, "xy_stride"),
        ({"t_stride": 5000}, "past the limit"),
        ({"points": [[1, 2, 3]]}, "x, y, frame, sigma, tau"),
        ({"points": [[1, 2, 3, 0, 1]]}, "row 1 cannot have a sigma of 0"),
        ({"cuboids": [[1, 2, np.nan, 9, 9, 9]]}, "frame of nan"),
        ({"tracks": []}, "empty"),
        ({"tracks": [[[1, 0, 0, 9, 9]] * 2]}, "two boxes in frame 1"),
        ({"points": [[20, 20, 12, 1, 1]], "max_per_frame": 3}, "only one"),
        ({"points": [[200, 20, 12, 1, 1]]}, "hold none"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        Hog3d(**settings).push(FRAMES[0])
