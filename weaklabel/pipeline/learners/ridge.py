"""A least-squares opinion beside the CRF's."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.linalg import solve

from weaklabel.state import Stateful

# For features of about unit length.
PENALTY = 0.7


def inferred_labels(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For a video's instances: 1 near a present name's peak, 0 elsewhere, and the probability if unknown."""
    near_peak = probabilities >= probabilities.max(axis=0, initial=0) / 2
    return np.where(np.isnan(labels), probabilities, near_peak * labels)


class RidgeHead(Stateful):
    """Regresses the instances' inferred labels on their features.

    The CRF listens to the instances near its decision boundary, and this to all of them, so they err apart.
    """

    _fitted = ("weights", "offsets")

    def fit(self, features: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> Self:
        rows, wanted = np.concatenate(features), np.concatenate(targets).astype(np.float32)
        centre, mean = rows.mean(axis=0), wanted.mean(axis=0)
        rows -= centre
        gram = (rows.T @ rows).astype(np.float64)
        gram[np.diag_indices_from(gram)] += PENALTY
        self.weights = solve(gram, rows.T @ (wanted - mean), assume_a="pos", overwrite_a=True)
        self.offsets = mean - centre @ self.weights
        return self

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.clip(features @ self.weights + self.offsets, 0, 1)
