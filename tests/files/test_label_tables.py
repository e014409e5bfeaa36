import datetime
import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError
from weaklabel.files import find_videos, read_labels, read_segments, text

NAN = np.nan
VIDEOS = ["a.mp4", "b.mp4", "c.mp4"]
WIDE = "video,tags\na.mp4,run;jump\nb.mp4,run\nc.mp4,\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for video in VIDEOS:
        Path(video).touch()


def saved(content, name="labels.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("labels.xlsx")
    return "labels.xlsx"


def assert_usual(table):
    assert table.videos == VIDEOS
    assert table.tags.names == ["jump", "run"]
    assert_array_equal(table.tags.matrix, [[1, 1], [0, 1], [0, 0]])


ACTIVITYNET = {
    "version": "VERSION 1.3",
    "database": {
        "b": {"annotations": [{"label": "run", "segment": [0, 1]}]},
        "a": {"annotations": [{"label": "run", "segment": [1, 2]}, {"label": "jump", "segment": [3, 4.5]}]},
        "c": {"subset": "training", "annotations": []},
        "withheld": {"subset": "testing", "annotations": []},
    },
}
ROWS = [{"video": "a.mp4", "tags": ["run", "jump"]}, {"Video": "b.mp4", "Tags": "run"}]
ROWS.append({"video": "c.mp4", "tags": []})
FORMS = {
    "wide.csv": WIDE,
    "mark.csv": WIDE.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.txt": WIDE.replace(",", "\t").encode("utf-16"),
    "tabs.TSV": WIDE.replace(",", "\t"),
    "packed.csv.gz": gzip.compress(WIDE.encode()),
    "semicolons.csv": 'sep=;\nVideo ;Tags\na.mp4;"run;jump"\nb.mp4;run\nc.mp4;\n;\n',
    "title.csv": 'My "set\n\n,Filename,Labels,\n0, a.mp4, run; jump,\n\n# later\n1,b.mp4,RUN.\n2,c.mp4,none',
    "joined.csv": "video,tags\na.mp4,run\nb.mp4,run\nvideo,tags\n./a.mp4,jump\nc.mp4\n",
    "lines.csv": 'video,tags\na.mp4,"run\njump"\nb.mp4,run\nc.mp4,\n',
    "pandas.csv": "video,tags\na.mp4,\"['run', 'jump']\"\nb.mp4,['run']\nc.mp4,[]\n",
    "long.csv": "video,tag\na.mp4,run\nb.mp4,run\na.mp4,jump\nc.mp4,\n",
    "numbered.csv": "video,tag 1,tag 2\na.mp4,run,jump\nb.mp4,run,\nc.mp4,,\n",
    "columns.csv": "video,run,jump,notes\na.mp4,1,TRUE,dark\nb.mp4,1.0,no,\nc.mp4,0,0,windy\n",
    "ticks.csv": "video,run,jump\na.mp4,x,x\nb.mp4,x,\nc.mp4,,\n",
    "stems.csv": WIDE.replace(".mp4", ""),
    "rows.jsonl": "\n".join(map(json.dumps, ROWS)),
    "rows.json": json.dumps(ROWS, indent=1),
    "activitynet.json": json.dumps(ACTIVITYNET),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_labels(name):
    assert_usual(read_labels(saved(FORMS[name], name)))


def test_workbook_with_notes_and_a_title():
    rows = [["Labels"], [], [None, "video", "tags"], [None, "a.mp4", "run;jump"], [None, "b.mp4", "run"]]
    assert_usual(
        read_labels(workbook(notes=[["Video"], ["See the next sheet"]], data=[*rows, [None, "c.mp4"]]))
    )
    with pytest.raises(InputError, match=r"several sheets \(train, test\)"):
        read_labels(workbook(train=rows, test=rows))


def test_workbook_times_are_read_as_shown():
    path = workbook(data=[["video", "tag", "start", "end"], ["a.mp4", "run", *[datetime.time(1, 30)] * 2]])
    book = openpyxl.load_workbook(path)
    book["data"]["C2"].number_format = "h:mm"
    book.save(path)
    assert read_segments(path) == [Segment("a.mp4", "run", 90, 5400)]


def test_a_folder_for_each_class():
    for name, content in {
        "run/1.mp4": "x",
        "jump/1.mp4": "x",
        "run/day/2.MOV": "y",
        "swim/1.mp4": "z",
    }.items():
        saved(content, f"classes/{name}")
    saved("", "classes/run/._1.mp4")
    table = read_labels("classes")
    assert table.videos == ["classes/jump/1.mp4", "classes/run/day/2.MOV", "classes/swim/1.mp4"]
    assert_array_equal(table.tags.matrix, [[1, 1, 0], [0, 1, 0], [0, 0, 1]])
    with pytest.raises(InputError, match="3 videos are in none"):
        read_labels(".")
    saved("", "splits/train/run/1.mp4")
    with pytest.raises(InputError, match="splits, not classes"):
        read_labels("splits")


def test_optional_columns():
    rows = "a.mp4,One.,cook,Party,x\na.mp4,Two.,guest,,x\nb.mp4,,,party,X\nc.mp4,Three.,?,,\n"
    table = read_labels(saved(f"video,description,roles,event,group\n{rows}"))
    assert table.tags is None
    assert table.segments is None
    assert table.descriptions == ["One.\nTwo.", "", "Three."]
    assert_array_equal(table.roles.matrix, [[1, 1], [0, 0], [NAN, NAN]])
    assert table.events == ["Party", "Party", None]
    assert table.groups == ["x", "x", "c.mp4"]


def test_a_checked_column_is_not_a_tag():
    assert read_labels(saved("video,description,checked\na.mp4,A run.,yes\n")).tags is None


def test_tag_columns_may_have_the_names_of_other_columns():
    table = read_labels(saved("video,start,stop,action\na.mp4,1,,0\nb.mp4,0,1,1\n"))
    assert table.tags.names == ["action", "start", "stop"]
    assert_array_equal(table.tags.matrix, [[0, 1, NAN], [1, 0, 1]])
    assert table.segments is None


def test_activitynet_captions_and_file_names():
    saved("", "set/videos/v_0123456789a.mkv")
    captions = {"v_0123456789a": {"timestamps": [[0, 1], [1, 2]], "sentences": ["One.", " Two."]}}
    assert read_labels(saved(json.dumps(captions), "set/c.json")).descriptions == ["One.\nTwo."]
    truth = {"database": {"0123456789a": ACTIVITYNET["database"]["b"]}}
    expected = [Segment("set/videos/v_0123456789a.mkv", "run", 0, 1)]
    assert read_segments(saved(json.dumps(truth), "set/t.json")) == expected


def test_paths_start_from_the_table():
    saved("", "set/clips/cafe\u0301.mp4")
    table = read_labels(saved("video,tags\nclips\\café.mp4,run\n../a.mp4,run\n", "set/labels.csv"))
    assert all(Path(video).is_file() for video in table.videos)
    assert table.videos[1] == "a.mp4"
    with pytest.raises(InputError, match="paths start from the table's folder"):
        read_labels(saved("video,tags\na.mp4,run\n", "set/labels.csv"))
    assert read_labels("set/labels.csv", check_videos=False).videos == ["set/a.mp4"]


@pytest.mark.parametrize("address", ["https://example.invalid/a.mp4", "concat:a.mp4|b.mp4", "pipe:0"])
def test_addresses_are_refused(address):
    with pytest.raises(InputError, match="must be a local file"):
        read_labels(saved(f"video,tags\n{address},run\n"), check_videos=False)
    with pytest.raises(InputError, match="must be a local file"):
        find_videos([address])


def test_all_problems_are_listed_in_order():
    rows = "gone.mp4,run,x,2\na.mp4,run,3,2\n,run,1,2\nb.mp4,run,1,2,3\nc.mp4,#REF!,1,2\n"
    with pytest.raises(InputError) as raised:
        read_labels(saved(f"video,tag,start,end\n{rows}"))
    heading, *lines = str(raised.value).split("\n  ")
    assert heading == "labels.csv has 6 problems:"
    causes = [
        "2, video: there is no",
        "2, start: expected",
        "3: a segment",
        "4, video",
        "5: more cells",
        "6, tag",
    ]
    for line, cause in zip(lines, causes, strict=True):
        assert line.startswith(f"line {cause}")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "video,tags\n", "lists no videos"),
        ("a.csv", "a.mp4,run\n", "no `video` column"),
        ("a.csv", "video,tags\na.mp4,café\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("a.csv", 'video,tags\na.mp4,"run\nb.mp4,jump\n', "line 2: a quote"),
        ("a.csv", 'video,tags\na.mp4,"run, jump"\nb.mp4,run\n', "looks like a list"),
        ("a.csv", "video,tags,Tags\na.mp4,run,jump\n", "2 columns are headed"),
        ("a.csv", "video,tag,score\na.mp4,run,0.1\n", "add a `label` column"),
        ("a.csv", "video,score,label\na.mp4,0.9,1\na.mp4,0.1,0\n", "no `tag` column"),
        ("a.csv", "video,tag,label\na.mp4,run,1\na.mp4,Run,0\n", "says the opposite"),
        ("a.csv", "video,tags,group\na.mp4,run,1\na.mp4,jump,2\n", "group is '1' in an earlier row"),
        ("a.csv", "video,run\na.mp4,1\nb.mp4,0\nc.mp4,l\n", "expected 1, 0 or nothing, not 'l'"),
        ("a.csv", 'video,tag,start,end\na.mp4,run,1,"1,234"\n', "decimals or thousands"),
        ("a.csv", "video,run\na.mp4,✓\nb.mp4,x\n", "both ticks and x"),
        ("a.csv.gz", WIDE, "cannot read"),
        ("a.xlsx", WIDE, "as an Excel workbook"),
        ("a.xls", WIDE, "save it as .xlsx"),
        ("a.jsonl", '{"video": "a.mp4"\n{"video": "b.mp4"}\n3\n', "2 problems"),
        ("a.json", '{"database": {"a": {}, "a": {}}}', "'a' is repeated"),
        ("a.json", '{"database": {"a": {}}}', "not in ActivityNet's form"),
        ("a.json", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_message_names_the_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(saved(content, name))


def test_a_whole_number_is_one_name_with_or_without_its_point():
    rows = '{"video": "a.mp4", "class": 3, "group": 1}\n{"video": "b.mp4", "class": 3.0, "group": 1.0}\n'
    table = read_labels(saved(rows, "labels.jsonl"))
    assert (table.tags.names, table.groups) == (["3"], ["1", "1"])


def test_a_name_may_hold_a_comma():
    table = read_labels(saved('video,tags\na.mp4,"watch (e.g., TV)"\nb.mp4,"play (e.g., TV);sit, eating"\n'))
    assert table.tags.names == ["play (e.g., TV)", "sit, eating", "watch (e.g., TV)"]


def test_size_limit_applies_after_unpacking(monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read_labels(saved(gzip.compress(WIDE.encode() * 100), "a.csv.gz"))


def test_times_as_people_type_them():
    rows = "a.mp4;run;1,5;2,125\nb.mp4;run;1:02,5;1:00:00\nc.mp4;run;3 s;1.234,5\n"
    found = read_segments(saved(f"Video;Tag;Start (s);End time\n{rows}"))
    assert [segment[2:4] for segment in found] == [(1.5, 2.125), (62.5, 3600), (3, 1234.5)]
    with pytest.raises(InputError, match="has no segments"):
        read_segments(saved("video,tag,start (ms),end (ms)\na.mp4,run,0,900\n"))


def test_find_videos():
    for name in ("clips/z.mp4", "clips/day/y.avi", "clips/notes.txt", "clips/.hidden/x.mp4"):
        saved("", name)
    Path("clips/day/loop").symlink_to("..")
    table = saved("video\nb.mp4\nclips/z.mp4\nb.mp4\n")
    assert find_videos(["c.mp4", "clips", table]) == ["c.mp4", "clips/day/y.avi", "clips/z.mp4", "b.mp4"]
    Path("empty").mkdir()
    with pytest.raises(InputError, match=r"(?s)'gone.mp4'.*no videos in empty.*lost.mp4"):
        find_videos(["gone.mp4", "empty", saved("video\nlost.mp4\n")])


def test_importing_is_light():
    code = "import sys, weaklabel.files; print({'scipy', 'sklearn', 'openpyxl'} & set(sys.modules))"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"
