"""Instances that are people, or moving things, followed for a short while."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import count, groupby
from math import ceil, floor

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError
from weaklabel.pipeline.bags import Region, VideoBag
from weaklabel.pipeline.config import ChannelConfig
from weaklabel.pipeline.encoders import Encoder
from weaklabel.pipeline.instances.base import Find, Instances
from weaklabel.pipeline.passages import joined
from weaklabel.pipeline.settings import require_positive
from weaklabel.pipeline.timeline import Timeline
from weaklabel.tracklets import Tracklet, link, mean_path, moving_regions, start_tracklets
from weaklabel.tracklets.regions import REACH_SECONDS
from weaklabel.tracklets.tracking import KNOT_SECONDS

# The paper keeps the best 50 tracklets of 20 segments; a longer video keeps `best` of every 20.
SEGMENTS_A_BLOCK = 20
# Features this far outside a box, as a share of its size, still belong to it: limbs outrun their box.
MARGIN = 0.1
# Any segment but the first needs this much video after its start, or this share of a shorter tracklet.
MIN_SECONDS = 0.75
# Probabilities only rank tracklets, so each is measured against the video's best. One that its neighbours in
# time do not confirm needs more.
MIN_STRENGTH, MIN_LONE_STRENGTH = 0.25, 0.75
MOTION_CHANNELS, BOX_CHANNELS = ("trajectories",), ("people", "tracks")


class Tracklets(Instances):
    """A segment begins every `step` seconds, and its best boxes are followed for `seconds`.

    Args:
        boxes: The channel that gives boxes. Without one, they are the moving regions of `motion`.
        motion: The channel of trajectories that boxes move with.
        per_segment: The most tracklets that one segment starts.
        best: The most that are kept of every 20 segments.
    """

    def __init__(
        self,
        *,
        boxes: str | None = None,
        motion: str = "motion",
        step: float = 0.5,
        seconds: float = 1.0,
        per_segment: int = 5,
        best: int = 50,
    ) -> None:
        require_positive(step=step, seconds=seconds, per_segment=per_segment, best=best)
        if not KNOT_SECONDS <= step <= seconds:
            raise InputError(
                f"tracklets need a step from {KNOT_SECONDS} to their {seconds} seconds, not {step}"
            )
        self._boxes, self._motion = boxes, motion
        self._step, self._seconds, self._per_segment, self._best = step, seconds, per_segment, best

    def check_channels(self, channels: Mapping[str, ChannelConfig]) -> None:
        for setting, name, kinds in (
            ("motion", self._motion, MOTION_CHANNELS),
            ("boxes", self._boxes, BOX_CHANNELS),
        ):
            if name is not None and (name not in channels or channels[name].features.type not in kinds):
                raise InputError(
                    f"instances.{setting} must name a channel of {' or '.join(kinds)}, not {name!r}"
                )
        for name, channel in channels.items():
            if channel.features.type in BOX_CHANNELS and name != self._boxes:
                raise InputError(
                    f"the boxes of channel {name!r} would go unused: set instances.boxes to {name}"
                )

    def _detections(self, timeline: Timeline) -> Callable[[float, float], TimedFeatures]:
        """A function that gives the detections between two times."""
        if self._boxes is not None:
            return partial(timeline.between, self._boxes)

        @lru_cache(ceil((self._step + self._seconds) / KNOT_SECONDS) + 2)
        def at(knot: int) -> TimedFeatures:
            seconds = knot * KNOT_SECONDS
            tracks = timeline.between(self._motion, seconds - REACH_SECONDS, seconds + REACH_SECONDS)
            return moving_regions(tracks, seconds, timeline.size[0] / timeline.size[1])

        def between(start: float, end: float) -> TimedFeatures:
            return joined([at(knot) for knot in range(ceil(start / KNOT_SECONDS), ceil(end / KNOT_SECONDS))])

        return between

    def pool(
        self, timeline: Timeline, encoders: Mapping[str, Encoder]
    ) -> Iterator[tuple[Region, dict[str, np.ndarray]]]:
        detections, slack = self._detections(timeline), KNOT_SECONDS / 2
        needed = MIN_SECONDS * min(1, self._seconds)
        for segment in count():
            start = segment * self._step
            if segment and timeline.reach(start + needed) < start + needed:
                return
            timeline.forget(start - slack - REACH_SECONDS)
            if not len(first := detections(start - slack, start + self._step - slack)):
                continue
            start = max(start, first.seconds[np.abs(first.seconds - start).argmin()].item())
            if (end := timeline.reach(start + self._seconds)) <= start:
                return
            features = {name: timeline.between(name, start, end) for name in {self._motion, *encoders}}
            found = detections(start - slack, end + slack)
            for tracklet in start_tracklets(found, features[self._motion], start, end, self._per_segment):
                statistics = {
                    name: encoder.statistics(features[name][tracklet.holds(features[name], MARGIN)])
                    for name, encoder in encoders.items()
                }
                path = np.column_stack([tracklet.seconds, tracklet.boxes])
                yield Region(start, tracklet.seconds[-1].item(), path, tracklet.score), statistics

    def keep(self, regions: Sequence[Region], duration: float) -> Sequence[int]:
        block_seconds = SEGMENTS_A_BLOCK * self._step
        kept: list[int] = []
        for block, rows in groupby(
            range(len(regions)), lambda row: floor(regions[row].start / block_seconds)
        ):
            quota = ceil(self._best * min(1, duration / block_seconds - block))
            kept += sorted(rows, key=lambda row: -regions[row].score)[:quota]
        return sorted(kept)

    def finds(
        self, bag: VideoBag, probabilities: np.ndarray, shown: np.ndarray, n_actions: int
    ) -> list[Find]:
        strengths = probabilities / np.maximum(probabilities.max(axis=0, initial=0), 1e-300)
        tracklets, finds = [_tracklet(region) for region in bag.regions], []
        for chain in link(tracklets):
            middles = np.array([tracklets[row].seconds[[0, -1]].mean() for row in chain])
            between = (middles[1:] + middles[:-1]) / 2
            edges = [bag.regions[chain[0]].start, *between, bag.regions[chain[-1]].end]
            for name, first, stop in _runs(strengths[chain].T >= MIN_STRENGTH):
                rows, start, end = chain[first:stop], edges[first], edges[stop]
                path = mean_path([tracklets[row] for row in rows], start, end)
                strength, role = strengths[rows, name].max(), None
                if name < n_actions < len(shown):
                    votes = probabilities[rows, name] @ probabilities[rows, n_actions:]
                    role = n_actions + int(votes.argmax())
                accepted = len(rows) > 1 or strength >= MIN_LONE_STRENGTH
                finds.append(Find(name, Region(start, end, path, strength * shown[name]), accepted, role))
        return finds


def _runs(flags: np.ndarray) -> list[list[int]]:
    """The row, first column and stop of each run of True along a row."""
    changes = np.argwhere(np.diff(flags, prepend=False, append=False))
    return np.column_stack([changes[::2], changes[1::2, 1]]).tolist()


def _tracklet(region: Region) -> Tracklet:
    assert region.boxes is not None
    return Tracklet(region.boxes[:, 0], region.boxes[:, 1:], region.score)
