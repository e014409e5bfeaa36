import numpy as np
import pytest

from benchmarks.planted import linked_people, seed_and_pool
from weaklabel.crf import ActionRoleCRF, fit_self_paced, select_labels
from weaklabel.errors import InputError

TRAIN, TEST = linked_people(150, 0), linked_people(200, 1)
SEED, POOL = seed_and_pool(TRAIN.Y, np.random.default_rng(0), 0.15, 0.3)


def crf(**settings):
    return ActionRoleCRF(n_landmarks=100, random_state=0, **settings)


def precision(labels, truth):
    return truth[labels == 1].mean()


@pytest.mark.parametrize("seed", [SEED, np.where(SEED == 1, 1, np.nan), None])
def test_wrong_labels_are_dropped_with_any_seed(seed):
    kept = select_labels(crf(), TRAIN.bags, seed, POOL).Y
    assert precision(np.where(np.isnan(POOL), np.nan, kept), TRAIN.Y) > precision(POOL, TRAIN.Y) + 0.08
    assert ((kept == POOL) & (POOL == 1)).sum() == pytest.approx(0.8 * (POOL == 1).sum(), abs=3)


def test_it_beats_the_whole_pool_and_needs_no_text_to_predict():
    paced = fit_self_paced(crf(), TRAIN.bags, SEED, POOL, text=np.nan_to_num(POOL))
    assert (
        paced.score(TEST.bags, TEST.Y)
        > crf().fit(TRAIN.bags, np.fmax(SEED, POOL)).score(TEST.bags, TEST.Y) + 0.03
    )


def test_the_seed_overrides_the_pool_and_weighs_more():
    kept, roles, weights = select_labels(crf(), TRAIN.bags, SEED, np.where(np.isnan(SEED), POOL, 1 - SEED))
    known = ~np.isnan(SEED)
    assert roles is None and (kept[known] == SEED[known]).all()
    np.testing.assert_array_equal(weights, np.where(known[:, 0], 1, 0.3))


def test_roles_are_selected_too():
    role_seed, role_pool = seed_and_pool(TRAIN.roles, np.random.default_rng(0), 0.15, 0.3)
    kept = select_labels(crf(), TRAIN.bags, SEED, POOL, role_seed=role_seed, role_pool=role_pool).roles
    assert precision(kept, TRAIN.roles) > precision(np.fmax(role_seed, role_pool), TRAIN.roles) + 0.04


def test_text_guides_the_choice_where_the_video_cannot():
    blank = list(np.random.default_rng(0).normal(size=(150, 2, 5)))
    without, guided = (select_labels(crf(), blank, SEED, POOL, text=text).Y for text in (None, TRAIN.Y))
    assert precision(guided, TRAIN.Y) > precision(without, TRAIN.Y) + 0.05


def test_groups_stop_copies_from_vouching_for_each_other():
    bags, pool = TRAIN.bags * 3, np.tile(POOL, (3, 1))
    apart, together = (
        precision(
            select_labels(crf(alpha=0.003), bags, None, pool, groups=groups).Y, np.tile(TRAIN.Y, (3, 1))
        )
        for groups in (None, np.tile(np.arange(150), 3))
    )
    assert together > apart


def test_the_choice_does_not_depend_on_the_workers():
    one, two = (select_labels(crf(n_jobs=n_jobs), TRAIN.bags, SEED, POOL) for n_jobs in (1, 2))
    np.testing.assert_equal(tuple(one), tuple(two))


def test_what_cannot_be_judged_is_kept():
    everything = np.fmax(SEED, POOL)
    np.testing.assert_array_equal(select_labels(crf(), TRAIN.bags, SEED, None).Y, SEED)
    np.testing.assert_array_equal(
        select_labels(crf(), TRAIN.bags, SEED, POOL, groups=[0] * 150).Y, everything
    )
    np.testing.assert_array_equal(
        select_labels(crf(), [[]] * 9 + TRAIN.bags[9:], SEED, POOL).Y[:9], everything[:9]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pool": POOL[:, 1:]}, "seed has 6 labels but pool has 5"),
        ({"seed": None, "pool": None}, "seed or a pool"),
        ({"text": np.zeros((3, 2))}, "text needs"),
        ({"groups": [1, 2]}, "2 groups"),
        ({"fractions": [0]}, "fractions"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        select_labels(crf(), TRAIN.bags, **{"seed": SEED, "pool": POOL} | change)
