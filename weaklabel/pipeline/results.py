"""What a `VideoTagger` returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weaklabel.datatypes import Scores, Segment
from weaklabel.metrics import average_precision


@dataclass(frozen=True)
class Analysis:
    """All that one pass over some videos finds.

    Attributes:
        segments: The finds that a person would accept, by video and then by time.
        candidates: Those and the weak ones, as mean average precision needs.
        failures: Why each video that could not be read failed.
    """

    scores: Scores
    segments: list[Segment]
    candidates: list[Segment]
    failures: dict[str, str]

    def search(self, alternatives: list[dict[int, bool]]) -> "list[Hit]":
        """The readable videos, best first, by the probability of their likeliest alternative."""
        best: dict[tuple[str, str], Segment] = {}
        for segment in sorted(self.candidates, key=lambda segment: segment.score):
            best[segment.video, segment.tag] = segment
        hits = []
        for video, values in zip(self.scores.videos, self.scores.values, strict=True):
            if video in self.failures:
                continue
            chances = [
                np.prod([values[i] if on else 1 - values[i] for i, on in terms.items()])
                for terms in alternatives
            ]
            wanted = [
                (video, self.scores.names[i]) for i, on in alternatives[np.argmax(chances)].items() if on
            ]
            hits.append(Hit(video, float(max(chances)), [best[key] for key in wanted if key in best]))
        return sorted(hits, key=lambda hit: -hit.score)


class Hit(NamedTuple):
    """A video that a search found, with the best segment of each name that was asked for."""

    video: str
    score: float
    segments: list[Segment]


class Quality(NamedTuple):
    """How well one name is told.

    Attributes:
        examples: The videos that show it.
        average_precision: From 0 to 1.
        chance: The average precision of guessing: the share of the labelled videos that show it.
    """

    name: str
    kind: str
    examples: int
    average_precision: float
    chance: float


def qualities(scores: Scores, labels: np.ndarray) -> list[Quality]:
    """Each name's quality, given (videos, names) labels."""
    examples = (labels == 1).sum(axis=0)
    chances = examples / np.maximum((~np.isnan(labels)).sum(axis=0), 1)
    columns = (examples, average_precision(labels, scores.values), chances)
    return [
        Quality(*row) for row in zip(scores.names, scores.kinds, *(c.tolist() for c in columns), strict=True)
    ]
