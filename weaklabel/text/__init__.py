"""Labels from free-text descriptions."""

from weaklabel.text.labeler import MEASURES, DescriptionLabeler

__all__ = ["MEASURES", "DescriptionLabeler"]
