"""The event model of section 3.4."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from weaklabel.errors import InputError
from weaklabel.events.channels import fit_channel
from weaklabel.events.svm import fit_svm
from weaklabel.folds import assign_folds
from weaklabel.parallel import one_thread, parallel_map
from weaklabel.state import Stateful

Channels = Mapping[str, ArrayLike] | None

_L1_CHOICES = (0.4, 0.3, 0.2, 0.1, 0.05, 0.01)


class EventClassifier(BaseEstimator, Stateful):
    """Names a video's event, or none, from its channels and its expected action and role counts.

    A classifier for each channel scores the events. A linear SVM for each event then weighs those scores and
    the counts, with an L1 penalty on the counts' weights alone.

    Args:
        alpha: L2 penalty of the SVMs, against a mean loss.
        l1: L1 penalty on the weights of the standardised counts. None chooses it on the folds.
        n_folds: For the channels' held-out scores, the penalties and the probabilities.
        n_jobs: Workers, over channels and over events. The result does not depend on it.
        random_state: Seeds the folds.

    Attributes:
        classes_: The events, sorted. "None" is not among them.
        channel_names_: The channels, sorted.
        channel_weights_: Events x channels.
        count_weights_: Events x counts, for each standard deviation of a count.
        l1_: The L1 penalty used.
        held_out_proba_: Training videos x events, each from SVMs that did not train on it. Not saved.
    """

    _fitted = (
        "classes_",
        "allows_none_",
        "channel_names_",
        "channel_ends_",
        "feature_mean_",
        "feature_weights_",
        "count_mean_",
        "count_scale_",
        "channel_weights_",
        "count_weights_",
        "intercept_",
        "l1_",
    )

    def __init__(
        self,
        *,
        alpha: float = 0.02,
        l1: float | None = None,
        n_folds: int = 5,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1 = l1
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        channels: Channels,
        y: Sequence[Any] | np.ndarray,
        counts: ArrayLike | None = None,
        groups: Sequence[object] | np.ndarray | None = None,
    ) -> Self:
        """Learn the events.

        Args:
            channels: Videos x features under each channel's name.
            y: Each video's event. None, NaN or "" means that it shows none of them.
            counts: Videos x (actions + roles), from models that did not train on the video.
            groups: Videos that must share a fold.
        """
        if not (self.alpha > 0 and (self.l1 is None or self.l1 >= 0) and self.n_folds >= 2):
            raise InputError("alpha must be positive, l1 must not be negative, and n_folds must be 2 or more")
        features, counts = _check_inputs(channels, counts)
        self.classes_, present = _encode(y, len(counts))
        self.allows_none_ = not present.any(axis=1).all()
        if len(self.classes_) + self.allows_none_ < 2:
            raise InputError("two events are needed, or one event and some videos without it")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        folds = assign_folds(present, self.n_folds, _splittable(groups, present), seed)

        fit_one = partial(fit_channel, present=present, folds=folds)
        fits = list(parallel_map(fit_one, features.values(), n_jobs=self.n_jobs))
        self.channel_names_ = np.array(list(features), str)
        self.channel_ends_ = np.cumsum([0, *(len(fit.mean) for fit in fits)], dtype=np.int64)
        self.feature_mean_ = np.concatenate([np.empty(0), *(fit.mean for fit in fits)])
        self.feature_weights_ = np.vstack([np.empty((0, present.shape[1])), *(fit.weights for fit in fits)])
        scores = np.reshape([fit.held_out for fit in fits], (len(fits), *present.shape)).T

        self.count_mean_, spread = counts.mean(axis=0), counts.std(axis=0)
        self.count_scale_ = np.where(spread > 1e-9 * np.abs(self.count_mean_), spread, 1)
        with one_thread():
            self._fit_svms(scores, (counts - self.count_mean_) / self.count_scale_, present, folds)
        return self

    def _fit_svms(
        self, scores: np.ndarray, counts: np.ndarray, present: np.ndarray, folds: np.ndarray
    ) -> None:
        choices = _L1_CHOICES if self.l1 is None and counts.size else (self.l1 or 0.0,)
        fit_one = partial(_fit_event, counts, folds, self.alpha, choices)
        paths = list(parallel_map(fit_one, zip(scores, present.T, strict=True), n_jobs=self.n_jobs))
        margins = np.stack([margins for _, margins in paths], axis=2)
        # Penalties are compared after calibration, since a strong one shrinks margins that still rank well.
        lines, losses = zip(*(_fit_softmax(m, present, self.allows_none_) for m in margins), strict=True)
        chosen = _first_good_fit(np.array(losses))
        self.l1_ = choices[chosen]
        slope, offsets = lines[chosen][0], lines[chosen][1:]
        weights = slope * np.array([weights[chosen] for weights, _ in paths])
        self.channel_weights_ = weights[:, : scores.shape[2]].copy()
        self.count_weights_ = weights[:, scores.shape[2] : -1].copy()
        self.intercept_ = weights[:, -1] + offsets
        self.held_out_proba_ = self._probabilities(slope * margins[chosen] + offsets)

    def decision_function(self, channels: Channels, counts: ArrayLike | None = None) -> np.ndarray:
        """Videos x events of logits. Where "none" was seen in training, its logit is 0."""
        check_is_fitted(self, "intercept_")
        features, counts = _check_inputs(channels, counts)
        found = {name: array.shape[1] for name, array in features.items()}
        expected = dict(zip(self.channel_names_.tolist(), np.diff(self.channel_ends_).tolist(), strict=True))
        if found != expected:
            raise InputError(f"the model needs channels of these widths: {expected}, but was given {found}")
        if counts.shape[1] != len(self.count_mean_):
            raise InputError(f"the model needs {len(self.count_mean_)} counts a video, not {counts.shape[1]}")
        with one_thread():
            logits = self.intercept_ + _by_row(
                (counts - self.count_mean_) / self.count_scale_, self.count_weights_.T
            )
            for i, array in enumerate(features.values()):
                span = slice(*self.channel_ends_[i : i + 2])
                scores = _by_row(array - self.feature_mean_[span], self.feature_weights_[span])
                logits += self.channel_weights_[:, i] * scores
        return logits

    def _probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(_with_none(logits, self.allows_none_), axis=1)[:, : len(self.classes_)]

    def predict_proba(self, channels: Channels, counts: ArrayLike | None = None) -> np.ndarray:
        """Videos x events. What a row lacks of 1 is the probability of no event."""
        return self._probabilities(self.decision_function(channels, counts))

    def predict(self, channels: Channels, counts: ArrayLike | None = None) -> np.ndarray:
        """Each video's likeliest event, or None, in an object array."""
        logits = _with_none(self.decision_function(channels, counts), self.allows_none_)
        return np.array([*self.classes_.tolist(), None], object)[logits.argmax(axis=1)]

    def drivers(self, names: Sequence[str]) -> dict[Any, list[tuple[str, float]]]:
        """For each event, the actions and roles that the L1 penalty kept, with their weights, highest first.

        A negative weight means that the action or role speaks against the event.

        Args:
            names: Of the columns of `counts`.
        """
        check_is_fitted(self, "intercept_")
        if len(names) != len(self.count_mean_):
            raise InputError(
                f"the model has {len(self.count_mean_)} counts, but {len(names)} names were given"
            )
        return {
            event: [(names[i], float(weights[i])) for i in np.argsort(-weights, kind="stable") if weights[i]]
            for event, weights in zip(self.classes_.tolist(), self.count_weights_, strict=True)
        }


def _check_inputs(channels: Channels, counts: ArrayLike | None) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The channels, sorted by name, and the counts, which have no columns if there are none."""

    def table(values: ArrayLike, what: str) -> np.ndarray:
        try:
            return check_array(
                values, dtype=np.float64, order="C", ensure_min_samples=0, ensure_min_features=0
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{what} must be a videos x features array of finite numbers: {error}"
            ) from error

    if not isinstance(channels, Mapping | None):
        raise InputError("channels must map each channel's name to its videos x features array")
    features = {name: table(values, f"channel {name!r}") for name, values in sorted((channels or {}).items())}
    counted = {} if counts is None else {"the counts": table(counts, "counts")}
    lengths = {name: len(array) for name, array in (features | counted).items()}
    if not lengths:
        raise InputError("events need channels, counts or both")
    if min(lengths.values()) != (n_videos := max(lengths.values())):
        raise InputError(f"every input needs a row for each video, but their rows are {lengths}")
    return features, counted.get("the counts", np.empty((n_videos, 0)))


def _encode(y: Sequence[Any] | np.ndarray, n_videos: int) -> tuple[np.ndarray, np.ndarray]:
    """The events, and videos x events of whether the video shows it."""
    events = np.asarray(y, object)
    if events.shape != (n_videos,):
        raise InputError(f"y needs one event for each of the {n_videos} videos, but has shape {events.shape}")
    named = np.array([event is not None and event == event and event != "" for event in events], bool)
    classes, index = np.unique(events[named].tolist(), return_inverse=True)
    present = np.zeros((n_videos, len(classes)), bool)
    present[named, index] = True
    return classes, present


def _splittable(groups: Sequence[object] | np.ndarray | None, present: np.ndarray) -> np.ndarray | None:
    """The groups, less any that holds all of an event: held out whole, that event could not be learned."""
    if groups is None:
        return None
    if len(groups) != len(present):
        raise InputError(f"there are {len(groups)} groups for {len(present)} videos")
    numbers = np.unique([str(group) for group in groups], return_inverse=True)[1]
    whole = [numbers[rows][0] for rows in present.T if np.ptp(numbers[rows]) == 0]
    return np.where(np.isin(numbers, whole), -1 - np.arange(len(numbers)), numbers)


def _by_row(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`rows @ weights`, a row at a time, so that no rounding depends on the batch."""
    return (rows[:, None] @ weights)[:, 0]


def _with_none(logits: np.ndarray, allows_none: bool) -> np.ndarray:
    return np.pad(logits, ((0, 0), (0, int(allows_none))))


def _fit_event(
    counts: np.ndarray,
    folds: np.ndarray,
    alpha: float,
    choices: Sequence[float],
    event: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """For each choice of L1 penalty: the weights from all videos, and each video's held-out margin."""
    scores, present = event
    design = np.column_stack([scores, counts, np.ones(len(counts))])
    path: list[np.ndarray] = []
    margins = np.empty((len(choices), len(design)))
    for i, l1 in enumerate(choices):
        path.append(fit_svm(scores, counts, present, alpha, l1, path[-1] if path else None))
        for fold in np.unique(folds):
            train = folds != fold
            margins[i, ~train] = design[~train] @ fit_svm(
                scores[train], counts[train], present[train], alpha, l1, path[-1]
            )
    return np.array(path), margins


def _first_good_fit(losses: np.ndarray) -> int:
    """The first row of choices x videos that exceeds the best row by at most a standard error."""
    excess = losses - losses[losses.mean(axis=1).argmin()]
    return int(np.argmax(excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(losses.shape[1])))


def _fit_softmax(
    margins: np.ndarray, present: np.ndarray, allows_none: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The positive slope and the events' offsets that turn margins into logits, and each video's log loss."""
    truth = np.column_stack([present, ~present.any(axis=1)])[:, : present.shape[1] + allows_none]
    prior = 0.1

    def log_proba(line: np.ndarray) -> np.ndarray:
        return log_softmax(_with_none(line[0] * margins + line[1:], allows_none), axis=1)

    def objective(line: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_proba(line)
        residuals = (np.exp(log_p) - truth)[:, : present.shape[1]]
        gradient = np.r_[np.vdot(residuals, margins), residuals.sum(axis=0)]
        return prior / 2 * line @ line - log_p[truth].sum(), gradient + prior * line

    bounds = [(0.01, None)] + [(None, None)] * present.shape[1]
    line = minimize(objective, np.ones(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return line, -log_proba(line)[truth]
