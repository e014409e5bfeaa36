"""Channels that give the boxes from which tracklets start."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError, VideoError
from weaklabel.extras import check_installed
from weaklabel.files import read_tracks
from weaklabel.pipeline.channels import hub
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.channels.sampling import SampledScan
from weaklabel.pipeline.settings import require_positive
from weaklabel.tracklets import detections, from_mot
from weaklabel.video import Frame


class People(Channel):
    """A pretrained person detector. Needs the `detector` extra.

    Args:
        model: An object detector with a "person" class: a name on the Hugging Face hub, or a folder.
        interval: Seconds between the frames that it sees.
        short_side: The size at which it sees them.
        min_score: The least confidence that counts as a person.
    """

    def __init__(
        self,
        *,
        model: str = "facebook/detr-resnet-50",
        interval: float = 0.5,
        short_side: int = 240,
        min_score: float = 0.7,
    ) -> None:
        require_positive(interval=interval, short_side=short_side)
        if not 0 <= min_score < 1:
            raise InputError(f"min_score must be at least 0 and below 1, not {min_score}")
        # Without timm, transformers can give the detector a backbone of random weights.
        check_installed("timm", "torch", "torchvision", "transformers", extra="detector")
        self._model, self._interval = model, interval
        self._short_side, self._min_score = short_side, min_score

    def side_files(self, video: Path) -> list[Path]:
        return hub.model_files(self._model)

    def scan(self, video: Path, frame_rate: float) -> Scan:
        model = hub.load(self._model, "AutoModelForObjectDetection", "AutoImageProcessor", extra="detector")
        classes = [
            number for number, name in model.network.config.id2label.items() if name.lower() == "person"
        ]
        if not classes:
            raise InputError(f"the detector {self._model!r} has no class named 'person'")
        return SampledScan(partial(self._detect, model, classes), self._interval, frame_rate)

    def _detect(self, model: hub.HubModel, classes: list[int], frame: Frame) -> TimedFeatures:
        with model.running():
            pixels = model.processor(images=frame.rgb(self._short_side), do_resize=False, return_tensors="pt")
            outputs = model.network(**pixels)
            [found] = model.processor.post_process_object_detection(outputs, threshold=self._min_score)
        boxes, scores, labels = (found[part].float().numpy() for part in ("boxes", "scores", "labels"))
        people = np.isin(labels, classes)
        return detections(frame.seconds, boxes[people], scores[people])


class _TracksScan(Scan):
    """The file counts stored pictures, which the stream may skip or repeat."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._shown, self._longest_step = -1, 1

    def _read(self, size: tuple[int, int]) -> TimedFeatures:
        """At one frame a second, each box's time is its picture's index."""
        try:
            return from_mot(read_tracks(self._path), 1, size)
        except InputError as error:
            raise VideoError(f"the tracks in {self._path} cannot be used: {error}") from error

    def see(self, frame: Frame) -> TimedFeatures | None:
        if self._shown < 0:
            self._boxes = self._read(frame.display_size)
        before, self._shown = self._shown, frame.stored_index
        self._longest_step = max(self._longest_step, self._shown - before)
        pictures = self._boxes.seconds
        stop = np.searchsorted(pictures, self._shown, "right")
        if not stop or pictures[stop - 1] < min(before + 1, self._shown):
            return None
        latest = self._boxes[np.searchsorted(pictures, pictures[stop - 1]) : stop]
        return replace(latest, seconds=np.full(len(latest), frame.seconds))

    def finish(self) -> None:
        if (last := self._boxes.seconds.max(initial=0)) > self._shown + self._longest_step:
            raise VideoError(
                f"the tracks in {self._path} run to frame {last + 1:.0f}, "
                f"but the video has about {self._shown + 1} frames"
            )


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
        return _TracksScan(self.side_files(video)[0])
