"""Actions and roles from descriptions: the paper's ladder

These are the rungs of Tables 1 and 2 and Fig. 6 in the actions and roles paper, followed by our default and
by training on true tags. Each figure is mAP in per cent, with its standard deviation over three seeds. A seed
draws the topics, the folds and, for the tables, nine tenths of the training videos; the encoding stays fixed.
Features and learner are ours, not the paper's, and topics come from the training descriptions alone.

| rung | labels | model |
|---|---|---|
| global only | crude: present if the description has the name, else absent | linear SVM on mean features |
| simple PR | crude | CRF without the action × role term |
| full PR | crude | CRF |
| Wikipedia SR, topic SR | Eq. 5 on that relatedness | CRF |
| full model | topic SR | self-paced CRF |
| fusion | our relatedness | CRF |
| default | fusion | self-paced CRF |

**`sports`** is real footage as bags of snippets. It has no roles, so simple PR is full PR. **Generated** is
160 training and 120 test videos of two people with roles, as bags of tracklets. Roles are linked to actions,
and a quarter of the people are out of uniform.

**Fig. 6** adds the description to the CRF's global features, in training and at test time. `sports` has no
test descriptions, so on both sets these figures are by cross-validation over the training videos, against
their true tags.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.activitynet import read_table
from benchmarks.encoded import Encoded, generated, over_seeds, real
from benchmarks.harness import DATA, Figure
from benchmarks.videos import SEEDS
from weaklabel.files import read_labels
from weaklabel.folds import assign_folds
from weaklabel.metrics import mean_average_precision
from weaklabel.pipeline.bags import Supervision
from weaklabel.pipeline.descriptions import described_targets
from weaklabel.pipeline.learners.base import Doubts, Run
from weaklabel.pipeline.targets import Targets
from weaklabel.text import DescriptionLabeler

KINDS = ("action", "role")


def described(train: Encoded, measure: str, run: Run) -> Targets:
    """The labels that `fit` takes from the descriptions."""
    names = {kind: train.names(kind) or None for kind in KINDS}
    return described_targets(train.descriptions, names, dict.fromkeys(KINDS), {"measure": measure}, run)


def crf_scores(
    train: Encoded, test: Encoded, labels: np.ndarray, run: Run, doubts: Doubts | None = None, **settings: Any
) -> np.ndarray:
    """The test videos' scores. With `doubts`, training is self-paced."""
    part = train.config.learner
    learner = replace(part, settings=part.settings | settings).build(train.config.channels)
    supervision = Supervision(labels, len(train.names("action")), np.ones(len(labels)))
    if doubts is not None:
        supervision = learner.select(train.bags, supervision, doubts, train.groups, run)
    choice = {name: values[0] for name, values in learner.options(train.bags[0]).items()}
    learner.fit(train.bags, supervision, choice, run)
    return np.array([learner.score(bag).video for bag in test.bags])


def svm_scores(train: Encoded, test: Encoded, labels: np.ndarray) -> np.ndarray:
    seen, new = (
        normalize([bag.features["motion"].sum(axis=0) for bag in part.bags]) for part in (train, test)
    )
    svm = LinearSVC(class_weight="balanced", random_state=0)
    return np.column_stack([svm.fit(seen, column).decision_function(new) for column in labels.T])


def tables(train: Encoded, test: Encoded, wiki: DescriptionLabeler, run: Run) -> dict[str, np.ndarray]:
    """Each rung's scores for the test videos."""
    train = train.of(rows := train.most(run.seed))
    crude, topics, fusion = (described(train, measure, run) for measure in ("crude", "topics", "fusion"))
    crf = partial(crf_scores, train, test, run=run)
    simple = {"simple PR": crf(crude.labels, interaction=False)} if train.names("role") else {}
    return {
        "global only": svm_scores(train, test, crude.labels),
        **simple,
        "full PR": crf(crude.labels),
        "Wikipedia SR": crf(wiki.labels_[rows]),
        "topic SR": crf(topics.labels),
        "full model": crf(topics.labels, doubts=topics.doubts),
        "fusion": crf(fusion.labels),
        "default": crf(fusion.labels, doubts=fusion.doubts),
        "true tags": crf(train.labels(*KINDS)),
    }


def with_text(part: Encoded, text: np.ndarray) -> Encoded:
    centred = text - text.mean(axis=0)
    rows = centred / np.sqrt(centred.var(axis=0).sum())
    channel = replace(part.config.channels["motion"], use=["global"], weight=[1.0])
    return replace(
        part,
        config=replace(part.config, channels=part.config.channels | {"description": channel}),
        bags=[replace(bag, whole={"description": row}) for bag, row in zip(part.bags, rows, strict=True)],
    )


def figure_6(train: Encoded, wiki: DescriptionLabeler, run: Run) -> dict[str, np.ndarray]:
    """Each bar's scores for the training videos, while held out."""
    topics, bars = described(train, "topics", run), {}
    folds = assign_folds(train.labels(*KINDS), 3, train.groups, run.seed)
    measures = {"Wikipedia SR": (wiki.labels_, wiki.scores_), "topic SR": (topics.labels, topics.doubts.text)}
    for name, (labels, text) in measures.items():
        for title, part in (("video alone", train), ("with the description", with_text(train, text))):
            scores = bars[f"Fig. 6, {name}, {title}"] = np.empty(labels.shape)
            for fold in np.unique(folds):
                seen, new = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
                scores[new] = crf_scores(part.of(seen), part.of(new), labels[seen], run)
    return bars


def figures(name: str, part: Encoded, by_seed: list[dict[str, np.ndarray]]) -> Iterator[Figure]:
    kinds = np.array([kind for kind in part.truth.kinds if kind in KINDS])
    for kind in dict.fromkeys(kinds):
        for rung in by_seed[0]:
            found = [
                mean_average_precision(part.labels(kind), run[rung][:, kinds == kind]) for run in by_seed
            ]
            yield over_seeds(f"{name}, {kind}s: {rung}", found)


def ladder(name: str, train: Encoded, test: Encoded, articles: list[str]) -> Iterator[Figure]:
    wiki = DescriptionLabeler(
        train.names("action"), roles=train.names("role"), measure="wikipedia", corpus=articles
    ).fit(train.descriptions)
    runs = [Run(seed, 1) for seed in SEEDS]
    yield from figures(name, test, [tables(train, test, wiki, run) for run in runs])
    yield from figures(name, train, [figure_6(train, wiki, run) for run in runs])


def sports() -> tuple[Encoded, Encoded]:
    train, test = real("sports")
    descriptions = read_labels(DATA / "sports" / "train-descriptions.csv").descriptions
    return replace(train, descriptions=descriptions), test


def run() -> Iterator[Figure]:
    articles = [row["text"] for row in read_table("wikipedia/articles.csv.gz")]
    yield from ladder("`sports`", *sports(), articles)
    yield from ladder("generated", *generated(), articles)
