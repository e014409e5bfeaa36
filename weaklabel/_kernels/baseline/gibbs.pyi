import numpy as np
from numpy.typing import DTypeLike

def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray: ...

class Tags: ...

class LogisticTags(Tags):
    def __init__(
        self,
        signs: np.ndarray,
        weights: np.ndarray,
        intercept: np.ndarray,
        relevant: np.ndarray,
        bounds: np.ndarray,
        offset: int,
    ) -> None: ...

class CorrespondenceTags(Tags):
    def __init__(self, chosen: np.ndarray) -> None: ...

class Sampler:
    def __init__(
        self,
        starts: np.ndarray,
        words: np.ndarray,
        allowed: np.ndarray,
        alpha: np.ndarray,
        topics: np.ndarray,
        document_counts: np.ndarray,
        word_counts: np.ndarray,
        totals: np.ndarray,
        seed: int,
    ) -> None: ...
    def scatter(self) -> None: ...
    def sweep(self, first: int, last: int, beta: float, tags: Tags | None) -> None: ...

def resample_tag_topics(
    documents: np.ndarray,
    tags: np.ndarray,
    uniforms: np.ndarray,
    document_counts: np.ndarray,
    eta: float,
    topics: np.ndarray,
    chosen: np.ndarray,
    tag_counts: np.ndarray,
) -> None: ...
def expand(indices: np.ndarray, repeats: np.ndarray, words: np.ndarray) -> None: ...
def tally(counts: np.ndarray, histogram: np.ndarray) -> None: ...
