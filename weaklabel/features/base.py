"""What the descriptor extractors share: their result, their interface, and running one over a video."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Protocol, TypeVar

import numpy as np

from weaklabel.errors import InputError
from weaklabel.video import read_frames

Source = str | os.PathLike[str] | Iterable[np.ndarray]


@dataclass(frozen=True)
class LocalFeatures:
    """Features of a video, one a row, all float32.

    Attributes:
        info: The header columns of the original program. The time as a share of the video's length is NaN in
            a stream, whose length is not yet known.
        descriptors: The descriptor blocks, side by side.
        centres: (n, 3) x and y in pixels, and the frame number, of each feature's middle.
        motion: (n, 2) mean pixels a frame along x and y; zeros from extractors that do not track.
    """

    info: np.ndarray
    descriptors: np.ndarray
    centres: np.ndarray
    motion: np.ndarray

    def __len__(self) -> int:
        return len(self.info)

    @staticmethod
    def join(parts: "Sequence[Found]") -> "Found":
        """The rows of one or more parts, in order."""
        names = [field.name for field in fields(parts[0])]
        return type(parts[0])(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


Found = TypeVar("Found", bound=LocalFeatures)


class Extractor(Protocol):
    """Describes one video, a frame at a time, in memory that does not grow. Settings are keyword-only."""

    @property
    def blocks(self) -> dict[str, int]:
        """The name and width of each part of the descriptor, in order."""

    @property
    def delay(self) -> int:
        """Once frame t is pushed, every feature centred before frame t - delay has been returned."""

    @property
    def min_frames(self) -> int:
        """The length of the shortest video that can have a feature."""

    def set_time_shares(self, info: np.ndarray, n_frames: int) -> None:
        """Fill the column of `info` that needs the video's length, and is NaN until then."""

    def push(self, gray: np.ndarray) -> LocalFeatures:
        """Take the next (height, width) uint8 frame; return the features that it completes."""

    def finish(self) -> LocalFeatures:
        """Return the features that were waiting for later frames."""


def gray_frames(source: Source) -> Iterator[np.ndarray]:
    """The frames of a path, an array or any iterable of frames: contiguous, uint8, and all of one size."""
    if isinstance(source, str | os.PathLike):
        yield from (frame.gray for frame in read_frames(source))
        return
    shape = None
    for number, frame in enumerate(map(np.asarray, source)):
        if frame.dtype != np.uint8:
            raise InputError(f"frames must be uint8, from 0 to 255; frame {number} is {frame.dtype}")
        if frame.ndim == 3 and frame.shape[2] == 3:
            frame = np.rint(frame @ np.array([0.299, 0.587, 0.114], np.float32)).astype(np.uint8)
        if frame.ndim != 2:
            raise InputError(f"a frame must be (height, width) or (height, width, 3), not {frame.shape}")
        if frame.shape != (shape := shape or frame.shape):
            raise InputError(f"frame {number} has shape {frame.shape}, but earlier frames have {shape}")
        yield np.ascontiguousarray(frame)


def stream(extractor: Extractor, source: Source) -> Iterator[LocalFeatures]:
    """The features of `source`, in batches as they are found."""
    for gray in gray_frames(source):
        if len(found := extractor.push(gray)):
            yield found
    yield extractor.finish()
