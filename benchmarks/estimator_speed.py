"""The speed of the estimators and extractors from Python.

CPU seconds on one core with default settings, on a small input and a large one. Counts, bags and descriptors
are generated with planted structure, descriptions are from ActivityNet Captions (Krishna et al., 2017), and
frames are the first 30 of a `sports` video, enlarged for 1080p.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from benchmarks import activitynet
from benchmarks.harness import DATA, Figure, best_seconds
from weaklabel import features, topics
from weaklabel.crf import ActionRoleCRF
from weaklabel.events import EventClassifier
from weaklabel.text import DescriptionLabeler
from weaklabel.video import read_frames

N_TAGS = 10
Jobs = Iterator[tuple[str, Callable[[], object]]]


def _tags(random: np.random.Generator, count: int) -> np.ndarray:
    return np.maximum(random.random((count, N_TAGS)) < 0.1, np.eye(N_TAGS)[np.arange(count) % N_TAGS])


def _topic_models(random: np.random.Generator, count: int) -> Jobs:
    tags, words = _tags(random, count), random.dirichlet(np.full(1000, 0.05), N_TAGS)
    mixtures = (tags + 0.2) @ words
    counts = sparse.csr_array(random.multinomial(200, mixtures / mixtures.sum(axis=1, keepdims=True)))
    for model in (topics.LDA(), topics.VTT(), topics.CorrLDA(), topics.MultiLabelSVM()):
        name = f"`{type(model).__name__}`, {count:,} documents of 200 tokens"
        yield f"{name}: fit", lambda model=model: model.fit(counts, tags)
        apply = getattr(model, "predict_proba", None) or model.transform
        yield f"{name}: {apply.__name__}", lambda apply=apply: apply(counts)


def _bag_models(random: np.random.Generator, count: int) -> Jobs:
    tags, centres = _tags(random, count), random.standard_normal((N_TAGS, 100))
    bags = [random.standard_normal((25, 100)) for _ in tags]
    for bag, row in zip(bags, tags, strict=True):
        bag[: int(row.sum())] += centres[row == 1]
    model, name = ActionRoleCRF(), f"`ActionRoleCRF`, {count:,} bags of 25 × 100"
    yield f"{name}: fit", lambda: model.fit(bags, tags)
    yield f"{name}: predict_proba", lambda: model.predict_proba(bags)
    channels, events = {"mean": np.array([bag.mean(axis=0) for bag in bags])}, np.arange(count) % 5
    yield f"`EventClassifier`, {count:,} videos: fit", lambda: EventClassifier().fit(channels, events, tags)


def _vocabularies(random: np.random.Generator, count: int) -> Jobs:
    rows = (
        random.standard_normal((count, 96), np.float32)
        + random.random((50, 96), np.float32)[np.arange(count) % 50]
    )
    for model in (features.Codebook(), features.FisherVector()):
        name = f"`{type(model).__name__}`, {count:,} × 96"
        yield f"{name}: fit", lambda model=model: model.fit(rows)
        yield f"{name}: transform", lambda model=model: model.transform([rows])


def _labelling(random: np.random.Generator, count: int) -> Jobs:
    corpus = activitynet.whole("val")
    rows = random.permutation(len(corpus.descriptions))[:count]
    names = [name for name, shown in zip(corpus.names, corpus.truth[rows].any(axis=0), strict=True) if shown]
    texts = [corpus.descriptions[row] for row in rows]
    yield f"`DescriptionLabeler`, {count:,} descriptions: fit", lambda: DescriptionLabeler(names).fit(texts)


def _extractors(random: np.random.Generator, rows: int) -> Jobs:
    video = min((DATA / "sports" / "test").iterdir())
    frames = np.array([frame.gray for frame in islice(read_frames(video, short_side=rows), 30)])
    for name in ("dense_trajectories", "improved_trajectories", "hog3d", "stip"):
        yield f"`{name}`, 30 frames of {rows}p", lambda name=name: getattr(features, name)(frames)


def run() -> Iterator[Figure]:
    for jobs, sizes in {
        _topic_models: (100, 4000),
        _bag_models: (50, 4000),
        _vocabularies: (5000, 1_000_000),
        _labelling: (150, 5000),
        _extractors: (240, 1080),
    }.items():
        for size in sizes:
            for name, job in jobs(np.random.default_rng(0), size):
                yield Figure(name, best_seconds(job, 1), "s")
