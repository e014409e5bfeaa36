"""Tag, search and localise actions in untrimmed video, learning from tags or descriptions alone."""

__version__ = "0.1.0"
