import csv
import json
import os
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from weaklabel.datatypes import Scores, Segment
from weaklabel.errors import InputError
from weaklabel.files import (
    check_segments_output,
    read_labels,
    read_segments,
    write_labels,
    write_scores,
    write_segments,
)
from weaklabel.labels import name_key, tidy_name

NAN = np.nan
AWKWARD = [
    "<script>alert(1)",
    "=cmd()",
    "a --> b",
    "-->",
    '"it\'s", so',
    "走る ид",
    "'=x",
    "a;b",
    "# 1",
    "none",
]
BOXES = np.array([[1, 0, 0, 10, 10], [1.5, 5, 6, 15, 16], [2, 9, 9, 20, 20]], float)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for name in ["a", "b", *AWKWARD]:
        Path(f"{name}.mp4").touch()


def cells(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_scores_leave_out_unreadable_videos(capsys):
    values = np.array([[0.25, 1e-9], [NAN, NAN]])
    scores = Scores(["a.mp4", "b.mp4"], ["run", "cook"], ["action"] * 2, values, values > 0.2)
    write_scores("-", scores)
    assert capsys.readouterr().out == "video,tag,score,predicted\na.mp4,run,0.25,1\na.mp4,cook,1e-09,0\n"
    write_scores("out/s.csv", Scores(scores.videos, scores.names, ["action", "role"], values, values > 0.2))
    assert cells("out/s.csv")[2] == ["../a.mp4", "cook", "1e-09", "0", "role"]
    table = read_labels("out/s.csv")
    assert (table.tags.matrix.tolist(), table.roles.matrix.tolist()) == ([[1]], [[0]])


@pytest.mark.parametrize("path", ["labels.csv", "out/labels.tsv", "out/labels.csv.gz"])
def test_labels_read_back(path):
    videos = [f"{name}.mp4" for name in AWKWARD]
    labels = np.random.default_rng(0).choice([0, 1, NAN], (len(videos), len(AWKWARD)))
    write_labels(path, videos, AWKWARD, ["action"] * len(AWKWARD), np.full(labels.shape, 0.5), labels)
    table = read_labels(path)
    assert table.videos == videos
    assert sorted(table.tags.names) == sorted(AWKWARD)
    assert_array_equal(table.tags.aligned(AWKWARD).matrix, labels)


@given(st.text(st.characters(codec="utf-8"), min_size=1).map(tidy_name))
def test_any_name_reads_back(name):
    assume(name_key(name))
    segments = [Segment("a.mp4", name, 1, 2, 0.5)]
    for path in ("s.csv", "s.json", "s.vtt"):
        write_segments(path, segments)
        assert read_segments(path) == segments


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "vtt"])
@pytest.mark.parametrize("name", AWKWARD)
def test_segments_read_back(name, extension):
    video = f"{name}.mp4"
    segments = [
        Segment(video, name, 0.04, 3725.125, 1 / 3, role=name),
        Segment(video, name, 4, 5, -2, "role"),
    ]
    write_segments(f"out/s.{extension}", segments)
    assert read_segments(f"out/s.{extension}") == segments


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("path", ["s.csv", "s.json", "s.vtt"])
def test_a_file_name_that_is_not_utf8_reads_back(path):
    Path(video := os.fsdecode(b"caf\xe9.mp4")).touch()
    write_segments(path, segments := [Segment(video, "run", 1, 2)])
    assert read_segments(path) == segments


def test_no_cell_is_a_formula():
    write_segments("s.csv", [Segment(f"{name}.mp4", name, 0, 1, role=name) for name in AWKWARD])
    rows = cells("s.csv")[1:]
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    assert [Path(row[0]).name for row in rows] == [f"{name}.mp4" for name in AWKWARD]
    assert [name for name, row in zip(AWKWARD, rows, strict=True) if row[1] != name] == [
        "=cmd()",
        "-->",
        "'=x",
    ]


def test_ffmpeg_reads_the_subtitles():
    write_segments("s.vtt", [Segment("-->.mp4", "a --> <b>", 61, 62.5), Segment("-->.mp4", "run", 1, 2)])
    with av.open("s.vtt") as container:
        cues = [(packet.pts, packet.duration, bytes(packet)) for packet in container.demux() if packet.size]
    assert cues == [(1000, 1000, b"run"), (61000, 1500, b"a --&gt; &lt;b&gt;")]


def test_subtitles_for_each_video():
    with pytest.raises(InputError, match=r"-o 'out/\{video\}.vtt'"):
        check_segments_output("out/s.vtt", ["a.mp4", "b.mp4"])
    with pytest.raises(InputError, match="would share a file"):
        check_segments_output("out/{video}.vtt", ["a.mp4", "x/A.mov"])
    segments = [Segment("a.mp4", "run", 1, 2)]
    write_segments("out/{video}.vtt", segments, videos=["a.mp4", "b.mp4"])
    assert (read_segments("out/a.vtt"), read_segments("out/b.vtt")) == (segments, [])


def test_tracklet_finds_carry_their_boxes():
    segments = [Segment("a.mp4", "run", 1, 2, 0.5, role="cook", boxes=BOXES)]
    write_segments("s.csv", segments, kinds=["action", "role"])
    assert Path("s.csv").read_text().splitlines() == [
        "video,tag,start,end,score,kind,role,left,top,right,bottom",
        "a.mp4,run,1.0,2.0,0.5,action,cook,5.0,6.0,15.0,16.0",
    ]
    write_segments("s.json", segments, videos=["a.mp4", "b.mp4"])
    assert_array_equal(read_segments("s.json")[0].boxes, BOXES)
    document = json.loads(Path("s.json").read_text())
    assert {"version", "results", "external_data"} <= set(document)
    assert (document["results"]["a"][0]["segment"], document["results"]["b"]) == ([1, 2], [])


@pytest.mark.parametrize("path", ["s.csv", "s.json", "s.vtt"])
def test_no_finds(path):
    write_segments(path, [], videos=["a.mp4"])
    assert read_segments(path) == []


def test_output_in_a_linked_folder():
    Path("far/away").mkdir(parents=True)
    Path("link").symlink_to("far/away")
    write_segments("link/s.csv", [Segment("a.mp4", "run", 1, 2)])
    for path in ("link/s.csv", "far/away/s.csv"):
        assert Path(read_segments(path)[0].video).samefile("a.mp4")


@pytest.mark.parametrize(("path", "cause"), [("s.xlsx", "extension must be"), ("gone/s.csv", "no folder")])
def test_bad_outputs_are_refused_early(path, cause):
    with pytest.raises(InputError, match=cause):
        check_segments_output(path)


def test_a_failed_write_keeps_the_old_file():
    Path("out/s.csv").write_text("old")
    with pytest.raises(TypeError):
        write_segments("out/s.csv", [Segment("a.mp4", "run", 1, 2), Segment("a.mp4", "run", None, 2)])
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]
