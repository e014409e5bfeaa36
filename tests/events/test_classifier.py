import io

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from benchmarks.planted import planted_events
from weaklabel.errors import InputError
from weaklabel.events import EventClassifier

TRAIN, TEST = planted_events(400, 0), planted_events(500, 1)


@pytest.fixture(scope="module")
def model():
    return EventClassifier(random_state=0).fit(TRAIN.channels, TRAIN.y, TRAIN.counts)


def test_l1_selects_the_planted_actions_and_roles(model):
    names = [f"count {i}" for i in range(59)]
    for drivers, planted in zip(model.drivers(names).values(), TRAIN.planted, strict=True):
        assert {name for name, _ in drivers[:3]} == {names[i] for i in np.flatnonzero(planted)}
    assert (model.count_weights_[~TRAIN.planted] == 0).mean() > 0.9


def test_channels_and_counts_each_work_alone_and_are_better_together(model):
    channels = EventClassifier(random_state=0).fit(TRAIN.channels, TRAIN.y).predict(TEST.channels)
    counts = EventClassifier(random_state=0).fit({}, TRAIN.y, TRAIN.counts).predict(None, TEST.counts)
    both = model.predict(TEST.channels, TEST.counts)
    assert 0.45 < np.mean(channels == TEST.y) < np.mean(counts == TEST.y) < np.mean(both == TEST.y)


def test_probabilities_are_calibrated_and_leave_room_for_no_event(model):
    proba = model.predict_proba(TEST.channels, TEST.counts)
    confidence = np.maximum(proba.max(axis=1), 1 - proba.sum(axis=1))
    predicted = model.predict(TEST.channels, TEST.counts)
    assert None in predicted
    assert confidence.mean() == pytest.approx(np.mean(predicted == TEST.y), abs=0.06)


def test_without_eventless_videos_probabilities_sum_to_one():
    y = np.arange(40) % 2
    channels = {
        "tone": y[:, None] + np.random.default_rng(0).normal(0, 0.1, (40, 3)),
        "silent": np.zeros((40, 5)),
    }
    model = EventClassifier(random_state=0).fit(channels, y, np.zeros((40, 2)), groups=y)
    np.testing.assert_allclose(model.predict_proba(channels, np.ones((40, 2))).sum(axis=1), 1)
    assert (model.predict(channels, np.zeros((40, 2))) == y).all()


def test_none_nan_and_an_empty_name_all_mean_no_event():
    y = [None, np.nan, "", "party"] * 5
    model = EventClassifier(random_state=0).fit({}, y, np.tile([0, 0, 0, 1], 5)[:, None])
    assert model.predict({}, [[0], [1]]).tolist() == [None, "party"]


def test_groups_expose_a_channel_that_only_knows_the_scene():
    rng = np.random.default_rng(0)
    scene = np.arange(300) // 10
    y = scene % 3
    channels = {
        "scene": rng.normal(size=(30, 60))[scene],
        "motion": 2 * np.eye(3)[y] + rng.normal(size=(300, 3)),
    }
    new = channels | {"scene": rng.normal(size=(300, 60))}
    fooled, wary = (
        np.mean(EventClassifier(random_state=0).fit(channels, y, groups=groups).predict(new) == y)
        for groups in (None, scene)
    )
    assert fooled < 0.6 and wary > 0.8


def test_results_do_not_depend_on_batch_saving_workers_or_channel_order(model):
    expected = model.decision_function(TEST.channels, TEST.counts)
    file = io.BytesIO()
    np.savez(file, **model.to_arrays())
    restored = clone(model).restore(np.load(io.BytesIO(file.getvalue())))
    refitted = (
        clone(model).set_params(n_jobs=2).fit(dict(reversed(TRAIN.channels.items())), TRAIN.y, TRAIN.counts)
    )
    for other in (restored, refitted):
        np.testing.assert_array_equal(other.decision_function(TEST.channels, TEST.counts), expected)
    for rows in ([3], [7, 2, 5]):
        channels = {name: array[rows] for name, array in TEST.channels.items()}
        np.testing.assert_array_equal(model.decision_function(channels, TEST.counts[rows]), expected[rows])


def test_one_video_of_each_event_is_enough_to_fit():
    features = np.eye(3)
    model = EventClassifier(random_state=0).fit({"look": features}, list("abc"), features)
    assert np.isfinite(model.predict_proba({"look": features}, features)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"channels": {}, "counts": None}, "channels, counts or both"),
        ({"channels": TRAIN.counts}, "must map"),
        ({"counts": TRAIN.counts[1:]}, "a row for each video"),
        ({"channels": {"look": np.full((400, 2), np.nan)}}, "channel 'look'"),
        ({"y": ["party"] * 400}, "two events"),
        ({"y": TRAIN.y[1:]}, "one event for each"),
        ({"groups": [1, 2]}, "2 groups"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        EventClassifier().fit(**{"channels": TRAIN.channels, "y": TRAIN.y, "counts": TRAIN.counts} | change)


def test_bad_questions_are_named(model):
    with pytest.raises(NotFittedError):
        EventClassifier().predict(TEST.channels)
    with pytest.raises(InputError, match="needs 59 counts"):
        model.predict(TEST.channels)
    with pytest.raises(InputError, match="needs channels"):
        model.predict({"look": TEST.channels["look"]}, TEST.counts)
