"""Eq. 4 with Q and the slacks solved out, as a smooth function of the weights, and its minimisation."""

import math

import numpy as np
from scipy.optimize import minimize

from weaklabel import _kernels
from weaklabel.crf.bags import Stack, aligned_zeros
from weaklabel.crf.potential import Potential

# Just enough to keep the intercept of a label that never occurs finite.
_INTERCEPT_PENALTY = 0.01
# A typical p(1 - p) near the optimum. Convergence is much the same from a third of this to three times it.
_INSTANCE_CURVATURE = 0.003


def demands(labels: np.ndarray, sizes: np.ndarray, min_fraction: float) -> np.ndarray:
    """What each label asks of its bag: the least expected count if present, -1 if absent, 0 if unknown."""
    present = labels == 1
    least = np.maximum(1, min_fraction * sizes / np.maximum(1, present.sum(axis=1)))
    return np.where(present, least[:, None], np.where(labels == 0, -1.0, 0.0))


def _additive(tables: np.ndarray) -> np.ndarray:
    """The nearest tables that are a row term plus a column term."""
    rows, columns = tables.mean(axis=-1, keepdims=True), tables.mean(axis=-2, keepdims=True)
    return rows + columns - rows.mean(axis=-2, keepdims=True)


def _backward(rows: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    gradient = aligned_zeros(residuals.shape[1], rows.shape[1])
    _kernels.products.backward(rows, residuals, gradient)
    return gradient


class Objective:
    """The value and gradient at a flat vector of weights.

    Args:
        stack: Embedded bags.
        actions: Bags x action states of `demands`.
        roles: Bags x role states of `demands`.
        weights: Of the bags.
    """

    def __init__(
        self,
        stack: Stack,
        actions: np.ndarray,
        roles: np.ndarray,
        weights: np.ndarray,
        *,
        alpha: float,
        C: float,
        interaction: bool,
    ) -> None:
        self.stack, self.total_weight = stack, weights @ np.diff(stack.offsets)
        A, R = actions.shape[1], roles.shape[1]
        self.additive = not interaction
        role_features = stack.action if stack.role is None else stack.role
        self.shapes = [
            (A, stack.action.shape[1]),
            (R, role_features.shape[1] if R > 1 else 0),
            (A + R,),
            (A, R),
            (A, R, stack.global_.shape[1]),
        ]
        self.ends = np.cumsum([math.prod(shape) for shape in self.shapes]).tolist()
        self.penalty = np.full(self.ends[-1], float(alpha))
        self.unpack(self.penalty).intercept[:] *= _INTERCEPT_PENALTY
        wanted = np.ascontiguousarray(np.hstack([actions, roles]))
        self.estep = _kernels.estep.EStep(A, stack.offsets, wanted, weights, C)

    def unpack(self, vector: np.ndarray) -> Potential:
        """Views of `vector`."""
        spans = zip([0, *self.ends], self.ends, self.shapes, strict=False)
        return Potential(*(vector[start:end].reshape(shape) for start, end, shape in spans))

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        stack, potential = self.stack, self.unpack(vector)
        scores, pairs = potential.scores(stack), potential.pairs(stack)
        pair_gradient = np.empty_like(pairs)
        loss = self.estep.run(scores, _additive(pairs) if self.additive else pairs, pair_gradient)
        if self.additive:
            pair_gradient = _additive(pair_gradient)

        flat = self.penalty * vector
        value = loss + 0.5 * float(flat @ vector)
        gradient = self.unpack(flat)
        # The action weights, then the role weights, open the vector.
        found = [
            _backward(rows, scores[:, columns]).ravel() for rows, _, columns in potential.products(stack)
        ]
        flat[: self.ends[1]] += np.concatenate(found)
        table = pair_gradient.sum(axis=0)
        gradient.intercept[:] += np.r_[table.sum(axis=1), table.sum(axis=0)]
        gradient.interaction[:] += table
        if gradient.global_.size:
            flat[self.ends[3] :] += _backward(stack.global_, pair_gradient.reshape(len(pairs), -1)).ravel()
        return value, flat

    def minimise(self, max_iter: int, tol: float) -> tuple[Potential, int]:
        """The weights that L-BFGS reaches from zero, and how many iterations it took."""
        options = {"maxiter": max_iter, "ftol": tol}
        units = 1 / np.sqrt(self._curvature())

        def in_units(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self(point * units)
            return value, gradient * units

        result = minimize(in_units, np.zeros_like(units), jac=True, method="L-BFGS-B", options=options)
        return self.unpack(result.x * units), result.nit

    def _curvature(self) -> np.ndarray:
        """A guess at the Hessian's diagonal. An intercept's curvature dwarfs a faint feature's."""
        flat = np.ones_like(self.penalty)
        variance = self.unpack(flat)
        action, role, variance.global_[:] = self.stack.variances
        variance.action[:] = action
        if variance.role.size:
            variance.role[:] = role
        return self.penalty + _INSTANCE_CURVATURE * self.total_weight * flat
