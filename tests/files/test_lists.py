import pytest

from weaklabel.errors import InputError
from weaklabel.files import read_names, read_tracks


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "list.txt").write_text(text, encoding="utf-8-sig")
        return tmp_path / "list.txt"

    return save


def test_names_and_synonyms(saved):
    names = read_names(saved("# sports\nrun: jog; sprint\r\n\n dog  walking \nRun: jog, dash\n"))
    assert names == {"run": ["jog", "sprint", "dash"], "dog walking": []}


@pytest.mark.parametrize(("text", "cause"), [("\n", "no names"), ("run;jump\n: jog\n", "2 problems")])
def test_bad_names(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_names(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "1,2,1100.5,20,30,40,1,-1,-1,-1\n",
        "1, 2, 1100.5, 20, 30, 40\n\n",
        "1 2 1100.5  20 30 40 1\n",
        "1\t2\t1100.5\t20\t30\t40\n",
        "1;2;1100,5;20;30;40;1\n;;;;;;\n",
        'Tracks\nframe,id,bb_left,bb_top,bb_width,bb_height\n1,2,"1,100.5",20,30,40,\n',
    ],
)
def test_tracks(saved, text):
    assert read_tracks(saved(text)).tolist() == [[1, 2, 1100.5, 20, 30, 40, 1]]


def test_a_tracker_may_find_nothing(saved, caplog):
    assert read_tracks(saved("")).shape == (0, 7)
    assert "is empty" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n1.5,2,3,4,5,6\n1,2,3,4,-5,6\n1,2,nan,4,5,6\n", "4 problems"),
        ("frame,id,x1,y1,x2,y2\n1,2,3,4,5,6\n", "the columns must be"),
        ("video,tags\n", "holds no boxes"),
    ],
)
def test_bad_tracks(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_tracks(saved(text))
