"""A copy of a video with its finds drawn in."""

import os
import zlib
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weaklabel.datatypes import Segment
from weaklabel.tracklets.boxes import interpolate
from weaklabel.video import probe, read_frames
from weaklabel.video.writer import write_video

COLOURS = ("#ffd500", "#00e0ff", "#ff7ad9", "#7dff5c", "#ff9a3c", "#b9a8ff", "#ffffff", "#ff6b6b")
# Variable-rate files can state rates far above any at which they show pictures.
MAX_FRAME_RATE = 60.0


def _colour(tag: str) -> str:
    return COLOURS[zlib.crc32(tag.encode(errors="replace")) % len(COLOURS)]


@cache
def _label(text: str, colour: str, size: int) -> Image.Image:
    font = ImageFont.load_default(size)
    label = Image.new("RGB", (int(font.getlength(text)) + 4, round(1.3 * size)), colour)
    ImageDraw.Draw(label).text((2, 0), text, "black", font)
    return label


def draw_frame(rgb: np.ndarray, seconds: float, segments: Iterable[Segment]) -> np.ndarray:
    """The frame with each segment's box and name. A segment without boxes is named in the corner."""
    image = Image.fromarray(rgb)
    text_size = max(9, min(image.size) // 24)
    taken: list[tuple[int, int, int]] = []
    for segment in segments:
        colour, left, top = _colour(segment.tag), 0, 0
        if segment.boxes is not None:
            box = (
                interpolate(np.array(seconds), segment.boxes[:, 0], segment.boxes[:, 1:]).round().astype(int)
            )
            ImageDraw.Draw(image).rectangle(box.tolist(), outline=colour, width=max(1, text_size // 6))
            left, top = box[:2].tolist()
        name = f"{segment.role}: {segment.tag}" if segment.role else segment.tag
        label = _label(" ".join(name.split()), colour, text_size)
        left, top = max(0, min(left, image.width - label.width)), max(0, top - label.height)
        while any(
            left < x1 and x0 < left + label.width and abs(top - y) < label.height for x0, x1, y in taken
        ):
            top += label.height
        taken.append((left, left + label.width, top))
        image.paste(label, (left, top))
    return np.asarray(image)


def draw_segments(
    video: str | os.PathLike[str], segments: Iterable[Segment], path: str | os.PathLike[str]
) -> None:
    """Write a silent MP4 copy of `video`, as it is displayed, with its `segments` drawn in."""
    frame_rate = min(probe(video).frame_rate, MAX_FRAME_RATE)
    coming = sorted(segments, key=lambda segment: -segment.start)

    def frames() -> Iterator[np.ndarray]:
        shown: list[Segment] = []
        for frame in read_frames(video, frame_rate=frame_rate):
            while coming and coming[-1].start <= frame.seconds:
                shown.append(coming.pop())
            shown = [segment for segment in shown if frame.seconds < segment.end]
            yield draw_frame(frame.rgb(), frame.seconds, shown) if shown else frame.rgb()

    write_video(path, frames(), frame_rate)
