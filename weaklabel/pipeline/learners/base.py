"""The learner interface."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.config import ChannelConfig
from weaklabel.state import Stateful

Choice = dict[str, float]


class Run(NamedTuple):
    """The seed of a fit, and the workers that it may use."""

    seed: int
    n_jobs: int | None


class Doubts(NamedTuple):
    """What is known of labels that were inferred from text.

    Attributes:
        sure: The labels that are beyond doubt, with NaN elsewhere.
        text: (bags, d) features of the descriptions.
    """

    sure: np.ndarray
    text: np.ndarray


class Learner(Stateful):
    """Built from the channels' configurations and its own keyword settings. An unfitted one must pickle."""

    def __init__(self, channels: Mapping[str, ChannelConfig]) -> None:
        self.channels = channels

    def options(self, bag: VideoBag) -> dict[str, list[float]]:
        """The values among which cross-validation chooses, for bags like this one. The first is preferred."""
        return {}

    def revised(self, choice: Choice, held_out: Sequence[Findings], supervision: Supervision) -> Choice:
        """The first choice, corrected by what cross-validation found with it."""
        return choice

    def fit(self, bags: Sequence[VideoBag], supervision: Supervision, choice: Choice, run: Run) -> Self:
        """Learn, with one value for each of `options`."""
        raise NotImplementedError

    def score(self, bag: VideoBag) -> Findings:
        raise NotImplementedError

    def select(
        self, bags: Sequence[VideoBag], pool: Supervision, doubts: Doubts, groups: np.ndarray, run: Run
    ) -> Supervision:
        """The labels worth training on, of a pool that was inferred from text."""
        return pool
