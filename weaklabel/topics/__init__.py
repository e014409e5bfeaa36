"""Topic models, and taggers built on them, for documents x words count matrices."""

from weaklabel.topics.corrlda import CorrLDA
from weaklabel.topics.lda import LDA
from weaklabel.topics.plot import plot_topics
from weaklabel.topics.svm import MultiLabelSVM
from weaklabel.topics.vtt import VTT

__all__ = ["LDA", "VTT", "CorrLDA", "MultiLabelSVM", "plot_topics"]
