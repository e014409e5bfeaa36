"""A video as learners see it, and what they make of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weaklabel.state import Arrays, nest, unnest


class Region(NamedTuple):
    """Where an instance is.

    Attributes:
        boxes: (n, 5) rows of seconds, left, top, right, bottom, as fractions of the frame; None for all.
        score: How sure its detector was.
    """

    start: float
    end: float
    boxes: np.ndarray | None = None
    score: float = 1.0


@dataclass(frozen=True)
class VideoBag:
    """A video's instances, of which there may be none.

    Attributes:
        size: The displayed width and height.
        features: For each channel used for actions or roles, (instances, d).
        whole: For each global channel, (d,).
        looks: A few thumbnails, one a row, for telling look-alike videos.
    """

    duration: float
    size: tuple[int, int]
    regions: list[Region]
    features: dict[str, np.ndarray]
    whole: dict[str, np.ndarray]
    looks: np.ndarray

    def to_arrays(self) -> Arrays:
        boxes = [np.empty((0, 5)) if region.boxes is None else region.boxes for region in self.regions]
        rows = [(r.start, r.end, r.score, len(box)) for r, box in zip(self.regions, boxes, strict=True)]
        arrays = {"extent": np.array([self.duration, *self.size]), "regions": np.reshape(rows, (-1, 4))}
        arrays["boxes"] = np.concatenate([np.empty((0, 5)), *boxes])
        arrays["looks"] = self.looks
        return arrays | nest("features", self.features) | nest("whole", self.whole)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "VideoBag":
        duration, width, height = arrays["extent"].tolist()
        regions, first = [], 0
        for start, end, score, n_boxes in arrays["regions"].tolist():
            boxes = arrays["boxes"][first : (first := first + int(n_boxes))]
            regions.append(Region(start, end, boxes if n_boxes else None, score))
        features, whole = unnest("features", arrays), unnest("whole", arrays)
        return cls(duration, (int(width), int(height)), regions, features, whole, arrays["looks"])


class Findings(NamedTuple):
    """A learner's scores for one bag. Columns are the actions, then any roles.

    Attributes:
        video: (names,) scores on any scale, higher meaning likelier; calibration suits log-odds best.
        instances: (instances, names) probabilities.
    """

    video: np.ndarray
    instances: np.ndarray


class Supervision(NamedTuple):
    """Labels of 1, 0 or NaN for some bags. Columns are the actions, then any roles.

    Attributes:
        weights: How much each bag counts.
    """

    labels: np.ndarray
    n_actions: int
    weights: np.ndarray

    def of(self, rows: list[int]) -> "Supervision":
        return Supervision(self.labels[rows], self.n_actions, self.weights[rows])
