"""Instances that are short, overlapping stretches of the whole frame."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np

from weaklabel.pipeline.bags import Region, VideoBag
from weaklabel.pipeline.encoders import Encoder
from weaklabel.pipeline.instances.base import Find, Instances
from weaklabel.pipeline.settings import require_positive
from weaklabel.pipeline.timeline import Timeline


class Snippets(Instances):
    """A snippet begins every `step` seconds, and lasts `steps` of them."""

    def __init__(self, *, step: float = 0.5, steps: int = 2) -> None:
        require_positive(step=step, steps=steps)
        self._step, self._steps = step, steps

    def pool(
        self, timeline: Timeline, encoders: Mapping[str, Encoder]
    ) -> Iterator[tuple[Region, dict[str, np.ndarray]]]:
        # Statistics add up, so each feature is encoded once however much the snippets overlap.
        window: deque[dict[str, np.ndarray]] = deque(maxlen=self._steps)
        for number in count():
            start, end = number * self._step, (number + 1) * self._step
            reached = timeline.reach(end + self._step)
            # A remainder of under half a step joins the step before it.
            if last := reached < end + self._step / 2:
                end = reached
            window.append(
                {name: encoders[name].statistics(timeline.between(name, start, end)) for name in encoders}
            )
            timeline.forget(end)
            if last or len(window) == self._steps:
                sums = {name: np.sum([step[name] for step in window], axis=0) for name in encoders}
                yield Region((number + 1 - len(window)) * self._step, end), sums
            if last:
                return

    def finds(
        self, bag: VideoBag, probabilities: np.ndarray, shown: np.ndarray, n_actions: int
    ) -> list[Find]:
        middles = np.array([(region.start + region.end) / 2 for region in bag.regions])
        edges = np.concatenate([[0], (middles[1:] + middles[:-1]) / 2, [bag.duration]])
        finds = []
        for name, curve in enumerate(probabilities.T):
            high = curve >= curve.max() / 2
            for first, stop in np.flatnonzero(np.diff(high, prepend=False, append=False)).reshape(-1, 2):
                region = Region(edges[first], edges[stop], score=(curve[first:stop].mean() + shown[name]) / 2)
                finds.append(Find(name, region, accepted=True))
        return finds
