"""Tag, search and localise actions in untrimmed video, learning from tags or descriptions alone."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["VideoTagger", "load"]

_PARTS = ("crf", "datasets", "errors", "events", "features", "files", "metrics", "text", "topics", "video")

if TYPE_CHECKING:
    from weaklabel.tagger import VideoTagger, load
else:
    # Imported on first use, so that `--help` and `extract` do not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module("weaklabel.tagger"), name)
        if name in _PARTS:
            return import_module(f"weaklabel.{name}")
        raise AttributeError(f"module 'weaklabel' has no attribute {name!r}")
