"""Topic models on documents x words count matrices."""

from weaklabel.topics.lda import LDA

__all__ = ["LDA"]
