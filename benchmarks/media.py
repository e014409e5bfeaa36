"""Small videos that differ only in what one channel perceives, for benchmarks and tests."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.io import wavfile
from scipy.signal import resample_poly

from tests.clips import write_clip
from weaklabel.video.frames import SAMPLE_RATE

SIZE, FRAME_RATE = (160, 120), 25
WORDS = ("birthday", "wedding", "fishing")
SENTENCES = (
    "We filmed the {} last week",
    "Here is some more of the {}",
    "That {} was very good",
    "I like this {}",
)
VOICES = ("en-us", "en-gb", "en-us+f3", "en-gb+f2", "en-us+m3")
Random = np.random.Generator


def speak(text: str, voice: str = "en-us", speed: int = 140) -> np.ndarray:
    """Samples of the espeak-ng program saying `text`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "said.wav")
        subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
        rate, samples = wavfile.read(path)
    return resample_poly(samples / 32768, SAMPLE_RATE, rate).astype(np.float32)


def tone(hertz: float, seconds: float) -> np.ndarray:
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE, dtype=np.float32)


def backdrop(random: Random) -> Image.Image:
    return Image.fromarray(random.integers(70, 150, (6, 8), np.uint8)).resize(SIZE)


def caption(text: str, random: Random) -> Image.Image:
    picture, font = backdrop(random), ImageFont.load_default(int(random.integers(17, 23)))
    ImageDraw.Draw(picture).text(random.integers(5, [25, 60]).tolist(), text, 255, font)
    return picture


def shapes(n_corners: int, random: Random) -> Image.Image:
    picture = backdrop(random)
    for x, y in np.mgrid[28:160:52, 30:120:60].reshape(2, -1).T + random.integers(-5, 6, (6, 2)):
        circle = (int(x), int(y), int(random.integers(10, 20)))
        ImageDraw.Draw(picture).regular_polygon(circle, n_corners, random.uniform(0, 360), 240)
    return picture


def still(path: Path, picture: Image.Image, seconds: float = 2, sound: np.ndarray | None = None) -> str:
    return write_clip(path, [np.asarray(picture)] * round(seconds * FRAME_RATE), rate=FRAME_RATE, sound=sound)


def _spoken(path: Path, kind: int, random: Random) -> str:
    sentence = random.choice(SENTENCES).format(WORDS[kind])
    sound = speak(sentence, random.choice(VOICES), random.integers(125, 160))
    return still(path, backdrop(random), 3, np.pad(sound, (0, 3 * SAMPLE_RATE))[: 3 * SAMPLE_RATE])


def _written(path: Path, kind: int, random: Random) -> str:
    return still(path, caption(f"{random.choice(['Our', 'The', 'Big', 'More'])}\n{WORDS[kind]}", random))


def _toned(path: Path, kind: int, random: Random) -> str:
    sound = random.uniform(0.1, 0.5) * tone(300 * 2**kind * random.uniform(0.93, 1.07), 2)
    return still(path, backdrop(random), sound=sound + random.normal(0, 0.01, len(sound)))


def _shaped(path: Path, kind: int, random: Random) -> str:
    return still(path, shapes((3, 4, 40)[kind], random))


def _drifting(path: Path, kind: int, random: Random) -> str:
    texture = np.asarray(Image.fromarray(random.integers(0, 256, (15, 20), np.uint8)).resize(SIZE))
    step = np.array([(0, 1), (1, 0), (0, -1)][kind]) * random.integers(1, 3)
    frames = [np.roll(texture, number * step, (0, 1)) for number in range(2 * FRAME_RATE)]
    return write_clip(path, frames, rate=FRAME_RATE)


def _with_rows(path: Path, kind: int, random: Random) -> str:
    np.save(path.with_suffix(".npy"), random.normal(0, 0.3, (4, 8)) + np.eye(8)[kind])
    return still(path, backdrop(random))


# For each type of channel: what its three classes differ in, what makes a video, and the encoder.
CLASSES: dict[str, tuple[str, Callable[[Path, int, Random], str], dict]] = {
    "hog3d": ("the direction of motion", _drifting, {"type": "words", "n_words": 50}),
    "sift": ("shapes", _shaped, {"type": "words", "n_words": 50}),
    "mfcc": ("the pitch of a tone", _toned, {"type": "words", "n_words": 50}),
    "npy": ("the rows of a file", _with_rows, {"type": "mean"}),
    "embeddings": ("shapes", _shaped, {"type": "mean"}),
    "text": ("a drawn word", _written, {"type": "mean"}),
    "speech": ("a synthesised word", _spoken, {"type": "mean"}),
}


def make_classes(channel: str, folder: Path, n_videos: int, seed: int) -> tuple[list[str], list[list[str]]]:
    """Videos and their tags. All but the channel's own difference is random."""
    random, make = np.random.default_rng(seed), CLASSES[channel][1]
    videos = [
        make(folder / f"{channel}-{seed}-{number}.mkv", number % 3, random) for number in range(n_videos)
    ]
    return videos, [[f"class {number % 3}"] for number in range(n_videos)]


def alone(channel: str, **settings: object) -> dict:
    """A configuration with no other channel."""
    section = {"features": {"type": channel, **settings}, "encoder": CLASSES[channel][2]}
    return {"video": {"short_side": SIZE[1]}, "channels": {"motion": None, channel: section}}
