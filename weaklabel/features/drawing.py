"""A picture of local features over frames of their video."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw

from weaklabel.errors import InputError
from weaklabel.features.base import LocalFeatures, Source, gray_frames
from weaklabel.features.trajectories import Trajectories
from weaklabel.video import read_frames

TILES, COLUMNS, TILE_SIDE = 6, 3, 560
# A feature that has no path shows on the frames this near to its middle.
NEAR_FRAMES = 3
# More would hide the picture.
MAX_MARKS = 400


def _pictures(source: Source, numbers: Sequence[int]) -> Iterator[np.ndarray]:
    stop = max(numbers) + 1
    if isinstance(source, str | os.PathLike):
        return (frame.rgb() for frame in islice(read_frames(source), stop) if frame.index in numbers)
    return (gray for number, gray in enumerate(islice(gray_frames(source), stop)) if number in numbers)


def spread_frames(first: float, last: float) -> list[int]:
    """The frames to show of this range."""
    return sorted({round(first + (last - first) * (i + 0.5) / TILES) for i in range(TILES)})


class FeatureSheet:
    """Gathers, from a stream of features, those that show on a few frames, and draws them."""

    def __init__(self, frames: Sequence[int]) -> None:
        self._marks: dict[int, list[tuple[np.ndarray, float]]] = {frame: [] for frame in sorted(frames)}

    def add(self, features: LocalFeatures, radii: ArrayLike = 3, first_frame: int = 0) -> None:
        """Take features whose frames were counted from the video's `first_frame`."""
        radii = np.broadcast_to(radii, len(features))
        for frame, marks in self._marks.items():
            since_middle = frame - first_frame - features.centres[:, 2]
            if isinstance(features, Trajectories):
                length = features.paths.shape[1] - 1
                steps = np.rint(since_middle + length / 2).astype(int)
                shown = np.flatnonzero((steps > 0) & (steps <= length))
                marks += [(features.paths[i, : steps[i] + 1].copy(), 0.0) for i in shown]
            else:
                shown = np.flatnonzero(np.abs(since_middle) <= NEAR_FRAMES)
                marks += [(features.centres[i : i + 1, :2].copy(), float(radii[i])) for i in shown]

    def draw(self, source: Source) -> Image.Image:
        """The frames side by side, each with its marks."""
        frames = list(self._marks)
        tiles = [self._tile(picture, frames[i]) for i, picture in enumerate(_pictures(source, frames))]
        if len(tiles) < len(frames):
            raise InputError(f"the video has no frame {frames[len(tiles)]}")
        (width, height), columns = tiles[0].size, min(COLUMNS, len(tiles))
        sheet = Image.new("RGB", (columns * width, math.ceil(len(tiles) / columns) * height))
        for i, tile in enumerate(tiles):
            sheet.paste(tile, (i % columns * width, i // columns * height))
        return sheet

    def _tile(self, picture: np.ndarray, frame: int) -> Image.Image:
        zoom = TILE_SIDE / max(picture.shape[:2])
        size = math.ceil(picture.shape[1] * zoom), math.ceil(picture.shape[0] * zoom)
        tile = Image.fromarray(picture).convert("RGB").resize(size).point(lambda value: value * 0.7)
        pen, marks = ImageDraw.Draw(tile), self._marks[frame]
        shown = np.random.default_rng(frame).permutation(len(marks))[:MAX_MARKS]
        for path, radius in (marks[i] for i in shown):
            points = (path + 0.5) * zoom
            (x, y), reach = points[-1], max(radius * zoom, 1.5)
            outline = (x - reach, y - reach, x + reach, y + reach)
            if len(points) == 1:
                pen.ellipse(outline, outline="yellow")
            else:
                dx, dy = points[-1] - points[0]
                colour = ImageColor.getrgb(f"hsl({math.degrees(math.atan2(dy, dx)) % 360:.0f}, 100%, 60%)")
                pen.line(points.ravel().tolist(), colour)
                pen.ellipse(outline, colour)
        count = len(marks) if len(shown) == len(marks) else f"{len(shown)} of {len(marks)}"
        pen.text(
            (6, 4),
            f"frame {frame}: {count} features",
            "white",
            font_size=14,
            stroke_width=1,
            stroke_fill="black",
        )
        return tile


def draw_features(
    source: Source, features: LocalFeatures, *, frames: Sequence[int] | None = None, radii: ArrayLike = 3
) -> Image.Image:
    """Draw features over a few frames of their video.

    A track is a trail up to the frame, coloured by its direction. Any other feature is a circle.

    Args:
        source: The video that the features came from.
        features: What an extractor found.
        frames: The frame numbers to show. By default, six across the features' span.
        radii: The circles' radius in pixels: one number, or one a feature.

    Returns:
        A Pillow image; its `save` writes a file.
    """
    if frames is None:
        times = features.centres[:, 2]
        frames = spread_frames(float(times.min()), float(times.max())) if len(times) else [0]
    if not len(frames) or min(frames) < 0:
        raise InputError(f"frames must list one or more frame numbers from 0, not {frames!r}")
    sheet = FeatureSheet(frames)
    sheet.add(features, radii)
    return sheet.draw(source)
