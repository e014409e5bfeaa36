"""The action and role CRF: labels for instances, learned from labels for bags."""

from weaklabel.crf.bags import Bag
from weaklabel.crf.model import ActionRoleCRF
from weaklabel.crf.plot import plot_interactions
from weaklabel.crf.self_paced import Selection, fit_self_paced, select_labels

__all__ = ["ActionRoleCRF", "Bag", "Selection", "fit_self_paced", "plot_interactions", "select_labels"]
