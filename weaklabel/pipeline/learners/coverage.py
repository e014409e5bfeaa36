"""How much of a video its tags cover, learned from videos with and without each tag."""

from collections.abc import Sequence

import numpy as np

# An instance stands out if at most this share of those in videos without the tag score higher.
FALSE_ALARMS = 0.1


def covered_share(instances: Sequence[np.ndarray], labels: np.ndarray) -> float | None:
    """The mean share of a tagged video that shows one of its tags; None if no tag is known both ways.

    A tag's instances that stand out are its own plus false alarms, whose rate the other videos give.

    Args:
        instances: For each video, (instances, names) probabilities from a model that has not seen it.
        labels: (videos, names) of 1, 0 or NaN.
    """
    sizes = np.array([len(each) for each in instances])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    peaks = np.array([each.max(axis=0, initial=0) for each in instances])
    shares = np.full(labels.shape, np.nan)
    for name, scores in enumerate(np.concatenate(instances).T):
        tagged = (labels[:, name] == 1) & (sizes > 0)
        if tagged.any() and len(others := scores[labels[owners, name] == 0]):
            # Blending spills an action's score on its surroundings, so a low bar would count those too.
            bar = max(np.quantile(others, 1 - FALSE_ALARMS), np.median(peaks[tagged, name]) / 2)
            alarms = np.mean(others > bar)
            rates = np.bincount(owners, scores > bar, len(sizes)) / np.maximum(sizes, 1)
            shares[tagged, name] = (rates[tagged] - alarms) / (1 - alarms)
    shares = shares[~np.isnan(shares).all(axis=1)]
    return float(np.clip(np.nansum(shares, axis=1).mean(), 0, 1)) if len(shares) else None
