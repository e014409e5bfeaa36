"""Each measure's first estimate of how related every description is to every phrase."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weaklabel.text.fusion import Feedback, ridge, rocchio, standardised
from weaklabel.text.paper import concept_cosine
from weaklabel.text.texts import Texts
from weaklabel.text.topic_space import TopicSpace

_MOST = 0.501
# What some description must reach for a phrase to count as related when none holds its words.
_LEAST_TOPIC_COSINE = 0.4
_LEAST_EMBEDDING_COSINE = 0.4


class Relatedness(NamedTuple):
    """What a measure found.

    Attributes:
        values: (descriptions, phrases); a column of zeros where the measure knows nothing of the phrase.
        related: For each phrase, whether the values can be trusted to label with.
        feedback: Weighted ways to refine the values; none for the paper's measures.
    """

    values: np.ndarray
    related: np.ndarray
    feedback: Sequence[tuple[float, Feedback]] = ()


def crude(texts: Texts) -> Relatedness:
    mentions = texts.mentions()
    return Relatedness(mentions.astype(np.float32), mentions.sum(axis=0) > 0)


def wikipedia(texts: Texts) -> Relatedness:
    cosine = concept_cosine(texts)
    return Relatedness(cosine, (texts.coverage(texts.corpus) > _MOST) & cosine.any(axis=0))


def topics(texts: Texts, space: TopicSpace) -> Relatedness:
    cosine = space.cosine()
    written = texts.coverage(texts.descriptions) > _MOST
    learned = texts.coverage(texts.descriptions, texts.corpus) > _MOST
    return Relatedness(cosine, written | (learned & (cosine.max(axis=0) > _LEAST_TOPIC_COSINE)))


def fusion(texts: Texts, space: TopicSpace) -> Relatedness:
    words = texts.tfidf(texts.descriptions)
    matches = (words @ texts.tfidf(texts.phrases).T).toarray()
    values = standardised(standardised(space.likelihood()) + 0.4 * standardised(matches))
    feedback = [(1.0, rocchio(words)), (0.5, ridge(space.features()))]
    return Relatedness(values, topics(texts, space).related, feedback)


def with_embeddings(texts: Texts, words: Relatedness, cosine: np.ndarray, vectors: np.ndarray) -> Relatedness:
    """`fusion`'s result joined with a sentence encoder's, which decides alone where the words are missing."""
    coverage = texts.coverage(texts.descriptions, texts.corpus)
    values = standardised(coverage * words.values + standardised(cosine))
    related = words.related | (cosine.max(axis=0) > _LEAST_EMBEDDING_COSINE)
    return Relatedness(values, related, [*words.feedback, (1.0, ridge(vectors))])
