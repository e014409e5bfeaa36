import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.tracklets.scenes import box_at, moving_box
from weaklabel.datatypes import TimedFeatures
from weaklabel.tracklets import moving_regions, overlap
from weaklabel.tracklets.regions import hills

LEFT, RIGHT = (0.1, 0.2, 0.3, 0.9), (0.55, 0.15, 0.75, 0.8)


def best_overlaps(found, boxes):
    return overlap(found.values[:, None, :4], np.array(boxes)).max(axis=0)


@pytest.mark.parametrize("aspect", [9 / 16, 4 / 3, 2.4])
def test_each_mover_gets_its_box_at_the_moment_asked(aspect):
    tracks = TimedFeatures.join([moving_box(LEFT, (0.1, 0)), moving_box(RIGHT, (0.1, 0.05), n=1000)])
    found = moving_regions(tracks, 1.0, aspect)
    assert len(found) == 2
    assert best_overlaps(found, [box_at(LEFT, (0.1, 0), 1), box_at(RIGHT, (0.1, 0.05), 1)]).min() > 0.8
    assert found.places[found.values[:, 4].argmax(), 0] < 0.5


def test_people_who_hold_hands_stay_apart():
    arms = moving_box((0.3, 0.4, 0.55, 0.45), n=200)
    found = moving_regions(TimedFeatures.join([moving_box(LEFT), moving_box(RIGHT), arms]), 1.0, 4 / 3)
    assert len(found) == 2
    assert best_overlaps(found, [LEFT, RIGHT]).min() > 0.55


def test_two_waving_arms_are_one_person():
    arms = [moving_box((left, 0.05, left + 0.08, 0.95), seed=seed) for seed, left in enumerate((0.3, 0.44))]
    found = moving_regions(TimedFeatures.join(arms), 1.0, 4 / 3)
    assert len(found) == 1
    assert best_overlaps(found, [(0.3, 0.05, 0.52, 0.95)]) > 0.8


def test_a_panning_camera_is_not_a_region():
    scene = moving_box((0.05, 0, 1.05, 1), (-0.05, 0), n=8000)
    found = moving_regions(TimedFeatures.join([scene, moving_box(LEFT, (0.1, 0))]), 1.0, 4 / 3)
    assert len(found) == 1
    assert best_overlaps(found, [box_at(LEFT, (0.1, 0), 1)]) > 0.8


def test_a_close_up_is_one_region():
    found = moving_regions(moving_box((0, 0, 1, 1), (0, 0.01), n=8000), 1.0, 4 / 3)
    assert len(found) == 1
    assert best_overlaps(found, [(0, 0, 1, 1)]) > 0.75


def test_stillness_and_specks_give_nothing():
    assert not len(moving_regions(moving_box(LEFT), 5.0, 1.0))
    assert not len(moving_regions(moving_box((0, 0, 1, 1), n=24), 1.0, 1.0))


@given(arrays(float, st.tuples(st.integers(1, 8), st.integers(1, 8)), elements=st.integers(0, 9)))
def test_a_summit_is_the_top_of_its_own_hill(density):
    summits = hills(density)
    assert (density.ravel()[summits] >= density).all()
    assert (summits.ravel()[summits] == summits).all()


def test_only_a_deep_valley_parts_hills():
    assert len(np.unique(hills(np.array([[10.0, 8, 9, 2, 7]])))) == 2
