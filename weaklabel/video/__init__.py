"""Reading video as a stream of upright frames, at a chosen rate and size."""

from weaklabel.video.frames import SAMPLE_RATE, Frame, Sound
from weaklabel.video.reader import VideoInfo, probe, read_frames, read_video

__all__ = ["SAMPLE_RATE", "Frame", "Sound", "VideoInfo", "probe", "read_frames", "read_video"]
