"""A channel's features cut into passages of fixed length: the unit that is cached and streamed.

Features from the cache and from a fresh decode come in the same passages, so they give the same results.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.state import Arrays

PASSAGE_SECONDS = 4.0
NOTHING = TimedFeatures.unplaced(np.empty(0), np.empty((0, 0), np.float32))


def joined(parts: list[TimedFeatures]) -> TimedFeatures:
    """The rows of `parts`, of which the empty ones may have any width."""
    parts = [part for part in parts if len(part)] or [NOTHING]
    return parts[0] if len(parts) == 1 else TimedFeatures.join(parts)


def pack(features: TimedFeatures, bulky: bool) -> Arrays:
    """A passage as it is stored. Bulky values become 256 levels of each column's range."""
    if not len(features):
        return {}
    arrays = {"seconds": features.seconds, "places": features.places}
    if not bulky:
        return arrays | {"values": features.values.astype(np.float32)}
    low = features.values.min(axis=0)
    step = np.maximum((features.values.max(axis=0) - low) / 255, np.float32(1e-12))
    levels = features.values - low
    levels /= step
    return arrays | {"values": np.rint(levels, out=levels).astype(np.uint8), "range": np.stack([low, step])}


def unpack(arrays: Mapping[str, np.ndarray]) -> TimedFeatures:
    if not arrays:
        return NOTHING
    values = arrays["values"].astype(np.float32, copy=False)
    if "range" in arrays:
        low, step = arrays["range"]
        values *= step
        values += low
    return TimedFeatures(arrays["seconds"], arrays["places"], values)


class PassageCutter:
    """Collects a scan's features, and queues each passage in `ready`, packed, once it is complete."""

    def __init__(self, bulky: bool) -> None:
        self.ready: deque[Arrays] = deque()
        self._bulky = bulky
        self._waiting: list[TimedFeatures] = []
        self._start = 0.0

    def add(self, features: TimedFeatures | None) -> None:
        if features is not None:
            self._waiting.append(features)

    def cut_until(self, seconds: float) -> None:
        """Complete the passages that end before `seconds`."""
        while self._start + PASSAGE_SECONDS < seconds:
            self._cut(self._start + PASSAGE_SECONDS)

    def finish(self, duration: float) -> None:
        """Complete the rest. Features after the last frame, such as trailing sound, join the last passage."""
        self.cut_until(duration)
        self._cut(duration, last=True)

    def _cut(self, end: float, last: bool = False) -> None:
        waiting = joined(self._waiting)
        order = np.argsort(waiting.seconds, kind="stable")
        count = len(order) if last else np.searchsorted(waiting.seconds[order], end)
        passage, self._waiting = waiting[order[:count]], [waiting[order[count:]]]
        np.clip(passage.seconds, self._start, np.nextafter(end, 0), out=passage.seconds)
        self.ready.append(pack(passage, self._bulky))
        self._start += PASSAGE_SECONDS
