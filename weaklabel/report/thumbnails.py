"""A few small pictures of a video, at a cost that does not grow with its length."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import av
from av.container import InputContainer
from PIL import Image

from weaklabel.errors import VideoError
from weaklabel.video.frames import Display
from weaklabel.video.reader import _opened

SHORT_SIDE = 120
JPEG_QUALITY = 65
# How much to decode past a key frame for one still, before settling for an earlier picture.
MAX_PICTURES, MAX_PIXELS = 300, 60_000_000
# Decoding this far ahead is cheaper than going back to a key frame.
NEAR_SECONDS = 5


@dataclass
class Preview:
    """A video's displayed size and duration (zeros if it cannot be read), and stills with their times."""

    size: tuple[int, int] = (0, 0)
    duration: float = 0.0
    stills: list[tuple[float, str]] = field(default_factory=list)


def _moments(wanted: Sequence[float], duration: float, count: int) -> list[float]:
    """The first of the wanted times that differ, then those that fill the widest gaps."""
    chosen: list[float] = []
    for seconds in wanted:
        if len(chosen) < count and all(abs(seconds - other) > 0.5 for other in chosen):
            chosen.append(seconds)
    spread = [duration * (step + 0.5) / (2 * count) for step in range(2 * count)]
    while len(chosen) < count:
        others = chosen or [0, duration]
        chosen.append(max(spread, key=lambda seconds: min(abs(seconds - other) for other in others)))
    return sorted(chosen)


def _data_url(display: Display, picture: av.VideoFrame) -> str:
    encoded = io.BytesIO()
    pixels = display.pixels(picture, display.scaled(SHORT_SIDE), "rgb24")
    Image.fromarray(pixels).save(encoded, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _pictures_near(
    container: InputContainer, stream: av.VideoStream, first: av.VideoFrame, moments: Sequence[float]
) -> Iterator[av.VideoFrame]:
    allowance = max(1, min(MAX_PICTURES, MAX_PIXELS // (first.width * first.height)))
    picture = first
    for moment in moments:
        target = (first.time or 0) + moment
        if target - (picture.time or 0) > NEAR_SECONDS * allowance / MAX_PICTURES and stream.time_base:
            container.seek(int(target / stream.time_base), stream=stream)
        for picture in islice(container.decode(stream), allowance):
            if (picture.time or 0) >= target:
                break
        yield picture


def make_preview(job: tuple[str, Sequence[float], int]) -> Preview:
    """Stills of (video, the times most worth showing, how many), as far as the video can be read."""
    video, wanted, count = job
    preview = Preview()
    with suppress(VideoError), _opened(video) as (container, stream):
        if (first := next(container.decode(stream), None)) is None:
            return preview
        display = Display(first, float(stream.sample_aspect_ratio or 1))
        preview.size, preview.duration = display.size, (container.duration or 0) / av.time_base
        stream.codec_context.skip_frame = "NONREF"
        for picture in _pictures_near(container, stream, first, _moments(wanted, preview.duration, count)):
            seconds = round((picture.time or 0) - (first.time or 0), 2)
            if all(seconds != earlier for earlier, _ in preview.stills):
                preview.stills.append((seconds, _data_url(display, picture)))
    return preview
