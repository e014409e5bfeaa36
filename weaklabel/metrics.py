"""Measures of tagging, retrieval and localisation, all between 0 and 1.

`Y` is videos x tags and holds 1 (present), 0 (absent) or NaN (unknown). Unknown entries are left out.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError


def _table(Y: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Both as 2-D floats, with NaN in the scores exactly where the label is unknown."""
    truth, values = np.asarray(Y, float), np.asarray(scores, float)
    if truth.shape != values.shape or truth.ndim not in (1, 2):
        raise InputError(f"Y {truth.shape} and the scores {values.shape} must both be videos x tags")
    known = ~np.isnan(truth)
    if (known & (truth != 0) & (truth != 1)).any():
        raise InputError("Y must hold 1 (present), 0 (absent) or NaN (unknown)")
    if np.isnan(values[known]).any():
        raise InputError("a score is NaN where the label is known; set the label to NaN to leave it out")
    values = np.where(known, values, np.nan)
    return (truth, values) if truth.ndim == 2 else (truth[:, None], values[:, None])


def _mean(values: np.ndarray) -> float:
    """The mean of what is not NaN, or NaN."""
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else np.nan


def _ranked(truth: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row from its best score down: ties stay in order and unknown entries go last."""
    order = np.argsort(-values, axis=1, kind="stable")
    return np.take_along_axis(truth, order, 1), np.take_along_axis(values, order, 1)


def _f(hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> np.ndarray:
    """2PR / (P + R). Two empty lists agree."""
    return np.where(said + true > 0, 2 * hits / np.maximum(said + true, 1), 1.0)


def average_precision(Y: ArrayLike, scores: ArrayLike) -> np.ndarray:
    """Each tag's average precision, as scikit-learn defines it; NaN for a tag with no positive."""
    truth, values = _table(Y, scores)
    truth, values = _ranked(truth.T, values.T)
    present = truth == 1
    ranks = np.arange(present.shape[1])
    # Tied videos share the precision at the end of their run.
    ends_run = np.ones_like(present)
    ends_run[:, :-1] = values[:, :-1] != values[:, 1:]
    ends = np.minimum.accumulate(np.where(ends_run, ranks, len(ranks))[:, ::-1], axis=1)[:, ::-1]
    precision = np.take_along_axis(present.cumsum(1), ends, 1) / (ends + 1)
    with np.errstate(invalid="ignore"):
        return (precision * present).sum(1) / present.sum(1)


def mean_average_precision(Y: ArrayLike, scores: ArrayLike) -> float:
    """The mean of `average_precision` over the tags that have a positive."""
    return _mean(average_precision(Y, scores))


def f_measure(Y: ArrayLike, predicted: ArrayLike) -> float:
    """The F-measure between each video's predicted and true tag lists, averaged over videos."""
    truth, said = _table(Y, predicted)
    each = _f(((truth == 1) & (said > 0)).sum(1), (said > 0).sum(1), (truth == 1).sum(1))
    return _mean(each[~np.isnan(truth).all(1)])


def hamming_accuracy(Y: ArrayLike, predicted: ArrayLike) -> float:
    """The share of known labels that are predicted rightly."""
    truth, said = _table(Y, predicted)
    return _mean(1 - np.abs(truth - (said > 0)))


def _top(Y: ArrayLike, scores: ArrayLike, n: int) -> tuple[np.ndarray, np.ndarray]:
    if n < 1:
        raise InputError(f"n must be at least 1, not {n}")
    truth, _ = _ranked(*_table(Y, scores))
    return truth, np.broadcast_to(np.arange(truth.shape[1]) < n, truth.shape)


def rank_f_measure(Y: ArrayLike, scores: ArrayLike, n: int) -> float:
    """`f_measure` when each video is given its `n` best-scoring tags."""
    return f_measure(*_top(Y, scores, n))


def rank_accuracy(Y: ArrayLike, scores: ArrayLike, n: int) -> float:
    """`hamming_accuracy` when each video is given its `n` best-scoring tags."""
    return hamming_accuracy(*_top(Y, scores, n))


class ThresholdCurves(NamedTuple):
    """`f_measure` and `hamming_accuracy` when the tags above each threshold are predicted."""

    thresholds: np.ndarray
    f_measure: np.ndarray
    accuracy: np.ndarray


def _probabilities(Y: ArrayLike, probabilities: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    truth, values = _table(Y, probabilities)
    if (values < 0).any() or (values > 1).any():
        raise InputError("a threshold curve needs probabilities, from 0 to 1")
    return truth, values


def threshold_curves(Y: ArrayLike, probabilities: ArrayLike) -> ThresholdCurves:
    """Both curves at the thresholds 0, 0.01, ..., 1, for plotting."""
    truth, values = _probabilities(Y, probabilities)
    thresholds = np.linspace(0, 1, 101)
    return ThresholdCurves(
        thresholds,
        np.array([f_measure(truth, values > threshold) for threshold in thresholds]),
        np.array([hamming_accuracy(truth, values > threshold) for threshold in thresholds]),
    )


def f_measure_auc(Y: ArrayLike, probabilities: ArrayLike) -> float:
    """The exact area under `f_measure` as the threshold runs from 0 to 1."""
    truth, values = _ranked(*_probabilities(Y, probabilities))
    # A video keeps its best k tags while the threshold lies between its scores k and k + 1.
    widths = -np.diff(np.nan_to_num(values), prepend=1, append=0)
    hits = np.pad((truth == 1).cumsum(1), ((0, 0), (1, 0)))
    areas = (widths * _f(hits, np.arange(hits.shape[1]), hits[:, -1:])).sum(1)
    return _mean(areas[~np.isnan(truth).all(1)])


def accuracy_auc(Y: ArrayLike, probabilities: ArrayLike) -> float:
    """The exact area under `hamming_accuracy` as the threshold runs from 0 to 1."""
    truth, values = _probabilities(Y, probabilities)
    return _mean(1 - np.abs(truth - values))


def retrieval_f_measure(Y: ArrayLike, scores: ArrayLike) -> np.ndarray:
    """Videos x tags: row n - 1 is the F-measure of retrieving each tag's `n` best-scoring videos.

    It is NaN for a tag with no positive, and past the number of videos whose label is known.
    """
    truth, values = _table(Y, scores)
    truth, _ = _ranked(truth.T, values.T)
    hits = (truth == 1).cumsum(1)
    curves = _f(hits, np.arange(1, hits.shape[1] + 1), hits[:, -1:])
    return np.where(np.isnan(truth) | (hits[:, -1:] == 0), np.nan, curves).T


def retrieval_auc(Y: ArrayLike, scores: ArrayLike) -> float:
    """The mean of `retrieval_f_measure` over the number retrieved, then over tags."""
    return _mean(np.array([_mean(curve) for curve in retrieval_f_measure(Y, scores).T]))


def annotation_measures(Y: ArrayLike, probabilities: ArrayLike, n: int | None = None) -> dict[str, float]:
    """All the measures of Hospedales, Gong and Xiang (2011), by name.

    `n` is the rank; by default, the mean number of tags a video, rounded.
    """
    truth, values = _table(Y, probabilities)
    if n is None:
        n = max(1, round((truth == 1).sum() / max(1, (~np.isnan(truth)).any(1).sum())))
    return {
        f"rank_{n}_f_measure": rank_f_measure(truth, values, n),
        f"rank_{n}_accuracy": rank_accuracy(truth, values, n),
        "f_measure_auc": f_measure_auc(truth, values),
        "accuracy_auc": accuracy_auc(truth, values),
        "retrieval_auc": retrieval_auc(truth, values),
    }


def _intersection_over_union(a: Segment, b: Segment) -> float:
    shared = min(a.end, b.end) - max(a.start, b.start)
    return shared / (max(a.end, b.end) - min(a.start, b.start)) if shared > 0 else 0.0


def segment_average_precision(
    truth: Iterable[Segment], found: Iterable[Segment], overlap: float = 0.5
) -> dict[str, float]:
    """The interpolated average precision of each tag in `truth`.

    From the best score down, a find claims the unclaimed true segment of its video and tag that it overlaps
    most, if their intersection over union is at least `overlap`.
    """
    if not 0 < overlap <= 1:
        raise InputError(f"overlap must be above 0 and at most 1, not {overlap}")
    unclaimed: dict[tuple[str, str], list[Segment]] = defaultdict(list)
    totals: dict[str, int] = defaultdict(int)
    for segment in truth:
        unclaimed[segment.video, segment.tag].append(segment)
        totals[segment.tag] += 1
    hits: dict[str, list[bool]] = defaultdict(list)
    for guess in sorted(found, key=lambda segment: -segment.score):
        candidates = unclaimed.get((guess.video, guess.tag), [])
        overlaps = [_intersection_over_union(candidate, guess) for candidate in candidates]
        best = max(overlaps, default=0.0)
        hits[guess.tag].append(best >= overlap)
        if best >= overlap:
            del candidates[overlaps.index(best)]
    result = {}
    for tag in sorted(totals):
        precision = np.cumsum(hits[tag]) / np.arange(1, len(hits[tag]) + 1)
        result[tag] = float(np.maximum.accumulate(precision[::-1])[::-1] @ hits[tag]) / totals[tag]
    return result


def segment_map(truth: Iterable[Segment], found: Iterable[Segment], overlap: float = 0.5) -> float:
    """The mean of `segment_average_precision` over the tags in `truth`."""
    return _mean(np.array(list(segment_average_precision(truth, found, overlap).values())))
