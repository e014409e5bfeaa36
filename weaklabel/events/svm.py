"""A linear SVM with an L1 penalty on some of its weights.

With y = ±1 and c weighing the two classes equally (the c sum to 1), it minimises

    sum of c max(0, 1 - y (u·scores + v·counts + b))²  +  alpha / 2 (|u|² + |v|²)  +  l1 |v|₁

over u >= 0, v and b. Writing v as a difference of two non-negative parts leaves a smooth problem with
bounds, whose solution has exact zeros.
"""

import numpy as np
from scipy.optimize import Bounds, minimize


def fit_svm(
    scores: np.ndarray,
    counts: np.ndarray,
    present: np.ndarray,
    alpha: float,
    l1: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The weights u, v and b, end to end. `start` is an earlier result to search from."""
    signs, costs = np.where(present, 1.0, -1.0), 0.5 / np.where(present, present.sum(), (~present).sum())
    signed = np.column_stack([scores, counts, np.ones(len(signs))]) * signs[:, None]
    n_weights, sparse = signed.shape[1], slice(scores.shape[1], signed.shape[1] - 1)
    ridge = np.r_[np.full(n_weights - 1, alpha), 0]

    def weights_of(parts: np.ndarray) -> np.ndarray:
        weights = parts[:n_weights].copy()
        weights[sparse] -= parts[n_weights:]
        return weights

    def objective(parts: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_of(parts)
        shortfall = np.maximum(1 - signed @ weights, 0)
        pull, shrink = costs * shortfall, ridge * weights
        value = pull @ shortfall + shrink @ weights / 2 + l1 * (parts[sparse].sum() + parts[n_weights:].sum())
        gradient = shrink - 2 * (pull @ signed)
        gradient = np.concatenate([gradient, l1 - gradient[sparse]])
        gradient[sparse] += l1
        return value, gradient

    first = np.zeros(n_weights) if start is None else start
    parts = np.r_[np.maximum(first[:-1], 0), first[-1], np.maximum(-first[sparse], 0)]
    lowest = np.where(np.arange(len(parts)) == n_weights - 1, -np.inf, 0)
    options = {"ftol": 1e-13, "gtol": 1e-7}
    return weights_of(
        minimize(objective, parts, jac=True, method="L-BFGS-B", bounds=Bounds(lowest), options=options).x
    )
