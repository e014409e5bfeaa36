"""From rough relatedness to scores and labels, whether names are rare or common, alone or together.

Every matrix here is (descriptions, names). Three steps repeat:

- `closeness` splits each name's descriptions in two, which finds how common the name is;
- `shares` makes names compete for a description, as far as they look alike or exclude each other;
- feedback learns, from the descriptions that a name wins, which other words and topics go with it.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Feedback = Callable[[np.ndarray], np.ndarray]

_ROUNDS = 2
_RIDGE = 10.0
_FEEDBACK_RAMP = (0.4, 1.2)
_OWN_WEIGHT = 0.5
_LEAST_SHARE = 0.35
_ABSENT_BELOW = 0.15


def standardised(scores: np.ndarray) -> np.ndarray:
    """Each column's z-scores; 0 for a constant column."""
    centred = scores - scores.mean(axis=0, dtype=float).astype(np.float32)
    return (centred / np.maximum(centred.std(axis=0), 1e-5)).astype(np.float32, copy=False)


def closeness(scores: np.ndarray) -> np.ndarray:
    """Z-scores rescaled so that a name's high group averages 1 and its low group 0.

    The groups come from a few steps of 2-means, started from the best scores so that a rare name stays rare.
    """
    best = int(np.clip(len(scores) // 30, 1, 10))
    threshold = np.partition(scores, -best, axis=0)[-best:].mean(axis=0) / 2
    total = scores.sum(axis=0)
    for _ in range(5):
        above = scores > threshold
        count, high_total = above.sum(axis=0, dtype=np.float32), (scores * above).sum(axis=0)
        high = high_total / np.maximum(count, 1)
        low = (total - high_total) / np.maximum(len(scores) - count, 1)
        threshold = (high + low) / 2
    return (scores - low) / np.maximum(high - low, 1e-5)


def _exclusiveness(won: np.ndarray) -> float:
    """1 if no description is won by two names; 0 if that happens nearly as often as chance would have it."""
    per_description, per_name = won.sum(axis=1, dtype=float), won.sum(axis=0, dtype=float)
    by_chance = (per_name.sum() ** 2 - per_name @ per_name) / len(won)
    if by_chance < 5:
        return 0.0
    return max(0.0, 1 - per_description @ (per_description - 1) / by_chance / 0.7) ** 2


def shares(scores: np.ndarray, near: np.ndarray) -> np.ndarray:
    """A softmax over names in which each rival counts for between nothing and all of its weight.

    Args:
        scores: Z-scores.
        near: Their `closeness`.
    """
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60))
    alike = np.clip(scores.T @ scores / len(scores), 0, 1) ** 2
    np.fill_diagonal(alike, 1)
    floor = float(_exclusiveness((near > 0.7) & (weights > 0.5 * (weights @ alike))))
    return weights / (weights @ (floor + (1 - floor) * alike))


def rocchio(features: Matrix) -> Feedback:
    """Scores descriptions by their likeness to the weighted ones, less the average description."""
    return lambda weights: features @ (features.T @ (weights - weights.mean(axis=0)))


def ridge(features: Matrix) -> Feedback:
    """Scores descriptions by a ridge regression of the weights on the features."""
    gram, mean = features.T @ features, features.mean(axis=0, dtype=float)
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    gram = gram - features.shape[0] * np.outer(mean, mean)
    factor = linalg.cho_factor(gram + _RIDGE * np.eye(len(gram)))

    def predict(weights: np.ndarray) -> np.ndarray:
        solution = linalg.cho_solve(factor, features.T @ (weights - weights.mean(axis=0)))
        return features @ solution.astype(np.float32)

    return predict


def fuse(
    evidence: np.ndarray, feedback: Sequence[tuple[float, Feedback]], mentions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scores, and labels of 1, 0 or NaN.

    Args:
        evidence: The first estimate of relatedness.
        feedback: Ways to learn from the best descriptions, each with its weight; the evidence has 1.
        mentions: Where a description holds a name, which always makes it present.
    """
    scores = evidence = standardised(evidence)
    start, end = _FEEDBACK_RAMP
    for _ in range(_ROUNDS):
        near = closeness(scores)
        weights = np.clip((near - start) / (end - start), 0, 1) * shares(scores, near)
        scores = standardised(evidence + sum(w * standardised(learn(weights)) for w, learn in feedback))
    near = closeness(scores)
    share = shares(scores, near)
    # The commoner a name, the less evidence it takes to believe in it.
    enough = 0.55 - 0.5 * (near > 0.5).mean(axis=0)
    present = mentions | ((near > enough) & (share > _LEAST_SHARE))
    labels = np.where(present, 1, np.where(near < _ABSENT_BELOW, 0, np.nan))
    return _OWN_WEIGHT * scores + np.log(share), labels
