"""Bringing dark footage up to an ordinary brightness, at which flow and gradients behave as they should."""

from collections.abc import Generator, Iterable

import numpy as np

from weaklabel.video.frames import Frame, Sound

# An ordinary frame has a hundredth of its pixels above this level, and a mean above this share of white.
HIGHLIGHT, MEAN = 190, 0.25
# More would show only noise.
MAX_GAIN, MIN_GAMMA = 12, 0.5
# The curve is kept until the light changes by this factor, since flow takes flicker for motion.
TOLERANCE = 1.25
LEVELS = np.arange(256)


def _tone_curve(shares: np.ndarray, highlight: float) -> np.ndarray | None:
    """A gain for the highlights, then a gamma for the mean; None if neither is needed."""
    gained = np.minimum(LEVELS * np.clip(HIGHLIGHT / highlight, 1, MAX_GAIN) / 255, 1)
    gamma = np.clip(np.log(MEAN) / np.log(np.clip(gained @ shares, 1e-3, MEAN)), MIN_GAMMA, 1)
    curve = np.rint(255 * gained**gamma).astype(np.uint8)
    return None if (curve == LEVELS).all() else curve


def brightened(parts: Iterable[Frame | Sound]) -> Generator[Frame | Sound, None, None]:
    """The same stream, with its dark frames brightened."""
    held, curve = np.zeros(2), None
    for part in parts:
        if isinstance(part, Frame):
            sample = part.gray[::6, ::6].ravel()
            shares = np.bincount(sample, minlength=256) / len(sample)
            light = 1 + np.array([shares.cumsum().searchsorted(0.99), LEVELS @ shares])
            if (light > held * TOLERANCE).any() or (light * TOLERANCE < held).any():
                held, curve = light, _tone_curve(shares, light[0])
            if curve is not None:
                part = part.toned(curve)
        yield part
