"""Probabilities and thresholds from out-of-fold scores."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from weaklabel.state import Stateful

# How hard each name's curve is pulled to the common one. It carries the names with few examples.
SHARING = 2.0
# Of standardised scores. It keeps a name's ranking even where cross-validation saw no signal.
MIN_SLOPE = 0.05
# Below this, the threshold with the best F1 would tag nearly every video.
MIN_THRESHOLD = 0.25


class Calibration(Stateful):
    """A rising sigmoid for each name, and the probability at which predicting it gives the best F1."""

    _fitted = ("slopes", "offsets", "thresholds")

    def fit(self, scores: np.ndarray, labels: np.ndarray) -> Self:
        known, present = ~np.isnan(labels), labels == 1
        centre, spread = scores.mean(), max(scores.std(), 1e-9)
        standard = (scores - centre) / spread
        # Platt's softened targets keep a perfectly separated name from becoming a step.
        targets = np.where(present, 1 - 1 / (present.sum() + 2), 1 / ((known & ~present).sum() + 2))

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            curves = flat.reshape(2, -1)
            logits = standard * curves[0] + curves[1]
            errors = (expit(logits) - targets) * known
            apart = curves - curves.mean(axis=1, keepdims=True)
            value = ((np.logaddexp(0, logits) - targets * logits) * known).sum() + SHARING / 2 * (
                apart**2
            ).sum()
            return value, (np.stack([errors * standard, errors]).sum(axis=1) + SHARING * apart).ravel()

        n_names = scores.shape[1]
        bounds = [(MIN_SLOPE, None)] * n_names + [(None, None)] * n_names
        start = np.repeat([1.0, 0.0], n_names)
        slopes, offsets = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.reshape(2, -1)
        self.slopes, self.offsets = slopes / spread, offsets - slopes * centre / spread
        # For calibrated scores the best threshold is half of the best F1.
        hits = np.cumsum(-np.sort(-self.probabilities(scores), axis=0), axis=0)
        best_f1 = (2 * hits / (np.arange(1, len(hits) + 1)[:, None] + hits[-1])).max(axis=0)
        self.thresholds = np.maximum(best_f1 / 2, MIN_THRESHOLD)
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores * self.slopes + self.offsets)
