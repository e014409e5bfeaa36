import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weaklabel.folds import assign_folds


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(1, 30))
def test_groups_stay_whole_and_no_fold_is_empty(seed, n_folds, n_groups):
    random = np.random.default_rng(seed)
    groups = random.integers(n_groups, size=40)
    folds = assign_folds(random.random((40, 3)) < 0.3, n_folds, groups, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    assert set(folds) == set(range(min(n_folds, len(set(groups)))))


def test_a_rare_label_reaches_every_fold():
    Y = (np.random.default_rng(0).random((100, 4)) < 0.4).astype(float)
    Y[:, 0] = np.arange(100) < 5
    Y[50:, 1] = np.nan
    folds = assign_folds(Y, 5)
    assert sorted(folds[:5]) == [0, 1, 2, 3, 4]
    assert np.ptp(np.bincount(folds)) <= 3
