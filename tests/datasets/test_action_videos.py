import csv
from pathlib import Path

import numpy as np
import pytest

from weaklabel.datasets import make_action_videos
from weaklabel.datasets.action_videos import ACTIONS, EVENTS, LINKS
from weaklabel.errors import InputError
from weaklabel.video import read_frames

TINY = {"size": (32, 32), "frame_rate": 2}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_motion_happens_when_and_where_the_truth_says(tmp_path):
    data = make_action_videos(tmp_path, 6, n_distractors=0)
    assert set().union(*data.tags) == set(ACTIONS)
    for video in data.videos:
        frames = np.array([frame.gray for frame in read_frames(video)], int)
        assert frames.shape == (150, 120, 160)
        changed = np.abs(np.diff(frames, axis=0)) > 30
        acting, boxed = np.zeros(150, bool), np.zeros(frames.shape, bool)
        for segment in (segment for segment in data.segments if segment.video == video):
            for seconds, left, top, right, bottom in segment.boxes:
                acting[round(seconds * 25)] = True
                boxed[round(seconds * 25), int(top) : int(bottom) + 1, int(left) : int(right) + 1] = True
        assert changed[acting[1:]].mean() > 10 * changed[~acting[1:]].mean()
        assert (changed & (boxed[1:] | boxed[:-1])).sum() > 0.95 * changed.sum()


def test_a_video_depends_on_the_seed_and_its_number_alone(tmp_path):
    def contents(name, n_videos, **options):
        data = make_action_videos(tmp_path / name, n_videos, seconds=1, **options)
        return [Path(video).read_bytes() for video in data.videos]

    assert contents("a", 2) == contents("b", 3, n_jobs=2)[:2]
    assert contents("a", 1) != contents("c", 1, random_state=1)


def test_tables_agree_with_the_result(tmp_path):
    data = make_action_videos(tmp_path, 8, n_people=2, roles=True, events=True, **TINY)
    labels = rows(tmp_path / "labels.csv")
    assert [str(tmp_path / row["video"]) for row in labels] == data.videos
    assert [row["tags"].split(";") for row in labels] == data.tags
    assert [row["roles"].split(";") for row in labels] == data.roles
    assert [row["event"] or None for row in labels] == data.events == [*EVENTS, None] * 2
    assert [row["description"] for row in rows(tmp_path / "descriptions.csv")] == data.descriptions
    written = [(row["tag"], float(row["end"]), row["role"]) for row in rows(tmp_path / "segments.csv")]
    assert written == [(segment.tag, segment.end, segment.role) for segment in data.segments]
    assert (tmp_path / "actions.txt").read_text().split() == list(ACTIONS)
    assert (tmp_path / "roles.txt").read_text().split() == list(LINKS)


def test_events_follow_from_actions_and_descriptions_often_omit_them(tmp_path):
    data = make_action_videos(tmp_path, 40, events=True, **TINY)
    for tags, event in zip(data.tags, data.events, strict=True):
        assert [name for name, (_, pair) in EVENTS.items() if pair <= set(tags)] == ([event] if event else [])
    pairs = zip(data.tags, data.descriptions, strict=True)
    assert 0.3 < np.mean([tag[:3] in text for tags, text in pairs for tag in tags]) < 0.7


def test_linked_roles_do_only_their_own_actions(tmp_path):
    data = make_action_videos(tmp_path, 12, n_people=2, roles=True, role_link=1, **TINY)
    assert all(segment.tag in LINKS[segment.role] for segment in data.segments)


def test_misleading_scenes_belong_to_another_action(tmp_path):
    def scenes(kind, seed):
        data = make_action_videos(tmp_path, 24, actions=ACTIONS[:2], scenes=kind, random_state=seed, **TINY)
        pairs = {(group, *tags) for group, tags in zip(data.groups, data.tags, strict=True)}
        assert len(pairs) == len(dict(pairs))
        return dict(pairs)

    usual, misleading = scenes("predictive", 0), scenes("misleading", 1)
    assert usual.keys() == misleading.keys()
    assert all(usual[scene] != misleading[scene] for scene in usual)


def test_a_scene_can_be_empty(tmp_path):
    data = make_action_videos(tmp_path, 1, n_people=0, n_distractors=0, **TINY)
    assert (data.tags, data.segments) == ([[]], [])
    assert len(list(read_frames(data.videos[0]))) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": ["wlak"]}, "did you mean 'walk'"),
        ({"size": (33, 40)}, "even"),
        ({"seconds": 0}, "2 frames"),
        ({"role_link": 1}, "roles=True"),
        ({"events": True, "actions": ["walk"]}, "events need"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        make_action_videos(tmp_path, 1, **options)
