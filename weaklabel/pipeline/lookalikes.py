"""Grouping videos of one scene, so that cross-validation cannot score by recognising the room."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

# Two thumbnails that correlate so well are taken to show one scene.
SAME_SCENE = 0.8
# Each video is tried against its closest few, which keeps the work after the comparison linear.
NEIGHBOURS = 8


def lookalike_groups(looks: Sequence[np.ndarray], labels: np.ndarray, n_folds: int) -> np.ndarray:
    """A group for each video, joining the most alike first.

    No group outgrows half a fold or takes over half of a label's positives, so that one fixed camera still
    leaves something to train on.
    """
    thumbnails = np.concatenate(looks).astype(np.float32)
    starts = np.cumsum([0, *map(len, looks[:-1])])
    links = []
    for video, look in enumerate(looks):
        likeness = np.maximum.reduceat((look.astype(np.float32) @ thumbnails.T).max(axis=0), starts)
        likeness[video] = 0
        closest = np.argsort(-likeness, kind="stable")[:NEIGHBOURS]
        links += [(-likeness[other], video, int(other)) for other in closest if likeness[other] > SAME_SCENE]
    held = np.column_stack([labels == 1, np.ones(len(looks))])
    most = np.maximum(held.sum(axis=0) / 2, 1)
    most[-1] = len(looks) / n_folds / 2
    groups = DisjointSet(range(len(looks)))
    for _, video, other in sorted(links):
        together = held[groups[video]] + held[groups[other]]
        if (together <= most).all() and groups.merge(video, other):
            held[groups[video]] = together
    return np.array([groups[video] for video in range(len(looks))])
