"""Cross-validating a learner, and choosing among its options by the result."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from weaklabel.metrics import mean_average_precision
from weaklabel.parallel import parallel_map
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.learners.base import Choice, Learner, Run

# The mean average precision by which a later option must beat an earlier one; less is noise.
MARGIN = 0.005


def _fold_findings(
    make: Callable[[], Learner],
    bags: Sequence[VideoBag],
    supervision: Supervision,
    choice: Choice,
    seed: int,
    held_out: np.ndarray,
) -> list[Findings]:
    training = np.flatnonzero(~held_out).tolist()
    learner = make().fit([bags[i] for i in training], supervision.of(training), choice, Run(seed, 1))
    return [learner.score(bags[i]) for i in np.flatnonzero(held_out).tolist()]


def cross_validate(
    make: Callable[[], Learner],
    bags: Sequence[VideoBag],
    supervision: Supervision,
    folds: np.ndarray,
    run: Run,
) -> tuple[Choice, list[Findings]]:
    """The best options, tried one setting at a time, and each bag's findings with them while held out."""
    masks = [folds == fold for fold in np.unique(folds)]
    places = np.argsort(np.argsort(folds, kind="stable"))

    def attempt(choice: Choice) -> tuple[float, Choice, list[Findings]]:
        job = partial(_fold_findings, make, bags, supervision, choice, run.seed)
        by_fold = [each for part in parallel_map(job, masks, n_jobs=run.n_jobs) for each in part]
        findings = [by_fold[place] for place in places]
        return mean_average_precision(supervision.labels, [each.video for each in findings]), choice, findings

    options = make().options(bags[0])
    best = attempt({name: values[0] for name, values in options.items()})
    if (revised := make().revised(*best[1:], supervision)) != best[1]:
        best = attempt(revised)
    for name, values in options.items():
        for value in values[1:]:
            if (rival := attempt(best[1] | {name: value}))[0] > best[0] + MARGIN:
                best = rival
    return best[1:]
