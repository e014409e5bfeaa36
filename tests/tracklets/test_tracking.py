import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracklets.scenes import box_at, moving_box
from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError
from weaklabel.tracklets import Tracklet, from_mot, link, mean_path, overlap, start_tracklets
from weaklabel.tracklets.boxes import detections, suppress

BOX = (0.1, 0.2, 0.3, 0.9)
STILL = moving_box(BOX, n=0)


def test_overlap_counts_pixels():
    masks = np.zeros((2, 10, 10), bool)
    masks[0, 1:6, 2:9] = masks[1, 3:10, 0:4] = True
    expected = masks.all(axis=0).sum() / masks.any(axis=0).sum()
    assert overlap(np.array([1, 2, 6, 9]), np.array([3, 0, 10, 4])) == pytest.approx(expected)


@given(st.integers(0, 1000))
def test_suppression_drops_just_the_boxes_under_a_better_kept_one(seed):
    random = np.random.default_rng(seed)
    boxes, scores = np.sort(random.random((20, 2, 2)), axis=1).reshape(-1, 4), random.random(20)
    kept = suppress(boxes, scores, 0.2, 20)
    for row in range(20):
        covered = any(scores[k] > scores[row] and overlap(boxes[k], boxes[row]) > 0.2 for k in kept)
        assert covered == (row not in kept)
    assert suppress(boxes, scores, 0.2, 3) == kept[:3]


def test_a_box_moves_with_its_trajectories():
    tracks = TimedFeatures.join([moving_box(BOX, (0.2, 0)), moving_box((0.85, 0, 1, 1), (0, 0.1))])
    [tracklet] = start_tracklets(detections(0.0, np.array([BOX]), np.ones(1)), tracks, 0, 2)
    np.testing.assert_allclose(tracklet.boxes, box_at(BOX, (0.2, 0), tracklet.seconds), atol=0.01)
    assert tracklet.holds(tracks, 0.05).tolist() == [True] * 2000 + [False] * 2000


def test_a_box_glides_between_sparse_detections():
    times = np.array([0.0, 1.0, 2.0])
    found = detections(times, box_at(BOX, (0.05, 0), times), np.ones(3))
    [tracklet] = start_tracklets(found, STILL, 0, 2)
    np.testing.assert_allclose(tracklet.boxes, box_at(BOX, (0.05, 0), tracklet.seconds), atol=1e-6)


def test_numbered_tracks_cross_without_swapping_and_end_when_they_leave():
    rows = [(f + 1, 7, 40 + 2 * f, 20, 20, 70, 1) for f in range(20)]
    rows += [(f + 1, 9, 42 - 2 * f, 20, 20, 70, 1) for f in range(10)]
    rows += [(1, 11, 0, 0, 9, 9, 0)]
    found = from_mot(np.array(rows, float), 8, (200, 100))
    staying, leaving = start_tracklets(found, STILL, 0, 2)
    np.testing.assert_allclose(staying.boxes[-1], [0.36, 0.2, 0.46, 0.9], atol=1e-6)
    assert leaving.seconds[-1] == 1.25
    assert leaving.boxes[-1, 0] == pytest.approx(0.13)


@pytest.mark.parametrize(
    ("row", "message"), [((0, 1, 0, 0, 9, 9, 1), "count from 1"), ((1, 1, 900, 0, 9, 9, 1), "200x100")]
)
def test_tracks_of_another_video_are_refused(row, message):
    with pytest.raises(InputError, match=message):
        from_mot(np.array([row], float), 8, (200, 100))


def test_chains_follow_people_and_break_at_gaps():
    def tracklet(start, box, velocity):
        seconds = np.linspace(start, start + 1, 5)
        return Tracklet(seconds, box_at(box, velocity, seconds), 1.0)

    walker = [tracklet(start, BOX, (0.1, 0)) for start in (0, 0.5, 1, 1.5)]
    bystander = [tracklet(start, (0.7, 0.2, 0.9, 0.9), (0, 0)) for start in (0, 0.5, 3)]
    assert sorted(link([*walker, *bystander])) == [[0, 1, 2, 3], [4, 5], [6]]
    path = mean_path(walker, 0.25, 2.25)
    assert path[[0, -1], 0].tolist() == [0.25, 2.25]
    np.testing.assert_allclose(path[:, 1:], box_at(BOX, (0.1, 0), path[:, 0]))
    assert link([]) == []
