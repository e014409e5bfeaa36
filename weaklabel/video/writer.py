"""Writing frames as an H.264 MP4 file that browsers play."""

import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from weaklabel.errors import InputError

# Swscale converts with BT.601's matrix; untagged, players would assume BT.709 for large frames.
BT601 = 6


def write_video(path: str | os.PathLike[str], frames: Iterable[np.ndarray], frame_rate: float) -> None:
    """Encode frames as they arrive. The same frames give the same file.

    Args:
        path: The file to write, as MP4 whatever its extension.
        frames: (height, width, 3) uint8 RGB arrays of one size. An odd width or height grows by one pixel,
            because the colour planes that browsers decode have half the size.
        frame_rate: Frames a second.
    """
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise InputError(f"cannot write {path}: there are no frames")
    height, width = first.shape[:2]
    converter = VideoReformatter()
    try:
        # The prefix keeps a name with a colon from being read as a protocol.
        with av.open(f"file:{os.fspath(path)}", "w", "mp4", options={"movflags": "faststart"}) as container:
            rate = Fraction(frame_rate).limit_denominator(1001)
            stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "22"})
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.width, stream.codec_context.height = width + width % 2, height + height % 2
            stream.codec_context.pix_fmt = "yuv420p"
            stream.codec_context.colorspace = BT601
            stream.codec_context.thread_count = 1
            for number, frame in enumerate(chain([first], frames)):
                if frame.shape != (height, width, 3) or frame.dtype != np.uint8:
                    raise InputError(
                        f"frame {number} is {frame.dtype} {frame.shape}, not uint8 {(height, width, 3)}"
                    )
                if width % 2 or height % 2:
                    frame = np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                picture = av.VideoFrame.from_ndarray(frame, "rgb24")
                picture = converter.reformat(picture, format="yuv420p", threads=1)
                picture.pts = number
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
