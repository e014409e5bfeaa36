"""The multi-label SVM baseline (Boutell et al. 2004): one machine for each tag, on normalised histograms."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from weaklabel.errors import InputError, unknown_name
from weaklabel.topics.corpus import check_positive, document_lengths
from weaklabel.topics.interrupts import WORK_PER_CALL, interruptible_map, stop_if_interrupted
from weaklabel.topics.logistic import Weights, fit_logistic, product_by_rows, tag_signs
from weaklabel.topics.tagging import Tagger, mean_precision

KERNELS = ("chi2", "rbf", "linear")
N_FOLDS = 3
# The kernel matrix is quadratic in documents, and the histograms are dense.
MAX_DOCUMENTS = 10_000
MAX_CELLS = 2**28


def _histograms(counts: sparse.csr_array) -> np.ndarray:
    lengths = np.maximum(document_lengths(counts), 1).astype(np.float32)
    return counts.astype(np.float32).toarray() / lengths[:, None]


def _chi_squared(counts: sparse.csr_array, support: np.ndarray) -> np.ndarray:
    """sum((x - y)² / (x + y)) as sum(x + y - 4xy / (x + y)), whose last term needs only a row's own words."""
    columns, totals = np.ascontiguousarray(support.T), support.sum(axis=1, dtype=float)
    distances = np.empty((counts.shape[0], len(support)))
    for row in range(len(distances)):
        stop_if_interrupted()
        shares = _histograms(counts[row : row + 1])[0]
        words = np.flatnonzero(shares)
        others = columns[words]
        others /= others + shares[words, None]
        distances[row] = totals + shares.sum(dtype=float) - 4 * np.einsum("w,wd->d", shares[words], others)
    return np.maximum(distances, 0, out=distances)


def _compare(kernel: str, counts: sparse.csr_array, support: np.ndarray) -> np.ndarray:
    """Dot products for the linear kernel, otherwise squared distances."""
    if kernel == "chi2":
        return _chi_squared(counts, support)
    columns = np.ascontiguousarray(support.T, float)
    norms = np.einsum("vd,vd->d", columns, columns)
    blocks, step = [], max(1, WORK_PER_CALL // 4 // support.size)
    for first in range(0, counts.shape[0], step):
        stop_if_interrupted()
        rows = _histograms(counts[first : first + step])
        dots = product_by_rows(rows, columns)
        blocks.append(
            dots if kernel == "linear" else (rows.astype(float) ** 2).sum(1)[:, None] + norms - 2 * dots
        )
    return np.concatenate(blocks)


def _gram(kernel: str, compared: np.ndarray, scale: float) -> np.ndarray:
    return compared / scale if kernel == "linear" else np.exp(compared / -scale)


def _machine(gram: np.ndarray, cost: float, signs: np.ndarray) -> tuple[np.ndarray, float]:
    """Dual coefficients and intercept, from the documents whose sign is not 0."""
    stop_if_interrupted()
    coef, known = np.zeros(len(signs)), np.flatnonzero(signs)
    if len(np.unique(signs[known])) < 2:
        return coef, float(np.sign(signs.sum()))
    svc = SVC(C=cost, kernel="precomputed", class_weight="balanced", random_state=0)
    svc.fit(gram[np.ix_(known, known)], signs[known])
    coef[known[svc.support_]] = svc.dual_coef_[0]
    return coef, svc.intercept_[0]


def _held_out(gram: np.ndarray, cost: float, order: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """One tag's decision values, each from a machine that did not see the document."""
    folds, decisions = np.empty(len(signs), int), np.empty(len(signs))
    folds[order[np.argsort(signs[order], kind="stable")]] = np.arange(len(signs)) % N_FOLDS
    for fold in range(N_FOLDS):
        coef, intercept = _machine(gram, cost, signs * (folds != fold))
        decisions[folds == fold] = (gram @ coef)[folds == fold] + intercept
    return decisions


def _platt(decisions: np.ndarray, signs: np.ndarray) -> tuple[float, float]:
    """A sigmoid's slope and intercept. The slope stays positive, so that it never reverses the ranking."""
    fit = fit_logistic(decisions[:, None], signs[:, None], penalty=0.1)
    slope = max(fit.coef[0, 0], 0.01)
    return slope, fit.intercept[0] + (fit.coef[0, 0] - slope) * decisions.mean()


class MultiLabelSVM(Tagger):
    """Independent SVMs with balanced classes. Three-fold mean average precision picks the kernel and cost.

    Probabilities are sigmoids fitted to the held-out decision values. `score_regions` classifies each
    region as if it were a document.

    Args:
        kernels: Those to try, of "chi2", "rbf" and "linear". Widths are the mean distance between documents.
        costs: Values of C to try.
        n_jobs: Tags fitted at once; -1 uses every core. Results do not depend on it.
        random_state: Seeds the folds.

    Attributes:
        kernel_: The chosen kernel.
        cost_: The chosen cost.
    """

    _fitted: ClassVar[tuple[str, ...]] = (
        *Tagger._fitted,
        *("n_features_in_", "kernel_", "cost_", "scale_", "support_", "dual_coef_", "intercept_"),
    )

    def __init__(
        self,
        *,
        kernels: Sequence[str] = KERNELS,
        costs: Sequence[float] = (0.1, 1, 10, 100),
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.kernels = kernels
        self.costs = costs
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_settings(self, n_documents: int, n_words: int) -> None:
        for name, values in (("kernels", self.kernels), ("costs", self.costs)):
            if np.ndim(values) != 1 or len(values) == 0 or None in list(values):
                raise InputError(f"{name} must list one or more values to try, not {values!r}")
        for kernel, cost in product(self.kernels, self.costs):
            if kernel not in KERNELS:
                raise unknown_name("kernel", kernel, KERNELS)
            check_positive("a cost", cost)
        if n_documents > MAX_DOCUMENTS or n_documents * n_words > MAX_CELLS:
            raise InputError(
                f"MultiLabelSVM takes up to {MAX_DOCUMENTS:,} documents and {MAX_CELLS:,} documents x words, "
                f"not {n_documents:,} x {n_words:,}; use VTT"
            )

    def _fit(self, counts: sparse.csr_array, Y: np.ndarray) -> None:
        self._check_settings(*counts.shape)
        histograms, signs = _histograms(counts), tag_signs(Y).T
        order = check_random_state(self.random_state).permutation(len(Y))
        best = -np.inf
        for kernel in self.kernels:
            gram = _compare(kernel, counts, histograms)
            scale = max(float((gram.diagonal() if kernel == "linear" else gram).mean()), 1e-9)
            gram = _gram(kernel, gram, scale)
            for cost in self.costs:
                decisions = interruptible_map(
                    partial(_held_out, gram, cost, order), signs, n_jobs=self.n_jobs
                )
                if (precision := mean_precision(signs.T, np.transpose(decisions))) > best:
                    best, chosen = precision, (kernel, cost, scale, gram, decisions)
        self.kernel_, self.cost_, self.scale_, gram, decisions = chosen
        machines = interruptible_map(partial(_machine, gram, self.cost_), signs, n_jobs=self.n_jobs)
        coef, intercept = map(np.array, zip(*machines, strict=True))
        slope, offset = np.array(list(map(_platt, decisions, signs))).T
        used = coef.any(0) | ~coef.any()
        self.support_, self.dual_coef_ = histograms[used], coef.T[used] * slope
        self.intercept_ = intercept * slope + offset

    def _region_scores(self, regions: sparse.csr_array) -> np.ndarray:
        gram = _gram(self.kernel_, _compare(self.kernel_, regions, self.support_), self.scale_)
        return Weights(self.dual_coef_, self.intercept_).logits(gram)

    def _probabilities(self, counts: sparse.csr_array) -> np.ndarray:
        return expit(self._region_scores(counts))
