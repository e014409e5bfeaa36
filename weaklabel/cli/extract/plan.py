"""What an extractor's module tells the `extract` command."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from weaklabel.errors import InputError
from weaklabel.features.base import Extractor
from weaklabel.files.descriptors import TextLayout


@dataclass(frozen=True)
class Plan:
    """One run of an extractor over the video.

    Attributes:
        extractor: Configured, and not yet used.
        layout: The original program's text.
        first_frame: The first frame that the extractor sees, which it takes for frame 0.
        last_frame: The last one; None for the end of the video.
        frame_columns: The columns of `info` that hold frame numbers, to which `first_frame` is added.
        radii: From `info`, the radius in pixels at which to draw each feature.
    """

    extractor: Extractor
    layout: TextLayout
    first_frame: int = 0
    last_frame: int | None = None
    frame_columns: Sequence[int] = ()
    radii: Callable[[np.ndarray], ArrayLike] = lambda info: 3

    def __post_init__(self) -> None:
        if self.first_frame < 0:
            raise InputError(f"frames count from 0, so the first cannot be {self.first_frame}")
        if self.last_frame is not None and self.last_frame < self.first_frame:
            raise InputError(f"the last frame, {self.last_frame}, comes before the first, {self.first_frame}")


def add_frame_range(parser: argparse.ArgumentParser) -> None:
    """The -S and -E of the original programs."""
    parser.add_argument("-S", "--first-frame", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("-E", "--last-frame", type=int, metavar="N", help="default: the video's last")
