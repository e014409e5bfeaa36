"""Bags in, calibrated probabilities out: the learner, its calibration, and the event model on top."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np

from weaklabel.errors import InputError
from weaklabel.folds import assign_folds
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.calibration import Calibration
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.learners.base import Learner, Run
from weaklabel.pipeline.lookalikes import lookalike_groups
from weaklabel.pipeline.targets import Targets
from weaklabel.pipeline.validation import cross_validate
from weaklabel.state import Arrays, Stateful, nest, unnest


class Predictor(Stateful):
    """Scores bags for every name.

    Attributes:
        held_out: (training videos, names) probabilities, each from a model that had not seen the video.
    """

    _fitted = ("held_out",)

    def __init__(self, config: Config) -> None:
        self._n_folds = config.validation.folds
        self._make_learner = partial(config.learner.build, config.channels)
        self.learner: Learner = self._make_learner()
        self.calibration = Calibration()

    def fit(self, bags: Sequence[VideoBag], targets: Targets, groups: np.ndarray | None, run: Run) -> Self:
        if groups is None:
            groups = lookalike_groups([bag.looks for bag in bags], targets.labels, self._n_folds)
        if len(set(groups)) < 2:
            raise InputError("cross-validation needs videos from at least two groups")
        folds = assign_folds(targets.labels, self._n_folds, groups, run.seed)
        supervision = Supervision(targets.labels, targets.kinds.count("action"), np.ones(len(bags)))
        if targets.doubts is not None:
            supervision = self.learner.select(bags, supervision, targets.doubts, groups, run)
        choice, findings = cross_validate(self._make_learner, bags, supervision, folds, run)
        self.learner.fit(bags, supervision, choice, run)
        scores = np.array([each.video for each in findings])
        self.held_out = self.calibration.fit(scores, targets.labels).probabilities(scores)
        return self

    def predict(self, bag: VideoBag) -> Findings:
        """The learner's findings, with calibrated probabilities as the video's scores."""
        findings = self.learner.score(bag)
        return findings._replace(video=self.calibration.probabilities(findings.video))

    def to_arrays(self) -> Arrays:
        parts = nest("learner", self.learner.to_arrays()) | nest("calibration", self.calibration.to_arrays())
        return super().to_arrays() | parts

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self.learner.restore(unnest("learner", arrays))
        self.calibration.restore(unnest("calibration", arrays))
        return super().restore(arrays)
