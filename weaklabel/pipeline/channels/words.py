"""Spoken or written words as vectors. Hashing needs no vocabulary, so any language will do."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from weaklabel.datatypes import TimedFeatures

N_BUCKETS = 2048
# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def word_features(seconds: np.ndarray, words: Sequence[str]) -> TimedFeatures:
    """A row for each word, with a 1 in its bucket; rows add up to counts."""
    values = np.zeros((len(words), N_BUCKETS), np.float32)
    values[range(len(words)), [zlib.crc32(word.encode()) % N_BUCKETS for word in words]] = 1
    return TimedFeatures.unplaced(seconds, values)
