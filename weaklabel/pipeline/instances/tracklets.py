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
# A segment needs this much video after its start, unless it is the first.
MIN_SECONDS = 0.75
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
        for segment in count():
            start = segment * self._step
            if segment and timeline.reach(start + MIN_SECONDS) < start + MIN_SECONDS:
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
        tracklets = [_tracklet(region) for region in bag.regions]
        strengths = probabilities / np.maximum(probabilities.max(axis=0, initial=0), 1e-300)
        finds = []
        for chain in link(tracklets):
            middles = np.array([tracklets[row].seconds[[0, -1]].mean() for row in chain])
            edges = [
                bag.regions[chain[0]].start,
                *(middles[1:] + middles[:-1]) / 2,
                bag.regions[chain[-1]].end,
            ]
            for name, curve in enumerate(strengths[chain].T):
                for first, stop in np.flatnonzero(np.diff(curve >= 0.5, prepend=False, append=False)).reshape(
                    -1, 2
                ):
                    rows = chain[first:stop]
                    path = mean_path([tracklets[row] for row in rows], edges[first], edges[stop])
                    region = Region(edges[first], edges[stop], path, curve[first:stop].max() * shown[name])
                    role = None
                    if name < n_actions < len(shown):
                        votes = probabilities[rows, name] @ probabilities[rows, n_actions:]
                        role = n_actions + int(votes.argmax())
                    finds.append(Find(name, region, True, role))
        return finds


def _tracklet(region: Region) -> Tracklet:
    assert region.boxes is not None
    return Tracklet(region.boxes[:, 0], region.boxes[:, 1:], region.score)
