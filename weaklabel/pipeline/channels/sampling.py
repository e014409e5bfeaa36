"""Looking at only a few frames a second."""

from collections.abc import Callable

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.pipeline.channels.base import Scan
from weaklabel.video import Frame


class SampledScan(Scan):
    """Describes the frame in the middle of each `interval`, or the last of a video that ends sooner."""

    def __init__(
        self, describe: Callable[[Frame], TimedFeatures | None], interval: float, frame_rate: float
    ) -> None:
        self._describe = describe
        self._frames_apart = max(interval * frame_rate, 1.0)
        self._taken = 0
        self._last: Frame | None = None

    def see(self, frame: Frame) -> TimedFeatures | None:
        self._last = frame
        if frame.index + 0.5 < (self._taken + 0.5) * self._frames_apart:
            return None
        self._taken += 1
        return self._describe(frame)

    def finish(self) -> TimedFeatures | None:
        return None if self._taken or self._last is None else self._describe(self._last)


def one_feature(seconds: float, values: np.ndarray) -> TimedFeatures:
    return TimedFeatures.unplaced(np.array([seconds]), values[None])
