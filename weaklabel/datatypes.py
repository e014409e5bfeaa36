"""The data that passes between weaklabel's layers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_NO_PLACE = np.array([0.5, 0.5, 0, 0], np.float32)


@dataclass(frozen=True)
class TimedFeatures:
    """What a channel found in a stretch of video, one row a feature.

    Attributes:
        seconds: (n,) float64, the middle of each feature's extent in time.
        places: (n, 4) float32: x and y as fractions of the displayed frame, then the motion along each in
            frame widths and heights a second (0 where the channel does not measure it). A feature of the
            whole frame, or of the sound, sits at the centre.
        values: (n, d) descriptors.
    """

    seconds: np.ndarray
    places: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: slice | np.ndarray) -> "TimedFeatures":
        return TimedFeatures(self.seconds[rows], self.places[rows], self.values[rows])

    @property
    def everywhere(self) -> np.ndarray:
        """Whether each feature is of the whole frame, or of the sound."""
        return (self.places == _NO_PLACE).all(axis=1)

    @classmethod
    def unplaced(cls, seconds: np.ndarray, values: np.ndarray) -> "TimedFeatures":
        """Features that have a time but no place in the frame."""
        places = np.tile(_NO_PLACE, (len(values), 1))
        return cls(np.asarray(seconds, np.float64), places, values)

    @classmethod
    def join(cls, parts: "list[TimedFeatures]") -> "TimedFeatures":
        """The rows of one or more parts, in order."""
        return cls(
            np.concatenate([part.seconds for part in parts]),
            np.concatenate([part.places for part in parts]),
            np.concatenate([part.values for part in parts]),
        )


class Segment(NamedTuple):
    """A stretch of one video that shows one tag.

    Attributes:
        video: The video's path, as it was given.
        tag: The name of the action or role.
        start: Seconds from the first frame.
        end: Seconds from the first frame.
        score: Higher is surer; true segments have 1.
        kind: "action" or "role".
        role: For an action found on a tracklet, its actor's role.
        boxes: For a find on a tracklet, (n, 5) rows of seconds, left, top, right, bottom, in pixels of the
            video as it is displayed.
    """

    video: str
    tag: str
    start: float
    end: float
    score: float = 1.0
    kind: str = "action"
    role: str | None = None
    boxes: np.ndarray | None = None


@dataclass(frozen=True)
class Scores:
    """How likely each video is to show each name.

    Attributes:
        videos: The videos' paths, as they were given.
        names: The actions, then any roles, then any events.
        kinds: "action", "role" or "event", for each name.
        values: (videos, names) probabilities; a row of NaN for a video that could not be read.
        predicted: (videos, names) booleans: whether the score passes the name's threshold.
    """

    videos: list[str]
    names: list[str]
    kinds: list[str]
    values: np.ndarray
    predicted: np.ndarray
