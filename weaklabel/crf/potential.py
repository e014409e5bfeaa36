"""The potential of Eq. 1."""

from typing import NamedTuple

import numpy as np

from weaklabel import _kernels
from weaklabel.crf.bags import Stack, aligned_copy


class Potential(NamedTuple):
    """The weights over A action states and R role states. Without roles, R is 1 and `role` is empty.

    Attributes:
        action: A x action features.
        role: R x role features.
        intercept: A + R.
        interaction: A x R.
        global_: A x R x global features.
    """

    action: np.ndarray
    role: np.ndarray
    intercept: np.ndarray
    interaction: np.ndarray
    global_: np.ndarray

    def products(self, stack: Stack) -> list[tuple[np.ndarray, np.ndarray, slice]]:
        """The features, weights and columns of each product in `scores`. Shared features are read once."""
        A, R = self.interaction.shape
        if not self.role.size:
            return [(stack.action, self.action, slice(A))]
        if stack.role is None:
            return [(stack.action, np.vstack([self.action, self.role]), slice(A + R))]
        return [(stack.action, self.action, slice(A)), (stack.role, self.role, slice(A, None))]

    def scores(self, stack: Stack) -> np.ndarray:
        """The terms that depend on the instance, as instances x (A + R)."""
        scores = np.empty((len(stack.action), len(self.intercept)))
        scores[:] = self.intercept
        for features, weights, columns in self.products(stack):
            _kernels.products.forward(features, aligned_copy(weights), scores[:, columns])
        return scores

    def pairs(self, stack: Stack) -> np.ndarray:
        """The terms that a bag's instances share: A x R for each bag or, without global features, for all."""
        if not self.global_.size:
            return self.interaction[None]
        pairs = np.tile(self.interaction.ravel(), (len(stack.global_), 1))
        weights = aligned_copy(self.global_.reshape(self.interaction.size, -1))
        _kernels.products.forward(stack.global_, weights, pairs)
        return pairs.reshape(-1, *self.interaction.shape)

    def joint(self, stack: Stack) -> np.ndarray:
        """Eq. 2, as instances x A x R. No instance's rounding depends on the others."""
        cells = _kernels.estep.probabilities(self.scores(stack), self.pairs(stack), stack.offsets, True)
        return cells.reshape(len(cells), *self.interaction.shape)

    def marginals(self, stack: Stack) -> list[np.ndarray]:
        """The sums of `joint`: instances x A, and instances x R."""
        sums = _kernels.estep.probabilities(self.scores(stack), self.pairs(stack), stack.offsets, False)
        return np.hsplit(sums, [len(self.action)])
