"""VTT's tag model during training: which topics are relevant, and their weights."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from weaklabel import _kernels
from weaklabel.topics.corpus import padded
from weaklabel.topics.logistic import Weights, choose_penalty, fit_logistic, log_loss

if TYPE_CHECKING:
    from weaklabel._kernels.baseline.gibbs import Tags


def relevant_shares(counts: np.ndarray, relevant: np.ndarray, offset: int) -> np.ndarray:
    """Each relevant topic's share of a document's relevant tokens, and 0 for the others."""
    kept = counts * relevant
    return kept / np.maximum(kept.sum(1, keepdims=True) + offset, 1)


class TagModel:
    """The likelihood of Eq. 2. Methods take the current documents x topics token counts.

    Args:
        signs: Documents x tags, from `tag_signs`.
        n_topics: All are relevant at first.
        offset: Added to the number of relevant tokens before dividing by it; the paper adds 0.
        penalty: Lambda.
    """

    def __init__(self, signs: np.ndarray, n_topics: int, offset: int, penalty: float) -> None:
        self.signs, self.offset, self.penalty = np.ascontiguousarray(signs), offset, penalty
        self.relevant = np.ones(n_topics, bool)
        self.gamma = 0.5
        self.weights = Weights(np.zeros((n_topics, signs.shape[1])), np.zeros(signs.shape[1]))

    def _optimum(
        self, counts: np.ndarray, relevant: np.ndarray, max_steps: int
    ) -> tuple[Weights, np.ndarray]:
        shares = relevant_shares(counts, relevant, self.offset)
        start = Weights(self.weights.coef[relevant], self.weights.intercept)
        fit = fit_logistic(shares[:, relevant], self.signs, self.penalty, start, max_steps)
        coef = np.zeros_like(self.weights.coef)
        coef[relevant] = fit.coef
        return Weights(coef, fit.intercept), shares

    def refit(self, counts: np.ndarray, max_steps: int) -> None:
        """Move the weights towards their MAP value (Eq. 6)."""
        self.weights = self._optimum(counts, self.relevant, max_steps)[0]

    def learn_penalty(self, counts: np.ndarray, rng: np.random.Generator) -> None:
        """Lambda by three-fold cross-validation."""
        shares = relevant_shares(counts, self.relevant, self.offset)
        self.penalty = choose_penalty(shares[:, self.relevant], self.signs, rng)

    def learn_gamma(self) -> None:
        """The smoothed share of relevant topics."""
        self.gamma = (self.relevant.sum() + 1) / (len(self.relevant) + 2)

    def _log_posterior(self, counts: np.ndarray, relevant: np.ndarray) -> tuple[float, Weights]:
        """The log of Eq. 4, up to a constant, at the MAP weights of this mask."""
        weights, shares = self._optimum(counts, relevant, max_steps=30)
        loss = log_loss(shares @ weights.coef + weights.intercept, self.signs)
        return relevant.sum() * logit(self.gamma) - loss - self.penalty * (weights.coef**2).sum(), weights

    def sample_relevance(self, counts: np.ndarray, rng: np.random.Generator) -> None:
        """Draw each topic's relevance in turn (Eq. 5), the weights moving with it (Eq. 4)."""
        current, self.weights = self._log_posterior(counts, self.relevant)
        for topic in np.eye(len(self.relevant), dtype=bool):
            flipped = self.relevant ^ topic
            other, weights = self._log_posterior(counts, flipped)
            if rng.random() < expit(other - current):
                current, self.relevant, self.weights = other, flipped, weights

    def select_relevant(self, counts: np.ndarray) -> None:
        """Keep the topics whose share of a document rises with some tag, or all if none does."""
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        known = (self.signs != 0).astype(float)
        n = np.maximum(known.sum(0), 1)
        tags = known * (self.signs - self.signs.sum(0) / n)
        spread = (shares**2).T @ known - (shares.T @ known) ** 2 / n
        correlation = (shares.T @ tags / np.sqrt(np.maximum(spread * (tags**2).sum(0), 1e-12))).max(1)
        passed = correlation > max(np.quantile(correlation, 0.75) / 2, 3 / np.sqrt(len(counts)))
        self.relevant = passed | ~passed.any()

    def likelihood(self) -> "Tags":
        """The model as the sampler takes it."""
        coef = self.weights.coef
        # A document's logits, less the intercept, lie in the convex hull of zero and the relevant weights.
        distances = cdist(coef, coef, "cityblock")
        reach = np.maximum(distances.max(1), np.abs(coef).sum(1)) * self.relevant
        bounds = np.where(self.relevant[:, None] == self.relevant, distances, reach[:, None] + reach)
        return _kernels.gibbs.LogisticTags(
            self.signs,
            padded(coef, np.float32),
            padded(self.weights.intercept, np.float32),
            self.relevant.astype(np.uint8),
            bounds.astype(np.float32),
            self.offset,
        )
