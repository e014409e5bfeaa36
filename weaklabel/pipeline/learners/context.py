"""Letting each instance borrow from the similar ones around it.

One second says little about an action, but a longer window blurs its ends. Weighing neighbours by their
likeness as well as their nearness does neither, and needs no cuts.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy import sparse

from weaklabel.errors import InputError
from weaklabel.pipeline.bags import Region
from weaklabel.pipeline.encoders import unit_rows

# In standard deviations of the window.
REACH = 3


def check_context(seconds: float) -> None:
    if not 0 <= seconds <= 60:
        raise InputError(f"learner.context must be from 0 to 60, not {seconds}")


def neighbourhood(regions: Sequence[Region], centred: np.ndarray, seconds: float) -> sparse.csr_array:
    """(instances, instances) weights, each row adding to 1: a Gaussian in time, times a positive cosine.

    Args:
        regions: In time order.
        centred: Their features, less the mean of all videos.
        seconds: The Gaussian's standard deviation.
    """
    middles = np.array([(region.start + region.end) / 2 for region in regions])
    directions = unit_rows(centred)
    bands = {0: np.ones(len(regions), np.float32)}
    for lag in count(1):
        gaps = (middles[lag:] - middles[:-lag]) / seconds
        if not (gaps <= REACH).any():
            break
        likeness = np.einsum("id,id->i", directions[lag:], directions[:-lag])
        bands[lag] = bands[-lag] = (np.exp(-(gaps**2) / 2) * np.maximum(likeness, 0)).astype(np.float32)
    weights = sparse.diags_array([*bands.values()], offsets=[*bands], shape=(len(regions),) * 2).tocsr()
    weights.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    return weights


def blended(features: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    """Each row turned towards its neighbours. It keeps its length, so that a still moment stays empty."""
    return unit_rows(weights @ features) * np.linalg.norm(features, axis=1, keepdims=True)
