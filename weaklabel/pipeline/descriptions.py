"""Targets from descriptions, for the kinds of name that have no labels of their own."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from weaklabel.errors import InputError
from weaklabel.files.text import read_text
from weaklabel.labels import Labels
from weaklabel.pipeline.learners.base import Doubts, Run
from weaklabel.pipeline.settings import complete
from weaklabel.pipeline.targets import Names, Targets

if TYPE_CHECKING:
    from weaklabel.text import DescriptionLabeler

logger = logging.getLogger("weaklabel")


def _section(
    measure: str = "fusion",
    language: str = "english",
    corpus: str | None = None,
    n_topics: int | None = None,
    top_n: int | None = None,
    model: str | None = None,
    self_paced: bool = True,
) -> None:
    """The settings of a configuration's `descriptions` section."""


def fit_labeler(
    descriptions: Sequence[str | None],
    actions: Names,
    roles: Names,
    events: Sequence[str | None] | None,
    *,
    corpus: str | None,
    **settings: Any,
) -> "DescriptionLabeler":
    """Label descriptions, and warn of the names that could not be labelled.

    Args:
        actions: Names, or a mapping from each to its synonyms.
        roles: Likewise.
        corpus: A file with one document a line.
        settings: Of `DescriptionLabeler`.
    """
    from weaklabel.text import DescriptionLabeler

    synonyms: dict[str, Sequence[str]] = {}
    for names in (actions, roles):
        synonyms |= names if isinstance(names, Mapping) else {}
    documents = read_text(corpus).split("\n") if corpus else None
    labeler = DescriptionLabeler(actions, roles=roles, synonyms=synonyms, corpus=documents, **settings)
    labeler.fit(descriptions, events)
    if np.isnan(labeler.crude_labels_).all():
        raise InputError("every description is empty")
    if labeler.unrelated_:
        logger.warning(
            "nothing in the descriptions relates to %s. Check the spelling and the language, or add "
            "synonyms (name: synonym; synonym)",
            ", ".join(map(repr, labeler.unrelated_)),
        )
    return labeler


def _seed(labeler: "DescriptionLabeler", events: Sequence[str | None] | None) -> np.ndarray:
    """The crude labels that the measure agrees with. Silence means absence only across a whole event."""
    crude = labeler.crude_labels_
    in_event = np.array([[event is not None] for event in events]) if events else False
    return np.where((crude == labeler.labels_) & ((crude == 1) | in_event), crude, np.nan)


def _event_of_each(events: Labels | None) -> list[str | None] | None:
    if events is None:
        return None
    return [events.names[row.argmax()] if row.any() else None for row in events.matrix == 1]


def described_targets(
    descriptions: Sequence[str | None],
    names: Mapping[str, Names | None],
    known: Mapping[str, Labels | None],
    settings: Mapping[str, Any],
    run: Run,
) -> Targets:
    """`known` labels, and for each other kind with `names` the labels that the descriptions suggest.

    Args:
        settings: The configuration's `descriptions` section.
    """
    given = Targets.join(len(descriptions), known)
    wanted = {kind: each for kind, each in names.items() if each is not None and known[kind] is None}
    if not wanted:
        if all(labels is None for labels in known.values()):
            raise InputError("to learn from descriptions, list the actions' names (--actions FILE)")
        return given

    options = complete(_section, settings, "descriptions")
    options.update(n_jobs=run.n_jobs, random_state=run.seed)
    self_paced = options.pop("self_paced") and options["measure"] != "crude"
    events = _event_of_each(known.get("event"))
    labeler = fit_labeler(descriptions, wanted.get("action", ()), wanted.get("role", ()), events, **options)

    def joined(matrix: np.ndarray, others: Mapping[str, Labels | None]) -> Targets:
        columns = {kind: np.flatnonzero(np.array(labeler.kinds_) == kind) for kind in wanted}
        found = {kind: Labels([labeler.names_[c] for c in cs], matrix[:, cs]) for kind, cs in columns.items()}
        return Targets.join(len(descriptions), {**others, **found})

    pool = joined(labeler.labels_, known)
    if not self_paced:
        return pool
    seed = joined(_seed(labeler, events), {**known, "event": None}).labels
    text = np.empty((len(descriptions), 0)) if labeler.topics_ is None else labeler.topics_
    return replace(pool, doubts=Doubts(seed, text))
