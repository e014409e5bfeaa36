"""One penalised logistic regression for each tag, all solved together by L-BFGS (Eq. 6).

Tag l minimises the summed log loss of its known labels plus penalty * |w_l|^2. The intercept is almost free.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import sparse

from weaklabel.topics.interrupts import stop_if_interrupted

PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003)
INTERCEPT_PENALTY = 1e-3
HISTORY = 8
HALVINGS = 20
# In nats of the summed loss.
TOLERANCE = 2e-3


def product_by_rows(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`. BLAS would round a row differently according to the rows around it."""
    return sparse.csr_array(rows, dtype=float) @ matrix


class Weights(NamedTuple):
    """Features x tags coefficients, and each tag's intercept."""

    coef: np.ndarray
    intercept: np.ndarray

    def logits(self, features: np.ndarray) -> np.ndarray:
        return product_by_rows(features, self.coef) + self.intercept


def tag_signs(Y: np.ndarray) -> np.ndarray:
    """1, -1 or 0 for a present, absent or unknown tag."""
    return np.nan_to_num(2 * Y - 1).astype(np.int8)


def _softplus(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def log_loss(logits: np.ndarray, signs: np.ndarray) -> float:
    """Summed over the known labels: minus the log of Eq. 2."""
    return float(_softplus(-signs * logits)[signs != 0].sum(dtype=float))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("lk,lk->l", a, b)[:, None]


def _direction(gradient: np.ndarray, curvature: np.ndarray, history: deque) -> np.ndarray:
    """The two-loop recursion, from a diagonal estimate of the Hessian."""
    direction, shares = -gradient, []
    for step, change, weight in reversed(history):
        shares.append(weight * _dot(step, direction))
        direction = direction - shares[-1] * change
    direction = direction / curvature
    for step, change, weight in history:
        direction = direction + (shares.pop() - weight * _dot(change, direction)) * step
    return direction


def fit_logistic(
    features: np.ndarray,
    signs: np.ndarray,
    penalty: float,
    start: Weights | None = None,
    max_steps: int = 100,
) -> Weights:
    """The MAP weights for documents x features and documents x tags `tag_signs`."""
    # On the features' principal axes the Hessian is nearly diagonal, and the penalty is unchanged.
    mean = features.mean(0)
    centred = features - mean
    axes = np.linalg.eigh(centred.T @ centred)[1]
    design = np.column_stack([centred @ axes, np.ones(len(features))]).astype(np.float32)
    squares, ridge = design**2, 2 * np.append(np.full(len(axes), penalty), INTERCEPT_PENALTY)
    if start is None:
        odds = ((signs > 0).sum(0) + 0.5) / ((signs < 0).sum(0) + 0.5)
        start = Weights(np.zeros((len(axes), len(odds))), np.log(odds))
    solution = np.column_stack([start.coef.T @ axes, start.intercept + mean @ start.coef])

    # From here a row is a tag, and a tag's rows are dropped once it has converged.
    tags: np.ndarray = np.arange(len(solution))
    point = solution.copy()
    against: np.ndarray = np.ascontiguousarray(-signs.T, np.float32)
    errors = against * (point.astype(np.float32) @ design.T)

    def objective(errors: np.ndarray, point: np.ndarray) -> np.ndarray:
        return _softplus(errors).sum(1, dtype=float) + point**2 @ ridge / 2

    value = objective(errors, point)
    history: deque = deque(maxlen=HISTORY)
    step = previous = np.zeros_like(point)
    for _ in range(max_steps):
        stop_if_interrupted()
        wrong = 1 / (1 + np.exp(np.minimum(-errors, 40)))
        gradient = (against * wrong) @ design + ridge * point
        curvature = (against**2 * wrong * (1 - wrong)) @ squares + ridge
        agreement = _dot(step, gradient - previous)
        history.append((step, gradient - previous, (agreement > 1e-12) / np.maximum(agreement, 1e-12)))
        direction = _direction(gradient, curvature, history)
        slope = _dot(gradient, direction)[:, 0]
        if not (moving := slope < -TOLERANCE).all():
            if not moving.any():
                break
            tags, point, value, gradient, direction, slope, errors, against = (
                part[moving] for part in (tags, point, value, gradient, direction, slope, errors, against)
            )
            history = deque((tuple(part[moving] for part in pair) for pair in history), HISTORY)
        shift = against * (direction.astype(np.float32) @ design.T)
        trial = objective(errors + shift, point + direction)
        for _ in range(HALVINGS):
            if not (long := trial > value + 1e-4 * slope).any():
                break
            for part in (shift, direction, slope):
                part[long] /= 2
            trial[long] = objective(errors[long] + shift[long], point[long] + direction[long])
        errors, point, value, step, previous = errors + shift, point + direction, trial, direction, gradient
        solution[tags] = point
    coef = axes @ solution[:, :-1].T
    return Weights(coef, solution[:, -1] - mean @ coef)


def choose_penalty(features: np.ndarray, signs: np.ndarray, rng: np.random.Generator) -> float:
    """The one of `PENALTIES` with the least held-out log loss over three folds; weakened until that rises."""
    if len(features) < 3:
        return PENALTIES[1]
    folds = rng.permutation(len(features)) % 3
    fits: list[Weights | None] = [None] * 3
    best, least = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        loss = 0.0
        for fold in range(3):
            held = folds == fold
            fits[fold] = fit = fit_logistic(features[~held], signs[~held], penalty, fits[fold])
            loss += log_loss(features[held] @ fit.coef + fit.intercept, signs[held])
        if loss >= least:
            break
        best, least = penalty, loss
    return best
