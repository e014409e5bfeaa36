"""What the benchmarks on real video share: training on one part of a set, and measuring on another."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figure
from weaklabel import VideoTagger
from weaklabel.files import read_labels, read_segments
from weaklabel.folds import assign_folds
from weaklabel.labels import Labels
from weaklabel.pipeline.config import ConfigSource
from weaklabel.pipeline.evaluation import segment_measures, tag_measures, true_labels

SEEDS = (0, 1, 2)
TITLES = {"tag_map": "tag mAP", "segment_map@0.5": "segment mAP@0.5", "segment_map@0.7": "segment mAP@0.7"}


def trained(folder: Path, config: ConfigSource = "default", seed: int = 0) -> VideoTagger:
    """A model of the tags in the folder's train.csv."""
    table = read_labels(folder / "train.csv")
    return VideoTagger(config, random_state=seed).fit(table.videos, table.tags, groups=table.groups)


def measured(tagger: VideoTagger, folder: Path) -> dict[str, float]:
    """What `weaklabel evaluate` prints for the folder's test.csv and test-segments.csv, in per cent."""
    table = read_labels(folder / "test.csv")
    analysis = tagger.analyze(table.videos)
    measures = tag_measures(analysis.scores, true_labels(analysis.scores, table))
    measures |= segment_measures(analysis, read_segments(folder / "test-segments.csv"))
    return {name: 100 * value for name, value in measures.items()}


def averaged(runs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    runs = list(runs)
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def clip_accuracy(config: ConfigSource = "default", seed: int = 0, n_folds: int = 4) -> float:
    """The per cent of `interactions` clips whose top tag is right, in folds that keep each group whole."""
    table = read_labels(DATA / "interactions" / "videos.csv")
    videos, truth, groups = np.array(table.videos), table.tags.matrix, np.array(table.groups)
    folds, right = assign_folds(truth, n_folds, np.unique(groups, return_inverse=True)[1], seed), 0.0
    for held in (folds == fold for fold in range(n_folds)):
        tags = Labels(table.tags.names, truth[~held])
        tagger = VideoTagger(config, random_state=seed).fit(videos[~held], tags, groups=groups[~held])
        top = tagger.predict_proba(videos[held]).argmax(axis=1)
        right += table.tags.aligned(tagger.classes_).matrix[held, top].sum()
    return 100 * right / len(videos)


def figures(case: str, measures: Mapping[str, float], *targets: float | None) -> Iterator[Figure]:
    """The measures in `TITLES`, with the least that the first few should reach."""
    least = dict(zip(TITLES, targets, strict=False))
    for name, title in TITLES.items():
        yield Figure(f"{case}: {title}", measures[name], "%", at_least=least.get(name))
