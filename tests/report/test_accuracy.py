import numpy as np
import pytest

from weaklabel.datatypes import Scores
from weaklabel.errors import InputError
from weaklabel.report import Mistake, find_mistakes, find_suspects
from weaklabel.report.accuracy import known_truth, tag_accuracy

NAN = np.nan
VALUES = np.array([[0.6, 0.1], [0.95, 0.9], [0.3, 0.4], [NAN, NAN]])
SCORES = Scores(list("abcd"), ["run", "cook"], ["action", "role"], VALUES, VALUES > 0.5)
TRUTH = np.array([[0, 1], [0, NAN], [0, 0], [1, 1]])


def test_mistakes_are_surest_first_and_skip_the_unknown():
    worst = [Mistake("b", "run", "action", 0.95, False), Mistake("a", "cook", "role", 0.1, True)]
    assert find_mistakes(SCORES, TRUTH) == [*worst, Mistake("a", "run", "action", 0.6, False)]
    assert find_suspects(SCORES, TRUTH) == worst


def test_truth_of_another_shape():
    with pytest.raises(InputError, match="differ in shape"):
        find_mistakes(SCORES, TRUTH[:1])


def test_the_area_under_a_curve_is_its_average_precision():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(60, 1))
    values = (0.3 * truth + 0.7 * rng.random((60, 1))).round(1)
    scores = Scores([str(n) for n in range(60)], ["run"], ["action"], values, values > 0.5)
    (result,) = tag_accuracy(scores, known_truth(scores, truth))
    recall, precision = np.array(result["curve"]).T
    assert np.diff(recall) @ precision[1:] == pytest.approx(result["ap"], abs=2e-3)
    assert result["hits"] == ((values > 0.5) & (truth == 1)).sum()
