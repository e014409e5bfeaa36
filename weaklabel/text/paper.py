"""The labelling rules of Ramanathan, Liang and Fei-Fei (2013), and their Wikipedia baseline."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from sklearn.utils import gen_batches

from weaklabel.text.texts import Texts, unit_rows

_TOP_N = {"action": 300, "role": 30}
_LARGEST_SHARE = 0.15
_CELLS_AT_ONCE = 1 << 22


def crude_labels(mentions: np.ndarray, events: Sequence[Hashable]) -> np.ndarray:
    """Section 4.1: present if mentioned, else unknown if mentioned elsewhere in the event, else absent.

    Args:
        mentions: (descriptions, names) booleans.
        events: Each description's event, or None.
    """
    members = defaultdict(list)
    for row, event in enumerate(events):
        if event is not None:
            members[event].append(row)
    labels = mentions.astype(float)
    for rows in members.values():
        labels[rows] = np.where(~mentions[rows] & mentions[rows].any(axis=0), np.nan, mentions[rows])
    return labels


def default_top_n(kind: str, n_descriptions: int) -> int:
    """The paper's number of potential positives, lowered where it would cover much of the collection."""
    return max(1, min(_TOP_N[kind], round(_LARGEST_SHARE * n_descriptions)))


def threshold_labels(similarity: np.ndarray, mentions: np.ndarray, top_n: int) -> np.ndarray:
    """Eq. 5, where 1 − τ is each name's `top_n`th highest similarity. Present wins where both cases hold."""
    high = np.sort(similarity, axis=0)[-min(top_n, len(similarity))]
    present = mentions | ((similarity >= high) & (similarity > 0))
    return np.where(present, 1, np.where(similarity <= 1 - high, 0, np.nan))


def concept_cosine(texts: Texts) -> np.ndarray:
    """(descriptions, phrases): explicit semantic analysis, with each corpus document as a concept."""
    concepts = texts.tfidf(texts.corpus).T.tocsr()
    phrases = unit_rows(texts.tfidf(texts.phrases) @ concepts)
    descriptions = texts.tfidf(texts.descriptions)
    batches = gen_batches(descriptions.shape[0], max(1, _CELLS_AT_ONCE // concepts.shape[1]))
    return np.concatenate(
        [(unit_rows(descriptions[rows] @ concepts) @ phrases.T).toarray() for rows in batches]
    )
