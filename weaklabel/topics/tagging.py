"""The interface that VTT and its baselines share."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score, average_precision_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from weaklabel.errors import InputError
from weaklabel.parallel import one_thread
from weaklabel.topics.base import CountEstimator, TopicModel
from weaklabel.topics.corpus import Counts, check_counts, document_lengths
from weaklabel.topics.logistic import tag_signs


def _tag_table(y: ArrayLike | None, n_documents: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """Documents x tags floats, the tags' names, and whether `y` gave one class a document."""
    if y is None:
        raise InputError("a tagger requires y to be passed, but the target y is None")
    try:
        labels = y.toarray() if sparse.issparse(y) else np.asarray(y)  # type: ignore[union-attr]
        if labels.ndim == 1:
            check_classification_targets(check_array(labels, ensure_2d=False, dtype=None, input_name="y"))
            classes, index = np.unique(labels, return_inverse=True)
            table, classes = (
                (index[:, None] == np.arange(len(classes))).astype(float),
                np.array(classes.tolist()),
            )
        else:
            table = check_array(labels, dtype=float, ensure_all_finite="allow-nan", input_name="y")
            classes = np.arange(table.shape[1])
    except ValueError as error:
        raise InputError(f"y must be a documents x tags table, or one class a document. {error}") from error
    if len(table) != n_documents:
        raise InputError(f"X has {n_documents} documents, but y has {len(table)}")
    if (odd := (table != 0) & (table != 1) & ~np.isnan(table)).any():
        raise InputError(f"y must hold 1 (present), 0 (absent) or NaN (unknown), but has {table[odd][0]:g}")
    if not (table == 1).any():
        raise InputError("no document has a tag: y holds no 1")
    return table, classes, labels.ndim == 1


def mean_precision(signs: np.ndarray, scores: np.ndarray) -> float:
    """Mean average precision over the tags that have a positive, from `tag_signs`."""
    tags = [(tag[tag != 0], score[tag != 0]) for tag, score in zip(signs.T, scores.T, strict=True)]
    return float(np.mean([average_precision_score(tag > 0, score) for tag, score in tags if 1 in tag]))


class Tagger(ClassifierMixin, CountEstimator, ABC):
    """Learns tags from word counts.

    Attributes:
        classes_: The column numbers of `y`, or its classes.
        single_label_: Whether `y` gave one class a document.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("classes_", "single_label_")

    @abstractmethod
    def _fit(self, counts: sparse.csr_array, Y: np.ndarray) -> None: ...

    @abstractmethod
    def _probabilities(self, counts: sparse.csr_array) -> np.ndarray: ...

    @abstractmethod
    def _region_scores(self, regions: sparse.csr_array) -> np.ndarray: ...

    def _present(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities > 0.5

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        # scikit-learn's trial data are points in a plane, not histograms.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Counts, y: ArrayLike) -> Self:
        """Learn from documents x words counts.

        Args:
            X: Whole, non-negative counts, dense or sparse.
            y: Documents x tags: 1 (present), 0 (absent) or NaN (unknown). Or one class for each document.
        """
        counts = check_counts(self, X, fitting=True)
        Y, classes, single_label = _tag_table(y, counts.shape[0])
        with one_thread():
            self._fit(counts, Y)
        self.classes_, self.single_label_ = classes, single_label
        return self

    def predict_proba(self, X: Counts) -> np.ndarray:
        """Documents x tags probabilities. After a fit on classes, each row sums to 1."""
        counts = check_counts(self, X, fitting=False)
        probabilities = self._probabilities(counts)
        return probabilities / probabilities.sum(1, keepdims=True) if self.single_label_ else probabilities

    def predict(self, X: Counts) -> np.ndarray:
        """Documents x tags of 0 and 1 or, after a fit on classes, each document's class."""
        probabilities = self.predict_proba(X)
        if self.single_label_:
            return self.classes_[probabilities.argmax(1)]
        return self._present(probabilities).astype(int)

    def score(self, X: Counts, y: ArrayLike) -> float:
        """Mean average precision over the known labels or, after a fit on classes, accuracy."""
        probabilities = self.predict_proba(X)
        if self.single_label_:
            return accuracy_score(y, self.classes_[probabilities.argmax(1)])
        return mean_precision(tag_signs(_tag_table(y, len(probabilities))[0]), probabilities)

    def score_regions(self, regions: Counts) -> np.ndarray:
        """Where in one document each tag is.

        Args:
            regions: Regions x words: the document's counts, split by time, place or anything else.

        Returns:
            Regions x tags scores, comparable within a tag. A region without tokens gets the tag's lowest.
        """
        counts = check_counts(self, regions, fitting=False)
        scores, empty = self._region_scores(counts), np.diff(counts.indptr) == 0
        if not empty.all():
            scores[empty] = scores[~empty].min(0)
        return scores


class TopicTagger(Tagger, TopicModel):
    """A tagger that explains tags by topics, and so by each token.

    Attributes:
        coef_: Chains x topics x tags: how strongly each topic speaks for each tag.
    """

    _fitted: ClassVar[tuple[str, ...]] = (*Tagger._fitted, *TopicModel._fitted, "coef_")
    coef_: np.ndarray

    @property
    def tag_patterns_(self) -> np.ndarray:
        """Tags x words: the topics' words weighted by `coef_`, averaged over chains."""
        return np.mean(self.topic_words_.transpose(0, 2, 1) @ self.coef_, axis=0).T

    def _region_scores(self, regions: sparse.csr_array) -> np.ndarray:
        document = sparse.csr_array(regions.sum(0, dtype=np.int32)[None])
        word_scores = np.mean(
            [self._word_topics(document, chain) @ coef for chain, coef in enumerate(self.coef_)], axis=0
        )
        return regions @ word_scores / np.maximum(document_lengths(regions), 1)[:, None]
