import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

from weaklabel.events.svm import fit_svm


@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(0, 5), st.sampled_from([0, 0.02, 0.3]))
def test_agrees_with_a_generic_solver_on_the_quadratic_programme(seed, n_scores, n_counts, l1):
    rng, n, d = np.random.default_rng(seed), 24, n_scores + n_counts
    X = rng.normal(size=(n, d))
    present = X @ rng.normal(size=d) + rng.normal(size=n) > 0.3
    present[:2] = True, False
    signs, costs = np.where(present, 1, -1), 0.5 / np.where(present, present.sum(), n - present.sum())

    def objective(x):
        weights, _, sizes, slacks = np.split(x, np.cumsum([d, 1, n_counts]))
        return costs @ slacks**2 + 0.05 / 2 * weights @ weights + l1 * sizes.sum()

    weights, intercept, sizes, slacks = np.split(np.eye(d + 1 + n_counts + n), np.cumsum([d, 1, n_counts]))
    margins = signs[:, None] * (X @ weights + intercept) + slacks
    signed = np.vstack([weights[:n_scores], sizes - weights[n_scores:], sizes + weights[n_scores:]])
    constraint = LinearConstraint(np.vstack([margins, signed]), np.r_[np.ones(n), np.zeros(len(signed))])
    start, options = slacks.sum(axis=0), {"ftol": 1e-15, "maxiter": 1000}
    expected = minimize(
        objective, start, method="SLSQP", jac="3-point", constraints=constraint, options=options
    ).x
    found = fit_svm(X[:, :n_scores], X[:, n_scores:], present, 0.05, l1)
    np.testing.assert_allclose(found, expected[: d + 1], atol=1e-4)
