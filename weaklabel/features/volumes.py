"""What the two extractors of space-time boxes share: a video's life cycle, and its whole result."""

import logging
from abc import ABC, abstractmethod

import numpy as np

from weaklabel.errors import InputError
from weaklabel.features.base import LocalFeatures, Source, gray_frames
from weaklabel.features.checks import check_frame

MAX_PIXELS = 4096 * 2304


class VolumeExtractor(ABC):
    """An `Extractor` that sets itself up from its first frame."""

    title: str
    _shape: tuple[int, ...] = ()
    _frames = 0
    _finished = False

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
    def _push(self, gray: np.ndarray) -> LocalFeatures: ...

    @abstractmethod
    def _finish(self) -> LocalFeatures: ...

    def push(self, gray: np.ndarray) -> LocalFeatures:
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

    def finish(self) -> LocalFeatures:
        """Return the features that were waiting for later frames."""
        self._finished = True
        return self._finish()

    def _bad_size(self, shape: tuple[int, ...], why: str) -> InputError:
        return InputError(f"{self.title}: frames of {shape[1]}x{shape[0]} {why}")

    def describe_video(self, source: Source) -> LocalFeatures:
        """All the features of a video."""
        parts = [found for gray in gray_frames(source) if len(found := self.push(gray))]
        if self._frames < self.min_frames:
            raise InputError(f"{self.title} needs {self.min_frames} frames, but the video has {self._frames}")
        found = LocalFeatures.join([*parts, self.finish()])
        self.set_time_shares(found.info, self._frames)
        if not len(found):
            logging.getLogger(__name__).warning(
                "%s found nothing: the video is too flat or too still", self.title
            )
        return found


def sample_rows(n_rows: int, count: int, seed: list[int]) -> slice | np.ndarray:
    """An index of at most `count` rows, each as likely as any other, in order."""
    if n_rows <= count:
        return slice(None)
    return np.sort(np.random.default_rng(seed).choice(n_rows, count, replace=False))


def quota(rate: float, step: int) -> int:
    """Whole counts, one a step, whose running total never passes `rate` a step."""
    return int(rate * (step + 1)) - int(rate * step)
