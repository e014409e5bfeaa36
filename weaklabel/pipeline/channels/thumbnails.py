"""Tiny pictures of the scene, which tell look-alike videos."""

from pathlib import Path

import numpy as np
from PIL import Image

from weaklabel.datatypes import TimedFeatures
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.video import Frame

SIZE = (16, 12)


class _ThumbnailScan(Scan):
    def __init__(self, frame_rate: float) -> None:
        self._every = round(frame_rate)

    def see(self, frame: Frame) -> TimedFeatures | None:
        if frame.index % self._every:
            return None
        pixels = np.array(Image.fromarray(frame.gray).resize(SIZE, Image.Resampling.BOX), np.float32).ravel()
        pixels -= pixels.mean()
        pixels /= max(float(np.linalg.norm(pixels)), 1.0)
        return TimedFeatures.unplaced(np.array([frame.seconds]), pixels[None])


class Thumbnails(Channel):
    """A grey thumbnail a second, scaled so that the product of two is their correlation."""

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return _ThumbnailScan(frame_rate)
