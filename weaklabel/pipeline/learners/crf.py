"""The action and role CRF as a learner."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from weaklabel.crf import ActionRoleCRF, Bag, select_labels
from weaklabel.crf.objective import demands
from weaklabel.errors import InputError
from weaklabel.pipeline.bags import Findings, Supervision, VideoBag
from weaklabel.pipeline.config import ChannelConfig
from weaklabel.pipeline.learners.base import Choice, Doubts, Learner, Run
from weaklabel.pipeline.learners.context import blended, check_context, neighbourhood
from weaklabel.pipeline.learners.coverage import covered_share
from weaklabel.pipeline.learners.ridge import RidgeHead, inferred_labels
from weaklabel.state import Arrays, nest, unnest

# `min_fraction: auto` starts here, and moves only if the videos put it farther off than this.
FIRST_FRACTION, FRACTION_TOLERANCE = 0.5, 0.1
# Of the covered share. Demanding all of it would force background on the videos that hold less than the mean.
DEMANDED = 0.85


class CrfLearner(Learner):
    """Takes the settings of `ActionRoleCRF`, with defaults that suit the encoders' normalised vectors.

    Args:
        min_fraction: "auto" learns it from the videos. It then also multiplies `alpha` by the instances that
            a label demands, since the loss grows with them.
        context: Seconds over which an instance borrows from similar ones.
        ridge_share: How much of an instance's action probabilities comes from a least-squares fit.
        score: A video's score: its best instance, or the paper's expected count.
    """

    forwards_to = ActionRoleCRF
    not_settings = ("n_jobs", "random_state")

    def __init__(
        self,
        channels: Mapping[str, ChannelConfig],
        *,
        min_fraction: float | Literal["auto"] = "auto",
        alpha: float = 0.05,
        context: float = 0.0,
        ridge_share: float = 0.0,
        kernel: Literal["linear", "rbf"] = "linear",
        standardize: bool = False,
        score: Literal["peak", "count"] = "peak",
        **settings: Any,
    ) -> None:
        super().__init__(channels)
        check_context(context)
        if not 0 <= ridge_share <= 1:
            raise InputError(f"learner.ridge_share must be from 0 to 1, not {ridge_share}")
        self._fraction, self._alpha, self._score = min_fraction, alpha, score
        self._context, self._ridge_share = context, ridge_share
        self.crf = ActionRoleCRF(kernel=kernel, standardize=standardize, **settings)
        self._ridge = RidgeHead()

    def options(self, bag: VideoBag) -> dict[str, list[float]]:
        weights = {f"{name} weight": self.channels[name].weight for name in {**bag.features, **bag.whole}}
        return weights | {"min_fraction": [FIRST_FRACTION if self._fraction == "auto" else self._fraction]}

    def revised(self, choice: Choice, held_out: Sequence[Findings], supervision: Supervision) -> Choice:
        if self._fraction == "auto":
            actions = np.s_[:, : supervision.n_actions or None]
            share = covered_share([each.instances[actions] for each in held_out], supervision.labels[actions])
            if share is not None and abs(DEMANDED * share - choice["min_fraction"]) > FRACTION_TOLERANCE:
                return choice | {"min_fraction": DEMANDED * share}
        return choice

    def _columns(self, use: str, vectors: Mapping[str, np.ndarray]) -> np.ndarray | None:
        used = {name: self._choice[f"{name} weight"] for name in vectors if use in self.channels[name].use}
        parts = [vectors[name] if w == 1 else vectors[name] * np.float32(w) for name, w in used.items() if w]
        return np.hstack(parts) if len(parts) > 1 else next(iter(parts), None)

    def _action(self, bag: VideoBag) -> np.ndarray:
        action = self._columns("action", bag.features)
        assert action is not None
        return action

    def _bag(self, bag: VideoBag) -> tuple[Bag, csr_array | None]:
        """The CRF's input, and the weights with which its instances were blended."""
        action, weights = self._action(bag), None
        if self._context and len(action):
            weights = neighbourhood(bag.regions, action - self._centre, self._context)
            action = blended(action, weights)
        return Bag(action, self._columns("role", bag.features), self._columns("global", bag.whole)), weights

    def _prepare(self, bags: Sequence[VideoBag], supervision: Supervision, choice: Choice, run: Run) -> None:
        self._choice = choice
        sizes = np.array([len(bag.regions) for bag in bags])
        self._centre = np.sum([self._action(bag).sum(axis=0) for bag in bags], axis=0) / max(
            1, int(sizes.sum())
        )
        alpha, fraction = self._alpha, choice["min_fraction"]
        if self._fraction == "auto":
            wanted = demands(supervision.labels[:, : supervision.n_actions or None], sizes, fraction)
            alpha *= float(wanted[wanted > 0].mean()) if (wanted > 0).any() else 1
        self.crf.set_params(alpha=alpha, min_fraction=fraction, random_state=run.seed, n_jobs=run.n_jobs)

    def select(
        self, bags: Sequence[VideoBag], pool: Supervision, doubts: Doubts, groups: np.ndarray, run: Run
    ) -> Supervision:
        self._prepare(bags, pool, {name: values[0] for name, values in self.options(bags[0]).items()}, run)
        sure_actions, sure_roles = np.hsplit(doubts.sure, [pool.n_actions])
        actions, roles = np.hsplit(pool.labels, [pool.n_actions])
        kept = select_labels(
            self.crf,
            [self._bag(bag)[0] for bag in bags],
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
        self._prepare(bags, supervision, choice, run)
        actions, roles = np.hsplit(supervision.labels, [supervision.n_actions])
        inputs = [self._bag(bag)[0] for bag in bags]
        self.crf.fit(inputs, actions, roles if roles.size else None, supervision.weights)
        if self._ridge_share:
            curves = zip(self.crf.predict_instances(inputs), actions, strict=True)
            self._ridge.fit([bag.action for bag in inputs], [inferred_labels(*each) for each in curves])
        return self

    def score(self, bag: VideoBag) -> Findings:
        features, weights = self._bag(bag)
        instances = self.crf.predict_instances([features])[0]
        if self._ridge_share:
            instances += self._ridge_share * (self._ridge.probabilities(features.action) - instances)
        if self.crf.n_roles_:
            instances = np.hstack([instances, self.crf.predict_instances([features], "role")[0]])
        if self._score == "count":
            video = np.log(instances.sum(axis=0) + 1e-12)
        else:
            video = logit(np.clip(instances.max(axis=0, initial=0), 1e-12, 1 - 1e-12))
        # A second blend closes the dips that would split a segment.
        return Findings(video, instances if weights is None else weights @ instances)

    def to_arrays(self) -> Arrays:
        arrays = nest("choice", {name: np.array(value) for name, value in self._choice.items()})
        arrays |= nest("ridge", self._ridge.to_arrays()) if self._ridge_share else {}
        return arrays | nest("crf", self.crf.to_arrays()) | {"centre": self._centre}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self._choice = {name: float(value) for name, value in unnest("choice", arrays).items()}
        self._centre = arrays["centre"]
        self.crf.restore(unnest("crf", arrays))
        if self._ridge_share:
            self._ridge.restore(unnest("ridge", arrays))
        return self
