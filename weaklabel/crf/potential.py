"""The potential of Eq. 1."""

from typing import NamedTuple

import numpy as np

from weaklabel import _kernels
from weaklabel.crf.bags import Bag


class Potential(NamedTuple):
    """The weights over A action states and R role states. Without roles, R is 1 and `role` is empty.

    Attributes:
        action: Action features x A.
        role: Role features x R.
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
        n_actions = self.action.shape[1]
        scores = np.zeros((len(action), len(self.intercept)))
        scores[:, :n_actions] = action @ self.action.astype(action.dtype)
        if self.role.size:
            scores[:, n_actions:] = (action if role is None else role) @ self.role.astype(action.dtype)
        scores += self.intercept
        return scores

    def pairs(self, global_: np.ndarray | None) -> np.ndarray:
        """The terms that a bag's instances share: A x R for each row of `global_`, or once for all."""
        if global_ is None or not global_.size:
            return self.interaction[None]
        return self.interaction + np.tensordot(np.atleast_2d(global_), self.global_, axes=1)

    def joint(self, bag: Bag) -> np.ndarray:
        """Eq. 2 for an embedded bag: instances x A x R probabilities."""
        return _kernels.estep.joint(self.scores(bag.action, bag.role), self.pairs(bag.global_)[0])
