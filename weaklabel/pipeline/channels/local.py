"""The descriptor extractors as channels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.features import DenseTrajectories, Hog3d, InterestPoints
from weaklabel.features.base import Extractor, LocalFeatures
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.video import Frame


class _LocalScan(Scan):
    def __init__(self, extractor: Extractor, frame_rate: float) -> None:
        self._extractor, self._frame_rate = extractor, frame_rate
        self._size = (1, 1)
        self.delay = extractor.delay / frame_rate

    def see(self, frame: Frame) -> TimedFeatures | None:
        self._size = frame.size
        return self._timed(self._extractor.push(frame.gray))

    def finish(self) -> TimedFeatures | None:
        return self._timed(self._extractor.finish())

    def _timed(self, found: LocalFeatures) -> TimedFeatures | None:
        if not len(found):
            return None
        places = np.hstack([found.centres[:, :2], found.motion * self._frame_rate])
        places /= 2 * self._size
        return TimedFeatures(found.centres[:, 2] / np.float64(self._frame_rate), places, found.descriptors)


class LocalChannel(Channel):
    """Runs an extractor, whose settings it takes as its own."""

    forwards_to: ClassVar[Callable[..., Extractor]]
    bulky = True

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        extractor = self._extractor()
        self.blocks, self.mirror = extractor.blocks, getattr(extractor, "mirror", None)

    def _extractor(self) -> Extractor:
        return type(self).forwards_to(**self._settings)

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return _LocalScan(self._extractor(), frame_rate)


class Trajectories(LocalChannel):
    forwards_to = DenseTrajectories
    not_settings = ("people",)
    # Three of the other blocks describe the flow, and only HOG the picture.
    block_weights: ClassVar[dict[str, float]] = {"shape": 0.5, "hog": 1.3}


class Hog3dChannel(LocalChannel):
    forwards_to = Hog3d
    not_settings = ("points", "cuboids", "tracks")


class StipChannel(LocalChannel):
    forwards_to = InterestPoints
    not_settings = ("points",)
