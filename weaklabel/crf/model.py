"""The estimator."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import average_precision_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from weaklabel.crf.bags import Bag, Bags, Stack, check_bags, check_labels, check_weights
from weaklabel.crf.calibration import finite_logits, fit_sigmoids
from weaklabel.crf.embedding import Embedding
from weaklabel.crf.objective import Objective, demands
from weaklabel.crf.potential import Potential
from weaklabel.errors import InputError, unknown_name
from weaklabel.parallel import one_thread, parallel_map
from weaklabel.state import Arrays, Stateful, nest, unnest

Kind = Literal["action", "role"]

# Beyond this, the E-step's exp(C) factors could overflow. Results stop changing well below it.
MAX_C = 50


class ActionRoleCRF(ClassifierMixin, BaseEstimator, Stateful):
    """Gives each instance an action and a role, having seen only which of them occur in each bag.

    This is the CRF of Ramanathan, Liang and Fei-Fei, "Video Event Understanding using Natural Language
    Descriptions" (ICCV 2013), trained by posterior regularisation.

    Args:
        alpha: Strength of the L2 penalty, against a loss that is summed over bags.
        C: Cost of each expected instance that a label lacks or has too many; at most 50.
        min_fraction: The share of a bag's instances that its present labels should cover between them. At 0,
            one instance a label is enough.
        kernel: "rbf" (through a Nyström map) or "linear", for the action and role features.
        gamma: Of the RBF kernel.
        n_landmarks: Size of the Nyström map.
        standardize: Give every feature the same variance, and instances unit mean squared length. Otherwise
            features are only centred.
        one_vs_all: Train a model for each label, so that labels can overlap on an instance.
        interaction: Learn which actions go with which roles.
        background: Let an instance have none of the named actions, and none of the named roles.
        max_iter: Most L-BFGS iterations.
        tol: Stop when an iteration lowers the objective by less than this share.
        n_jobs: Workers for one-vs-all models. The result does not depend on it.
        random_state: Seeds the choice of landmarks.

    Attributes:
        n_actions_: Columns of `Y`.
        n_roles_: Columns of `roles`, or 0.
        n_iter_: Iterations that the slowest model took.
    """

    _fitted = ("n_actions_", "n_roles_", "n_iter_", "sigmoids_")

    def __init__(
        self,
        *,
        alpha: float = 0.03,
        C: float = 10.0,
        min_fraction: float = 0.0,
        kernel: Literal["rbf", "linear"] = "rbf",
        gamma: float = 0.5,
        n_landmarks: int = 300,
        standardize: bool = True,
        one_vs_all: bool = False,
        interaction: bool = True,
        background: bool = True,
        max_iter: int = 150,
        tol: float = 1e-5,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.C = C
        self.min_fraction = min_fraction
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.one_vs_all = one_vs_all
        self.interaction = interaction
        self.background = background
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, bags: Bags, Y: ArrayLike, roles: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from labelled bags.

        Args:
            bags: Each a `Bag`, or an instances x features array. Empty bags teach nothing.
            Y: Bags x actions of 1 (present), 0 (absent) or NaN (unknown).
            roles: Bags x roles, likewise.
            sample_weight: A factor on each bag's loss.
        """
        bags = check_bags(bags)
        actions = check_labels(Y, len(bags), "Y")
        roles = np.empty((len(bags), 0)) if roles is None else check_labels(roles, len(bags), "roles")
        labels, weights = np.hstack([actions, roles]), check_weights(sample_weight, len(bags))
        if not actions.shape[1]:
            raise InputError("Y has no columns, so there is no action to learn")
        if np.isnan(labels).all():
            raise InputError("there is nothing to learn from: no bag has a known label")
        if not self.background and 1 in (actions.shape[1], roles.shape[1]):
            raise InputError("with background=False, a single action or role would be true of every instance")
        with one_thread():
            self.embedding_, stack = self._embed(bags)
            sizes = np.diff(stack.offsets)
            self.n_actions_, self.n_roles_ = actions.shape[1], roles.shape[1]
            problems = self._problems(*(demands(part, sizes, self.min_fraction) for part in (actions, roles)))
            settings = {"alpha": self.alpha, "C": self.C, "interaction": self.interaction}
            train = partial(_train, stack, weights, settings, self.max_iter, self.tol)
            trained = list(parallel_map(train, problems, n_jobs=self.n_jobs if self.one_vs_all else 1))
            self.potentials_ = [potential for potential, _, _ in trained]
            self.n_iter_ = max(n_iter for _, n_iter, _ in trained)
            peaks = np.hstack([self._own_labels(i, *peaks) for i, (_, _, peaks) in enumerate(trained)])
            self.sigmoids_ = fit_sigmoids(finite_logits(peaks), labels, weights * (sizes > 0))
        return self

    def _embed(self, bags: list[Bag]) -> tuple[Embedding, Stack]:
        self._check_settings()
        embedding = Embedding()
        return embedding, embedding.fit_transform(
            bags,
            standardize=self.standardize,
            n_landmarks=self.n_landmarks if self.kernel == "rbf" else 0,
            gamma=self.gamma,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
        )

    def _check_settings(self) -> None:
        if self.kernel not in ("rbf", "linear"):
            raise unknown_name("kernel", self.kernel, ("rbf", "linear"))
        rules: list[tuple[str, type, Callable[[float], bool], str]] = [
            ("alpha", Real, lambda x: 0 < x < np.inf, "a positive number"),
            ("gamma", Real, lambda x: 0 < x < np.inf, "a positive number"),
            ("C", Real, lambda x: 0 < x <= MAX_C, f"above 0 and at most {MAX_C}"),
            ("min_fraction", Real, lambda x: 0 <= x <= 1, "between 0 and 1"),
            ("tol", Real, lambda x: 0 <= x <= 1, "between 0 and 1"),
            ("n_landmarks", Integral, lambda x: x > 0, "a positive integer"),
            ("max_iter", Integral, lambda x: x > 0, "a positive integer"),
        ]
        for name, kind, holds, wanted in rules:
            if not (isinstance(getattr(self, name), kind) and holds(getattr(self, name))):
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}")

    def _problems(self, actions: np.ndarray, roles: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each model's demands on its action and role states. Background is last, and unconstrained."""

        def states(named: np.ndarray, background: bool = self.background) -> np.ndarray:
            return np.pad(named, ((0, 0), (0, int(background or not named.shape[1]))))

        all_actions, all_roles = states(actions), states(roles)
        if not self.one_vs_all:
            return [(all_actions, all_roles)]
        return [(states(column[:, None], True), all_roles) for column in actions.T] + [
            (all_actions, states(column[:, None], True)) for column in roles.T
        ]

    def _own_labels(self, model: int, actions: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """Of columns for all of a model's states, those of the labels that it answers for."""
        if self.one_vs_all:
            return (actions if model < self.n_actions_ else roles)[:, :1]
        return np.hstack([actions[:, : self.n_actions_], roles[:, : self.n_roles_]])

    def _columns(self, kind: Kind) -> slice:
        check_is_fitted(self, "sigmoids_")
        if kind not in ("action", "role"):
            raise unknown_name("kind", kind, ("action", "role"))
        if kind == "role" and not self.n_roles_:
            raise InputError("this model was fitted without roles")
        return slice(self.n_actions_) if kind == "action" else slice(self.n_actions_, None)

    def _stacks(self, bags: Bags) -> Iterator[Stack]:
        return self.embedding_.transform(check_bags(bags))

    def _marginals(self, stack: Stack, kind: Kind) -> np.ndarray:
        axis = int(kind == "role")
        if self.one_vs_all:
            return np.hstack([p.marginals(stack)[axis][:, :1] for p in self.potentials_[self._columns(kind)]])
        return self.potentials_[0].marginals(stack)[axis][:, : (self.n_actions_, self.n_roles_)[axis]]

    def _joint(self, stack: Stack) -> np.ndarray:
        if self.one_vs_all:
            return np.hstack(
                [p.joint(stack)[:, :1, : self.n_roles_] for p in self.potentials_[: self.n_actions_]]
            )
        return self.potentials_[0].joint(stack)[:, : self.n_actions_, : self.n_roles_]

    @one_thread()
    def _by_instance(self, bags: Bags, find: Callable[[Stack], np.ndarray]) -> list[np.ndarray]:
        return [rows for stack in self._stacks(bags) for rows in np.split(find(stack), stack.offsets[1:-1])]

    @one_thread()
    def _by_bag(self, bags: Bags, kind: Kind, operation: np.ufunc) -> np.ndarray:
        columns = self._columns(kind)
        found = [stack.reduce(operation, self._marginals(stack, kind)) for stack in self._stacks(bags)]
        return np.vstack([self.sigmoids_[:0, columns], *found])

    def predict_instances(self, bags: Bags, kind: Kind = "action") -> list[np.ndarray]:
        """For each bag, instances x labels of probabilities.

        They rank instances and are not calibrated: name an instance by its best label, not by a threshold.
        """
        self._columns(kind)
        return self._by_instance(bags, partial(self._marginals, kind=kind))

    def predict_joint(self, bags: Bags) -> list[np.ndarray]:
        """For each bag, instances x actions x roles of probabilities. The remainder is background."""
        self._columns("role")

        return self._by_instance(bags, self._joint)

    def expected_counts(self, bags: Bags, kind: Kind = "action") -> np.ndarray:
        """Bags x labels: the expected number of instances with the label, which is the paper's score."""
        return self._by_bag(bags, kind, np.add)

    def decision_function(self, bags: Bags, kind: Kind = "action") -> np.ndarray:
        """Bags x labels of log-odds, from each label's best instance. An empty bag scores lowest."""
        peaks = finite_logits(self._by_bag(bags, kind, np.maximum))
        slopes, offsets = self.sigmoids_[:, self._columns(kind)]
        return peaks * slopes + offsets

    def predict_proba(self, bags: Bags, kind: Kind = "action") -> np.ndarray:
        """Bags x labels: the probability that the label is present."""
        return expit(self.decision_function(bags, kind))

    def predict(self, bags: Bags, kind: Kind = "action") -> np.ndarray:
        """Bags x labels of 1 and 0."""
        return (self.decision_function(bags, kind) > 0).astype(np.int64)

    def score(self, bags: Bags, Y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Mean average precision over the actions that occur. Unknown entries are left out."""
        scores = self.decision_function(bags)
        labels, weights = check_labels(Y, len(scores), "Y"), check_weights(sample_weight, len(scores))
        if labels.shape != scores.shape:
            raise InputError(f"Y has {labels.shape[1]} columns, but the model has {self.n_actions_} actions")
        precisions = [
            average_precision_score(truth[known], column[known], sample_weight=weights[known])
            for truth, column, known in zip(labels.T, scores.T, ~np.isnan(labels.T), strict=True)
            if (truth == 1).any()
        ]
        return float(np.mean(precisions)) if precisions else np.nan

    @property
    def interaction_weights_(self) -> np.ndarray:
        """Actions x roles: positive where the two go together. One-vs-all models' weights are averaged."""
        self._columns("role")
        A, R = self.n_actions_, self.n_roles_
        tables = [potential.interaction for potential in self.potentials_]
        if not self.interaction:
            return np.zeros((A, R))
        if not self.one_vs_all:
            return tables[0][:A, :R]
        return (np.array([t[0, :R] for t in tables[:A]]) + np.array([t[:A, 0] for t in tables[A:]]).T) / 2

    @property
    def classes_(self) -> list[np.ndarray]:
        """The outcomes of each action, which scikit-learn's scorers ask for."""
        return [np.array([0, 1])] * self.n_actions_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.input_tags.two_d_array = False
        return tags

    def to_arrays(self) -> Arrays:
        check_is_fitted(self, "sigmoids_")
        arrays = super().to_arrays() | nest("embedding", self.embedding_.to_arrays())
        for i, potential in enumerate(self.potentials_):
            arrays |= nest(f"potential{i}", potential._asdict())
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        super().restore(arrays)
        self.embedding_ = Embedding().restore(unnest("embedding", arrays))
        self.potentials_ = [
            Potential(*(arrays[f"potential{i}/{name}"] for name in Potential._fields))
            for i in range(self.n_actions_ + self.n_roles_ if self.one_vs_all else 1)
        ]
        return self


def _train(
    stack: Stack,
    weights: np.ndarray,
    settings: dict,
    max_iter: int,
    tol: float,
    problem: tuple[np.ndarray, np.ndarray],
) -> tuple[Potential, int, list[np.ndarray]]:
    """One model, its iterations, and each training bag's highest probabilities of its states."""
    potential, n_iter = Objective(stack, *problem, weights, **settings).minimise(max_iter, tol)
    return potential, n_iter, [stack.reduce(np.maximum, p) for p in potential.marginals(stack)]
