"""Generated data whose truth is known."""

from weaklabel.datasets.action_videos import ActionVideos, make_action_videos
from weaklabel.datasets.bars import Bars, make_bars

__all__ = ["ActionVideos", "Bars", "make_action_videos", "make_bars"]
