"""What an extractor's module tells the `extract` command."""

import argparse
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from weaklabel.errors import InputError
from weaklabel.features.base import Extractor
from weaklabel.files.descriptors import TextLayout

# For each setting of an extractor: the original's flags, if any; its type or choices; and the help.
Settings = Mapping[str, tuple[Sequence[str], type | Sequence[str], str]]


@dataclass(frozen=True)
class Plan:
    """One run of an extractor over a video.

    Attributes:
        video: Its path.
        extractor: Configured, and not yet used.
        layout: The original program's text.
        first_frame: The first frame that the extractor sees, which it takes for frame 0.
        last_frame: The last one; None for the end of the video.
        frame_columns: The columns of `info` that hold frame numbers, to which `first_frame` is added.
        radii: From `info`, the radius in pixels at which to draw each feature.
        n_columns: How many columns of `info` to write; None for all.
        heading: Text before this video's features.
        inputs: Other files that were read, which no output may replace.
    """

    video: str
    extractor: Extractor[Any]
    layout: TextLayout
    first_frame: int = 0
    last_frame: int | None = None
    frame_columns: Sequence[int] = ()
    radii: Callable[[np.ndarray], ArrayLike] = lambda info: 3
    n_columns: int | None = None
    heading: str = ""
    inputs: Sequence[str | None] = ()

    def __post_init__(self) -> None:
        if self.first_frame < 0:
            raise InputError(f"frames count from 0, so the first cannot be {self.first_frame}")
        if self.last_frame is not None and self.last_frame < self.first_frame:
            raise InputError(f"the last frame, {self.last_frame}, comes before the first, {self.first_frame}")


def add_frame_range(parser: argparse.ArgumentParser) -> None:
    """The -S and -E of the original programs."""
    parser.add_argument("-S", "--first-frame", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("-E", "--last-frame", type=int, metavar="N", help="default: the video's last")


def add_settings(parser: argparse.ArgumentParser, extractor: type, settings: Settings) -> None:
    """An option for each setting, under its own name and the original's flags."""
    parameters = inspect.signature(extractor).parameters
    for name, (flags, kind, summary) in settings.items():
        names, default = [*flags, f"--{name.replace('_', '-')}"], parameters[name].default
        if kind is bool:
            parser.add_argument(*names, dest=name, action="store_const", const=True, help=summary)
            continue
        if default is not None:
            summary += f" (default: {default if isinstance(default, str) else format(default, 'g')})"
        if isinstance(kind, type):
            parser.add_argument(*names, dest=name, type=kind, metavar="N", help=summary)
        else:
            parser.add_argument(*names, dest=name, choices=kind, help=summary)


def given_settings(arguments: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    return {name: value for name in settings if (value := getattr(arguments, name)) is not None}
