"""Articulated figures, as coloured quadrilaterals that move with their limbs.

A pose is ten numbers: the torso's lean; the angles of the far and near upper arm and forearm, then of the far
and near thigh and shin; and the height off the ground. Angles are radians from hanging straight down,
positive towards where the figure faces. Lengths are in figure heights, and y points down.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Colour = tuple[int, ...]

REST = np.array([0, -0.2, -0.1, 0.2, 0.35, -0.12, -0.12, 0.12, 0.1, 0])
EASING_SECONDS = 0.15
TORSO, UPPER_ARM, FOREARM, THIGH, SHIN, HEAD = 0.34, 0.18, 0.18, 0.25, 0.25, 0.08
WALKING_SPEED = 0.5


class Motion(NamedTuple):
    """Swings between two poses, `rate` times a second."""

    rate: float
    one: list[float]
    other: list[float]


MOTIONS = {
    "walk": Motion(
        1.0,
        [0.06, 0.5, 0.9, -0.5, -0.3, -0.35, -0.7, 0.45, 0.3, 0],
        [0.06, -0.5, -0.3, 0.5, 0.9, 0.45, 0.3, -0.35, -0.7, 0],
    ),
    "wave": Motion(
        1.5,
        [0.04, -1.7, -2.0, 1.7, 2.0, 0.1, -0.35, 0.35, -0.15, 0],
        [0, -2.5, -3.3, 2.5, 3.3, -0.12, -0.12, 0.12, 0.1, 0],
    ),
    "jump": Motion(
        1.5,
        [0.08, -0.3, -0.2, 0.3, 0.4, 0.2, -0.35, 0.35, -0.2, 0],
        [0, -0.6, -0.7, 0.6, 0.7, -0.15, -0.15, 0.15, 0.15, 0.2],
    ),
    "squat": Motion(
        0.8,
        [0, 0.4, 0.5, 0.6, 0.7, -0.05, -0.1, 0.12, 0.1, 0],
        [0.5, 1.4, 1.5, 1.6, 1.6, 1.35, -0.7, 1.5, -0.55, 0],
    ),
    "kick": Motion(
        1.1,
        [0.05, -0.2, 0.3, 0.2, 0.8, -0.1, -0.1, -0.1, -0.7, 0],
        [-0.3, -0.6, -0.2, 0.4, 1.2, -0.1, -0.1, 1.45, 1.6, 0],
    ),
    "punch": Motion(
        1.6,
        [0, 1.55, 1.6, -0.2, 2.0, -0.15, -0.3, 0.3, 0.2, 0],
        [0.2, -0.2, 2.0, 1.55, 1.6, -0.35, -0.55, 0.5, -0.1, 0],
    ),
}


class Outfit(NamedTuple):
    """The torso's bands along and across, which of its cells are dark, and the hat's width and height."""

    cells: tuple[int, int]
    dark: Callable[[int, int], int]
    hat: tuple[float, float]


# Outfits differ in pattern and outline, not colour, because descriptors see grey frames.
OUTFITS = {
    "referee": Outfit((1, 5), lambda _, across: across % 2, (0.15, 0.03)),
    "sailor": Outfit((8, 1), lambda along, _: along % 2, (0.28, 0.04)),
    "chef": Outfit((4, 3), lambda along, across: (along + across) % 2, (0.13, 0.13)),
}
PLAIN = Outfit((3, 2), lambda along, across: (along + across) % 2, (0.15, 0.03))


class Bout(NamedTuple):
    """A stretch of time in which a figure repeats one action."""

    action: str
    start: float
    end: float


def _cells(start: np.ndarray, end: np.ndarray, width: float, along: int, across: int = 1) -> np.ndarray:
    """The bar between two (frames,) complex points, as (frames, along * across, 4) complex corners."""
    axis = (end - start)[:, None, None]
    rows, columns = np.divmod(np.arange(along * across)[:, None], across)
    sideways = ((columns + np.array([0, 1, 1, 0])) / across - 0.5) * width
    lengthways = (rows + np.array([0, 0, 1, 1])) / along
    return start[:, None, None] + axis * (lengthways + 1j * sideways / np.abs(axis))


@dataclass
class Figure:
    """One person, who stays between the x of `lane`, stands on `ground` and is `height` tall, in pixels."""

    bouts: list[Bout]
    outfit: Outfit
    lane: tuple[float, float]
    ground: float
    height: float
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._tempo, self._vigour = self.rng.uniform(0.85, 1.15, 2)
        self._lap = self.rng.uniform(0, 2)
        contrast = 0.45 if self.outfit is PLAIN else 0.1
        shirt, trousers = self.rng.uniform(130, 255, 3), self.rng.uniform(70, 220, 3)
        skin = np.array([255, 205, 170]) * self.rng.uniform(0.45, 1)
        shirts = [shirt, shirt * contrast]
        arm, leg = [*shirts, shirt, skin * 0.6, skin], [trousers, trousers * 0.35] * 3
        along, across = self.outfit.cells
        torso = [shirts[self.outfit.dark(row, column)] for row in range(along) for column in range(across)]
        hat = skin * 0.2 if self.outfit is PLAIN else np.full(3, 245)
        colours = [*arm, *leg, *leg, *torso, skin, skin * 0.75, hat, *arm]
        self.colours: list[Colour] = [tuple(colour) for colour in np.array(colours, int).tolist()]

    def _poses(self, seconds: np.ndarray) -> np.ndarray:
        poses = REST + 0.02 * np.sin(1.5 * self._tempo * seconds)[:, None] * (np.arange(10) < 5)
        for action, start, end in self.bouts:
            if start < seconds[-1] and end > seconds[0]:
                rate, one, other = MOTIONS[action]
                swing = 0.5 - 0.5 * self._vigour * np.cos(2 * np.pi * rate * self._tempo * (seconds - start))
                ease = np.clip(np.minimum(seconds - start, end - seconds) / EASING_SECONDS, 0, 1)
                poses += ease[:, None] * (one + np.outer(swing, np.subtract(other, one)) - REST)
        return poses

    def _pacing(self, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hip's x, and +1 or -1 for the way that the figure faces: it turns at its lane's ends."""
        walked = np.zeros(len(seconds))
        for action, start, end in self.bouts:
            if action == "walk":
                walked += np.clip(seconds - start, 0, end - start)
        room = max(self.lane[1] - self.lane[0] - self.height, 0.4 * self.height)
        lap = (self._lap + walked * WALKING_SPEED * self._tempo * self.height / room) % 2
        return sum(self.lane) / 2 + room * (0.5 - np.abs(lap - 1)), np.where(lap < 1, 1, -1)

    def corners(self, seconds: np.ndarray) -> np.ndarray:
        """(frames, quadrilaterals, 4, 2) pixels, back to front, to be filled with `colours`."""
        poses = self._poses(seconds)
        pointing = 1j * np.exp(-1j * poses.T)
        hip = np.zeros(len(seconds), complex)
        up = np.conj(pointing[0])
        neck, crown = TORSO * up, (TORSO + 2 * HEAD) * up

        def arm(joint: int) -> list[np.ndarray]:
            elbow = 0.9 * neck + UPPER_ARM * pointing[joint]
            hand = elbow + FOREARM * pointing[joint + 1]
            return [_cells(0.9 * neck, elbow, 0.075, 2), _cells(elbow, hand, 0.065, 3)]

        def leg(joint: int) -> list[np.ndarray]:
            knee = THIGH * pointing[joint]
            return [_cells(hip, knee, 0.11, 3), _cells(knee, knee + SHIN * pointing[joint + 1], 0.09, 3)]

        hat_width, hat_height = self.outfit.hat
        trunk = [
            _cells(hip, neck, 0.24, *self.outfit.cells),
            _cells(neck, crown, 0.13, 1, 2),
            _cells(crown - 0.02 * up, crown + hat_height * up, hat_width, 1),
        ]
        points = np.concatenate([*arm(1), *leg(5), *leg(7), *trunk, *arm(3)], axis=1)
        hip_x, facing = self._pacing(seconds)
        lift = points.imag.max(axis=(1, 2)) + poses[:, 9]
        x = hip_x[:, None, None] + self.height * facing[:, None, None] * points.real
        y = self.ground + self.height * (points.imag - lift[:, None, None])
        return np.stack([x, y], axis=-1)
