"""Channels that give the boxes from which tracklets start."""

import threading
from functools import cache
from math import floor
from pathlib import Path

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError, VideoError
from weaklabel.files import read_tracks
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.settings import require_positive
from weaklabel.tracklets import PersonDetector, from_mot
from weaklabel.tracklets.detector import DEFAULT_MODEL
from weaklabel.video import Frame, read_frames

_loading = threading.Lock()
_detector = cache(PersonDetector)


class _PeopleScan(Scan):
    def __init__(self, detector: PersonDetector, channel: "People") -> None:
        self._detector, self._channel = detector, channel
        self._latest = -1

    def see(self, frame: Frame) -> TimedFeatures | None:
        turn = floor(frame.seconds / self._channel.every + 1e-9)
        if turn == self._latest:
            return None
        self._latest = turn
        return self._detector.detect(
            frame.rgb(self._channel.short_side), frame.seconds, self._channel.min_score
        )


class People(Channel):
    """A pretrained person detector.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        every: Seconds between the frames that it sees.
        short_side: The size at which it sees them.
        min_score: The least confidence that counts as a person.
    """

    def __init__(
        self, *, model: str = DEFAULT_MODEL, every: float = 0.5, short_side: int = 240, min_score: float = 0.7
    ) -> None:
        require_positive(every=every, short_side=short_side)
        if not 0 <= min_score < 1:
            raise InputError(f"min_score must be at least 0 and below 1, not {min_score}")
        self.model, self.every, self.short_side, self.min_score = model, every, short_side, min_score

    def scan(self, video: Path, frame_rate: float) -> Scan:
        with _loading:
            return _PeopleScan(_detector(self.model), self)


class _TracksScan(Scan):
    def __init__(self, boxes: TimedFeatures, frame_rate: float) -> None:
        self._boxes, self._interval = boxes, 1 / frame_rate
        self._given = 0

    def see(self, frame: Frame) -> TimedFeatures | None:
        first, self._given = (
            self._given,
            int(np.searchsorted(self._boxes.seconds, frame.seconds + self._interval)),
        )
        return self._boxes[first : self._given]


class Tracks(Channel):
    """The user's own boxes, in MOT format: `NAME.txt` for the video `NAME.mp4`.

    Args:
        folder: Where those files are, from each video's own folder.
    """

    def __init__(self, *, folder: str = ".") -> None:
        self._folder = folder

    def side_files(self, video: Path) -> list[Path]:
        return [video.parent / self._folder / f"{video.stem}.txt"]

    def scan(self, video: Path, frame_rate: float) -> Scan:
        [path] = self.side_files(video)
        # The file counts stored pictures, whose times only decoding tells.
        times, size = [], (1, 1)
        for frame in read_frames(video):
            times.append(frame.seconds)
            size = frame.display_size
        try:
            return _TracksScan(from_mot(read_tracks(path), np.array(times), size), frame_rate)
        except InputError as error:
            raise VideoError(f"{video}: its tracks in {path.name} cannot be used: {error}") from error
