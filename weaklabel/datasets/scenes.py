"""Backgrounds, the things that drift across them, and drawing a frame."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from PIL import Image, ImageDraw

from weaklabel.datasets.figures import Colour

# Frames are drawn this much larger and averaged down, so that edges move by fractions of a pixel.
OVERSAMPLING = 2
FRAMES_AT_ONCE = 128


class Sprite(Protocol):
    """Moving quadrilaterals, one for each colour."""

    colours: list[Colour]

    def corners(self, seconds: np.ndarray) -> np.ndarray:
        """(frames, quadrilaterals, 4, 2) pixels."""


def make_background(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """A mottled wall with panels on it, above a mottled floor."""
    width, height = size
    shape = (12, max(2, round(12 * width / height)))
    canvas = Image.new("RGB", size, tuple(rng.integers(70, 190, 3).tolist()))
    draw = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(4, 10)):
        left, top, across, down = rng.uniform([-0.1, 0, 0.05, 0.1], [0.9, 0.5, 0.3, 0.4])
        box = (left * width, top * height, (left + across) * width, (top + down) * height)
        (draw.rectangle if rng.random() < 0.7 else draw.ellipse)(
            box, tuple(rng.integers(60, 200, 3).tolist())
        )
    draw.rectangle(
        (0, rng.uniform(0.6, 0.75) * height, width, height), tuple(rng.integers(60, 160, 3).tolist())
    )
    pixels = np.asarray(canvas, np.float32)
    for fineness in (1, 5):
        noise = rng.normal(0, rng.uniform(4, 10), np.multiply(shape, fineness)).astype(np.float32)
        pixels += np.asarray(Image.fromarray(noise).resize(size, Image.Resampling.BILINEAR))[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


class Distractor:
    """A spinning, chequered square that drifts about the frame."""

    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self._size = size
        self._radius = min(size) * rng.uniform(0.04, 0.07)
        self._phases, self._rates = rng.uniform(0, 2 * np.pi, 2), rng.uniform(0.2, 0.7, 2)
        self._spin = rng.uniform(-3, 3)
        self.colours = [tuple(rng.integers(low, low + 90, 3).tolist()) for low in (10, 160)] * 2

    def corners(self, seconds: np.ndarray) -> np.ndarray:
        centres = (0.5 + 0.5 * np.sin(self._phases + np.outer(seconds, self._rates))) * self._size
        quarters = np.outer([1, 1j, -1, -1j], [0, 1, 1 + 1j, 1j]) * self._radius
        points = np.exp(1j * self._spin * seconds)[:, None, None] * quarters
        return centres[:, None, None] + np.stack([points.real, points.imag], axis=-1)


def render(background: Image.Image, sprites: Sequence[Sprite], seconds: np.ndarray) -> Iterator[np.ndarray]:
    """An RGB frame for each time, with later sprites in front."""
    backdrop = background.resize((background.width * OVERSAMPLING, background.height * OVERSAMPLING))
    canvas = backdrop.copy()
    polygon = ImageDraw.Draw(canvas).polygon
    colours = [colour for sprite in sprites for colour in sprite.colours]
    for first in range(0, len(seconds), FRAMES_AT_ONCE):
        times = seconds[first : first + FRAMES_AT_ONCE]
        corners = np.concatenate([np.empty((len(times), 0, 4, 2)), *(s.corners(times) for s in sprites)], 1)
        for shapes in (corners * OVERSAMPLING).reshape(len(times), len(colours), 8):
            canvas.paste(backdrop)
            for shape, colour in zip(shapes.tolist(), colours, strict=True):
                polygon(shape, colour)
            yield np.asarray(canvas.reduce(OVERSAMPLING))
