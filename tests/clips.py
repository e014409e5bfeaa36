"""Small videos with known content."""

from fractions import Fraction

import av
import numpy as np


def write_clip(
    path, frames, times=None, *, rate=25, codec="libx264", sound=None, configure=None, options=None
):
    """Encode grey frames without loss, at `times` (seconds) or at a steady rate. `sound` is 16 kHz mono."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=rate, options={"qp": "0", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        stream.time_base = stream.codec_context.time_base = Fraction(1, 6000)
        audio = None if sound is None else container.add_stream("pcm_f32le", rate=16000, layout="mono")
        if configure:
            configure(stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
            frame.pts = round(6000 * (number / rate if times is None else times[number]))
            frame.time_base = Fraction(1, 6000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            samples = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
            samples.sample_rate, samples.pts = 16000, 0
            container.mux(audio.encode(samples) + audio.encode())
    return str(path)


def flat_frames(levels, shape=(48, 64)):
    return [np.full(shape, level, np.uint8) for level in levels]


def noise_frames(count, shape=(48, 64)):
    return list(np.random.default_rng(0).integers(256, size=(count, *shape), dtype=np.uint8))
