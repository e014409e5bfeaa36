"""Which names each description speaks of, even where it does not use them."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from numbers import Integral
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from weaklabel.errors import InputError, unknown_name
from weaklabel.labels import name_key, tidy_name
from weaklabel.parallel import one_thread
from weaklabel.text import fusion, measures, paper
from weaklabel.text.embeddings import ENGLISH_MODEL, MULTILINGUAL_MODEL, embedding_relatedness
from weaklabel.text.texts import Texts
from weaklabel.text.topic_space import TopicSpace
from weaklabel.text.words import Analyzer

MEASURES = ("fusion", "embeddings", "topics", "wikipedia", "crude")
MAX_NAMES = 5_000
MAX_PAIRS = 100_000_000


def _is_missing(value: object) -> bool:
    """None, or the NaN that pandas puts in an empty cell."""
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))


def _strings(what: str, values: object) -> list[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list of strings, not one {type(values).__name__}")
    strings = ["" if _is_missing(value) else value for value in values]
    for number, value in enumerate(strings):
        if not isinstance(value, str):
            raise InputError(f"{what} must be a list of strings, but item {number} is {value!r}")
    return strings


def _best_phrase(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each name, the largest of its phrases' values, which lie side by side on the last axis."""
    return np.maximum.reduceat(values, np.unique(owners, return_index=True)[1], axis=-1)


class DescriptionLabeler(BaseEstimator):
    """Labels each description with the names that it speaks of: present, absent or unknown.

    It learns from the whole collection which words go with each name, so there is no `predict`.

    Args:
        names: The actions.
        roles: The roles. They follow the actions in every result, and never compete with them.
        measure: "fusion" joins topics and TF-IDF. "embeddings" adds a sentence encoder to that, and needs
            the `deep` extra. The paper's are "topics", "wikipedia", which needs `corpus`, and "crude".
        synonyms: For some names, other phrases that mean the same.
        language: A Snowball stemmer's name, or "other" for no stemming.
        corpus: More unlabelled texts to learn topics from; for "wikipedia", the articles.
        n_topics: By default, from 4 to 200 as the amount of text grows.
        top_n: For "topics" and "wikipedia", how many descriptions a name takes. By default 300 for an
            action and 30 for a role, or 15% of the descriptions if that is fewer.
        model: For "embeddings", a hub name or a folder. By default a small one that suits `language`.
        n_jobs: Threads; -1 uses every core. Results do not depend on it.
        random_state: Seeds the topics.

    Attributes:
        names_: The actions, then the roles: one for each column below.
        kinds_: "action" or "role", for each.
        scores_: (descriptions, names) relatedness, which ranks the descriptions for a name.
        labels_: (descriptions, names): 1 for present, 0 for absent, NaN for unknown.
        crude_labels_: The same from the words alone: 1 where a description holds every stem of a name or of
            one of its synonyms, NaN where only another description of its event does, else 0.
        topics_: (descriptions, topics) distributions, or None if the measure needed no topics.
        unrelated_: The names that nothing relates to. Their labels are NaN, and so are their scores unless
            some of their words occur. A description without words has NaN scores and labels.
    """

    def __init__(
        self,
        names: Iterable[str],
        *,
        roles: Iterable[str] = (),
        measure: str = "fusion",
        synonyms: Mapping[str, Collection[str]] | None = None,
        language: str = "english",
        corpus: Collection[str] | None = None,
        n_topics: int | None = None,
        top_n: int | None = None,
        model: str | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.names = names
        self.roles = roles
        self.measure = measure
        self.synonyms = synonyms
        self.language = language
        self.corpus = corpus
        self.n_topics = n_topics
        self.top_n = top_n
        self.model = model
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, descriptions: Iterable[str | None], events: Iterable[Hashable] | None = None) -> Self:
        """Label the descriptions. `events` gives each one's event, or None, for the crude labels."""
        self._check_settings()
        phrases, owners = self._read_names()
        written = _strings("descriptions", descriptions)
        groups = [None] * len(written) if events is None else list(events)
        if len(groups) != len(written):
            raise InputError(f"there are {len(written)} descriptions but {len(groups)} events")
        if len(written) * len(phrases) > MAX_PAIRS:
            raise InputError(f"descriptions × (names + synonyms) is limited to {MAX_PAIRS:,}; label in parts")
        analyse = Analyzer(self.language)
        corpus = [analyse(text) for text in _strings("corpus", () if self.corpus is None else self.corpus)]
        if self.measure == "wikipedia" and not any(corpus):
            raise InputError('the measure "wikipedia" needs a corpus of articles')
        stems = [analyse(text) for text in written]
        rows = np.flatnonzero([len(found) for found in stems])

        shape = (len(written), len(self.names_))
        self.scores_ = np.full(shape, np.nan, np.float32)
        self.labels_, self.crude_labels_ = np.full(shape, np.nan), np.full(shape, np.nan)
        self.topics_: np.ndarray | None = None
        if len(rows):
            texts = Texts(
                [stems[row] for row in rows], [analyse(p) for p in phrases], [*filter(None, corpus)]
            )
            known = [None if _is_missing(groups[row]) or groups[row] == "" else groups[row] for row in rows]
            self.crude_labels_[rows] = paper.crude_labels(_best_phrase(texts.mentions(), owners), known)
            with one_thread():
                self._label(self._measure(texts, rows, written, phrases), rows, owners)
        self.unrelated_ = [self.names_[c] for c in np.flatnonzero(np.isnan(self.labels_).all(axis=0))]
        return self

    def _measure(
        self, texts: Texts, rows: np.ndarray, written: list[str], phrases: list[str]
    ) -> measures.Relatedness:
        if self.measure == "crude":
            return measures.crude(texts)
        if self.measure == "wikipedia":
            return measures.wikipedia(texts)
        if self.measure == "embeddings":  # First, so that a missing model is reported without a wait.
            model = self.model or (
                ENGLISH_MODEL if self.language.lower() == "english" else MULTILINGUAL_MODEL
            )
            embedded = embedding_relatedness(
                [written[row] for row in rows], phrases, model, n_jobs=self.n_jobs
            )
        space = TopicSpace(texts, self.n_topics, check_random_state(self.random_state), self.n_jobs)
        mixtures = space.mixtures()
        self.topics_ = np.full((len(written), mixtures.shape[1]), 1 / mixtures.shape[1], np.float32)
        self.topics_[rows] = mixtures
        if self.measure == "topics":
            return measures.topics(texts, space)
        words = measures.fusion(texts, space)
        return measures.with_embeddings(texts, words, *embedded) if self.measure == "embeddings" else words

    def _label(self, found: measures.Relatedness, rows: np.ndarray, owners: np.ndarray) -> None:
        crude = self.crude_labels_[rows]
        related = _best_phrase(found.related, owners)
        # A name is judged by its related phrases; with none, by whatever is known of the others.
        usable = found.related | (~related[owners] & found.values.any(axis=0))
        values = _best_phrase(np.where(usable, found.values, -np.inf), owners)
        for kind in dict.fromkeys(self.kinds_):
            columns = np.flatnonzero(np.isfinite(values[0]) & (np.array(self.kinds_) == kind))
            if not len(columns):
                continue
            scores, labels = values[:, columns], crude[:, columns]
            if found.feedback:
                scores, labels = fusion.fuse(scores, found.feedback, labels == 1)
            elif self.measure != "crude":
                top_n = self.top_n or paper.default_top_n(kind, len(rows))
                labels = paper.threshold_labels(scores, labels == 1, top_n)
            self.scores_[np.ix_(rows, columns)] = scores
            self.labels_[np.ix_(rows, columns)] = labels
        self.labels_[:, ~related] = np.where(self.crude_labels_[:, ~related] == 1, 1, np.nan)

    def _check_settings(self) -> None:
        if self.measure not in MEASURES:
            raise unknown_name("measure", self.measure, MEASURES)
        for name, value in (("n_topics", self.n_topics), ("top_n", self.top_n)):
            if value is not None and not (isinstance(value, Integral) and value >= 1):
                raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")
        if not isinstance(self.synonyms, Mapping | None):
            raise InputError("synonyms must map each name to a list of phrases")

    def _read_names(self) -> tuple[list[str], np.ndarray]:
        """Set `names_` and `kinds_`; return each name followed by its synonyms, and each phrase's name."""
        actions, roles = _strings("names", self.names), _strings("roles", self.roles)
        self.names_ = [tidy_name(name) for name in (*actions, *roles)]
        self.kinds_ = ["action"] * len(actions) + ["role"] * len(roles)
        keys = [name_key(name) for name in self.names_]
        if not 1 <= len(keys) <= MAX_NAMES:
            raise InputError(f"there must be from 1 to {MAX_NAMES:,} names, not {len(keys):,}")
        if not all(keys):
            raise InputError("a name is empty")
        for (kind, key), count in Counter(zip(self.kinds_, keys, strict=True)).items():
            if count > 1:
                raise InputError(f"the {kind} {key!r} is listed {count} times")
        others: dict[str, list[str]] = {key: [] for key in keys}
        for name, synonyms in (self.synonyms or {}).items():
            if name_key(str(name)) not in others:
                raise unknown_name("name with synonyms", name, self.names_)
            others[name_key(name)] += _strings(f"the synonyms of {name!r}", synonyms)
        lists = [[name, *others[key]] for name, key in zip(self.names_, keys, strict=True)]
        owners = np.repeat(np.arange(len(lists)), [len(phrases) for phrases in lists])
        return [phrase for phrases in lists for phrase in phrases], owners
