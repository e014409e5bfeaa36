"""The extractors' speed.

The original programs are in no package registry and do not run here, so speed is in yardsticks a frame. A
yardstick is the CPU time of `cv2.calcOpticalFlowFarneback(a, b, None, 0.5, 3, 15, 3, 5, 1.2, 0)` on the same
frames and one core. Measured apart, with `-O3 -march=native`, the originals took at these three sizes: dense
trajectories 2.3 to 2.5, improved ones 4.7 to 5.5, HOG3D 1.1 to 1.2, and STIP 6.4 to 7.0.

The frames are the first 75 of two `workout` test videos, scaled to each size and decoded beforehand. HOG3D
has strides 16 and 5, and sigmas up to 4. Fast trajectories are `coarse_levels=1, max_per_frame=32`.

The last rows time `weaklabel extract` on one whole video, once Python has started, and give the share of its
CPU time that writing text adds to writing `.npz`.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.descriptor_agreement import HOG3D_SAMPLING
from benchmarks.harness import DATA, Figure, best_seconds, yardstick_seconds
from weaklabel.cli import main
from weaklabel.features import dense_trajectories, hog3d, improved_trajectories, stip
from weaklabel.video import read_frames

N_FRAMES = 75
EXTRACTORS: dict[str, tuple[Callable[..., object], float | None]] = {
    "Dense trajectories": (dense_trajectories, 0.57),
    "Fast trajectories": (partial(dense_trajectories, coarse_levels=1, max_per_frame=32), None),
    "Improved trajectories": (improved_trajectories, 1.05),
    "HOG3D": (partial(hog3d, **HOG3D_SAMPLING), 0.22),
    "STIP": (stip, 0.85),
}


def _text_share(extractor: str, video: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        text, arrays = (
            best_seconds(partial(main, ["extract", extractor, str(video), "-o", f"{scratch}/{name}"]), 1)
            for name in ("out.txt", "out.npz")
        )
    return 100 * (1 - arrays / text)


def run() -> Iterator[Figure]:
    videos = sorted((DATA / "workout" / "test").iterdir())[:2]
    for side in (120, 240, 480):
        clips = [
            np.array([frame.gray for frame in islice(read_frames(video, short_side=side), N_FRAMES)])
            for video in videos
        ]
        yardstick = sum(yardstick_seconds(list(clip[:4])) for clip in clips)
        size = f"{clips[0].shape[2]}x{side}"
        yield Figure(f"One yardstick, {size}", 1000 * yardstick / len(clips), "ms")
        for name, (extract, target) in EXTRACTORS.items():
            seconds = sum(best_seconds(partial(extract, clip), 1) for clip in clips)
            yield Figure(f"{name}, {size}", seconds / N_FRAMES / yardstick, "yardsticks", at_most=target)
    for extractor in ("trajectories", "hog3d", "stip"):
        yield Figure(
            f"Text's share of `extract {extractor}`", _text_share(extractor, videos[0]), "%", at_most=50
        )
