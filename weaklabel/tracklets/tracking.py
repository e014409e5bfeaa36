"""From the boxes at a segment's start to tracklets."""

from math import ceil

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.tracklets.boxes import BOX, SCORE, TRACK, Tracklet, inside, overlap, suppress

# A tracklet has a box about this often.
KNOT_SECONDS = 0.25
# Two boxes at one moment that overlap by more than this are taken for one person.
MAX_OVERLAP = 0.5
# A tracked box moves to a later detection that overlaps it by this much.
MIN_MATCH = 0.3
MIN_POINTS = 5


def _at(found: TimedFeatures, seconds: float) -> np.ndarray:
    """The values of the detections at the moment nearest to `seconds`, if that is within half a knot."""
    gaps = np.abs(found.seconds - seconds)
    if not len(found) or gaps.min() > KNOT_SECONDS / 2:
        return found.values[:0]
    return found.values[found.seconds == found.seconds[gaps.argmin()]]


def _carried(box: np.ndarray, tracks: TimedFeatures, start: float, end: float) -> np.ndarray:
    """The box moved with the median of the trajectories in it, as far as the frame's edge."""
    places = tracks.places[(tracks.seconds >= start) & (tracks.seconds < end)]
    motion = places[inside(box, places), 2:]
    if len(motion) < MIN_POINTS:
        return box
    return box + np.tile(np.clip(np.median(motion, axis=0) * (end - start), -box[:2], 1 - box[2:]), 2)


def _match(box: np.ndarray, track: float, candidates: np.ndarray) -> np.ndarray | None:
    if not len(candidates):
        return None
    fits = candidates[:, TRACK] == track if track >= 0 else overlap(candidates[:, BOX], box)
    return candidates[fits.argmax(), BOX] if fits.max() >= MIN_MATCH else None


def _follow(first: np.ndarray, knots: np.ndarray, found: list[np.ndarray], tracks: TimedFeatures) -> Tracklet:
    boxes = np.tile(first[BOX].astype(np.float64), (len(knots), 1))
    confirmed = 0
    for knot in range(1, len(knots)):
        boxes[knot] = _carried(boxes[knot - 1], tracks, knots[knot - 1], knots[knot])
        if (match := _match(boxes[knot], first[TRACK], found[knot])) is not None:
            # The drift since the last detection built up gradually, and so is taken out gradually.
            boxes[confirmed : knot + 1] += np.linspace(0, match - boxes[knot], knot + 1 - confirmed)
            confirmed = knot
    # A numbered track says when its person leaves.
    stop = confirmed + 2 if first[TRACK] >= 0 else len(knots)
    return Tracklet(knots[:stop], boxes[:stop].clip(0, 1), float(first[SCORE]))


def start_tracklets(
    found: TimedFeatures, tracks: TimedFeatures, start: float, end: float, limit: int = 5
) -> list[Tracklet]:
    """Follow the best detections at `start` until `end`.

    A box moves with the trajectories inside it, and settles on each later detection that continues it.

    Args:
        found: Detections from `start` to `end`, at any intervals.
        tracks: Trajectories over the same time. Without any, boxes move only between detections.
        start: Seconds.
        end: Seconds.
        limit: The most tracklets, after non-maximum suppression.
    """
    knots = np.linspace(start, end, max(1, ceil((end - start) / KNOT_SECONDS - 0.1)) + 1)
    at_knots = [_at(found, knot) for knot in knots]
    if not len(first := at_knots[0]):
        return []
    # Boxes with different numbers are different people, however much they overlap.
    numbered = (first[:, TRACK] >= 0).all()
    best = suppress(first[:, BOX], first[:, SCORE], 1.0 if numbered else MAX_OVERLAP, limit)
    return [_follow(first[row], knots, at_knots, tracks) for row in best]
