"""SIFT descriptors (Lowe 2004) of a few frames. Needs the `opencv` extra."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.extras import check_installed, require
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.channels.sampling import SampledScan
from weaklabel.pipeline.settings import require_positive
from weaklabel.video import Frame


def _describe(sift: Any, frame: Frame) -> TimedFeatures | None:
    points, descriptors = sift.detectAndCompute(frame.gray, None)
    if not points:
        return None
    places = np.zeros((len(points), 4), np.float32)
    places[:, :2] = np.divide([point.pt for point in points], frame.size)
    shares = descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1)
    return TimedFeatures(np.full(len(points), frame.seconds), places, np.sqrt(shares))


class Sift(Channel):
    """Square roots of the descriptors' shares, so that Euclidean distance suits them.

    Args:
        interval: Seconds between frames.
        max_per_frame: About how many of the strongest points are kept.
    """

    bulky = True

    def __init__(self, *, interval: float = 1.0, max_per_frame: int = 300) -> None:
        require_positive(interval=interval, max_per_frame=max_per_frame)
        check_installed("cv2", extra="opencv")
        self._interval, self._max_per_frame = interval, max_per_frame

    def scan(self, video: Path, frame_rate: float) -> Scan:
        cv2 = require("cv2", extra="opencv")
        cv2.setNumThreads(1)
        sift = cv2.SIFT_create(self._max_per_frame)
        return SampledScan(partial(_describe, sift), self._interval, frame_rate)
