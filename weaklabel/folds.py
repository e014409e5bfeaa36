"""Cross-validation folds for multi-label data in groups."""

from collections.abc import Sequence

import numpy as np


def assign_folds(
    Y: np.ndarray, n_folds: int, groups: Sequence[object] | np.ndarray | None = None, seed: int = 0
) -> np.ndarray:
    """A fold number for each row of `Y`, keeping groups whole and spreading each label's positives evenly.

    There are fewer than `n_folds` folds only when there are fewer groups.
    """
    positive = np.asarray(Y).reshape(len(Y), -1) == 1
    names = np.arange(len(Y)) if groups is None else np.array([str(group) for group in groups])
    group_of_row = np.unique(names, return_inverse=True)[1]
    # A group's share of each label's positives, and in the last column of all rows.
    shares = np.zeros((group_of_row.max() + 1, positive.shape[1] + 1))
    np.add.at(shares, group_of_row, np.column_stack([positive, np.ones(len(Y))]))
    shares /= np.maximum(shares.sum(axis=0), 1)
    shuffled = np.random.default_rng(seed).permutation(len(shares))
    filled = np.zeros((n_folds, shares.shape[1]))
    fold_of_group = np.empty(len(shares), np.int64)
    # The groups that are hardest to balance go first, each to the fold with least of what it brings.
    for group in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")]:
        fold_of_group[group] = fold = np.argmin(filled @ shares[group])
        filled[fold] += shares[group]
    return fold_of_group[group_of_row]
