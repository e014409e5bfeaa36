"""The action and role CRF: labels for instances, learned from labels for bags."""

from weaklabel.crf.bags import Bag
from weaklabel.crf.model import ActionRoleCRF

__all__ = ["ActionRoleCRF", "Bag"]
