"""The speed of the commands.

Whole processes, start-up included, with the default `workout` model unless stated. A yardstick is the CPU
time of OpenCV's Farnebäck flow on one pair of the same frames, measured before and after. The original
trajectory extractor alone costs 2.3 yardsticks a frame at this size. "Cached" means that the same videos have
been through the same command before.

The 1080p figure is `tag` less plain decoding and rescaling, on six videos, against the same at 240p. The
extractors' costs are `tag` with an empty cache on 12 `workout` videos or 40 `interactions` clips.
"""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.extractors import CONFIGS
from benchmarks.footage import RATE, WORKOUT, enlarge
from benchmarks.harness import DATA, Cost, Figure, best_seconds, command_cost, yardstick_seconds
from benchmarks.videos import trained
from weaklabel import load
from weaklabel.files import read_labels
from weaklabel.video import probe, read_frames

ORIGINAL_YARDSTICKS = 2.3
VIDEOS = sorted((WORKOUT / "test").iterdir())


def _seconds(videos: list[Path]) -> float:
    return sum(probe(video).duration for video in videos)


def _yardstick() -> float:
    clips = ([frame.gray for frame in islice(read_frames(video), 20)] for video in VIDEOS[::11])
    return sum(map(yardstick_seconds, clips)) / len(VIDEOS[::11])


def _uncached(model: Path, videos: list[Path], n_jobs: int = 1) -> Cost:
    with TemporaryDirectory() as cache:
        return command_cost(
            "tag", model, *videos, "-o", f"{cache}/scores.csv", "--cache", cache, "-j", n_jobs
        )


def _beyond_decoding(model: Path, videos: list[Path]) -> float:
    def decode() -> None:
        for video in videos:
            sum(frame.gray.size for frame in read_frames(video, frame_rate=RATE, short_side=240))

    with TemporaryDirectory() as cache:
        tagger = load(model, n_jobs=1, cache=cache)
        return best_seconds(lambda: tagger.analyze(videos), 1) - best_seconds(decode, 1)


def _tagging(model: Path, folder: Path) -> Iterator[Figure]:
    before, one, after = _yardstick(), _uncached(model, VIDEOS), _yardstick()
    yardsticks = one.cpu_seconds / (RATE * _seconds(VIDEOS)) / ((before + after) / 2)
    yield Figure("`tag`, empty cache, one core", yardsticks, "yardsticks a frame", at_most=0.29)
    yield Figure(
        "the same, against the original extractor alone", ORIGINAL_YARDSTICKS / yardsticks, "×", at_least=8
    )
    yield Figure("the same, against the videos' length", _seconds(VIDEOS) / one.seconds, "× real time")
    yield Figure(
        "two cores against one", one.seconds / _uncached(model, VIDEOS, 2).seconds, "×", at_least=1.8
    )
    small, large = VIDEOS[:6], [folder / video.name for video in VIDEOS[:6]]
    for source, target in zip(small, large, strict=True):
        enlarge(source, target)
    ratio = _beyond_decoding(model, large) / _beyond_decoding(model, small)
    yield Figure("1080p against 240p, beyond decoding", ratio, "×", at_most=1.4)
    speed = _seconds(large) / _uncached(model, large).seconds
    yield Figure("`tag` on 1080p at 60 fps, one core", speed, "× real time")
    yield Figure("`tag` on one 13-second video", _uncached(model, VIDEOS[:1]).seconds, "s")


def _cached(model: Path, folder: Path) -> Iterator[Figure]:
    fit = ["fit", WORKOUT / "train.csv", "-o", folder / "again.weaklabel"]
    yield Figure("`fit` on 169 videos, cached", command_cost(*fit).cpu_seconds, "CPU s", at_most=15)
    # Another seed needs another vocabulary, so it finds only the raw features in the cache.
    seconds = command_cost(*fit, "--seed", time.time_ns() % 2**32).cpu_seconds
    yield Figure("the same with a new seed", seconds, "CPU s")
    test = WORKOUT / "test"
    load(model).analyze(test)
    commands = {
        "search": ["squats", test],
        "tag": [test, "-o", folder / "scores.csv"],
        "localize": [test, "-o", folder / "segments.csv"],
        "evaluate": [WORKOUT / "test.csv", "--segments", WORKOUT / "test-segments.csv"],
        "report": [test, "-o", folder / "report.html"],
    }
    for name, arguments in commands.items():
        seconds = min(command_cost(name, model, *arguments).cpu_seconds for _ in range(2))
        yield Figure(
            f"`{name}` on 66 videos, cached", seconds, "CPU s", at_most=2 if name == "search" else None
        )


def _extractors(folder: Path) -> Iterator[Figure]:
    table = read_labels(DATA / "interactions" / "videos.csv")
    sets = {"workout": VIDEOS[:12], "interactions": [*map(Path, table.videos[::3])]}
    for name, config in CONFIGS.items():
        trained(WORKOUT, config).save(model := folder / "extractor.weaklabel")
        for title, videos in sets.items():
            cost = _uncached(model, videos).cpu_seconds / _seconds(videos)
            yield Figure(f"`tag` with {name}, `{title}`", cost, "CPU s a second of video")


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        trained(WORKOUT).save(model := folder / "workout.weaklabel")
        yield from _tagging(model, folder)
        yield from _cached(model, folder)
        yield Figure("`--help`", min(command_cost("--help").seconds for _ in range(3)), "s", at_most=0.3)
        yield Figure("`demo`", command_cost("demo", "-o", folder / "demo").seconds, "s", at_most=60)
        yield from _extractors(folder)
