"""Decoded pictures and sound. A picture is converted only when, and as, somebody asks for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import VideoReformatter

SAMPLE_RATE = 16_000
# Wider pictures shrink further, so that a panorama does not cost many times an ordinary frame.
MAX_ASPECT = 3

Size = tuple[int, int]


class Display:
    """How a stream's stored pictures are turned and stretched for display."""

    def __init__(self, picture: av.VideoFrame, pixel_aspect: float) -> None:
        matrix = picture.side_data.get("DISPLAYMATRIX")
        # A stored point (x, y) is displayed at (ax + cy, bx + dy).
        a, b, c, d = (1, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
        self._transposed = bool(abs(b) > abs(a))
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = np.s_[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        self.size = self._turned((max(1, round(picture.width * pixel_aspect)), picture.height))
        # One scaler an output format: setting one up costs more than using it.
        self._scalers: dict[tuple[Size, str], VideoReformatter] = {}

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._transposed else size

    def scaled(self, short_side: int | None) -> Size:
        """The displayed size once its shorter side is `short_side`."""
        if short_side is None:
            return self.size
        factor = short_side / max(min(self.size), max(self.size) / MAX_ASPECT)
        return max(1, round(self.size[0] * factor)), max(1, round(self.size[1] * factor))

    def pixels(self, picture: av.VideoFrame, size: Size, layout: str) -> np.ndarray:
        """The picture upright, in full range, as a contiguous array."""
        if (size, layout) not in self._scalers:
            self._scalers[size, layout] = VideoReformatter()
        width, height = self._turned(size)
        array = (
            self._scalers[size, layout]
            .reformat(picture, width, height, layout, interpolation="AREA", threads=1)
            .to_ndarray()
        )
        return np.ascontiguousarray((array.swapaxes(0, 1) if self._transposed else array)[self._flips])


@dataclass
class Frame:
    """One picture of a stream.

    Attributes:
        index: Its number in the stream as read, from 0.
        seconds: Its time after the first frame.
        size: The width and height of `gray`.
        stored_index: The number of the file's picture that it shows, from 0.
    """

    index: int
    seconds: float
    size: Size
    stored_index: int
    _display: Display
    _picture: av.VideoFrame
    _curve: np.ndarray | None = None

    @property
    def display_size(self) -> Size:
        """The width and height at which a player shows the video."""
        return self._display.size

    @cached_property
    def gray(self) -> np.ndarray:
        """(height, width) uint8."""
        return self._toned(self._display.pixels(self._picture, self.size, "gray"))

    def rgb(self, short_side: int | None = None) -> np.ndarray:
        """(height, width, 3) uint8, made from the stored picture: at the displayed size by default."""
        return self._toned(self._display.pixels(self._picture, self._display.scaled(short_side), "rgb24"))

    def toned(self, curve: np.ndarray) -> "Frame":
        """This frame with each of its 256 levels replaced by the curve's."""
        frame = replace(self, _curve=curve)
        frame.gray = curve.take(self.gray)  # Saves scaling the picture again.
        return frame

    def _toned(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if self._curve is None else self._curve.take(pixels)


@dataclass(frozen=True)
class Sound:
    """A run of mono float32 samples at `SAMPLE_RATE`, starting `seconds` after the first frame."""

    seconds: float
    samples: np.ndarray
