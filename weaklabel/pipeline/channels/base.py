"""The channel interface."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.video import Frame, Sound

# Seconds by which a file may store its sound after the frames that go with it.
SOUND_LAG = 5.0


class Scan:
    """One channel's pass over one video.

    Attributes:
        delay: Seconds by which its features may lag the frames. A later one counts as arriving on time.
    """

    delay: float = 0.0

    def see(self, frame: Frame) -> TimedFeatures | None:
        """Take the next frame; return any features that it completes."""
        return None

    def hear(self, sound: Sound) -> TimedFeatures | None:
        """Take the next run of sound; return any features that it completes."""
        return None

    def finish(self) -> TimedFeatures | None:
        """Return what was waiting for more of the video."""
        return None


class Channel:
    """A source of timed features.

    Its constructor takes keyword settings, checks them and that its extra is installed, and loads nothing.
    Videos are scanned on several threads at once, and a channel must pickle.

    Attributes:
        blocks: The widths of the descriptor's parts, if it has several.
        block_weights: How much a part should count, where that is not 1.
        mirror: Gives the values that the left-right mirrored video would have, if the channel can.
        needs_sound: Whether its scans `hear`.
        bulky: Whether its values are rounded to 8 bits, to fit in the cache.
    """

    blocks: dict[str, int] | None = None
    block_weights: ClassVar[dict[str, float]] = {}
    mirror: Callable[[np.ndarray], np.ndarray] | None = None
    needs_sound = False
    bulky = False

    def scan(self, video: Path, frame_rate: float) -> Scan:
        """Begin a pass. A fault that concerns only this video is a `VideoError`."""
        raise NotImplementedError

    def side_files(self, video: Path) -> list[Path]:
        """Files besides the video that its features come from; their content joins the cache's key."""
        return []
