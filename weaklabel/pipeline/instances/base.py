"""The instances interface."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weaklabel.datatypes import Segment
from weaklabel.pipeline.bags import Region, VideoBag
from weaklabel.pipeline.config import ChannelConfig
from weaklabel.pipeline.encoders import Encoder
from weaklabel.pipeline.timeline import Timeline


class Find(NamedTuple):
    """One occurrence of one name.

    Attributes:
        name: The name's column.
        region: When and where; its score, from 0 to 1, ranks it among the name's finds in all videos.
        accepted: Whether a person would want it listed, given that the video does show the name.
        role: The column of the actor's role.
    """

    name: int
    region: Region
    accepted: bool
    role: int | None = None

    def segment(
        self, video: str, size: tuple[int, int], names: Sequence[str], kinds: Sequence[str]
    ) -> Segment:
        """The find with its names spelled out and its boxes in pixels."""
        start, end, boxes, score = self.region
        role = None if self.role is None else names[self.role]
        pixels = None if boxes is None else boxes * [1, *size, *size]
        return Segment(
            video, names[self.name], float(start), float(end), float(score), kinds[self.name], role, pixels
        )


class Instances:
    """Cuts a video into instances, and joins their scores back into finds."""

    def check_channels(self, channels: Mapping[str, ChannelConfig]) -> None:
        """Refuse channels that these instances cannot be cut from."""

    def pool(
        self, timeline: Timeline, encoders: Mapping[str, Encoder]
    ) -> Iterator[tuple[Region, dict[str, np.ndarray]]]:
        """Each instance, with every encoder's statistics of its channel's features there."""
        raise NotImplementedError

    def keep(self, regions: Sequence[Region], duration: float) -> Sequence[int]:
        """Which of the pooled instances make the bag."""
        return range(len(regions))

    def finds(
        self, bag: VideoBag, probabilities: np.ndarray, shown: np.ndarray, n_actions: int
    ) -> list[Find]:
        """Candidates for every name.

        Args:
            bag: The video.
            probabilities: (instances, names), the actions before the roles.
            shown: (names,) the calibrated probability that the video shows each.
            n_actions: How many of the names are actions.
        """
        raise NotImplementedError
