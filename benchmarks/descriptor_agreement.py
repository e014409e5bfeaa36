"""Descriptors against the original programs.

Each extractor runs on the two lossless clips of `reference`, with the settings that the original had. Every
descriptor that was kept from the original is paired with ours at the nearest place and scale, however far
that is. A STIP position matches only if its pixel, frame and both scales are the same.

The pan slides a 240x180 window over one frame of the hula clip, by 2 pixels across and 1 down a frame, so
every track is background.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from benchmarks.harness import DATA, Figure
from weaklabel.features import LocalFeatures, dense_trajectories, hog3d, improved_trajectories, stip
from weaklabel.video import read_frames

CLIPS = {"walk": "walk_160x120", "hula": "ucf_hula_320x240"}
HOG3D_SAMPLING = {"xy_stride": 16, "t_stride": 5, "xy_max_scale": 4.01}
# Shape, HOG, HOF, MBHx and MBHy.
TRACK_BLOCKS = np.split(np.arange(426), [30, 126, 234, 330])
# For each suffix in `reference`: a title, the extractor, and each header column's weight in pairing.
EXTRACTORS: dict[str, tuple[str, Callable[..., LocalFeatures], list[int]]] = {
    "dt": ("Dense trajectories", dense_trajectories, [100, 1, 1, 0, 0, 0, 100, 0, 0, 0]),
    "idt": ("Improved trajectories", improved_trajectories, [100, 1, 1, 0, 0, 0, 100, 0, 0, 0]),
    "hog3d": ("HOG3D", partial(hog3d, **HOG3D_SAMPLING), [1, 1, 1, 0, 0, 0, 100, 100]),
    "stip": ("STIP", stip, [0, 0, 0, 0, 1, 1, 1, 1, 1]),
}


def _median_cosine(a: np.ndarray, b: np.ndarray) -> float:
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return float(np.median((a * b).sum(axis=1) / np.maximum(lengths, 1e-30)))


def _agreement(kind: str, clip: str) -> Iterator[Figure]:
    title, extract, weights = EXTRACTORS[kind]
    name, path = f"{title}, {clip}", DATA / "reference" / f"{CLIPS[clip]}.mkv"
    reference, found = np.load(path.with_suffix(f".{kind}.npz")), extract(path)
    excess = 100 * (len(found) / reference["total"] - 1)
    allowed = 5 if kind in ("dt", "hog3d") else 10
    yield Figure(f"{name}: count against {reference['total']:,}", excess, "%", -allowed, allowed)
    distances, rows = KDTree(found.info * weights).query(reference["info"] * weights)
    ours, theirs = found.descriptors[rows[reference["rows"]]], reference["desc"].astype(float)
    if kind == "stip":
        yield Figure(f"{name}: positions that match", 100 * np.mean(distances == 0), "%", at_least=90)
        yield Figure(
            f"{name}: median cosine, HOG", _median_cosine(ours[:, :72], theirs[:, :72]), at_least=0.95
        )
        yield Figure(f"{name}: median cosine, HOF", _median_cosine(ours[:, 72:], theirs[:, 72:]))
    elif kind == "hog3d":
        yield Figure(f"{name}: median cosine", _median_cosine(ours, theirs), at_least=0.99)
    else:
        worst = min(_median_cosine(ours[:, block], theirs[:, block]) for block in TRACK_BLOCKS)
        target = 0.99 if kind == "dt" else None
        yield Figure(f"{name}: median cosine of the worst block", worst, at_least=target)


def run() -> Iterator[Figure]:
    for kind, clip in product(EXTRACTORS, CLIPS):
        yield from _agreement(kind, clip)
    picture = next(read_frames(DATA / "reference" / f"{CLIPS['hula']}.mkv")).gray
    pan = [picture[t : t + 180, 2 * t : 2 * t + 240] for t in range(40)]
    plain, improved = len(dense_trajectories(pan)), len(improved_trajectories(pan))
    name = f"Pan: improved trajectories drop, of {plain:,} plain ones"
    yield Figure(name, 100 * (1 - improved / plain), "%", at_least=90)
