"""Where scores and true labels agree, and where they do not."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve

from weaklabel.datatypes import Scores
from weaklabel.errors import InputError
from weaklabel.metrics import average_precision

MAX_MISTAKES = 100
MAX_CURVE_POINTS = 200
# A label is suspect when the model gives it at most this probability.
SUSPECT_PROBABILITY = 0.2


class Mistake(NamedTuple):
    """A video whose label for one name disagrees with its score.

    Attributes:
        video: The video's path.
        tag: The name.
        kind: "action", "role" or "event".
        score: The model's probability that the name is present.
        labelled: Whether the label says that it is present.
    """

    video: str
    tag: str
    kind: str
    score: float
    labelled: bool


def known_truth(scores: Scores, truth: np.ndarray) -> np.ndarray:
    """`truth`, unknown wherever there is no score."""
    if np.shape(truth) != scores.values.shape:
        raise InputError(f"the truth {np.shape(truth)} and the scores {scores.values.shape} differ in shape")
    return np.where(np.isnan(scores.values), np.nan, np.asarray(truth, float))


def _worst(scores: Scores, truth: np.ndarray, wrong: np.ndarray) -> list[Mistake]:
    order = np.argsort(-np.abs(scores.values - truth)[wrong], kind="stable")[:MAX_MISTAKES]
    return [
        Mistake(
            scores.videos[v], scores.names[n], scores.kinds[n], float(scores.values[v, n]), bool(truth[v, n])
        )
        for v, n in np.argwhere(wrong)[order]
    ]


def find_mistakes(scores: Scores, truth: np.ndarray) -> list[Mistake]:
    """The wrong predictions, surest first. `truth` holds 1, 0 or NaN for each score."""
    truth = known_truth(scores, truth)
    return _worst(scores, truth, truth == 1 - scores.predicted.astype(int))


def find_suspects(out_of_fold: Scores, labels: np.ndarray) -> list[Mistake]:
    """Training labels that look wrong: a model that did not see the video firmly disagrees."""
    labels = known_truth(out_of_fold, labels)
    return _worst(out_of_fold, labels, np.abs(out_of_fold.values - labels) >= 1 - SUSPECT_PROBABILITY)


def _curve(truth: np.ndarray, values: np.ndarray) -> list[list[float]]:
    precision, recall, _ = precision_recall_curve(truth, values, drop_intermediate=True)
    kept = np.unique(np.linspace(0, len(recall) - 1, MAX_CURVE_POINTS).round().astype(int))
    return np.column_stack([recall, precision])[kept[::-1]].round(3).tolist()


def tag_accuracy(scores: Scores, truth: np.ndarray) -> list[dict[str, object]]:
    """The curve and the counts at its threshold, for each name that some video truly shows."""
    results: list[dict[str, object]] = []
    for column, precision in enumerate(average_precision(truth, scores.values)):
        known = ~np.isnan(truth[:, column])
        present, said = truth[known, column] == 1, scores.predicted[known, column].astype(bool)
        if present.any():
            results.append(
                {
                    "name": column,
                    "ap": float(precision),
                    "curve": _curve(present, scores.values[known, column]),
                    "known": int(known.sum()),
                    "present": int(present.sum()),
                    "said": int(said.sum()),
                    "hits": int((present & said).sum()),
                }
            )
    return results
