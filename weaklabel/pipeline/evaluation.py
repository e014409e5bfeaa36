"""Measuring an analysis against the truth."""

from collections.abc import Sequence

import numpy as np

from weaklabel import metrics
from weaklabel.datatypes import Scores, Segment
from weaklabel.errors import InputError
from weaklabel.files import LabelTable, video_key
from weaklabel.labels import name_key
from weaklabel.pipeline.results import Analysis
from weaklabel.pipeline.targets import event_labels

OVERLAPS = (0.3, 0.5, 0.7)


def true_labels(scores: Scores, table: LabelTable) -> np.ndarray:
    """The table's labels in the rows and columns of `scores`; NaN where it is silent or the video unread."""
    rows = {video_key(video): row for row, video in enumerate(table.videos)}
    places = np.array([rows.get(video_key(video), -1) for video in scores.videos])
    truth = np.full(scores.values.shape, np.nan)
    for kind, labels in {
        "action": table.tags,
        "role": table.roles,
        "event": event_labels(table.events),
    }.items():
        columns = np.flatnonzero(np.array(scores.kinds) == kind)
        if labels is not None:
            truth[:, columns] = labels.aligned([scores.names[column] for column in columns]).matrix[places]
    truth[(places < 0) | np.isnan(scores.values).all(axis=1)] = np.nan
    return truth


def tag_measures(scores: Scores, truth: np.ndarray) -> dict[str, float]:
    """Mean average precision and F1 for each kind of name, and the VTT paper's measures for the tags."""
    measures = {}
    for kind in dict.fromkeys(scores.kinds):
        columns = (np.array(scores.kinds) == kind) & (truth == 1).any(axis=0)
        if not columns.any():
            continue
        labels, values, said = truth[:, columns], scores.values[:, columns], scores.predicted[:, columns]
        prefix = "tag" if kind == "action" else kind
        measures[f"{prefix}_map"] = metrics.mean_average_precision(labels, values)
        measures[f"{prefix}_f1"] = metrics.f_measure(labels.T, said.T)
        if kind == "action":
            measures |= metrics.annotation_measures(labels, values)
    return measures


def segment_measures(analysis: Analysis, truth: Sequence[Segment]) -> dict[str, float]:
    """Segment mAP over the videos that were read and the names that the model knows."""
    videos = {video_key(video): video for video in analysis.scores.videos if video not in analysis.failures}
    names = {name_key(name): name for name in analysis.scores.names}
    known = [
        each._replace(video=videos[key], tag=names[name_key(each.tag)])
        for each in truth
        if (key := video_key(each.video)) in videos and name_key(each.tag) in names
    ]
    if not known:
        raise InputError(
            "none of the true segments has both one of these videos and one of the model's names"
        )
    return {
        f"segment_map@{least}": metrics.segment_map(known, analysis.candidates, least) for least in OVERLAPS
    }
