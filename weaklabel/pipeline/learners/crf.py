"""The action and role CRF as a learner."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy.special import logit

from weaklabel.crf import ActionRoleCRF, Bag, select_labels
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.config import ChannelConfig, as_list
from weaklabel.pipeline.learners.base import Choice, Doubts, Learner, Run
from weaklabel.state import Arrays, nest, unnest


class CrfLearner(Learner):
    """Takes the settings of `ActionRoleCRF`, with defaults that suit the encoders' normalised vectors.

    Args:
        min_fraction: One value, or several for cross-validation to choose among.
        score: A video's score: its best instance, or the paper's expected count.
    """

    forwards_to = ActionRoleCRF
    not_settings = ("n_jobs", "random_state")

    def __init__(
        self,
        channels: Mapping[str, ChannelConfig],
        *,
        min_fraction: Sequence[float] | float = 0.6,
        kernel: Literal["linear", "rbf"] = "linear",
        standardize: bool = False,
        score: Literal["peak", "count"] = "peak",
        **settings: Any,
    ) -> None:
        super().__init__(channels)
        self._fractions = as_list(min_fraction, "learner.min_fraction")
        self._score = score
        self.crf = ActionRoleCRF(kernel=kernel, standardize=standardize, **settings)

    def options(self, bag: VideoBag) -> dict[str, list[float]]:
        weights = {f"{name} weight": self.channels[name].weight for name in {**bag.features, **bag.whole}}
        return weights | {"min_fraction": self._fractions}

    def _bag(self, bag: VideoBag) -> Bag:
        def columns(use: str, vectors: Mapping[str, np.ndarray]) -> np.ndarray | None:
            used = {
                name: self._choice[f"{name} weight"] for name in vectors if use in self.channels[name].use
            }
            parts = [
                vectors[name] if w == 1 else vectors[name] * np.float32(w) for name, w in used.items() if w
            ]
            return np.hstack(parts) if len(parts) > 1 else next(iter(parts), None)

        action = columns("action", bag.features)
        assert action is not None
        return Bag(action, columns("role", bag.features), columns("global", bag.whole))

    def _choose(self, choice: Choice, run: Run) -> None:
        self._choice = choice
        self.crf.set_params(min_fraction=choice["min_fraction"], random_state=run.seed, n_jobs=run.n_jobs)

    def select(
        self, bags: Sequence[VideoBag], pool: Supervision, doubts: Doubts, groups: np.ndarray, run: Run
    ) -> Supervision:
        self._choose({name: values[0] for name, values in self.options(bags[0]).items()}, run)
        sure_actions, sure_roles = np.hsplit(doubts.sure, [pool.n_actions])
        actions, roles = np.hsplit(pool.labels, [pool.n_actions])
        kept = select_labels(
            self.crf,
            [*map(self._bag, bags)],
            sure_actions,
            actions,
            role_seed=sure_roles,
            role_pool=roles,
            text=doubts.text,
            groups=groups,
        )
        labels = kept.Y if kept.roles is None else np.hstack([kept.Y, kept.roles])
        return Supervision(labels, pool.n_actions, kept.sample_weight)

    def fit(self, bags: Sequence[VideoBag], supervision: Supervision, choice: Choice, run: Run) -> Self:
        self._choose(choice, run)
        actions, roles = np.hsplit(supervision.labels, [supervision.n_actions])
        self.crf.fit([*map(self._bag, bags)], actions, roles if roles.size else None, supervision.weights)
        return self

    def score(self, bag: VideoBag) -> Findings:
        bags = [self._bag(bag)]
        instances = self.crf.predict_instances(bags)[0]
        if self.crf.n_roles_:
            instances = np.hstack([instances, self.crf.predict_instances(bags, "role")[0]])
        if self._score == "count":
            return Findings(np.log(instances.sum(axis=0) + 1e-12), instances)
        return Findings(logit(np.clip(instances.max(axis=0, initial=0), 1e-12, 1 - 1e-12)), instances)

    def to_arrays(self) -> Arrays:
        return nest("choice", {name: np.array(value) for name, value in self._choice.items()}) | nest(
            "crf", self.crf.to_arrays()
        )

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self._choice = {name: float(value) for name, value in unnest("choice", arrays).items()}
        self.crf.restore(unnest("crf", arrays))
        return self
