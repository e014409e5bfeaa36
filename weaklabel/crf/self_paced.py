"""Self-paced learning (section 3.3): keep the labels of a noisy pool that the bags themselves support."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from weaklabel.crf.bags import Bag, Bags, as_numbers, check_bags, check_labels, mean_squares
from weaklabel.crf.embedding import FeatureMap
from weaklabel.crf.model import ActionRoleCRF
from weaklabel.errors import InputError
from weaklabel.folds import assign_folds
from weaklabel.parallel import one_thread, parallel_map

_N_FOLDS = 3


class Selection(NamedTuple):
    """The arguments of `ActionRoleCRF.fit` that follow the bags.

    Attributes:
        Y: The seed's actions and the kept part of the pool's; NaN elsewhere.
        roles: Likewise, or None.
        sample_weight: Of the bags.
    """

    Y: np.ndarray
    roles: np.ndarray | None
    sample_weight: np.ndarray


def select_labels(
    crf: ActionRoleCRF,
    bags: Bags,
    seed: ArrayLike | None,
    pool: ArrayLike | None,
    *,
    role_seed: ArrayLike | None = None,
    role_pool: ArrayLike | None = None,
    text: ArrayLike | None = None,
    groups: Sequence[object] | np.ndarray | None = None,
    fractions: Sequence[float] = (0.5, 0.65, 0.8),
    pool_weight: float = 0.3,
) -> Selection:
    """Choose the pool's labels to trust. `crf.fit(bags, *selection)` then trains on them.

    Each round scores the pool's bags out of fold, with the labels kept so far, and keeps for each label the
    best-scoring of its positives and the worst-scoring of its negatives.

    Args:
        crf: Gives the scoring models their settings, `n_jobs` and `random_state`. It is not changed.
        bags: As for `ActionRoleCRF.fit`.
        seed: Bags x actions of trusted labels (1, 0 or NaN). They are always kept, and override the pool.
        pool: Bags x actions of doubtful labels.
        role_seed: Bags x roles of trusted labels.
        role_pool: Bags x roles of doubtful labels.
        text: Bags x features of the descriptions, such as topic proportions. They join the scoring models'
            global features, at half the scale each round.
        groups: Bags that must share a fold.
        fractions: The share of the pool that each round keeps.
        pool_weight: The weight of a bag that has pool labels and no present label in the seed.
    """
    if seed is None and pool is None:
        raise InputError("self-paced training needs a seed or a pool")
    bags = check_bags(bags)
    actions, roles = _tables(seed, pool, len(bags), ""), _tables(role_seed, role_pool, len(bags), "role_")
    n_actions, (trusted, doubtful) = actions.shape[2], np.concatenate([actions, roles], axis=2)
    doubtful[~np.isnan(trusted)] = np.nan
    if not all(0 < share <= 1 for share in (*fractions, pool_weight)):
        raise InputError("fractions and pool_weight must be above 0 and at most 1")
    names = np.arange(len(bags)) if groups is None else np.array([str(group) for group in groups])
    if len(names) != len(bags):
        raise InputError(f"there are {len(names)} groups for {len(bags)} bags")
    in_pool = ~np.isnan(doubtful).all(axis=1)
    weights = np.where(in_pool & ~(trusted == 1).any(axis=1), pool_weight, 1.0)
    kept = everything = np.fmax(trusted, doubtful)

    with one_thread():
        embedded, topics = crf._embed(bags)[1], _embed_text(text, len(bags))
    # An empty bag can neither be judged nor teach, so its labels stay as they are.
    filled = np.diff(embedded.offsets) > 0
    judged = filled & np.isin(names, names[in_pool & filled])
    if len(np.unique(names[judged])) > 1:
        scorer = clone(crf).set_params(kernel="linear", standardize=False, n_jobs=1)
        seeds = check_random_state(crf.random_state).randint(2**31 - 1, size=len(fractions))
        for step, (fraction, fold_seed) in enumerate(zip(fractions, seeds, strict=True)):
            folds = np.full(len(bags), -1)
            folds[judged] = assign_folds(everything[judged], _N_FOLDS, names[judged], fold_seed)
            held_out = [folds == fold for fold in np.unique(folds[judged])]
            with_text = replace(embedded, global_=np.hstack([embedded.global_, topics / 2**step])).bags()
            score = partial(_score_held_out, scorer, with_text, kept, n_actions, weights)
            scores = np.full(kept.shape, np.nan)
            for rows, found in zip(
                held_out, list(parallel_map(score, held_out, n_jobs=crf.n_jobs)), strict=True
            ):
                scores[rows] = found
            kept = np.where(_least_supported(doubtful, scores, fraction), np.nan, everything)
    return Selection(
        kept[:, :n_actions], kept[:, n_actions:] if roles.size else None, weights / weights.max()
    )


def fit_self_paced(
    crf: ActionRoleCRF, bags: Bags, seed: ArrayLike | None, pool: ArrayLike | None, **options: Any
) -> ActionRoleCRF:
    """Fit and return `crf`, on the labels that `select_labels` keeps. It needs no text to predict."""
    bags = check_bags(bags)
    return crf.fit(bags, *select_labels(crf, bags, seed, pool, **options))


def _tables(seed: ArrayLike | None, pool: ArrayLike | None, n_bags: int, prefix: str) -> np.ndarray:
    """The seed and the pool, as 2 x bags x labels. One that is missing is all unknown."""
    given = {
        name: check_labels(table, n_bags, prefix + name)
        for name, table in (("seed", seed), ("pool", pool))
        if table is not None
    }
    widths = [table.shape[1] for table in given.values()]
    if len(set(widths)) > 1:
        raise InputError(f"{prefix}seed has {widths[0]} labels but {prefix}pool has {widths[1]}")
    unknown = np.full((n_bags, max(widths, default=0)), np.nan)
    return np.stack([given.get("seed", unknown), given.get("pool", unknown)])


def _embed_text(text: ArrayLike | None, n_bags: int) -> np.ndarray:
    """Centred, with unit mean squared length."""
    features = np.empty((n_bags, 0)) if text is None else as_numbers(text, "text")
    if features.ndim != 2 or len(features) != n_bags or not np.isfinite(features).all():
        raise InputError(f"text needs a row of finite features for each of the {n_bags} bags")
    centred = FeatureMap().fit_transform([features])
    return centred / np.float32(np.sqrt(mean_squares(centred).sum()) or 1)


def _score_held_out(
    scorer: ActionRoleCRF,
    bags: list[Bag],
    labels: np.ndarray,
    n_actions: int,
    weights: np.ndarray,
    held_out: np.ndarray,
) -> np.ndarray:
    if np.isnan(labels[~held_out]).all():
        return np.full(labels[held_out].shape, np.nan)
    train, test = ([bags[i] for i in np.flatnonzero(rows)] for rows in (~held_out, held_out))
    actions, roles = np.split(labels[~held_out], [n_actions], axis=1)
    model = clone(scorer).fit(train, actions, roles, weights[~held_out])
    scores = model.decision_function(test)
    return np.hstack([scores, model.decision_function(test, "role")]) if roles.size else scores


def _least_supported(pool: np.ndarray, scores: np.ndarray, kept_fraction: float) -> np.ndarray:
    """Which of the pool's entries to drop. Each label keeps at least one of each outcome."""
    dropped = np.zeros(pool.shape, bool)
    for label in range(pool.shape[1]):
        for outcome, sign in ((1, -1), (0, 1)):
            rows = np.flatnonzero((pool[:, label] == outcome) & ~np.isnan(scores[:, label]))
            best_first = rows[np.argsort(sign * scores[rows, label], kind="stable")]
            dropped[best_first[max(1, round(kept_fraction * len(rows))) :], label] = True
    return dropped
