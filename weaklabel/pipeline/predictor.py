"""Bags in, calibrated probabilities out: the learner, its calibration, and the event model on top."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np

from weaklabel.folds import assign_folds
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.calibration import Calibration
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.events import EventModel
from weaklabel.pipeline.learners.base import Learner, Run
from weaklabel.pipeline.lookalikes import lookalike_groups
from weaklabel.pipeline.targets import Targets
from weaklabel.pipeline.validation import cross_validate
from weaklabel.state import Arrays, Stateful, nest, unnest


class Predictor(Stateful):
    """Scores bags for every name: the learner answers for actions and roles, the event model for the rest.

    Attributes:
        held_out: (training videos, names) probabilities, each from a model that had not seen the video.
    """

    _fitted = ("held_out", "n_learned")

    def __init__(self, config: Config) -> None:
        self._n_folds = config.validation.folds
        self._make_learner = partial(config.learner.build, config.channels)
        self.learner: Learner = self._make_learner()
        self.calibration = Calibration()
        self.events = EventModel(counted=config.learner.to_dict().get("score") == "count")

    def fit(self, bags: Sequence[VideoBag], targets: Targets, groups: np.ndarray | None, run: Run) -> Self:
        if groups is None:
            groups = lookalike_groups([bag.looks for bag in bags], targets.labels, self._n_folds)
        self.n_learned = len(targets.kinds) - targets.kinds.count("event")
        labels, events = np.hsplit(targets.labels, [self.n_learned])
        self.held_out: np.ndarray = np.empty(targets.labels.shape)
        findings = [_no_findings(bag) for bag in bags]
        if labels.size:
            supervision = Supervision(labels, targets.kinds.count("action"), np.ones(len(bags)))
            if targets.doubts is not None:
                supervision = self.learner.select(bags, supervision, targets.doubts, groups, run)
            folds = assign_folds(labels, self._n_folds, groups, run.seed)
            choice, findings = cross_validate(self._make_learner, bags, supervision, folds, run)
            self.learner.fit(bags, supervision, choice, run)
            scores = np.array([each.video for each in findings])
            self.held_out[:, : self.n_learned] = self.calibration.fit(scores, labels).probabilities(scores)
        if events.size:
            self.held_out[:, self.n_learned :] = self.events.fit(bags, findings, events, groups, run)
        return self

    def _parts(self) -> dict[str, Stateful]:
        """Those that the names call for."""
        learning = {"learner": self.learner, "calibration": self.calibration} if self.n_learned else {}
        return learning | ({"events": self.events} if self.n_learned < self.held_out.shape[1] else {})

    def predict(self, bag: VideoBag) -> Findings:
        """The learner's findings, with the probability of every name as the video's scores."""
        findings = _no_findings(bag)
        if self.n_learned:
            findings = self.learner.score(bag)
            findings = findings._replace(video=self.calibration.probabilities(findings.video))
        if "events" in self._parts():
            return findings._replace(
                video=np.append(findings.video, self.events.probabilities(bag, findings))
            )
        return findings

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Which names each row shows: actions and roles past their thresholds, and the likeliest event."""
        learned, events = np.hsplit(probabilities, [self.n_learned])
        best = np.maximum(events.max(axis=1, initial=0), 1 - events.sum(axis=1))
        thresholds = self.calibration.thresholds if self.n_learned else 0
        return np.hstack([learned >= thresholds, events == best[:, None]])

    def to_arrays(self) -> Arrays:
        arrays = super().to_arrays()
        for name, part in self._parts().items():
            arrays |= nest(name, part.to_arrays())
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        super().restore(arrays)
        for name, part in self._parts().items():
            part.restore(unnest(name, arrays))
        return self


def _no_findings(bag: VideoBag) -> Findings:
    return Findings(np.empty(0), np.empty((len(bag.regions), 0)))
