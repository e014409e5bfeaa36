"""Harder versions of `workout`. Each is made once, under build/, in the layout of the original."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from benchmarks.harness import DATA, ROOT
from weaklabel.files import read_labels, read_segments
from weaklabel.parallel import parallel_map
from weaklabel.video import read_frames
from weaklabel.video.writer import write_video

WORKOUT = DATA / "workout"
RATE = 25
# Makes a version of a video, given the frames at which its true segments begin or end.
Edit = Callable[[Path, Path, list[int]], None]


def _frames(video: str | Path) -> list[np.ndarray]:
    return [frame.rgb() for frame in read_frames(video, frame_rate=RATE)]


def _cuts(part: str) -> dict[str, list[int]]:
    cuts: dict[str, set[int]] = {}
    for each in read_segments(WORKOUT / f"{part}-segments.csv"):
        cuts.setdefault(Path(each.video).name, set()).update(round(RATE * t) for t in (each.start, each.end))
    return {name: sorted(frames) for name, frames in cuts.items()}


def _made(name: str, make: Callable[[Path], None]) -> Path:
    folder = ROOT / "build" / "footage" / name
    if not (folder / "complete").exists():
        for part in ("train", "test"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        make(folder)
        (folder / "complete").touch()
    return folder


def _edit_all(edit: Edit, parts: list[str], folder: Path) -> None:
    for part in parts:
        for table in (f"{part}.csv", f"{part}-segments.csv"):
            shutil.copyfile(WORKOUT / table, folder / table)
        jobs = [(WORKOUT / part / name, folder / part / name, cuts) for name, cuts in _cuts(part).items()]
        list(parallel_map(lambda job: edit(*job), jobs, n_jobs=-1))


def _darken(source: Path, target: Path, cuts: list[int]) -> None:
    frames, random = _frames(source), np.random.default_rng(int(source.stem))
    size = frames[0].size
    # Drawing fresh noise for every frame would take longer than all the rest.
    noise = random.normal(0.5, 2, 4 * size).astype(np.float32)
    noises = (
        noise[start : start + size].reshape(frames[0].shape) for start in random.integers(3 * size, size=9999)
    )
    dark = (frame * np.float32(0.1) + each for frame, each in zip(frames, noises, strict=False))
    write_video(target, (frame.clip(0).astype(np.uint8) for frame in dark), RATE)


def _fade(source: Path, target: Path, cuts: list[int]) -> None:
    frames, half = _frames(source), RATE // 2
    faded = list(frames)
    for cut in (cut for cut in cuts if half < cut < len(frames) - half):
        for step in range(half):
            # Each clip runs on backwards past the cut, so that the true times stay as they are.
            before, after = frames[cut - 1 - step].astype(np.float32), frames[cut + step].astype(np.float32)
            change = (0.5 - (step + 0.5) / (2 * half)) * (after - before)
            faded[cut - 1 - step], faded[cut + step] = np.uint8(before + change), np.uint8(after - change)
    write_video(target, faded, RATE)


def enlarge(source: Path, target: Path, cuts: object = None, rate: int = 60) -> None:
    """A copy with 1,080 rows, whose frames repeat to reach `rate`."""
    with av.open(source) as reading, av.open(target, "w") as writing:
        stream = writing.add_stream("libx264", rate, {"preset": "ultrafast", "threads": "1"})
        scaler, written = VideoReformatter(), 0
        for number, frame in enumerate(reading.decode(video=0), 1):
            picture = scaler.reformat(frame, 2 * round(540 * frame.width / frame.height), 1080, threads=1)
            picture.pict_type, picture.time_base = 0, 1 / stream.codec_context.framerate
            if not written:
                stream.codec_context.width, stream.codec_context.height = picture.width, picture.height
            while written < number * rate / RATE:
                picture.pts, written = written, written + 1
                writing.mux(stream.encode(picture))
        writing.mux(stream.encode())


def _clips(part: str) -> Iterator[tuple[str | None, str, slice]]:
    """Each clip's tag, video and frames."""
    truth, cuts = read_segments(WORKOUT / f"{part}-segments.csv"), _cuts(part)
    tags = {(each.video, round(RATE * each.start)): each.tag for each in truth}
    for video in read_labels(WORKOUT / f"{part}.csv").videos:
        for start, end in pairwise(sorted({0, *cuts[Path(video).name]})):
            yield tags.get((video, start)), video, slice(start, end)


def _bury(folder: Path, tags: tuple[str, ...] = ("jumping jacks", "pull-ups", "squats")) -> None:
    random = np.random.default_rng(0)
    for part, count in {"train": 12, "test": 6}.items():
        clips = list(_clips(part))
        clips = [clips[i] for i in random.permutation(len(clips))]
        others = (_frames(video)[span] for tag, video, span in cycle(clips) if tag not in tags)
        rows = []
        for tag in tags:
            for video, span in [(v, s) for t, v, s in clips if t == tag][:count]:
                pieces = [next(others)]
                while sum(map(len, pieces)) < 40 * RATE:
                    pieces.append(next(others))
                pieces.insert(
                    place := random.integers(len(pieces)), action := _frames(video)[span][: 2 * RATE]
                )
                start, name = sum(map(len, pieces[:place])), f"{part}/{len(rows)}.mp4"
                write_video(folder / name, (frame for piece in pieces for frame in piece), RATE)
                rows.append((name, tag, start / RATE, (start + len(action)) / RATE))
        for table, header in {
            f"{part}.csv": "video,tags",
            f"{part}-segments.csv": "video,tag,start,end",
        }.items():
            lines = [",".join(map(str, row[: header.count(",") + 1])) for row in rows]
            (folder / table).write_text("\n".join([header, *lines]))


dark = partial(_made, "dark", partial(_edit_all, _darken, ["train", "test"]))
faded = partial(_made, "faded", partial(_edit_all, _fade, ["train", "test"]))
large = partial(_made, "large", partial(_edit_all, enlarge, ["test"]))
short_actions = partial(_made, "short-actions", _bury)
