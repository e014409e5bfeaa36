import csv
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import weaklabel
from weaklabel.cli import main
from weaklabel.files import read_labels
from weaklabel.metrics import mean_average_precision

SAYINGS = {
    "jump": ["They jump high off the ground.", "Feet high off the ground."],
    "squat": ["A squat, knees bent low.", "Knees bent, hips low."],
    "wave": ["Waving a hand in greeting.", "A hand raised in greeting."],
}


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture
def described(clips, tmp_path, monkeypatch):
    """The first video has no description, and half of the others never name what they show."""
    monkeypatch.chdir(tmp_path)
    texts = [
        " ".join(SAYINGS[tag][i % 2] for tag in tags) or "Nobody moves."
        for i, tags in enumerate(clips[0].tags)
    ]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("video", "description"), *zip(clips[0].videos, ["", *texts[1:]], strict=True)]
        )
    (tmp_path / "actions.txt").write_text("jump\nsquat\nwave: greet\njuggle\n")
    return np.array([[name in tags for name in SAYINGS] for tags in clips[0].tags])


def test_label_writes_what_fit_reads_and_shows_its_guesses(described, capsys, caplog):
    assert run("label", "in.csv", "--actions", "actions.txt", "-o", "out.csv") == 0
    labels = read_labels("out.csv").tags.aligned([*SAYINGS, "juggle"]).matrix
    assert np.isnan(labels[0]).all()
    assert np.isnan(labels[:, 3]).all()
    assert (labels[1:, :3] == described[1:]).mean() > 0.9
    assert not re.search(r",-?\d+\.\d{4}", Path("out.csv").read_text())
    printed = capsys.readouterr().out
    assert f"jump: {(labels[:, 0] == 1).sum()} present" in printed
    assert SAYINGS["jump"][1] in printed.split("squat:")[0]
    assert "juggle: nothing relates to it" in printed
    assert "'juggle'" in caplog.text


def test_fit_learns_from_descriptions_alone(described, clips, small_config, tmp_path):
    (tmp_path / "small.yaml").write_text(yaml.dump(small_config))
    assert run("fit", "in.csv", "--actions", "actions.txt", "-o", "model", "--config", "small.yaml") == 0
    tagger = weaklabel.load("model")
    assert tagger.classes_ == list(SAYINGS)
    truth = [[name in tags for name in SAYINGS] for tags in clips[1].tags]
    assert mean_average_precision(truth, tagger.predict_proba(clips[1].videos)) > 0.85


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("video,description\na.mp4,a jump\n", ["-o", "out.csv"], "--actions FILE"),
        ("video,tags\na.mp4,jump\n", ["--actions", "a.txt", "-o", "out.csv"], "no `description` column"),
        (
            "video,description\na.mp4,the\n",
            ["--actions", "a.txt", "-o", "out.csv"],
            "every description is empty",
        ),
        ("video,description\na.mp4,a jump\n", ["--actions", "a.txt", "-o", "in.csv"], "in.csv"),
    ],
)
def test_label_names_a_mistake_and_writes_nothing(
    tmp_path, monkeypatch, capsys, caplog, table, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(table)
    (tmp_path / "a.txt").write_text("jump")
    assert run("label", "in.csv", *options) != 0
    assert message in capsys.readouterr().err + caplog.text
    assert (tmp_path / "in.csv").read_text() == table
    assert not (tmp_path / "out.csv").exists()
