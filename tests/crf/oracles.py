"""Slow and obvious versions of the E-step."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


def log_joint(scores, pairs):
    n_actions = len(pairs)
    return log_softmax(scores[:, :n_actions, None] + scores[:, None, n_actions:] + pairs, axis=(1, 2))


def marginals(table):
    return np.hstack([table.sum(axis=2), table.sum(axis=1)])


def solve_primal(scores, pairs, demands, C):
    """One bag's loss and q by SLSQP, over q's logits and the slacks."""
    log_p = log_joint(scores, pairs)
    n, A, R = log_p.shape
    indicators = np.vstack([np.repeat(np.eye(A), R, axis=1), np.tile(np.eye(R), A)])
    present, cost = demands > 0, C * indicators[demands < 0].sum(axis=0).reshape(A, R)
    n_slacks = present.sum()

    def through_softmax(q, gradient):
        return (q * (gradient - (q * gradient).sum(axis=(1, 2), keepdims=True))).ravel()

    def objective(x):
        log_q = log_softmax(x[n_slacks:].reshape(n, A, R), axis=(1, 2))
        q, terms = np.exp(log_q), log_q - log_p + cost
        return (q * terms).sum() + C * x[:n_slacks].sum(), np.r_[[C] * n_slacks, through_softmax(q, terms)]

    def q_of(x):
        return softmax(x[n_slacks:].reshape(n, A, R), axis=(1, 2))

    def jacobian(x):
        rows = [through_softmax(q_of(x), row.reshape(A, R)) for row in indicators[present]]
        return np.hstack([np.eye(n_slacks), rows])

    enough = {
        "type": "ineq",
        "fun": lambda x: (marginals(q_of(x)).sum(axis=0) - demands)[present] + x[:n_slacks],
        "jac": jacobian,
    }
    result = minimize(
        objective,
        np.r_[demands[present], (log_p - cost).ravel()],
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * n_slacks + [(None, None)] * log_p.size,
        constraints=[enough] if n_slacks else [],
        options={"ftol": 1e-14, "maxiter": 3000},
    )
    return result.fun, q_of(result.x)
