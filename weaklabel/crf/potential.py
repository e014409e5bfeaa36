"""The potential of Eq. 1."""

from typing import NamedTuple

import numpy as np

from weaklabel import _kernels
from weaklabel.crf.bags import Bag, aligned_copy


class Potential(NamedTuple):
    """The weights over A action states and R role states. Without roles, R is 1 and `role` is empty.

    Attributes:
        action: A x action features.
        role: R x role features.
        intercept: A + R.
        interaction: A x R.
        global_: Global features x A x R.
    """

    action: np.ndarray
    role: np.ndarray
    intercept: np.ndarray
    interaction: np.ndarray
    global_: np.ndarray

    def scores(self, action: np.ndarray, role: np.ndarray | None) -> np.ndarray:
        """The terms that depend on the instance, as instances x (A + R)."""
        n_actions = len(self.action)
        scores = np.tile(self.intercept, (len(action), 1))
        _kernels.products.forward(action, aligned_copy(self.action), scores[:, :n_actions])
        if self.role.size:
            features = action if role is None else role
            _kernels.products.forward(features, aligned_copy(self.role), scores[:, n_actions:])
        return scores

    def pairs(self, global_: np.ndarray | None) -> np.ndarray:
        """The terms that a bag's instances share: A x R for each row of `global_`, or once for all."""
        if global_ is None or not global_.size:
            return self.interaction[None]
        return self.interaction + np.tensordot(np.atleast_2d(global_), self.global_, axes=1)

    def joint(self, bag: Bag) -> np.ndarray:
        """Eq. 2 for an embedded bag: instances x A x R probabilities."""
        return _kernels.estep.joint(self.scores(bag.action, bag.role), self.pairs(bag.global_)[0])
