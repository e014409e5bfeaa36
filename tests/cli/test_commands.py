import csv
import json
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import yaml

from weaklabel import VideoTagger
from weaklabel.cli import COMMANDS, main


def run(*arguments):
    return main([str(argument) for argument in arguments])


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_fit_rates_each_tag_and_writes_a_model(tagger, clips, small_config, tmp_path, capsys):
    (config := tmp_path / "small.yaml").write_text(yaml.dump(small_config))
    assert run("fit", clips[0].folder / "labels.csv", "-o", tmp_path / "m", "--config", config) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in ["chance", *tagger.classes_])
    assert run("tag", tmp_path / "m", clips[1].folder, "-o", tmp_path / "s.csv") == 0
    assert len(rows(tmp_path / "s.csv")) == len(clips[1].videos) * len(tagger.classes_)


def test_tag_writes_exact_scores_and_reports_a_bad_video(tagger, model_file, clips, tmp_path, caplog):
    (tmp_path / "bad.mp4").touch()
    assert run("tag", model_file, tmp_path, clips[1].folder, "-o", tmp_path / "s.csv") == 1
    assert "bad.mp4" in caplog.text
    written = [float(row["score"]) for row in rows(tmp_path / "s.csv")]
    assert np.array_equal(written, tagger.predict_proba(clips[1].videos).ravel())


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_localize(tagger, model_file, clips, tmp_path, flags):
    assert run("localize", model_file, clips[1].folder, "-o", tmp_path / "s.csv", *flags) == 0
    expected = [(each.tag, each.score) for each in tagger.localize(clips[1].videos, weak=bool(flags))]
    assert [(row["tag"], float(row["score"])) for row in rows(tmp_path / "s.csv")] == expected


def test_search(tagger, model_file, clips, capsys):
    assert run("search", model_file, "wave", clips[1].folder, "-n", 2) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.split()[0] for line in lines] == [
        hit.video for hit in tagger.search("wave", clips[1].videos)[:2]
    ]


def test_evaluate(model_file, clips, capsys):
    assert (
        run(
            "evaluate",
            model_file,
            clips[1].folder / "labels.csv",
            "--segments",
            clips[1].folder / "segments.csv",
        )
        == 0
    )
    measures = dict(line.split() for line in capsys.readouterr().out.split("\n\n")[-1].splitlines())
    assert float(measures["tag_map"]) > 90
    assert float(measures["segment_map@0.3"]) > 60
    assert "f_measure_auc" in measures


def report_data(path):
    return json.loads(re.search('type="application/json">(.*?)</script>', path.read_text())[1])


@pytest.mark.parametrize("videos", ["", "list.csv"])
def test_report_without_labels(tagger, model_file, clips, tmp_path, videos):
    (tmp_path / "list.csv").write_text("\n".join(["video", *clips[1].videos]))
    source = tmp_path / videos if videos else clips[1].folder
    assert run("report", model_file, source, "-o", tmp_path / "r.html") == 0
    data = report_data(tmp_path / "r.html")
    scores = [video["scores"] for video in data["videos"][: data["scored"]]]
    assert np.allclose(scores, tagger.predict_proba(clips[1].videos), atol=1e-3)
    assert "accuracy" not in data


def test_report_finds_a_wrong_training_tag_and_a_wrong_true_one(clips, small_config, tmp_path):
    (train, test), model, page = clips, tmp_path / "m", tmp_path / "r.html"
    assert "jump" not in train.tags[1] + test.tags[1]
    train_tags, test_tags = ([part.tags[0], [*part.tags[1], "jump"], *part.tags[2:]] for part in clips)
    with chdir(train.folder):  # The report must find the training videos from any folder.
        VideoTagger(small_config).fit([Path(video).name for video in train.videos], train_tags).save(model)
    lines = [f"{video},{';'.join(tags)}" for video, tags in zip(test.videos, test_tags, strict=True)]
    (labels := tmp_path / "labels.csv").write_text("\n".join(["video,tags", *lines[:6]]))
    truth = ["--labels", labels, "--segments", test.folder / "segments.csv"]
    assert run("report", model, test.folder, *truth, "-o", page) == 0
    data = report_data(page)
    assert [curve["known"] for curve in data["accuracy"]] == [6] * 3
    assert data["videos"][0]["trueSegments"]
    for listed, video in [("mistakes", test.videos[1]), ("suspects", train.videos[1])]:
        paths = [(tmp_path / data["videos"][each["video"]]["url"]).resolve() for each in data[listed]]
        found = data[listed][paths.index(Path(video).resolve())]
        assert (data["names"][found["name"]]["name"], found["labelled"]) == ("jump", True)


def test_report_refuses_another_set_s_labels_and_another_kind_of_output(model_file, clips, tmp_path, capsys):
    labels = ["--labels", clips[0].folder / "labels.csv"]
    assert run("report", model_file, clips[1].folder, *labels, "-o", tmp_path / "r.html") == 2
    assert "labels none of these videos" in capsys.readouterr().err
    segments = ["--segments", clips[0].folder / "segments.csv"]
    assert run("report", model_file, clips[1].folder, *segments, "-o", tmp_path / "r.html") == 2
    assert "labels none of these videos" in capsys.readouterr().err
    assert run("report", model_file, clips[1].folder, "-o", tmp_path / "r.csv") == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("command", "name"), [("tag", "s.csv"), ("localize", "s.vtt"), ("report", "r.html")])
def test_an_earlier_output_stays_if_no_video_can_be_read(model_file, tmp_path, command, name):
    (tmp_path / "bad.mp4").touch()
    (output := tmp_path / name).write_text("earlier")
    assert run(command, model_file, tmp_path, "-o", output) == 2
    assert output.read_text() == "earlier"


def test_the_demo_spares_a_folder_that_is_in_use(tmp_path, capsys):
    (tmp_path / "train").mkdir()
    assert run("demo", "-o", tmp_path) == 2
    assert "holds other files" in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["train"]


def test_an_input_is_never_overwritten(model_file, clips, capsys):
    labels = clips[1].folder / "labels.csv"
    before = labels.read_text()
    assert run("tag", model_file, labels, "-o", labels) == run("fit", labels, "-o", labels) == 2
    assert "one of the inputs" in capsys.readouterr().err
    assert labels.read_text() == before


def test_cache_shows_its_size_and_clears(model_file, clips, tmp_path, capsys):
    def total(*action):
        capsys.readouterr()
        run("cache", *action, "--cache", tmp_path)
        return float(capsys.readouterr().out.split("total")[1].split()[0])

    run("tag", model_file, clips[1].folder, "--cache", tmp_path)
    assert total() > 0
    assert total("clear") == 0
    assert all(Path(video).exists() for video in clips[1].videos)


def test_help_imports_no_heavy_library():
    script = (
        "import sys, contextlib; from weaklabel.cli import main\n"
        f"for command in [[], *([name] for name in {list(COMMANDS)})]:\n"
        "    with contextlib.suppress(SystemExit): main([*command, '--help'])\n"
        "print({'sklearn', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
