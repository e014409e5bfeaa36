"""The instances interface."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weaklabel.pipeline.bags import Region, VideoBag
from weaklabel.pipeline.encoders import Encoder
from weaklabel.pipeline.timeline import Timeline


class Find(NamedTuple):
    """One occurrence of one name.

    Attributes:
        name: The name's column.
        region: When and where; its score, from 0 to 1, says how strong it is beside the video's other finds.
        accepted: Whether a person would want it listed, given that the video does show the name.
        role: The column of the actor's role.
    """

    name: int
    region: Region
    accepted: bool
    role: int | None = None


class Instances:
    """Cuts a video into instances, and joins their scores back into finds."""

    def pool(
        self, timeline: Timeline, encoders: Mapping[str, Encoder]
    ) -> Iterator[tuple[Region, dict[str, np.ndarray]]]:
        """Each instance, with every encoder's statistics of its channel's features there."""
        raise NotImplementedError

    def keep(self, regions: Sequence[Region], duration: float) -> Sequence[int]:
        """Which of the pooled instances make the bag."""
        return range(len(regions))

    def finds(self, bag: VideoBag, probabilities: np.ndarray, shown: np.ndarray, n_actions: int) -> list[Find]:
        """Candidates for every name.

        Args:
            bag: The video.
            probabilities: (instances, names), the actions before the roles.
            shown: (names,) the calibrated probability that the video shows each.
            n_actions: How many of the names are actions.
        """
        raise NotImplementedError
