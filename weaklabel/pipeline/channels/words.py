"""Spoken or written words as vectors. Hashing needs no vocabulary, so any language will do."""

import zlib
from collections.abc import Sequence

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.text.words import Analyzer

N_BUCKETS = 2048


def split_words(text: str) -> list[str]:
    return Analyzer("other")(text)


def word_features(seconds: np.ndarray, words: Sequence[str]) -> TimedFeatures:
    """A row for each word, with a 1 in its bucket; rows add up to counts."""
    values = np.zeros((len(words), N_BUCKETS), np.float32)
    values[range(len(words)), [zlib.crc32(word.encode()) % N_BUCKETS for word in words]] = 1
    return TimedFeatures.unplaced(seconds, values)
