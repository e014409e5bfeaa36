"""Speed of the CRF

**The paper's scale** is 2,000 bags of 50 instances with 1,000 float32 features, 46 actions and 13 roles. A
bag has up to four actions and two roles, and a tenth of the labels are unknown. Passes are timed halfway into
training: each starts from the multipliers of the pass before, at other weights. The bare products are the two
BLAS calls that a pass would need, in their faster order. The NumPy E-step (`benchmarks/numpy_estep.py`) is
factorised and warm-started too, runs to the same tolerance, and must give the same result.

**One-vs-all** is timed by the clock over whole calls of `fit`, cut short at two iterations for each of the 59
models. Its memory is the peak that `fit` allocates, over the size of the features.

**A tagging job** is a whole `fit` on 170 bags of 26 instances, with 1,000 features whose variance decays like
that of principal components, and 10 actions.
"""

import time
import tracemalloc
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from benchmarks.harness import Figure, best_seconds
from benchmarks.numpy_estep import NumpyEStep
from weaklabel import _kernels
from weaklabel.crf import ActionRoleCRF
from weaklabel.crf.bags import check_bags
from weaklabel.crf.objective import Objective, demands

LINEAR = {"kernel": "linear", "standardize": False}


def generate(
    n_bags: int, size: int, n_actions: int, n_roles: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bags x instances x features, and the labels of actions and of roles."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((n_bags, size, 1000), np.float32)
    labels = []
    for n_labels, most in ((n_actions, 4), (n_roles, 2)):
        table = np.zeros((n_bags, n_labels))
        if n_labels:
            patterns, drawn = (
                rng.normal(0, 0.15, (n_labels, 1000)),
                rng.integers(n_labels, size=(n_bags, most)),
            )
            for i, label in enumerate(drawn.T):
                features[:, 4 * i : 4 * i + 4] += patterns[label, None]
                table[np.arange(n_bags), label] = 1
        labels.append(np.where(rng.random(table.shape) < 0.1, np.nan, table))
    features *= (7.5 * np.arange(1, 1001, dtype=np.float32)) ** -0.5
    return features, *labels


def passes(features: np.ndarray, Y: np.ndarray, roles: np.ndarray) -> Iterator[Figure]:
    stack = ActionRoleCRF(**LINEAR)._embed(check_bags(features))[1]
    n_bags, size, width = features.shape
    wanted = [np.pad(demands(part, np.diff(stack.offsets), 0), ((0, 0), (0, 1))) for part in (Y, roles)]
    objective = Objective(stack, *wanted, np.ones(n_bags), alpha=0.03, C=10, interaction=True)
    potentials = [objective.minimise(n_iter, 0)[0] for n_iter in (9, 10)]
    points = cycle([np.concatenate([part.ravel() for part in potential]) for potential in potentials])
    whole = best_seconds(lambda: objective(next(points)), 4)

    flat, n_actions = features.reshape(-1, width), wanted[0].shape[1]
    weights = np.ones((n_actions + wanted[1].shape[1], width), np.float32)
    bare = min(
        best_seconds(lambda: (weights @ flat.T) @ flat), best_seconds(lambda: flat.T @ (flat @ weights.T))
    )
    yield Figure("the paper's scale: a pass of objective and gradient", whole, "s")
    yield Figure("that pass over its bare matrix products", whole / bare, "×", at_most=2)

    ours = _kernels.estep.EStep(n_actions, stack.offsets, np.hstack(wanted), np.ones(n_bags), 10)
    theirs, times = NumpyEStep(n_actions, np.hstack(wanted), 10), []
    for potential in potentials * 2:
        scores, pairs = potential.scores(stack), potential.interaction[None]
        gradient, tables = scores.copy(), np.repeat(pairs, n_bags, axis=0)
        start = time.process_time()
        loss = ours.run(gradient, pairs, np.empty_like(pairs))
        middle = time.process_time()
        expected = theirs.run(scores.reshape(n_bags, size, -1), tables)
        times.append((middle - start, time.process_time() - middle))
        np.testing.assert_allclose(loss, expected[0])
        np.testing.assert_allclose(gradient, expected[1].reshape(gradient.shape), atol=1e-7)
    compiled, vectorised = np.min(times[1:], axis=0)
    yield Figure("its E-step", 1e3 * compiled, "ms")
    yield Figure("its E-step's speed over NumPy's", vectorised / compiled, "×", at_least=10)


def one_vs_all(features: np.ndarray, Y: np.ndarray, roles: np.ndarray) -> Iterator[Figure]:
    def fit(n_jobs: int, n_labels: int | None = None) -> None:
        crf = ActionRoleCRF(one_vs_all=True, max_iter=2, n_jobs=n_jobs, **LINEAR)
        crf.fit(features, Y[:, :n_labels], roles[:, :n_labels])

    tracemalloc.start()
    fit(2, n_labels=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Figure("one-vs-all on two cores: copies of the features", peak / features.nbytes, "×", at_most=1.5)
    one, two = (best_seconds(lambda n=n: fit(n), 1, time.perf_counter) for n in (1, 2))
    yield Figure("one-vs-all: two cores over one", one / two, "×", at_least=1.8)


def tagging_job() -> Iterator[Figure]:
    features, Y, _ = generate(170, 26, 10, 0)
    crf = ActionRoleCRF(min_fraction=0.6, **LINEAR)
    yield Figure("a tagging job: fit", best_seconds(lambda: crf.fit(features, Y)), "s")
    yield Figure("a tagging job: predict_proba", best_seconds(lambda: crf.predict_proba(features)), "s")


def run() -> Iterator[Figure]:
    yield from tagging_job()
    data = generate(2000, 50, 46, 13)
    yield from passes(*data)
    yield from one_vs_all(*data)
