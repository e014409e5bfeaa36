import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.files.descriptors import TextLayout, descriptor_writer
from weaklabel.files.people import read_people

AWKWARD = [0, -0.0, 0.5, 1.5, 2.5, 0.125, -1e-9, 0.99999994, 9.9999995, 9998.999, 9999.9, 3e38, -3e38, np.inf]


@given(values=st.lists(st.floats(width=32, allow_nan=False) | st.floats(-128, 128, width=32), max_size=50))
def test_numbers_are_printed_as_printf_would(instruction_set, values):
    rows = np.repeat(np.array(AWKWARD + values, np.float32)[:, None], 9, axis=1)
    text = _kernels.decimals.format_rows(rows, np.arange(9, dtype=np.uint8), ord(" "), False)
    expected = [" ".join(f"{float(value):.{k}f}" for k, value in enumerate(row)) + "\n" for row in rows]
    assert text.tobytes().decode() == "".join(expected)


def test_text_has_its_preamble_and_terminators(tmp_path):
    with descriptor_writer(tmp_path / "a.TXT", TextLayout([0, 2], "\t", True, "# x\n")) as write:
        write(np.array([[3], [4]]), np.array([[0.25], [-1]]))
    assert (tmp_path / "a.TXT").read_text() == "# x\n3\t0.25\t\n4\t-1.00\t\n"


@pytest.mark.parametrize("n_rows", [0, 30_000])
@pytest.mark.parametrize("name", ["a.npz", "a.txt"])
def test_batches_are_joined(tmp_path, name, n_rows):
    table = np.arange(5 * n_rows, dtype=np.float32).reshape(-1, 5)
    with descriptor_writer(tmp_path / name, TextLayout([1] * 5)) as write:
        for part in np.split(table, [0, 7]):
            write(part[:, :2], part[:, 2:])
    if name == "a.npz":
        arrays = np.load(tmp_path / name)
        np.testing.assert_array_equal(np.hstack([arrays["info"], arrays["descriptors"]]), table, strict=True)
    else:
        np.testing.assert_array_equal(np.array((tmp_path / name).read_text().split(), float), table.ravel())


@pytest.mark.parametrize("name", ["a.npz", "a.txt"])
def test_a_failure_leaves_the_old_file_alone(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), descriptor_writer(tmp_path / name, TextLayout([1, 1])) as write:
        write(np.ones((1, 1)), np.ones((1, 1)))
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "text",
    [
        "0 1 2 3 4 0.9 5 6 7 8 0.5\n1\n",
        "1 1 2 3 4 0.9 5 6 7 8 0.5\n2\n",
        "\ufeffframe,l,t,r,b,c\r\n0,1,2,3,4,0.9\r\n\r\n0, 5, 6, 7, 8, 1\r\n1,,,,,\r\n",
        "# boxes\n0;1;2;3;4;1;5;6;7;8;1\n1\t\n",
    ],
)
def test_people_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "a.bb").write_text(text, newline="")
    people = {frame: boxes.tolist() for frame, boxes in read_people(tmp_path / "a.bb").items()}
    assert people == {0: [[1, 2, 3, 4], [5, 6, 7, 8]], 1: []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n1 1 2 3 4\n", "line 2: expected"),
        ("0 1,5 2 3 4 1", "decimal points"),
        ("0 9 2 3 4 1", "right and bottom"),
        ("0 1 2 3 nan 1", "line 1"),
        ("\n", "no frames"),
    ],
)
def test_a_bad_file_of_people_is_explained(tmp_path, text, message):
    (tmp_path / "a.bb").write_text(text)
    with pytest.raises(InputError, match=message):
        read_people(tmp_path / "a.bb")
