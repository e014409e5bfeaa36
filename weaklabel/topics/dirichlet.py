"""The Dirichlet-multinomial likelihood of a table of counts, and Minka's fixed points for its prior."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from weaklabel import _kernels

PRIOR_RANGE = (0.001, 50.0)
FIXED_POINT_STEPS = 5
LARGE = 256


class Tally(NamedTuple):
    """Column `columns[i]` holds the positive count `values[i]` `times[i]` times.

    Most counts are small and repeat, so special functions are evaluated far less often than once a cell.
    """

    columns: np.ndarray
    values: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Tally":
        histogram = np.zeros((LARGE + 1, counts.shape[1]), np.int32)
        _kernels.gibbs.tally(counts, histogram)
        below, columns = np.nonzero(histogram[1:LARGE])
        large = np.flatnonzero(counts >= LARGE) if histogram[LARGE].any() else np.empty(0, np.intp)
        return cls(
            np.concatenate([columns, large % counts.shape[1]]),
            np.concatenate([below + 1, counts.ravel()[large]]),
            np.concatenate([histogram[below + 1, columns], np.ones(len(large))]),
        )


def log_likelihood(
    tally: Tally, prior: np.ndarray | float, totals: np.ndarray, prior_totals: np.ndarray | float
) -> float:
    """The log probability of the tokens in order, given the prior of each tallied count."""
    cells = tally.times @ (gammaln(tally.values + prior) - gammaln(prior))
    return float(cells - (gammaln(totals + prior_totals) - gammaln(prior_totals)).sum())


def learn_alpha(alpha: np.ndarray, documents: Tally, lengths: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Asymmetric alpha. A document informs only the topics it is allowed; one row may stand for all."""
    allowed = allowed.astype(float)
    for _ in range(FIXED_POINT_STEPS):
        gains = digamma(documents.values + alpha[documents.columns]) - digamma(alpha)[documents.columns]
        above = np.bincount(documents.columns, documents.times * gains, len(alpha))
        totals = allowed @ alpha
        below = (digamma(lengths + totals) - digamma(totals)).reshape(len(allowed), -1).sum(1) @ allowed
        alpha = np.clip(alpha * above / np.maximum(below, 1e-12), *PRIOR_RANGE)
    return alpha


def learn_beta(beta: float, words: Tally, totals: np.ndarray, n_words: int) -> float:
    """Symmetric beta."""
    for _ in range(FIXED_POINT_STEPS):
        above = words.times @ (digamma(words.values + beta) - digamma(beta))
        below = n_words * (digamma(totals + n_words * beta) - digamma(n_words * beta)).sum()
        beta = float(np.clip(beta * above / below, *PRIOR_RANGE))
    return beta
