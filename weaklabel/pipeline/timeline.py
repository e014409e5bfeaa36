"""A video's features in time order, read only as far as somebody asks and forgotten once passed."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.pipeline.passages import joined


class Passage(NamedTuple):
    """Every channel's features up to `end` seconds, and the video's displayed width and height."""

    end: float
    size: tuple[int, int]
    features: dict[str, TimedFeatures]


class Timeline:
    """What `Instances` cut up.

    Attributes:
        size: The video's displayed width and height.
    """

    def __init__(self, passages: Iterator[Passage], on_passage: Callable[[Passage], None]) -> None:
        self._passages, self._on_passage = passages, on_passage
        self._held: deque[Passage] = deque()
        self._reached = 0.0
        self._advance()
        self.size = self._held[0].size

    def _advance(self) -> bool:
        if (passage := next(self._passages, None)) is None:
            return False
        self._on_passage(passage)
        self._held.append(passage)
        self._reached = passage.end
        return True

    def reach(self, seconds: float) -> float:
        """`seconds`, or the video's duration if it ends sooner."""
        while self._reached < seconds and self._advance():
            pass
        return min(seconds, self._reached)

    def between(self, channel: str, start: float, end: float) -> TimedFeatures:
        """A channel's features from `start` until `end`, in time order. An empty result has no width."""
        self.reach(end)
        parts = (passage.features[channel] for passage in self._held)
        return joined([part[slice(*np.searchsorted(part.seconds, [start, end]))] for part in parts])

    def forget(self, before: float) -> None:
        """Promise to ask for nothing before this time."""
        while self._held and self._held[0].end <= before:
            self._held.popleft()

    def finish(self) -> float:
        """Read to the end; return the duration."""
        while self._advance():
            self._held.clear()
        return self._reached
