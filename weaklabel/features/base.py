"""What the descriptor extractors share: their result, their interface, and running one over a video."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Generic, TypeVar

import numpy as np

from weaklabel.errors import InputError
from weaklabel.features.checks import check_frame
from weaklabel.video import read_frames

Source = str | os.PathLike[str] | Iterable[np.ndarray]

MAX_PIXELS = 4096 * 2304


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


class Extractor(ABC, Generic[Found]):
    """Describes one video, a frame at a time, in memory that does not grow. Settings are keyword-only."""

    title: str
    _shape: tuple[int, ...] = ()
    _frames = 0
    _finished = False

    @property
    @abstractmethod
    def blocks(self) -> dict[str, int]:
        """The name and width of each part of the descriptor, in order."""

    @property
    @abstractmethod
    def delay(self) -> int:
        """Once frame t is pushed, every feature centred before frame t - delay has been returned."""

    @property
    @abstractmethod
    def min_frames(self) -> int:
        """The length of the shortest video that can have a feature."""

    @abstractmethod
    def set_time_shares(self, info: np.ndarray, n_frames: int) -> None:
        """Fill the column of `info` that needs the video's length, and is NaN until then."""

    @abstractmethod
    def _start(self, shape: tuple[int, ...]) -> None: ...

    @abstractmethod
    def _push(self, gray: np.ndarray) -> Found:
        """`_frames` already counts this frame."""

    @abstractmethod
    def _finish(self) -> Found: ...

    def push(self, gray: np.ndarray) -> Found:
        """Take the next (height, width) uint8 frame; return the features that it completes."""
        if self._finished:
            raise InputError("this extractor has finished its video; make another for the next one")
        gray = check_frame(gray, self._shape)
        if not self._shape:
            if gray.size > MAX_PIXELS:
                raise self._bad_size(gray.shape, "are past the limit of 4K")
            self._start(gray.shape)
            self._shape = gray.shape
        self._frames += 1
        return self._push(gray)

    def finish(self) -> Found:
        """Return the features that were waiting for later frames."""
        found = self._finish()
        self._finished = True
        return found

    def describe_video(self, source: Source) -> Found:
        """All the features of a video."""
        found = LocalFeatures.join(list(stream(self, source)))
        if self._frames < self.min_frames:
            raise InputError(f"{self.title} need {self.min_frames} frames, but the video has {self._frames}")
        self.set_time_shares(found.info, self._frames)
        if not len(found):
            logging.getLogger(__name__).warning("no %s: the video is too flat or too still", self.title)
        return found

    def _bad_size(self, shape: tuple[int, ...], why: str) -> InputError:
        return InputError(f"{self.title}: frames of {shape[1]}x{shape[0]} {why}")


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


def stream(extractor: Extractor[Found], source: Source) -> Iterator[Found]:
    """The features of `source`, in batches as they are found."""
    yield from filter(len, map(extractor.push, gray_frames(source)))
    yield extractor.finish()
