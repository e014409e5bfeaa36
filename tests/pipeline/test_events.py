import csv

import numpy as np
import pytest
import yaml

from weaklabel import VideoTagger, load
from weaklabel.cli import main
from weaklabel.pipeline.bags import Findings, VideoBag
from weaklabel.pipeline.events import EventModel
from weaklabel.pipeline.learners.base import Run


def event_of(tags):
    return "greeting" if "wave" in tags else "exercise" if "squat" in tags else None


def run(*arguments):
    assert main([*map(str, arguments), "-j", "1"]) == 0


@pytest.fixture(scope="module")
def folder(clips, small_config, tmp_path_factory):
    """Holds train.csv and test.csv, which have an event column, and the model fitted on the first."""
    folder = tmp_path_factory.mktemp("events")
    for name, data in zip(("train", "test"), clips, strict=True):
        rows = zip(data.videos, map(";".join, data.tags), map(event_of, data.tags), strict=True)
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("video", "tags", "event"), *rows])
    (folder / "small.yaml").write_text(yaml.dump(small_config))
    run("fit", folder / "train.csv", "-o", folder / "model", "--config", folder / "small.yaml")
    return folder


def test_tag_names_at_most_one_event_a_video(folder, clips):
    run("tag", folder / "model", folder / "test.csv", "-o", folder / "scores.csv")
    rows = [*csv.DictReader((folder / "scores.csv").read_text().splitlines())]
    events = [row for row in rows if row["kind"] == "event"]
    assert [row["tag"] for row in events] == ["exercise", "greeting"] * len(clips[1].videos)
    said = np.reshape([row["predicted"] == "1" for row in events], (-1, 2))
    truth = [[event_of(tags) == name for name in ("exercise", "greeting")] for tags in clips[1].tags]
    assert said.sum(axis=1).max() == 1 and (said == truth).all(axis=1).mean() > 0.75


def test_search_finds_an_event(folder, clips, capsys):
    run("search", folder / "model", "greeting", clips[1].folder, "-n", 2)
    tags = dict(zip(clips[1].videos, clips[1].tags, strict=True))
    found = [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert [event_of(tags[video]) for video in found] == ["greeting"] * 2


def test_evaluate_measures_events(folder, capsys):
    run("evaluate", folder / "model", folder / "test.csv")
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("event_map")]
    assert float(line.split()[1]) > 85


def test_a_saved_model_says_what_drives_each_event(folder):
    drivers = load(folder / "model").event_drivers_
    assert drivers["greeting"][0][0] == "wave"
    assert dict(drivers["greeting"])["wave"] > 0 > dict(drivers["exercise"])["wave"]


def test_events_need_no_tags(clips, small_config):
    train, test = clips
    tagger = VideoTagger(small_config, n_jobs=1).fit(train.videos, events=[*map(event_of, train.tags)])
    assert tagger.kinds_ == ["event"] * 2 and tagger.localize(test.videos) == []
    best = tagger.search("greeting", test.videos)[0].video
    assert "wave" in test.tags[test.videos.index(best)]


def test_a_video_played_ten_times_over_keeps_its_event_unless_counted():
    rng, events = np.random.default_rng(0), np.arange(40) % 2
    found = [Findings(np.empty(0), 0.3 * rng.random((5, 1)) + 0.5 * event) for event in events]
    bags = [VideoBag(1, (1, 1), [], {}, {}, np.empty(0))] * 40
    longer = Findings(np.empty(0), np.tile(found[0].instances, (10, 1)))
    for counted in (False, True):
        model = EventModel(counted)
        model.fit(bags, found, events[:, None], np.arange(40), Run(0, 1))
        assert model.probabilities(bags[0], found[0]) < 0.5
        assert (model.probabilities(bags[0], longer) > 0.5) == counted


def test_events_rest_on_actions_learned_from_descriptions(clips, small_config):
    train, test = clips
    tagger = VideoTagger(small_config, n_jobs=1).fit(
        train.videos,
        descriptions=train.descriptions,
        actions=["jump", "squat", "wave"],
        events=[*map(event_of, train.tags)],
    )
    assert tagger.kinds_ == ["action"] * 3 + ["event"] * 2
    assert "wave" in test.tags[test.videos.index(tagger.search("greeting", test.videos)[0].video)]
