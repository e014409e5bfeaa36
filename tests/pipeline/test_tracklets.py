import csv
import json
from fractions import Fraction

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clips import flat_frames, write_clip
from tests.tracklets.scenes import box_at, moving_box
from weaklabel import VideoTagger, load
from weaklabel.cli import main
from weaklabel.datasets import make_action_videos
from weaklabel.errors import InputError
from weaklabel.pipeline.bags import Region
from weaklabel.pipeline.channels.base import Channel
from weaklabel.pipeline.encoders import Mean
from weaklabel.pipeline.instances.tracklets import Tracklets
from weaklabel.pipeline.passages import PASSAGE_SECONDS
from weaklabel.pipeline.timeline import Passage, Timeline
from weaklabel.tracklets import overlap
from weaklabel.tracklets.boxes import interpolate
from weaklabel.video import read_frames

PAIRS = {"n_people": 2, "roles": True, "actions": ["jump", "squat"], "seconds": 2, "n_distractors": 0}
SMALL = {"video": {"short_side": 120}}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return [
        make_action_videos(tmp_path_factory.mktemp("pairs"), count, random_state=seed, **PAIRS)
        for seed, count in enumerate([24, 4])
    ]


@pytest.fixture(scope="module")
def model(pairs, small_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    look = {"features": {"xy_stride": 5, "xy_max_scale": 1}, "encoder": {"sample_size": 3000}}
    channels = small_config["channels"] | {"look": look}
    (config := folder / "small.yaml").write_text(yaml.dump(SMALL | {"base": "crf", "channels": channels}))
    options = ["-o", folder / "model", "--config", config, "--plot", folder / "weights.png"]
    assert main(["fit", *map(str, [pairs[0].folder / "labels.csv", *options])]) == 0
    assert (folder / "weights.png").read_bytes().startswith(b"\x89PNG")
    return folder / "model"


def best_find(truth, finds, scale=1):
    """The action that best covers the true boxes, and their mean overlap."""

    def fit(find):
        boxes = interpolate(truth.boxes[:, 0], find.boxes[:, 0], find.boxes[:, 1:])
        return overlap(boxes, scale * truth.boxes[:, 1:]).mean()

    best = max((find for find in finds if find.kind == "action"), key=fit)
    return best, fit(best)


def test_each_person_gets_their_action_role_and_box(model, pairs):
    tagger, right = load(model), []
    for truth in pairs[1].segments:
        find, fit = best_find(truth, tagger.localize(truth.video))
        right.append((find.tag, find.role) == (truth.tag, truth.role) and fit >= 0.5)
    assert sum(right) >= 7 and len(right) == 8


@pytest.mark.parametrize("stored", ["turned", "squeezed"])
def test_boxes_are_in_displayed_pixels(model, pairs, stored, tmp_path):
    video = pairs[1].videos[0]
    frames = [frame.gray for frame in read_frames(video, short_side=360)]
    if stored == "turned":
        frames, configure = [np.rot90(each, -1) for each in frames], lambda s: s.set_display_rotation(90)
    else:
        frames = [each[:, ::2] for each in frames]
        configure = lambda s: setattr(s.codec_context, "sample_aspect_ratio", Fraction(2))  # noqa: E731
    finds = load(model).localize(write_clip(tmp_path / "a.mp4", frames, configure=configure))
    assert all(best_find(truth, finds, 3)[1] > 0.6 for truth in pairs[1].segments if truth.video == video)


@pytest.mark.parametrize("n_frames", [1, 50])
def test_a_video_with_nobody_in_it_shows_nothing(model, n_frames, tmp_path):
    analysis = load(model).analyze(write_clip(tmp_path / "empty.mp4", flat_frames([90] * n_frames)))
    assert (analysis.scores.values < 0.05).all() and not analysis.scores.predicted.any()
    assert not analysis.candidates and not analysis.failures


def test_localize_writes_roles_and_boxes_and_draws_them(model, pairs, tmp_path):
    video = pairs[1].videos[0]
    for name in ("finds.csv", "finds.json"):
        assert main(["localize", str(model), video, "-o", str(tmp_path / name), "--draw", str(tmp_path)]) == 0
    finds = load(model).localize(video)
    rows = list(csv.DictReader((tmp_path / "finds.csv").read_text().splitlines()))
    assert [(row["tag"], row["role"] or None) for row in rows] == [(find.tag, find.role) for find in finds]
    [written] = json.loads((tmp_path / "finds.json").read_text())["results"].values()
    assert [len(each["boxes"]) for each in written] == [len(find.boxes) for find in finds]
    drawn, plain = (
        list(read_frames(path))[25].rgb() for path in (tmp_path / "video-0000-labelled.mp4", video)
    )
    for find in (find for find in finds if find.kind == "action"):
        left, top, _, bottom = (
            interpolate(np.array(1), find.boxes[:, 0], find.boxes[:, 1:]).round().astype(int)
        )
        assert np.abs(drawn - plain.astype(int))[top:bottom, left].mean() > 25


def test_the_users_own_tracks_give_the_boxes(pairs, small_config):
    for data in pairs:
        for video in data.videos:
            rows = [
                (round(25 * seconds) + 1, person, left, top, right - left, bottom - top, 1)
                for person, truth in enumerate(each for each in data.segments if each.video == video)
                for seconds, left, top, right, bottom in truth.boxes
            ]
            np.savetxt(video.removesuffix("mp4") + "txt", rows, "%g", ",")
    channels = small_config["channels"] | {"mine": {"features": "tracks"}, "look": None, "scene": None}
    config = SMALL | {"base": "crf", "channels": channels, "instances": {"boxes": "mine"}}
    tagger = VideoTagger(config).fit(pairs[0].videos[:12], pairs[0].tags[:12])
    for truth in pairs[1].segments:
        find, fit = best_find(truth, tagger.localize(truth.video))
        assert find.tag == truth.tag and fit > 0.8


def test_the_papers_configuration_learns_without_sound(pairs, caplog):
    few = {"encoder": {"type": "words", "n_words": 100, "sample_size": 3000}}
    channels = {"hog3d": few, "sift": few, "speech": None, "text": None}
    tagger = VideoTagger(SMALL | {"base": "paper-crf", "channels": channels})
    scores = tagger.fit(pairs[0].videos, pairs[0].tags, roles=pairs[0].roles).quality_
    assert all(each.average_precision > each.chance + 0.1 for each in scores)
    assert "'mfcc' found nothing" in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"instances": {"boxes": "motion"}}, "must name a channel of people or tracks"),
        ({"channels": {"mine": {"features": "tracks"}}}, "set instances.boxes to mine"),
        ({"instances": {"step": 3}}, "need a step"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message, pairs):
    with pytest.raises(InputError, match=message):
        VideoTagger({"base": "crf", **changes}).fit(pairs[0].videos, pairs[0].tags)


@settings(max_examples=10)
@given(st.floats(1, 9), st.sampled_from([(0.5, 1), (0.3, 0.7), (1, 4)]))
def test_streamed_tracklets_follow_a_walker_through_passages(duration, lengths):
    box, velocity = (0.1, 0.2, 0.3, 0.9), (0.05, 0)
    tracks = moving_box(box, velocity, round(600 * duration), (0, duration))
    passages = (
        Passage(min(start + PASSAGE_SECONDS, duration), (4, 3), {"motion": tracks[during]})
        for start in np.arange(0, duration, PASSAGE_SECONDS)
        for during in [(start <= tracks.seconds) & (tracks.seconds < start + PASSAGE_SECONDS)]
    )
    (encoder := Mean(Channel())).fit(tracks.values, 0)
    tracklets = Tracklets(step=lengths[0], seconds=lengths[1])
    pooled = list(tracklets.pool(Timeline(passages, id), {"motion": encoder}))
    assert pooled[0][0].start == 0 and pooled[-1][0].end > duration - lengths[0]
    for (start, end, path, _), sums in pooled:
        assert overlap(path[:, 1:], box_at(box, velocity, path[:, 0])).min() > 0.7
        assert sums["motion"] == pytest.approx(
            ((start <= tracks.seconds) & (tracks.seconds < end)).sum(), 0.03
        )


def test_the_best_fifty_of_every_twenty_segments_are_kept():
    regions = [Region(n // 5, n // 5 + 4, score=n % 5) for n in range(250)]
    kept = Tracklets(step=1, seconds=4).keep(regions, 50)
    assert np.bincount([regions[row].start // 20 for row in kept]).tolist() == [50, 50, 25]
    assert min(regions[row].score for row in kept) == 2
