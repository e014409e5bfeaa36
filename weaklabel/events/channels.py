"""The event classifier of one channel: a least-squares SVM, which is ridge regression on ±1."""

from typing import NamedTuple

import numpy as np

# Relative to the features' mean squared length; strongest first, so that ties go to it.
_PENALTIES = np.logspace(3, -2, 11)


class ChannelFit(NamedTuple):
    """New videos score `(features - mean) @ weights`; `held_out` has the training videos' scores."""

    mean: np.ndarray
    weights: np.ndarray
    held_out: np.ndarray


def _ridge_path(features: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Penalties x features x targets, for centred features, from the smaller of their two Gram matrices."""
    wide = features.shape[1] > len(features)
    values, vectors = np.linalg.eigh(features @ features.T if wide else features.T @ features)
    targets = targets - targets.mean(axis=0)
    rotated = vectors.T @ (targets if wide else features.T @ targets)
    solved = vectors @ np.hstack([rotated / (values[:, None] + penalty) for penalty in penalties])
    return np.stack(np.hsplit(features.T @ solved if wide else solved, len(penalties)))


def fit_channel(features: np.ndarray, present: np.ndarray, folds: np.ndarray) -> ChannelFit:
    """Fit with the penalty that predicts held-out folds best, so a useless channel's scores shrink to 0.

    Scores carry no intercept: a fold's own would run against its labels.
    """
    targets = np.where(present, 1.0, -1.0)
    mean = features.mean(axis=0)
    centred = features - mean
    spread = np.vdot(centred, centred) / len(centred)
    if spread <= 1e-24 * (mean @ mean):
        return ChannelFit(mean, np.zeros((len(mean), targets.shape[1])), np.zeros(targets.shape))
    penalties = spread * _PENALTIES
    scores = np.empty((len(penalties), *targets.shape))
    for fold in np.unique(folds):
        train, test = centred[folds != fold], centred[folds == fold]
        centre = train.mean(axis=0)
        train -= centre
        scores[:, folds == fold] = (test - centre) @ _ridge_path(train, targets[folds != fold], penalties)
    best = np.argmin(np.square(scores + targets.mean(axis=0) - targets).sum(axis=(1, 2)))
    return ChannelFit(
        mean, np.ascontiguousarray(_ridge_path(centred, targets, penalties[[best]])[0]), scores[best]
    )
