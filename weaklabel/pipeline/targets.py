"""What a fit is asked to learn, gathered from tags, roles, descriptions and events."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from weaklabel.errors import InputError
from weaklabel.labels import Labels, Row
from weaklabel.pipeline.learners.base import Doubts

Names = Iterable[str] | Mapping[str, Sequence[str]]
logger = logging.getLogger("weaklabel")


@dataclass(frozen=True)
class Targets:
    """Labels for the training videos.

    Attributes:
        names: The actions, then the roles, then the events.
        kinds: "action", "role" or "event", for each name.
        labels: (videos, names) of 1, 0 or NaN.
        doubts: Given if the labels were inferred from text; its columns are the actions and roles.
    """

    names: list[str]
    kinds: list[str]
    labels: np.ndarray
    doubts: Doubts | None = None

    @classmethod
    def join(cls, n_videos: int, by_kind: Mapping[str, Labels | None]) -> "Targets":
        parts = {kind: labels for kind, labels in by_kind.items() if labels is not None}
        for kind, labels in parts.items():
            check_length(f"{kind} labels", labels.matrix, n_videos)
        return cls(
            [name for labels in parts.values() for name in labels.names],
            [kind for kind, labels in parts.items() for _ in labels.names],
            np.hstack([np.empty((n_videos, 0)), *(labels.matrix for labels in parts.values())]),
        )

    def learnable(self, videos: np.ndarray) -> "Targets":
        """The targets of some videos, less the names that none of them shows."""
        labels = self.labels[videos]
        shown = (labels == 1).any(axis=0)
        if not shown.any():
            raise InputError("there is nothing to learn: no training video has a tag")
        if not (shown & (labels == 0).any(axis=0)).any():
            raise InputError("there is nothing to tell apart: add videos that are known to lack the tags")
        if not shown.all():
            unseen = ", ".join(repr(self.names[column]) for column in np.flatnonzero(~shown))
            logger.warning("no training video is known to show %s: left out of the model", unseen)
        names, kinds = ([each[i] for i in np.flatnonzero(shown)] for each in (self.names, self.kinds))
        targets = Targets(names, kinds, labels[:, shown])
        if self.doubts is None:
            return targets
        sure, text = self.doubts
        return replace(targets, doubts=Doubts(sure[videos][:, shown[: sure.shape[1]]], text[videos]))


def check_length(what: str, rows: Sequence[object] | np.ndarray, n_videos: int) -> None:
    if isinstance(rows, str) or len(rows) != n_videos:
        raise InputError(
            f"there are {n_videos} videos, but {1 if isinstance(rows, str) else len(rows)} {what}"
        )


def as_labels(rows: Labels | Iterable[Row] | None, names: Iterable[str] | None = None) -> Labels | None:
    """Labels from what a user gave, kept to `names` if they gave those too."""
    if rows is None:
        return None
    labels = rows if isinstance(rows, Labels) else Labels.from_lists(rows)
    return labels if names is None else labels.aligned(list(names))


def event_labels(events: Iterable[str | None] | None) -> Labels | None:
    """One column an event; a video with none lacks them all."""
    return None if events is None else Labels.from_lists([[event] if event else [] for event in events])


def as_groups(groups: Sequence[object] | None, videos: np.ndarray, n_videos: int) -> np.ndarray | None:
    """The groups of some of the videos, if the user gave any."""
    if groups is None:
        return None
    check_length("groups", groups, n_videos)
    names = np.array([str(group) for group in groups])[videos]
    if len(set(names)) < 2:
        raise InputError("cross-validation needs videos from at least two groups")
    return names
