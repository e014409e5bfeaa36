"""The cost of each channel.

CPU time on one core, with default settings and models already loaded, on `nasa_speech.mp4`: 13 s with speech.
Decoding is apart. Each pretrained channel is also set beside the usual call of its library, with the same
model on the same frames or sound. The work is not the same: `text` and `people` show it smaller pictures,
`speech` skips the beam search, and `embeddings` keeps the whole frame, at about the pixels of the usual crop.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import rapidocr
import transformers
from PIL import Image

from benchmarks.harness import DATA, Figure, best_seconds
from weaklabel.pipeline import registry
from weaklabel.pipeline.channels.base import Channel
from weaklabel.pipeline.channels.speech import DEFAULT_MODEL
from weaklabel.pipeline.passages import joined
from weaklabel.pipeline.settings import Part
from weaklabel.tracklets import moving_regions
from weaklabel.video import Frame, Sound, read_video

VIDEO, RATE = DATA / "awkward" / "nasa_speech.mp4", 25
# The seconds that the slowest channels see.
SHORT = {"people": 2, "text": 3, "embeddings": 3}


def _scan(channel: Channel, parts: list[Frame | Sound]) -> list:
    scan = channel.scan(VIDEO, RATE)
    found = [scan.see(part) if isinstance(part, Frame) else scan.hear(part) for part in parts]
    return [each for each in [*found, scan.finish()] if each is not None]


def _usual(name: str, parts: list[Frame | Sound]) -> tuple[Callable, list]:
    """The library's own call, and the inputs that the channel sees."""
    frames = [part for part in parts if isinstance(part, Frame)]
    if name == "speech":
        sound = np.concatenate([part.samples for part in parts if isinstance(part, Sound)])
        return transformers.pipeline("automatic-speech-recognition", DEFAULT_MODEL), [sound]
    if name == "text":
        engine = rapidocr.RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1})
        return engine, [frame.rgb() for frame in frames[RATE // 2 :: RATE]]
    task, model = {
        "embeddings": ("image-feature-extraction", "facebook/dinov2-small"),
        "people": ("object-detection", "facebook/detr-resnet-50"),
    }[name]
    return transformers.pipeline(task, model), [Image.fromarray(f.rgb()) for f in frames[6 :: RATE // 2 + 1]]


def run() -> Iterator[Figure]:
    start = time.process_time()
    everything = list(read_video(VIDEO, frame_rate=RATE, short_side=240, sound=True))
    frames = [part for part in everything if isinstance(part, Frame) and part.gray.size]
    duration, unit = len(frames) / RATE, "ms a second of video"
    yield Figure("decoding, once for all channels", 1000 * (time.process_time() - start) / duration, unit)
    for name in ("hog3d", "sift", "mfcc", "speech", "text", "embeddings", "people"):
        channel, seconds = Part.parse(name, registry.CHANNELS, name).build(), SHORT.get(name, duration)
        parts = [part for part in everything if part.seconds < seconds]
        _scan(channel, parts[:20])
        ours = best_seconds(partial(_scan, channel, parts), 1) / seconds
        yield Figure(f"`{name}`", 1000 * ours, unit)
        if name == "speech" or name in SHORT:
            call, inputs = _usual(name, parts)
            # One input stands for all, since they are of one size.
            theirs = best_seconds(partial(call, inputs[0]), 1 + (name in ("text", "embeddings"))) * len(
                inputs
            )
            yield Figure(f"`{name}`: speed against the usual call", theirs / seconds / ours, "×")
    settings = {"type": "trajectories", "coarse_levels": 1, "max_per_frame": 32}
    tracks = joined(_scan(Part.parse(settings, registry.CHANNELS, "motion").build(), frames))
    moments, aspect = np.arange(0, duration, 0.25), frames[0].size[0] / frames[0].size[1]
    regions = best_seconds(lambda: [moving_regions(tracks, moment, aspect) for moment in moments])
    yield Figure("moving regions, from trajectories", 1000 * regions / duration, unit)
