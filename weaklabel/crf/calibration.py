"""From a bag's best instance probability to the probability that the bag has the label."""

import numpy as np
from scipy.special import expit, logit


def finite_logits(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, 1e-30, 1 - 1e-15))


def fit_sigmoids(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Platt scaling for each column, as 2 x labels: the slopes, then the offsets.

    A weak prior draws each towards the identity, where it stays unless both outcomes were seen. Slopes are
    positive, so the ranking of bags is kept.
    """
    present, absent = (labels == 1) * weights[:, None], (labels == 0) * weights[:, None]
    n_present, n_absent = (present > 0).sum(axis=0), (absent > 0).sum(axis=0)
    mass = (present + absent) * ((n_present > 0) & (n_absent > 0))
    targets = np.where(labels == 1, (n_present + 1) / (n_present + 2), 1 / (n_absent + 2))
    design = np.stack([logits.T, np.ones_like(logits.T)], axis=1)
    identity, prior = np.array([1.0, 0.0]), 0.01
    line = np.zeros((labels.shape[1], 2))
    for _ in range(50):
        p = expit(logits * line[:, 0] + line[:, 1])
        gradient = np.einsum("lib,bl->li", design, mass * (p - targets)) + prior * (line - identity)
        hessian = (design * (mass * p * (1 - p)).T[:, None]) @ design.transpose(0, 2, 1) + prior * np.eye(2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        decrement = np.sqrt(np.abs(np.sum(step * gradient, axis=1, keepdims=True)))
        line -= step / (1 + decrement / np.sqrt(1 + mass.sum(axis=0))[:, None])
        if decrement.max(initial=0) < 1e-6:
            break
    # A label that was not learned keeps its base rate, with the scores only breaking ties.
    flat = line[:, 0] < 1e-3
    line[flat, 0] = 1e-3
    line[flat, 1] = logit((n_present + 1) / (n_present + n_absent + 2))[flat]
    return np.ascontiguousarray(line.T)
