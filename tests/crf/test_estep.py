import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.crf.oracles import log_joint, marginals, solve_primal
from weaklabel import _kernels
from weaklabel.crf.bags import Stack, aligned_copy
from weaklabel.crf.objective import Objective, demands


def one_bag(wanted, n_instances, n_actions, C):
    offsets = np.array([0, n_instances], np.int64)
    estep = _kernels.estep.EStep(n_actions, offsets, wanted[None], np.ones(1), C)

    def run(scores, pairs):
        gradient, pair_gradient = scores.copy(), np.empty_like(pairs[None])
        return estep.run(gradient, pairs[None], pair_gradient), gradient, pair_gradient[0]

    return run


@pytest.mark.parametrize(
    ("n", "actions", "roles", "C"),
    [
        (4, [1, -1, 0], [0], 10),
        (9, [3.5, 3.5, 0], [0], 10),
        (3, [1, -1, 0], [1, 1, 0], 1),
        (3, [1, 1, -1, 0], [-1, 1, 0], 5),
        (2, [1, 1, 1, 1, 0], [1, 1, 1], 3),
        (1, [1, 1, 1], [0], 10),
        (2, [1, 1, 0], [0], 4),
        (3, [-1, -1, 0], [0, -1], 2),
    ],
)
def test_agrees_with_a_generic_solver_on_the_primal(instruction_set, n, actions, roles, C):
    rng = np.random.default_rng(n)
    wanted = np.array(actions + roles, float)
    scores, pairs = rng.normal(size=(n, len(wanted))), rng.normal(size=(len(actions), len(roles)))
    loss, gradient, pair_gradient = one_bag(wanted, n, len(actions), C)(scores, pairs)
    expected, q = solve_primal(scores, pairs, wanted, C)
    difference = np.exp(log_joint(scores, pairs)) - q
    assert loss == pytest.approx(expected, abs=1e-8)
    np.testing.assert_allclose(gradient, marginals(difference), atol=1e-6)
    np.testing.assert_allclose(pair_gradient, difference.sum(axis=0), atol=1e-6)


@given(
    st.integers(0, 10**6),
    st.integers(1, 40),
    st.integers(2, 9),
    st.integers(1, 4),
    st.sampled_from([0.1, 3, 30, 500]),
    st.sampled_from([1, 10, 50]),
)
def test_the_solution_does_not_depend_on_earlier_calls(seed, n, A, R, spread, C):
    rng = np.random.default_rng(seed)
    wanted = rng.choice([-1, 0, 1, 1, 0.3 * n + 1], A + R)
    earlier, now = [(rng.normal(0, spread, (n, A + R)), rng.normal(0, spread, (A, R))) for _ in range(2)]
    warm = one_bag(wanted, n, A, C)
    warm(*earlier)
    for found, expected in zip(warm(*now), one_bag(wanted, n, A, C)(*now), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6, equal_nan=False)


@pytest.mark.parametrize("spread", [1, 40, 2000])
def test_probabilities_survive_any_potentials(instruction_set, spread):
    rng = np.random.default_rng(0)
    scores, pairs = rng.normal(0, spread, (19, 9)), rng.normal(0, spread, (5, 4))
    expected = np.exp(log_joint(scores, pairs))
    for joint, wanted in ((True, expected.reshape(19, -1)), (False, marginals(expected))):
        found = _kernels.estep.probabilities(scores, pairs[None], np.array([0, 2, 2, 19]), joint)
        np.testing.assert_allclose(found, wanted, atol=1e-11)


def test_widely_spread_pairs_give_the_same_result_as_factors(instruction_set):
    rng = np.random.default_rng(0)
    scores, pairs, shift = rng.normal(size=(19, 7)), rng.normal(size=(4, 3)), rng.normal(0, 900, 7)
    run = one_bag(np.array([5, -1, 1, 0, 9, -1, 0.0]), 19, 4, 10)
    shifted = run(scores - shift, pairs + shift[:4, None] + shift[4:])
    for found, expected in zip(shifted, run(scores, pairs), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("n_roles", "n_global", "interaction"), [(1, 0, True), (3, 0, True), (3, 2, True), (3, 2, False)]
)
def test_gradient_agrees_with_finite_differences(instruction_set, n_roles, n_global, interaction):
    rng = np.random.default_rng(1)
    # Short binary fractions keep the float32 products exact.
    sizes = np.array([1, 2, 0, 11, 20, 3, 0])
    action, role = (aligned_copy(rng.integers(-4, 5, (sizes.sum(), width)) / 4) for width in (3, 2))
    stack = Stack(
        action, role, aligned_copy(rng.integers(-4, 5, (len(sizes), n_global)) / 4), np.cumsum([0, *sizes])
    )
    wanted = [demands(rng.choice([1, 1, 0, np.nan], (len(sizes), n)), sizes, 0.5) for n in (4, n_roles)]
    objective = Objective(stack, *wanted, rng.random(len(sizes)), alpha=0.1, C=10, interaction=interaction)
    point = rng.integers(-12, 13, len(objective.penalty)) / 8
    steps = 2.0**-15 * np.eye(len(point))
    differences = [(objective(point + step)[0] - objective(point - step)[0]) * 2.0**14 for step in steps]
    np.testing.assert_allclose(objective(point)[1], differences, atol=1e-5)
