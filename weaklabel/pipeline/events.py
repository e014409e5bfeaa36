"""Events on top of a learner's findings."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from weaklabel.events import EventClassifier
from weaklabel.pipeline.bags import Findings, VideoBag
from weaklabel.pipeline.learners.base import Run
from weaklabel.state import Arrays, Stateful


def _channels(bags: Sequence[VideoBag]) -> dict[str, np.ndarray]:
    """Each channel's vector for the whole video: its own if it is global, else its instances' mean."""
    means = {
        name: np.array([bag.features[name].sum(axis=0) / max(len(bag.regions), 1) for bag in bags])
        for name in bags[0].features
    }
    return means | {name: np.array([bag.whole[name] for bag in bags]) for name in bags[0].whole}


class EventModel(Stateful):
    """Gives each video one event, or none.

    Args:
        counted: Describe each action and role by its expected count, as the paper does. Otherwise only its
            likeliest instance counts, so that a long video does not seem to hold more of everything.
    """

    def __init__(self, counted: bool = False) -> None:
        self.classifier = EventClassifier()
        self._pooling = np.add if counted else np.maximum

    def _counts(self, findings: Sequence[Findings]) -> np.ndarray:
        return np.array([self._pooling.reduce(each.instances, axis=0, initial=0) for each in findings])

    def fit(
        self,
        bags: Sequence[VideoBag],
        held_out: Sequence[Findings],
        labels: np.ndarray,
        groups: np.ndarray,
        run: Run,
    ) -> np.ndarray:
        """Learn from out-of-fold findings; return the out-of-fold probabilities."""
        events = [int(row.argmax()) if row.any() else None for row in labels]
        self.classifier.set_params(random_state=run.seed, n_jobs=run.n_jobs)
        return self.classifier.fit(_channels(bags), events, self._counts(held_out), groups).held_out_proba_

    def probabilities(self, bag: VideoBag, findings: Findings) -> np.ndarray:
        return self.classifier.predict_proba(_channels([bag]), self._counts([findings]))[0]

    def to_arrays(self) -> Arrays:
        return self.classifier.to_arrays()

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self.classifier.restore(arrays)
        return self
