"""Keeping a fair part of the features, the same in every run."""

import numpy as np


def sample_rows(n_rows: int, count: int, seed: list[int]) -> slice | np.ndarray:
    """An index of at most `count` rows, each as likely as any other, in order."""
    if n_rows <= count:
        return slice(None)
    return np.sort(np.random.default_rng(seed).choice(n_rows, count, replace=False))


def quota(rate: float, step: int) -> int:
    """Whole counts, one a step, whose running total never passes `rate` a step."""
    return int(rate * (step + 1)) - int(rate * step)
