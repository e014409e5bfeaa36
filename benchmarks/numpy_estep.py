"""The E-step in vectorised NumPy, for equal-sized bags: the baseline of the compiled one.

It is factorised, warm-started and solved by the same damped Newton steps, on all unfinished bags at once.
"""

import numpy as np


class NumpyEStep:
    def __init__(self, n_actions: int, demands: np.ndarray, C: float) -> None:
        self.A, self.C = n_actions, C
        self.minimum = np.maximum(demands, 0)
        self.multipliers = np.where(demands < 0, -C, 0.0)
        # Each bag's positive labels first, padded to the longest list.
        self.slots = np.argsort(demands <= 0, axis=1, kind="stable")[:, : (demands > 0).sum(axis=1).max()]

    def marginals(self, factors: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        result = np.empty_like(factors)
        np.matmul(factors[..., self.A :], table.transpose(0, 2, 1), out=result[..., : self.A])
        np.matmul(factors[..., : self.A], table, out=result[..., self.A :])
        result *= factors
        totals = result[..., self.A :].sum(axis=2, keepdims=True)
        result /= totals
        return result, totals

    def tilt(self, table: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        tilts = np.exp(multipliers)
        return table * tilts[:, : self.A, None] * tilts[:, None, self.A :]

    def run(self, scores: np.ndarray, pairs: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, and its gradients in `scores` (bags x instances x labels) and `pairs` (bags x A x R)."""
        A, factors = self.A, scores.copy()
        for part in (factors[..., :A], factors[..., A:]):
            part -= part.max(axis=2, keepdims=True)
        np.exp(factors, out=factors)
        table = np.exp(pairs - pairs.max(axis=(1, 2), keepdims=True))

        def sums(table: np.ndarray, totals: np.ndarray, factors: np.ndarray) -> np.ndarray:
            return table * (factors[..., :A].transpose(0, 2, 1) @ (factors[..., A:] / totals))

        def evaluate(bags: np.ndarray | slice, multipliers: np.ndarray) -> tuple[np.ndarray, ...]:
            tilted, own = self.tilt(table[bags], multipliers), factors[bags]
            q, totals = self.marginals(own, tilted)
            value = (self.minimum[bags] * multipliers).sum(axis=1) - np.log(totals).sum(axis=(1, 2))
            return value, q, sums(tilted, totals, own)

        value, q, q_pairs = evaluate(slice(None), self.multipliers)
        bags, length = np.arange(len(scores)), np.ones(len(scores))
        while len(bags):
            bags, step, gradient = self.newton_step(bags, q, q_pairs)
            trial, slots = self.multipliers[bags], self.slots[bags]
            start = np.take_along_axis(trial, slots, axis=1)
            end = np.where(step != 0, np.clip(start + length[bags, None] * step, 0, self.C), start)
            np.put_along_axis(trial, slots, end, axis=1)
            reached, trial_q, trial_pairs = evaluate(bags, trial)
            good = reached - value[bags] >= 1e-4 * (gradient * (end - start)).sum(axis=1) - 1e-11
            length[bags] = np.where(good, 1, length[bags] / 2)
            moved = bags[good]
            self.multipliers[moved], value[moved] = trial[good], reached[good]
            q[moved], q_pairs[moved] = trial_q[good], trial_pairs[good]
        p, totals = self.marginals(factors, table)
        return value.sum() + np.log(totals).sum(), p - q, sums(table, totals, factors) - q_pairs

    def newton_step(self, bags: np.ndarray, q: np.ndarray, q_pairs: np.ndarray) -> tuple[np.ndarray, ...]:
        """Those of `bags` that have not converged, their steps and their gradients."""
        slots, rows = self.slots[bags], bags[:, None]
        own, minimum, point = q[rows, :, slots], self.minimum[rows, slots], self.multipliers[rows, slots]
        counts = own.sum(axis=2)
        gradient = minimum - counts
        free = (minimum > 0) & ((point > 0) | (gradient > 0)) & ((point < self.C) | (gradient < 0))
        gradient *= free
        size = np.abs(gradient).max(axis=1)
        action, role = slots[:, :, None], slots[:, None, :] - self.A
        cross = q_pairs[rows[..., None], np.minimum(action, self.A - 1), np.maximum(role, 0)]
        cross *= (action < self.A) & (role >= 0)
        hessian = (
            (cross + cross.transpose(0, 2, 1) - own @ own.transpose(0, 2, 1))
            * free[:, None]
            * free[..., None]
        )
        hessian += np.eye(slots.shape[1]) * (counts + 0.1 * size[:, None] + 1e-12)[:, None]
        left = size >= 1e-10
        return bags[left], np.linalg.solve(hessian[left], gradient[left, :, None])[..., 0], gradient[left]
