import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from tests.features import volume_oracles as oracles
from tests.features.trajectory_oracles import scene
from weaklabel.errors import InputError
from weaklabel.features import InterestPoints, stip

FRAMES = scene(26, 45, 53, pan=(0.4, -0.7))


@pytest.fixture(scope="module")
def flickering():
    """Blobs that come and go, and the oracle's points on them."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(34, 67, 85)), (1.5, 3, 3))
    frames = (128 + 25 * noise**3 / noise.std() ** 3).clip(0, 255).astype(np.uint8)
    return frames, oracles.harris_points(frames, [0, 1])


def test_points_match_the_oracle(instruction_set, flickering):
    frames, wanted = flickering
    found = stip(frames, levels=2).info[:, 4:]
    assert len(np.unique(wanted[:, 3:], axis=0)) >= 6
    assert len(found) == pytest.approx(len(wanted), rel=0.1)
    # The kernel interpolates its tensor from half resolution, which can move a flat peak.
    assert (KDTree(found).query(wanted)[0] == 0).mean() > 0.9


@pytest.mark.parametrize("patch", [{}, {"patch_size": 4.5, "patch_length": 7}, {"patch_length": 1}])
def test_descriptors_match_the_oracle(instruction_set, patch):
    points = [[26, 22, 12, 4, 2], [0, 44, 0, 8, 4], [52, 3, 25, 4, 4], [30, 20, 9, 32, 2], [8, 16, 20, 64, 4]]
    found = stip(FRAMES, points=points, **patch)
    assert sorted(found.info[:, [5, 4, 6, 7, 8]].tolist()) == sorted(points)
    wanted = np.array([oracles.hoghof(FRAMES, *row, **patch) for row in found.info[:, 4:].astype(int)])
    # A gradient within rounding of a bin's edge can fall on either side.
    np.testing.assert_allclose(found.descriptors, wanted, atol=0.03)
    assert np.abs(found.descriptors - wanted).mean() < 5e-4


def test_detected_points_are_described_as_given_ones(flickering):
    found = stip(flickering[0])
    again = stip(flickering[0], points=found.info[:, [5, 4, 6, 7, 8]])
    np.testing.assert_array_equal(again.info, found.info)
    np.testing.assert_array_equal(again.descriptors, found.descriptors)


@pytest.mark.parametrize(
    ("pan", "quadrant"), [((0, 0), 0), ((1, 1), 1), ((-1, 1), 2), ((-1, -1), 3), ((1, -1), 4)]
)
def test_hof_names_the_direction(pan, quadrant):
    found = stip(scene(20, 40, 40, pan=pan, side=0), descriptor="hof", points=[[20, 20, 6, 4, 2]])
    assert found.descriptors.reshape(18, 5)[:, quadrant].min() > 0.9


def test_dense_patches_overlap_by_half():
    found = stip(FRAMES, detector="dense", levels=1, descriptor="hog", patch_size=5)
    finest = found.centres[(found.info[:, 7:] == [4, 2]).all(axis=1)]
    assert [np.unique(axis).tolist() for axis in finest.T] == [[10, 20, 30, 40], [10, 20, 30], [5, 11, 16]]
    np.testing.assert_allclose(found.descriptors.reshape(-1, 18, 4).sum(axis=2), 1, rtol=1e-5)


def test_a_still_video_has_no_points(caplog):
    assert not len(stip(FRAMES[[0] * 30]))
    assert "too still" in caplog.text


def test_the_original_program_is_matched(real_data, instruction_set):
    reference = np.load(real_data / "reference" / "walk_160x120.stip.npz")
    found = stip(real_data / "reference" / "walk_160x120.mkv")
    assert len(found) == pytest.approx(reference["total"], rel=0.1)
    distances, rows = KDTree(found.info).query(reference["info"][reference["rows"]])
    assert (distances < 1e-3).mean() >= 0.9
    assert np.abs(found.descriptors[rows] - reference["desc"])[:, :72].mean() < 0.03


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detector": "haris3d"}, "harris3d"),
        ({"levels": 9}, "levels"),
        ({"first_level": 4}, "within a border"),
        ({"detector": "dense", "patch_size": 30}, "too small"),
        ({"detector": "dense", "points": [[1, 1, 1, 4, 2]]}, "given points"),
        ({"points": [[53, 1, 1, 4, 2]]}, "hold none"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        InterestPoints(**settings).push(FRAMES[0])
