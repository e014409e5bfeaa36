"""Boxes are rows of left, top, right and bottom, as fractions of the displayed frame."""

from dataclasses import dataclass

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError

# A detection is a row of `TimedFeatures` whose values are a box, a score, and its track's number or -1.
BOX, SCORE, TRACK = slice(0, 4), 4, 5
DETECTION_WIDTH = 6


def detections(
    seconds: np.ndarray | float, boxes: np.ndarray, scores: np.ndarray, tracks: np.ndarray | int = -1
) -> TimedFeatures:
    """Boxes as timed features. What lies outside the frame is cut off, and boxes with nothing left go."""
    values = np.empty((len(boxes), DETECTION_WIDTH), np.float32)
    values[:, BOX], values[:, SCORE], values[:, TRACK] = np.clip(boxes, 0, 1), scores, tracks
    places = np.zeros((len(boxes), 4), np.float32)
    places[:, :2] = (values[:, :2] + values[:, 2:4]) / 2
    return TimedFeatures(np.full(len(boxes), seconds, np.float64), places, values)[areas(values[:, BOX]) > 0]


def from_mot(rows: np.ndarray, frame_rate: float, size: tuple[int, int]) -> TimedFeatures:
    """Detections in time order.

    Args:
        rows: Frame (from 1), track, left, top, width, height and confidence, as `files.read_tracks` gives
            them. A confidence of exactly 0 marks a box to ignore.
        frame_rate: The video's frames a second.
        size: Its displayed width and height.
    """
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    if len(rows) and rows[0, 0] < 1:
        raise InputError(f"they start at frame {rows[0, 0]:.0f}, but frames count from 1")
    rows = rows[rows[:, 6] != 0]
    boxes = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]) / (2 * size)
    # Renumbered, because float32 would merge large numbers.
    tracks = np.where(rows[:, 1] < 0, -1, np.unique(rows[:, 1], return_inverse=True)[1])
    found = detections((rows[:, 0] - 1) / frame_rate, boxes, rows[:, 6], tracks)
    if len(found) < len(rows) / 2:
        raise InputError(f"most of them are outside the video's {size[0]}x{size[1]} frame")
    return found


def areas(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)


def overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union, broadcast over all axes but the last."""
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    return shared / np.maximum(areas(one) + areas(other) - shared, 1e-12)


def suppress(boxes: np.ndarray, scores: np.ndarray, max_overlap: float, limit: int) -> list[int]:
    """Non-maximum suppression: the best `limit` boxes, best first, that no better kept box overlaps."""
    kept: list[int] = []
    waiting = np.argsort(-scores, kind="stable")
    while len(waiting) and len(kept) < limit:
        kept.append(int(waiting[0]))
        waiting = waiting[1:][overlap(boxes[waiting[1:]], boxes[waiting[0]]) <= max_overlap]
    return kept


def inside(boxes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Whether each place is in the box, or in its own box."""
    within = (places[:, :2] >= boxes[..., :2]) & (places[:, :2] <= boxes[..., 2:])
    return within[:, 0] & within[:, 1]


def interpolate(seconds: np.ndarray, known_seconds: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A moving box at other times. Before and after the known times it stands still."""
    return np.stack([np.interp(seconds, known_seconds, side) for side in boxes.T], axis=-1)


@dataclass(frozen=True, eq=False)
class Tracklet:
    """One person, or one moving thing, for a short while.

    Attributes:
        seconds: (n,) increasing times, from its start to its end.
        boxes: (n, 4), its box at each.
        score: How sure the detector was of its first box.
    """

    seconds: np.ndarray
    boxes: np.ndarray
    score: float

    def holds(self, features: TimedFeatures, margin: float = 0.0) -> np.ndarray:
        """Whether each feature is in the box at its time, grown on each side by `margin` of its size."""
        sizes = self.boxes[:, 2:] - self.boxes[:, :2]
        boxes = interpolate(features.seconds, self.seconds, self.boxes + margin * np.hstack([-sizes, sizes]))
        during = (features.seconds >= self.seconds[0]) & (features.seconds < self.seconds[-1])
        return during & (inside(boxes, features.places) | features.everywhere)
