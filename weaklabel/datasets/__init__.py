"""Generated data whose truth is known."""

from weaklabel.datasets.action_videos import ActionVideos, make_action_videos

__all__ = ["ActionVideos", "make_action_videos"]
