import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from weaklabel.errors import InputError
from weaklabel.labels import Labels, name_key

NAN = np.nan


def test_every_form_of_row():
    labels = Labels.from_lists([["run"], "jump; run;", {"jump": None, "run": 0}, None, []])
    assert labels.names == ["jump", "run"]
    assert_array_equal(labels.matrix, [[0, 1], [1, 1], [NAN, 0], [NAN, NAN], [0, 0]])


def test_spellings_of_one_name_share_a_column():
    rows = [["CAFE\u0301  visit"], ["café visit"], [" café\u00a0visit."], ["café visit"], ["\uff43afé visit"]]
    labels = Labels.from_lists(rows)
    assert labels.names == ["café visit"]
    assert labels.matrix.all()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("run;jump", "one row for each video"),
        ([[1, 0]], "1 is not text"),
        ([3], "list of names"),
        ([{"run": 0.5}], "use 1, 0 or None"),
        ([{"run": 1, "Run": 0}], "both present and absent"),
    ],
)
def test_bad_rows(rows, cause):
    with pytest.raises(InputError, match=cause):
        Labels.from_lists(rows)


def test_aligned_reorders_and_fills():
    labels = Labels.from_lists([["run"], {"jump": None}, None]).aligned(["RUN", "swim", "jump"])
    assert labels.names == ["RUN", "swim", "jump"]
    assert_array_equal(labels.matrix, [[1, 0, 0], [0, 0, NAN], [NAN, NAN, NAN]])


@given(st.lists(st.lists(st.text("abAB é", max_size=3), max_size=3), max_size=5))
def test_matrix_matches_the_lists(rows):
    labels = Labels.from_lists(rows)
    for row, line in zip(rows, labels.matrix, strict=True):
        marked = {name_key(name) for name, mark in zip(labels.names, line, strict=True) if mark}
        assert marked == set(map(name_key, row)) - {""}
