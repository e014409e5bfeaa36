"""Targets from descriptions, for the kinds of name that have no labels of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.errors import InputError
from weaklabel.labels import Labels
from weaklabel.pipeline.learners.base import Doubts, Run
from weaklabel.pipeline.settings import complete
from weaklabel.pipeline.targets import Names, Targets


def described_targets(
    descriptions: Sequence[str | None],
    names: Mapping[str, Names | None],
    known: Mapping[str, Labels | None],
    settings: Mapping[str, Any],
    run: Run,
) -> Targets:
    """`known` labels, and for each other kind with `names` the labels that the descriptions suggest.

    Args:
        settings: The configuration's `descriptions` section: options of `DescriptionLabeler`.
    """
    wanted = {kind: each for kind, each in names.items() if each is not None and known[kind] is None}
    if not wanted:
        if all(labels is None for labels in known.values()):
            raise InputError("to learn from descriptions, list the actions' names (--actions FILE)")
        return Targets.join(len(descriptions), known)
    from weaklabel.text import DescriptionLabeler

    options = complete(DescriptionLabeler, settings, "descriptions")
    pool, sure, text = dict(known), dict(known), []
    for kind, each in wanted.items():
        own = {"synonyms": each if isinstance(each, Mapping) else None, "random_state": run.seed}
        labeler = DescriptionLabeler(list(each), **options | own | {"n_jobs": run.n_jobs}).fit(descriptions)
        pool[kind] = Labels(list(each), labeler.labels_)
        sure[kind] = Labels(list(each), np.where(labeler.crude_labels_ == 1, 1, np.nan))
        text.append(labeler.topics_)
    seed = Targets.join(len(descriptions), sure | {"event": None}).labels
    return replace(Targets.join(len(descriptions), pool), doubts=Doubts(seed, np.hstack(text)))
