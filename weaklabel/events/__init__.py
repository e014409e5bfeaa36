"""Events, told from a video's channels and from the actions and roles in it."""

from weaklabel.events.classifier import EventClassifier

__all__ = ["EventClassifier"]
