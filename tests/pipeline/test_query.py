import pytest

from weaklabel.errors import InputError
from weaklabel.pipeline.query import parse_query

NAMES = ["push-ups", "wall push-ups", "rock and roll", "跳绳", "squats"]


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("Push Ups", [{0: True}]),
        ("a man does a wall push up", [{1: True}]),
        ("rock and roll and 跳绳", [{2: True, 3: True}]),
        ("squatting; push-ups", [{4: True, 0: True}]),
        ("squats or push-ups but not 跳绳", [{4: True}, {0: True, 3: False}]),
        ("squats without push-ups or 跳绳", [{4: True, 0: False, 3: False}]),
    ],
)
def test_queries(query, meaning):
    assert parse_query(query, NAMES) == meaning


@pytest.mark.parametrize(
    ("query", "message"), [("push-ups and sqats", "mean 'squats'"), (" ", "names no tag")]
)
def test_a_clause_without_a_name_is_refused(query, message):
    with pytest.raises(InputError, match=message):
        parse_query(query, NAMES)
