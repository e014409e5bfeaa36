"""VTT and its baselines as learners. A document is the words of an instance, or of a whole video."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from weaklabel.errors import InputError
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.config import ChannelConfig
from weaklabel.pipeline.encoders import unit_rows
from weaklabel.pipeline.learners.base import Choice, Learner, Run
from weaklabel.pipeline.learners.context import check_context, neighbourhood
from weaklabel.pipeline.settings import require_positive
from weaklabel.state import Arrays
from weaklabel.topics import VTT, CorrLDA, MultiLabelSVM
from weaklabel.topics.tagging import Tagger

LEAST_PROBABILITY = 1e-9


def _distinct(bag: VideoBag) -> list[int]:
    """The instances, less the snippets that repeat part of an earlier one."""
    rows, reached = [], 0.0
    for row, region in enumerate(bag.regions):
        if region.boxes is not None or region.start > reached - 1e-6:
            rows.append(row)
            reached = region.end
    return rows


def thinned(counts: np.ndarray, most: float, random: np.random.Generator) -> np.ndarray:
    """At most `most` of a document's tokens, rounded up, at random."""
    if counts.sum() <= most:
        return counts
    return random.multivariate_hypergeometric(counts, int(np.ceil(most)))


class WordLearner(Learner):
    """Also takes the settings of the model in `forwards_to`.

    Args:
        documents: With "instances", each takes its video's tags, and a video scores as its best instance.
        tokens_per_second: Training keeps at most this many of a document's tokens. Scoring uses all.
        context: Seconds over which an instance borrows the probabilities of similar ones.
    """

    forwards_to: ClassVar[type[Tagger]]
    not_settings = ("n_jobs", "random_state")

    def __init__(
        self,
        channels: Mapping[str, ChannelConfig],
        *,
        documents: Literal["instances", "videos"] = "videos",
        tokens_per_second: float | None = None,
        context: float = 0.0,
        **settings: Any,
    ) -> None:
        super().__init__(channels)
        for name, channel in channels.items():
            counted = channel.encoder and channel.encoder.settings.get("counts") and channel.weight == [1]
            if channel.on_instances and not counted:
                raise InputError(
                    f"{self.forwards_to.__name__} learns from word counts, so channels.{name} needs "
                    "`encoder: {type: words, counts: true}` and no weight"
                )
        if tokens_per_second is not None:
            require_positive(tokens_per_second=tokens_per_second)
        check_context(context)
        self._context = context
        self._whole, self._rate = documents == "videos", tokens_per_second or np.inf
        self.model = self.forwards_to(**settings)

    def _documents(self, bag: VideoBag, counts: np.ndarray) -> tuple[np.ndarray, list[float]]:
        """One or more rows of counts, and how long each lasts."""
        rows = _distinct(bag)
        if self._whole or not rows:
            return counts[rows].sum(axis=0, keepdims=True), [bag.duration]
        return counts[rows], [bag.regions[row].end - bag.regions[row].start for row in rows]

    def fit(self, bags: Sequence[VideoBag], supervision: Supervision, choice: Choice, run: Run) -> Self:
        # A fold can lack every tag; its held-out videos then score lowest.
        self._n_names, self._learned = supervision.labels.shape[1], (supervision.labels == 1).any()
        if self._learned:
            random, parts = np.random.default_rng(run.seed), []
            for bag in bags:
                documents = zip(*self._documents(bag, _counts(bag)), strict=True)
                kept = [thinned(row, self._rate * seconds, random) for row, seconds in documents]
                parts.append(sparse.csr_array(np.array(kept, np.int32)))
            labels = np.repeat(supervision.labels, [part.shape[0] for part in parts], axis=0)
            self.model.set_params(random_state=run.seed, n_jobs=run.n_jobs).fit(sparse.vstack(parts), labels)
        return self

    def _probabilities(self, counts: np.ndarray) -> np.ndarray:
        """Where there are no tokens, nothing happens."""
        probabilities, rows = np.zeros((len(counts), self._n_names)), counts.any(axis=1)
        if self._learned and rows.any():
            probabilities[rows] = self.model.predict_proba(counts[rows])
        return probabilities

    def score(self, bag: VideoBag) -> Findings:
        counts = _counts(bag)
        instances = self._probabilities(counts)
        if self._context and len(counts):
            roots = unit_rows(np.sqrt(counts, dtype=np.float32))
            weights = neighbourhood(bag.regions, roots - roots.mean(axis=0), self._context)
            instances = weights @ instances * counts.any(axis=1, keepdims=True)
        judged = self._probabilities(self._documents(bag, counts)[0]) if self._whole else instances
        best = np.clip(judged.max(axis=0, initial=0), LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return Findings(logit(best), instances)

    def to_arrays(self) -> Arrays:
        return self.model.to_arrays()

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self._n_names, self._learned = len(self.model.restore(arrays).classes_), np.True_
        return self


def _counts(bag: VideoBag) -> np.ndarray:
    """(instances, words), with the channels' vocabularies side by side."""
    return np.hstack([bag.features[name] for name in sorted(bag.features)]).astype(np.int64)


class VttLearner(WordLearner):
    forwards_to = VTT


class CorrLdaLearner(WordLearner):
    forwards_to = CorrLDA


class SvmLearner(WordLearner):
    forwards_to = MultiLabelSVM
