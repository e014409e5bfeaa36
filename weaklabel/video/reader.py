"""One pass over a video file, by its timestamps. Nothing seeks, and no header's frame count is trusted."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from weaklabel.errors import VideoError
from weaklabel.video.frames import SAMPLE_RATE, Display, Frame, Sound

MAX_PIXELS = 8192 * 4608
MAX_SECONDS = 24 * 3600
MAX_GAP_SECONDS = 1800
# For files that state no rate, such as a single picture.
FALLBACK_RATE = 25.0


@dataclass(frozen=True)
class VideoInfo:
    """What a file says of itself: its displayed size, nominal frame rate, and duration (0 if unstated)."""

    width: int
    height: int
    frame_rate: float
    duration: float


class _Unreadable(Exception):
    """Why a video cannot be read; `_opened` adds its name."""


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        if not Path(path).is_file():
            raise _Unreadable("not a regular file" if Path(path).exists() else "no such file")
        # FFmpeg gets an open file and no protocols, so neither a name nor a playlist can send it elsewhere.
        options = {"protocol_whitelist": "none"}
        with (
            Path(path).open("rb") as file,
            av.open(file, "r", container_options=options) as container,
        ):
            yield container, _checked_stream(container)
    except _Unreadable as error:
        raise VideoError(f"{path}: {error}") from None
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"{path}: damaged or not a video ({error.strerror})") from error


def _checked_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise _Unreadable("it has no video stream that can be decoded")
    if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
        raise _Unreadable(
            f"its {stream.codec_context.width}x{stream.codec_context.height} frames are past the limit of 8K"
        )
    if _stated_seconds(container) > MAX_SECONDS:
        raise _Unreadable(f"it is longer than the limit of {MAX_SECONDS // 3600} hours")
    stream.codec_context.thread_count = 1
    return stream


def _stated_seconds(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base


def _nominal_rate(stream: av.VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or FALLBACK_RATE)


def _decoded(
    container: InputContainer, video: av.VideoStream, audio: av.stream.Stream | None
) -> Iterator[av.VideoFrame | av.AudioFrame]:
    """Pictures and sound in file order. Damage is an error: a concealed picture would pass for motion."""
    pictures, reached = 0, 0.0
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not video and packet.stream is not audio:
            continue
        try:
            parts = packet.decode()
        except av.FFmpegError as error:
            if packet.stream is audio:  # Sound that cannot be decoded leaves a gap.
                continue
            if not isinstance(error, av.InvalidDataError):
                raise
            # A stream cut between key frames opens with packets that nothing can decode.
            if pictures:
                raise _Unreadable(f"damaged after {pictures} frames") from None
            continue
        for part in parts:
            if isinstance(part, av.VideoFrame):
                if part.is_corrupt:
                    raise _Unreadable(f"damaged after {pictures} frames")
                pictures += 1
                yield part
            elif isinstance(part, av.AudioFrame):
                yield part
    if not pictures:
        raise _Unreadable("it holds no frames")
    # Stated durations can be estimates, so only a clear shortfall counts.
    if 0 < reached < 0.95 * _stated_seconds(container) - 0.5:
        raise _Unreadable(f"truncated at {reached:.1f} s of {_stated_seconds(container):.1f} s")


class _Pacer:
    """Turns a stream's pictures into frames: all of them, or the nearest to each tick of a steady clock."""

    def __init__(
        self, stream: av.VideoStream, first: av.VideoFrame, frame_rate: float | None, short_side: int | None
    ) -> None:
        self.origin = first.time or 0.0
        self._display = Display(first, float(stream.sample_aspect_ratio or 1))
        self._size = self._display.scaled(short_side)
        self._rate = frame_rate
        self._interval = 1 / _nominal_rate(stream)
        self._held, self._held_seconds, self._index = first, 0.0, 0
        self._stored_index = 0

    def push(self, picture: av.VideoFrame) -> Iterator[Frame]:
        seconds = self._held_seconds + self._interval
        if picture.time is not None:
            if picture.time - self.origin < self._held_seconds - 1:  # Joined files restart their clock.
                self.origin = picture.time - seconds
            seconds = max(picture.time - self.origin, self._held_seconds)
        if seconds - self._held_seconds > MAX_GAP_SECONDS or seconds > MAX_SECONDS:
            raise _Unreadable(f"its timestamps jump from {self._held_seconds:.0f} s to {seconds:.0f} s")
        yield from self._release((self._held_seconds + seconds) / 2)
        self._held, self._held_seconds = picture, seconds
        self._stored_index += 1

    def finish(self) -> Iterator[Frame]:
        shown = float((self._held.duration or 0) * (self._held.time_base or 0)) or self._interval
        return self._release(self._held_seconds + min(shown, MAX_GAP_SECONDS) - 1e-3)

    def _release(self, until: float) -> Iterator[Frame]:
        if self._rate is None:
            yield self._frame(self._held_seconds)
        else:
            while self._index / self._rate <= max(until, 0):
                yield self._frame(self._index / self._rate)

    def _frame(self, seconds: float) -> Frame:
        self._index += 1
        return Frame(self._index - 1, seconds, self._size, self._stored_index, self._display, self._held)


class _Listener:
    """Brings sound to one format, although a track may change its own midway, as broadcasts do."""

    def __init__(self) -> None:
        self._source: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._waiting: list[av.AudioFrame] = []
        self._heard = 0.0

    def push(self, run: av.AudioFrame) -> None:
        source = (run.format.name, run.layout.name, run.sample_rate)
        if self._resampler is None or source != self._source:
            self.flush()
            self._source, self._resampler = source, av.AudioResampler("flt", "mono", SAMPLE_RATE)
        self._waiting += self._resampler.resample(run)

    def flush(self) -> None:
        if self._resampler is not None:
            self._waiting += self._resampler.resample(None)

    def release(self, origin: float) -> Iterator[Sound]:
        """The sound so far, timed from the first picture's timestamp."""
        for run in self._waiting:
            start = self._heard if run.time is None else run.time - origin
            self._heard = start + run.samples / SAMPLE_RATE
            yield Sound(start, np.nan_to_num(run.to_ndarray()[0], posinf=0, neginf=0))
        self._waiting.clear()


def read_video(
    path: str | os.PathLike[str],
    *,
    frame_rate: float | None = None,
    short_side: int | None = None,
    sound: bool = False,
) -> Generator[Frame | Sound, None, None]:
    """A video's frames, and with `sound` its sound too, interleaved as the file has them.

    Args:
        path: A local file.
        frame_rate: Frames a second to deliver, each the stored picture nearest in time. None gives every
            stored picture once.
        short_side: The length to which `Frame.gray` scales the shorter side. None keeps the displayed size.
        sound: Whether to decode the main sound track, if there is one.

    Raises:
        VideoError: The file is missing, damaged, truncated or past a limit.
    """
    with _opened(path) as (container, stream):
        audio = container.streams.best("audio") if sound else None
        if audio is not None and audio.codec_context is None:  # FFmpeg has no decoder for it.
            audio = None
        listener, pacer = _Listener(), None
        for part in _decoded(container, stream, audio):
            if isinstance(part, av.AudioFrame):
                listener.push(part)
            elif pacer is None:
                pacer = _Pacer(stream, part, frame_rate, short_side)
            else:
                yield from pacer.push(part)
            if audio is not None and pacer is not None:
                yield from listener.release(pacer.origin)
        assert pacer is not None
        listener.flush()
        yield from listener.release(pacer.origin)
        yield from pacer.finish()


def read_frames(
    path: str | os.PathLike[str], *, frame_rate: float | None = None, short_side: int | None = None
) -> Iterator[Frame]:
    """The frames of `read_video`."""
    parts = read_video(path, frame_rate=frame_rate, short_side=short_side)
    return (part for part in parts if isinstance(part, Frame))


def probe(path: str | os.PathLike[str]) -> VideoInfo:
    """Read a video's header and first picture."""
    with _opened(path) as (container, stream):
        first = next(_decoded(container, stream, None))
        assert isinstance(first, av.VideoFrame)
        display = Display(first, float(stream.sample_aspect_ratio or 1))
        return VideoInfo(*display.size, _nominal_rate(stream), _stated_seconds(container))
