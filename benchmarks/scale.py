"""Long videos and large collections.

The long videos join `workout` test videos end to end, and are localised on one core with an empty cache. The
2,000 training videos are links to the 169 of `workout`, over and over: each is read and held on its own, but
its features come from the cache.
"""

import csv
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from benchmarks.footage import RATE, WORKOUT
from benchmarks.harness import Figure, command_cost
from benchmarks.videos import trained


def _join(target: Path, minutes: int) -> None:
    """Copies packets, which takes no time beside encoding."""
    videos, frames = sorted((WORKOUT / "test").iterdir()), 0
    with av.open(target, "w") as writing:
        for video in cycle(videos):
            with av.open(video) as reading:
                source = reading.streams.video[0]
                if not frames:
                    stream = writing.add_stream_from_template(source)
                shift = round(frames / RATE / source.time_base)
                for packet in (packet for packet in reading.demux(source) if packet.dts is not None):
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    writing.mux(packet)
                    frames += 1
            if frames >= 60 * RATE * minutes:
                return


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        folder, costs = Path(scratch), {}
        trained(WORKOUT).save(model := folder / "workout.weaklabel")
        for minutes in (6, 60):
            _join(video := folder / f"{minutes}.mp4", minutes)
            options = ["-o", folder / "segments.csv", "--cache", folder / "cache", "-j", 1]
            costs[minutes] = cost = command_cost("localize", model, video, *options)
            yield Figure(f"`localize`, {minutes} minutes: memory", cost.peak_megabytes, "MB", at_most=1000)
            yield Figure(f"`localize`, {minutes} minutes: time", cost.seconds, "s")
        yield Figure("60 minutes against 6", costs[60].seconds / costs[6].seconds, "×", at_most=12)

        with (WORKOUT / "train.csv").open() as source, (labels := folder / "labels.csv").open("w") as target:
            target.write("video,tags\n")
            for number, row in enumerate(islice(cycle(csv.DictReader(source)), 2000)):
                (folder / f"v{number}.mp4").symlink_to((WORKOUT / row["video"]).resolve())
                target.write(f"v{number}.mp4,{row['tags']}\n")
        cost = command_cost("fit", labels, "-o", model)
        yield Figure("`fit`, 2,000 videos: memory", cost.peak_megabytes, "MB", at_most=4000)
        yield Figure("`fit`, 2,000 videos: time, without extraction", cost.seconds, "s")
