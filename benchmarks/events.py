"""Events

This is the ladder of Table 3 in the actions and roles paper, as event mAP on test videos. Actions and roles
are learned from video-level tags and enter by their likeliest instance; "global" is the mean of a video's
motion features. Each figure is a percentage, with its standard deviation over five seeds. A seed draws nine
tenths of the training videos, and the folds; the encoding stays fixed.

**Generated** is 160 training and 120 test videos of two people, as bags of tracklets. A quarter of the people
are out of uniform. An event is one person in a given role doing two given actions. **`workout`** is real
footage as bags of snippets, with no roles. Its events are defined here, and a video takes the first that
fits: a jumping exercise with a leg exercise, a handstand with push-ups, and pull-ups with a jumping exercise.
**Arrays** has the paper's 46 actions and 13 roles as 400 rows of noisy counts, of which each of five events
raises three; there the seed changes the data.

An action or role is *planted* if it is in an event's definition, and *selected* if its weight for that event
is positive.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.encoded import Encoded, generated, over_seeds, real
from benchmarks.harness import Figure
from benchmarks.planted import planted_events
from weaklabel.datasets.action_videos import EVENTS
from weaklabel.events import EventClassifier
from weaklabel.folds import assign_folds
from weaklabel.metrics import mean_average_precision
from weaklabel.pipeline.bags import Findings, Supervision
from weaklabel.pipeline.events import EventModel
from weaklabel.pipeline.learners.base import Run
from weaklabel.pipeline.targets import Targets
from weaklabel.pipeline.validation import cross_validate

SEEDS = range(5)
RUNGS = {
    "global only": (),
    "plus actions": ("action",),
    "plus roles": ("role",),
    "full": ("action", "role"),
}
JUMPING = ("jump rope", "jumping jacks", "trampoline")
# Each event needs one exercise from both of its lists.
WORKOUTS = {
    "leg day": (JUMPING, ("lunges", "squats")),
    "gymnastics": (("handstand push-ups", "handstand walking"), ("push-ups", "wall push-ups")),
    "circuit": (("pull-ups",), JUMPING),
}


def with_workouts(part: Encoded) -> Encoded:
    names, kinds, tags = part.truth.names, part.truth.kinds, part.truth.labels
    fits = np.column_stack(
        [np.all([tags @ np.isin(names, each) for each in lists], axis=0) for lists in WORKOUTS.values()]
    )
    labels = np.hstack([tags, fits & (fits.cumsum(axis=1) == 1)])
    return replace(part, truth=Targets([*names, *WORKOUTS], kinds + ["event"] * len(WORKOUTS), labels))


def findings(train: Encoded, test: Encoded, run: Run) -> tuple[list[Findings], list[Findings]]:
    """For the training videos while held out, and for the test videos."""
    make = partial(train.config.learner.build, train.config.channels)
    labels = train.labels("action", "role")
    supervision = Supervision(labels, len(train.names("action")), np.ones(len(labels)))
    folds = assign_folds(labels, train.config.validation.folds, train.groups, run.seed)
    choice, held_out = cross_validate(make, train.bags, supervision, folds, run)
    return held_out, [*map(make().fit(train.bags, supervision, choice, run).score, test.bags)]


def rung(
    train: Encoded,
    test: Encoded,
    found: Sequence[list[Findings]],
    kinds: Sequence[str],
    run: Run,
    counted: bool = False,
) -> tuple[float, np.ndarray]:
    """Event mAP with the counts of some kinds, and events x counts of weights."""
    columns = np.flatnonzero(np.isin(train.truth.kinds, kinds))
    seen, new = ([Findings(f.video[columns], f.instances[:, columns]) for f in part] for part in found)
    model = EventModel(counted)
    model.fit(train.bags, seen, train.labels("event"), train.groups, run)
    scores = [*map(model.probabilities, test.bags, new)]
    return mean_average_precision(test.labels("event"), scores), model.classifier.count_weights_


def selection(name: str, weights: np.ndarray, planted: np.ndarray) -> Iterator[Figure]:
    """`weights` is seeds x events x counts."""
    yield over_seeds(f"{name}: planted ones selected", (weights[:, planted] > 0).mean(axis=1))
    yield over_seeds(f"{name}: others selected", (weights[:, ~planted] > 0).mean(axis=1))
    positive = np.maximum(weights, 0)
    shares = positive[:, planted].sum(axis=1) / positive.sum(axis=(1, 2))
    yield over_seeds(f"{name}: share of the positive weight on planted ones", shares)


def ladder(name: str, train: Encoded, test: Encoded, plans: Mapping[str, Sequence[str]]) -> Iterator[Figure]:
    rungs = {title: kinds for title, kinds in RUNGS.items() if set(kinds) <= set(train.truth.kinds)}
    results, counted = [], []
    for run in (Run(seed, 1) for seed in SEEDS):
        seen = train.of(train.most(run.seed))
        found = findings(seen, test, run)
        results.append([rung(seen, test, found, kinds, run) for kinds in rungs.values()])
        counted.append(rung(seen, test, found, RUNGS["full"], run, counted=True)[0])
    precisions = np.array([[precision for precision, _ in row] for row in results])
    yield Figure(f"{name}: chance", 100 * test.labels("event").mean())
    for title, column in zip(rungs, precisions.T, strict=True):
        yield over_seeds(f"{name}: {title}", column)
    yield over_seeds(f"{name}: gain of the last rung", precisions[:, -1] - precisions[:, 0], at_least=0)
    yield over_seeds(f"{name}: the last rung with the paper's expected counts", counted)
    planted = np.array([np.isin(train.names("action", "role"), plans[each]) for each in train.names("event")])
    yield from selection(name, np.array([row[-1][1] for row in results]), planted)


def arrays() -> Iterator[Figure]:
    sets = [planted_events(400, 10 + seed) for seed in SEEDS]
    models = [EventClassifier(random_state=0).fit(each.channels, each.y, each.counts) for each in sets]
    yield from selection("arrays", np.array([model.count_weights_ for model in models]), sets[0].planted)


def run() -> Iterator[Figure]:
    train, test = generated()
    yield from ladder(
        "generated", train, test, {name: [role, *acts] for name, (role, acts) in EVENTS.items()}
    )
    train, test = map(with_workouts, real("workout"))
    yield from ladder("`workout`", train, test, {name: [*a, *b] for name, (a, b) in WORKOUTS.items()})
    yield from arrays()
