"""The peak memory of `weaklabel extract`.

The whole process's peak resident size, with default settings, writing text to /dev/null. The short clip is 50
frames of a `workout` test video, enlarged to 640x480. The long one plays it to and fro five times.
The pan slides textured noise across the frame, so that nearly every track survives: the worst case.
"""

import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figure, command_cost
from weaklabel.cli.extract import EXTRACTORS
from weaklabel.video import read_frames
from weaklabel.video.writer import write_video


def _peak_megabytes(extractor: str, video: Path) -> float:
    return command_cost("extract", extractor, video, "-o", "/dev/null").peak_megabytes


def run() -> Iterator[Figure]:
    source = min((DATA / "workout" / "test").iterdir())
    frames = [np.dstack([frame.gray] * 3) for frame in islice(read_frames(source, short_side=480), 50)]
    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch, "short.mp4"), Path(scratch, "long.mp4")
        write_video(short, frames, 25)
        write_video(long, (frames + frames[::-1]) * 5, 25)
        for extractor in EXTRACTORS:
            peak = _peak_megabytes(extractor, short)
            yield Figure(f"`{extractor}`, 50 frames", peak, "MB", at_most=200)
            # A few percent is the allocator's noise.
            limit = min(round(1.05 * peak), 200)
            yield Figure(f"`{extractor}`, 500 frames", _peak_megabytes(extractor, long), "MB", at_most=limit)
        noise = np.random.default_rng(0).integers(256, size=(120, 160, 1), dtype=np.uint8)
        texture = noise.repeat(4, axis=0).repeat(4, axis=1).repeat(3, axis=2)
        write_video(pan := Path(scratch, "pan.mp4"), (np.roll(texture, t, axis=1) for t in range(50)), 25)
        yield Figure(
            "`trajectories`, a pan of 50 frames", _peak_megabytes("trajectories", pan), "MB", at_most=200
        )
