import io
import pickle

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks.planted import LINKED_ROLE, linked_people
from weaklabel.crf import ActionRoleCRF, Bag, plot_interactions
from weaklabel.errors import InputError

TRAIN, TEST = linked_people(200, 0), linked_people(150, 1)
PLAIN = [bag.action for bag in TRAIN.bags]


def linear(**settings):
    return ActionRoleCRF(kernel="linear", **settings)


def accuracy(crf, kind):
    truth = TEST.instance_actions if kind == "action" else TEST.instance_roles
    return np.mean(
        (np.concatenate(crf.predict_instances(TEST.bags, kind)).argmax(axis=1) == truth)[truth >= 0]
    )


def with_globals(bags):
    return [Bag(bag.action, bag.role, bag.action[0, :3]) for bag in bags]


@pytest.mark.parametrize("one_vs_all", [False, True])
def test_planted_links_are_recovered_and_help(one_vs_all):
    full, simple = (
        linear(one_vs_all=one_vs_all, interaction=on).fit(TRAIN.bags, TRAIN.Y, TRAIN.roles)
        for on in (True, False)
    )
    assert (full.interaction_weights_.argmax(axis=1) == LINKED_ROLE).all()
    assert accuracy(full, "action") > 0.9
    assert accuracy(full, "role") > max(0.8, accuracy(simple, "role") + 0.1)
    joint = np.concatenate(full.predict_joint(TEST.bags)).reshape(-1, 24).argmax(axis=1)
    assert (
        np.mean((joint == 4 * TEST.instance_actions + TEST.instance_roles)[TEST.instance_roles >= 0]) > 0.75
    )


def test_without_interaction_actions_and_roles_are_independent():
    bags = with_globals(TRAIN.bags)
    crf = linear(interaction=False, background=False).fit(bags, TRAIN.Y, TRAIN.roles)
    actions, roles = (np.concatenate(crf.predict_instances(bags, kind)) for kind in ("action", "role"))
    np.testing.assert_allclose(actions.sum(axis=1), 1)
    np.testing.assert_allclose(
        np.concatenate(crf.predict_joint(bags)), actions[..., None] * roles[:, None], atol=1e-4
    )


def test_roles_fall_back_on_the_action_features():
    crf = linear().fit(PLAIN, TRAIN.Y, TRAIN.roles)
    twin = linear().fit([Bag(rows, rows) for rows in PLAIN], TRAIN.Y, TRAIN.roles)
    expected = twin.expected_counts([Bag(rows, rows) for rows in PLAIN], "role")
    np.testing.assert_allclose(crf.expected_counts(PLAIN, "role"), expected, atol=1e-6)


def test_global_features_alone_can_carry_a_label():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    bags = [Bag(rng.normal(size=(3, 4)), global_=rng.normal(4 * label, size=2)) for label in y]
    assert (
        roc_auc_score(
            y[100:], ActionRoleCRF(random_state=0).fit(bags[:100], y[:100]).predict_proba(bags[100:])
        )
        > 0.95
    )


def test_the_rbf_kernel_learns_what_a_line_cannot():
    bags = np.random.default_rng(0).normal(size=(300, 2, 2))
    y = (np.linalg.norm(bags, axis=2) < 0.8).any(axis=1)
    assert ActionRoleCRF(random_state=0).fit(bags[:200], y[:200]).score(bags[200:], y[200:]) > 0.95
    assert linear().fit(bags[:200], y[:200]).score(bags[200:], y[200:]) < 0.8


def test_probabilities_beat_the_base_rate_and_agree_with_decisions():
    crf, bags = linear().fit(PLAIN, TRAIN.Y), [bag.action for bag in TEST.bags]
    proba, truth = crf.predict_proba(bags), TEST.Y.ravel()
    assert log_loss(truth, proba.ravel()) < 0.6 * log_loss(truth, np.full(truth.size, truth.mean()))
    assert (crf.predict(bags) == (proba > 0.5)).all()
    np.testing.assert_allclose(
        crf.expected_counts(bags), [p.sum(axis=0) for p in crf.predict_instances(bags)]
    )


def test_min_fraction_raises_expected_counts():
    bags = [np.repeat(rows[:2], 5, axis=0) for rows in PLAIN]
    low, high = (
        linear(min_fraction=f).fit(bags, TRAIN.Y).expected_counts(bags).sum(axis=1).mean() for f in (0, 0.8)
    )
    assert high > max(8, low + 1)


def test_an_unknown_label_teaches_as_little_as_a_weightless_bag():
    hidden = np.arange(len(PLAIN)) % 2 == 0
    unknown = linear(tol=1e-9).fit(PLAIN, np.where(hidden[:, None], np.nan, TRAIN.Y))
    weightless = linear(tol=1e-9).fit(
        PLAIN, np.where(hidden[:, None], 1 - TRAIN.Y, TRAIN.Y), sample_weight=~hidden
    )
    np.testing.assert_allclose(unknown.predict_proba(PLAIN), weightless.predict_proba(PLAIN), atol=0.02)


def test_empty_bags_teach_nothing_and_score_lowest():
    empty = [np.empty((0, 10)), [], Bag(np.empty((0, 0)))]
    crf = linear().fit([*empty, *PLAIN], np.vstack([np.ones((3, 6)), TRAIN.Y]))
    np.testing.assert_allclose(
        crf.predict_proba(PLAIN), linear().fit(PLAIN, TRAIN.Y).predict_proba(PLAIN), atol=1e-6
    )
    assert (crf.decision_function(empty) <= crf.decision_function(PLAIN).min(axis=0)).all()
    assert not crf.predict(empty).any() and not crf.expected_counts(empty).any()
    assert [p.shape for p in crf.predict_instances(empty)] == [(0, 6)] * 3
    assert crf.predict_proba([]).shape == (0, 6)


@pytest.mark.parametrize("settings", [{}, {"one_vs_all": True, "kernel": "linear", "standardize": False}])
def test_scores_do_not_depend_on_the_batch_or_on_saving(instruction_set, settings):
    crf = ActionRoleCRF(max_iter=5, random_state=0, **settings).fit(
        with_globals(TRAIN.bags), TRAIN.Y, TRAIN.roles
    )
    bags = with_globals(
        [*TEST.bags[:9], Bag(*np.random.default_rng(0).normal(size=(2, 1100, 10))), *TEST.bags[9:20]]
    )
    file = io.BytesIO()
    np.savez(file, **crf.to_arrays())
    copies = clone(crf).restore(np.load(io.BytesIO(file.getvalue()))), pickle.loads(pickle.dumps(crf))
    for method in ("decision_function", "expected_counts"):
        for kind in ("action", "role"):
            together = getattr(crf, method)(bags, kind)
            np.testing.assert_array_equal(
                np.vstack([getattr(crf, method)([bag], kind) for bag in bags]), together
            )
            for copy in copies:
                np.testing.assert_array_equal(getattr(copy, method)(bags, kind), together)


@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_the_model_does_not_depend_on_the_workers(backend, request):
    if backend == "dask":
        client = pytest.importorskip("distributed").Client(
            processes=False, n_workers=2, dashboard_address=None
        )
        request.addfinalizer(client.close)
    crf = ActionRoleCRF(one_vs_all=True, max_iter=5, random_state=0)
    expected = crf.fit(TRAIN.bags, TRAIN.Y, TRAIN.roles).to_arrays()
    with joblib.parallel_config(backend=backend, **({"max_nbytes": 1000} if backend == "loky" else {})):
        found = clone(crf).set_params(n_jobs=2).fit(TRAIN.bags, TRAIN.Y, TRAIN.roles).to_arrays()
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize(
    ("scoring", "Y"),
    [
        (None, TRAIN.Y),
        (None, np.where(np.eye(200, 6), np.nan, TRAIN.Y)),
        ("average_precision", TRAIN.Y),
        ("f1_macro", TRAIN.Y[:, :2]),
        ("roc_auc", TRAIN.Y[:, 0]),
    ],
)
def test_grid_search(scoring, Y):
    search = GridSearchCV(
        linear(max_iter=20), {"alpha": [0.03, 1e4]}, scoring=scoring, cv=KFold(2), error_score="raise"
    )
    assert search.fit(PLAIN, Y).best_score_ > 0.75


@given(
    st.integers(0, 10**6),
    st.sampled_from(["rbf", "linear"]),
    st.booleans(),
    st.sampled_from([0, 1e-9, 1, 1e6]),
)
def test_any_small_problem_gets_finite_probabilities(seed, kernel, standardize, scale):
    rng = np.random.default_rng(seed)
    sizes = [1, *rng.integers(4, size=rng.integers(6))]
    bags = [scale * rng.normal(size=(size, 3)) + 7 for size in sizes]
    for bag in bags:
        bag.flags.writeable = False
    Y, roles = rng.choice([0, 1, np.nan], (2, len(bags), 3))
    Y[0, 0] = 1
    crf = ActionRoleCRF(kernel=kernel, standardize=standardize, max_iter=20, random_state=0).fit(
        bags, Y, roles
    )
    proba = crf.predict_proba([*bags, rng.normal(size=(2, 3))], "role")
    assert ((proba >= 0) & (proba <= 1)).all()


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"kernel": "liner"}, {}, "did you mean 'linear'"),
        ({"C": 1000}, {}, "C must be"),
        ({"alpha": "1"}, {}, "alpha must be"),
        ({"background": False}, {"Y": TRAIN.Y[:, 0]}, "single action"),
        ({}, {"Y": TRAIN.Y[1:]}, "a row for each of the 200 bags"),
        ({}, {"Y": 2 * TRAIN.Y - 1}, "holds -1"),
        ({}, {"Y": np.full((200, 2), np.nan)}, "no bag"),
        ({}, {"sample_weight": -np.ones(200)}, "sample_weight"),
        ({}, {"bags": np.zeros((200, 10))}, "instances x features"),
        ({}, {"bags": [[]] * 200}, "no bag has an instance"),
        ({}, {"bags": [*PLAIN[1:], np.zeros((2, 9))]}, "bag 199 has 9 action features"),
        ({}, {"bags": [*PLAIN[1:], np.full((2, 10), np.nan)]}, "bag 199 hold NaN"),
        ({}, {"bags": [*TRAIN.bags[1:], PLAIN[0]]}, "bag 199 has 0 role features"),
        ({}, {"bags": [Bag(rows, rows[1:]) for rows in PLAIN]}, "rows of action features"),
    ],
)
def test_bad_input_is_named(settings, change, message):
    with pytest.raises(InputError, match=message):
        ActionRoleCRF(**settings).fit(**{"bags": PLAIN, "Y": TRAIN.Y} | change)


def test_bad_questions_are_named():
    with pytest.raises(NotFittedError):
        linear().predict(PLAIN)
    crf = linear(max_iter=1).fit(PLAIN, TRAIN.Y)
    with pytest.raises(InputError, match="without roles"):
        crf.predict(PLAIN, "role")
    with pytest.raises(InputError, match="bag 0 has 3 action features where 10"):
        crf.predict([np.zeros((1, 3))])


def test_the_plot_shows_the_weights_under_plain_names(tmp_path):
    pytest.importorskip("matplotlib")
    crf = linear(max_iter=10).fit(TRAIN.bags, TRAIN.Y, TRAIN.roles)
    figure = plot_interactions(crf, [r"$\win$", *"bcdef"], list("wxyz"))
    figure.savefig(tmp_path / "weights.png")
    np.testing.assert_array_equal(figure.axes[0].images[0].get_array(), crf.interaction_weights_.T)
    with pytest.raises(InputError, match="6 actions and 4 roles"):
        plot_interactions(crf, ["a"], list("wxyz"))
