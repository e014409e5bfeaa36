"""The page: a fixed template, with the results as JSON that its script draws a page at a time."""

import base64
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from string import Template
from urllib.parse import quote

import numpy as np
from tqdm import tqdm

from weaklabel.datatypes import Scores, Segment
from weaklabel.errors import InputError
from weaklabel.files import check_output, video_key
from weaklabel.files.paths import relative_to_output
from weaklabel.files.text import FilePath, writing
from weaklabel.labels import name_key
from weaklabel.parallel import parallel_map
from weaklabel.report.accuracy import Mistake, find_mistakes, known_truth, tag_accuracy
from weaklabel.report.thumbnails import Preview, make_preview

SCRIPTS = ("common.js", "player.js", "cards.js", "accuracy.js", "main.js")
STILLS_A_VIDEO, STILLS_A_REPORT = 3, 4000
BOXES_A_SECOND, BOXES_A_SEGMENT = 5, 300


class _Names:
    """Numbers the model's names, and after them any others that segments use."""

    def __init__(self, scores: Scores) -> None:
        self.listed = [{"name": n, "kind": kind} for n, kind in zip(scores.names, scores.kinds, strict=True)]
        self._numbers = {(name_key(n["name"]), n["kind"]): number for number, n in enumerate(self.listed)}

    def number(self, name: str, kind: str) -> int:
        number = self._numbers.setdefault((name_key(name), kind), len(self.listed))
        if number == len(self.listed):
            self.listed.append({"name": name, "kind": kind})
        return number


def _by_video(segments: Iterable[Segment]) -> defaultdict[str, list[Segment]]:
    """Each video's segments, best first, under its `video_key`."""
    by_key = defaultdict(list)
    key_of = cache(video_key)
    for segment in sorted(segments, key=lambda segment: -segment.score):
        by_key[key_of(segment.video)].append(segment)
    return by_key


def _segment_data(segment: Segment, names: _Names) -> dict[str, object]:
    data: dict[str, object] = {
        "name": names.number(segment.tag, segment.kind),
        "start": round(float(segment.start), 2),
        "end": round(float(segment.end), 2),
        "score": round(float(segment.score), 3),
    }
    if segment.role:
        data["role"] = segment.role
    if segment.boxes is not None and len(segment.boxes):
        count = min(BOXES_A_SEGMENT, 2 + int(BOXES_A_SECOND * (segment.end - segment.start)))
        kept = segment.boxes[np.unique(np.linspace(0, len(segment.boxes) - 1, count).round().astype(int))]
        data["boxes"] = [[round(seconds, 2), *map(round, box)] for seconds, *box in kept.tolist()]
    return data


def _url(video: str, page: FilePath) -> str:
    relative = relative_to_output(video, page)
    return Path(relative).as_uri() if Path(relative).is_absolute() else f"./{quote(os.fsencode(relative))}"


def _short_names(videos: Sequence[str]) -> list[str]:
    """The paths, less the folders that all of them share."""
    parts = [Path(video).parts for video in videos]
    levels = zip(*(path[:-1] for path in parts), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return [Path(*path[shared:]).as_posix() for path in parts]


def _previews(
    videos: Sequence[str], found: Sequence[Sequence[Segment]], n_jobs: int | None
) -> dict[str, Preview]:
    count = min(STILLS_A_VIDEO, max(1, STILLS_A_REPORT // max(len(videos), 1)))
    jobs = [
        (video, [(segment.start + segment.end) / 2 for segment in segments], count)
        for video, segments in zip(videos, found, strict=True)
    ]
    made = parallel_map(make_preview, jobs, n_jobs=n_jobs)
    progress = tqdm(made, "thumbnails", len(jobs), leave=False, unit="video", disable=None, delay=1)
    return dict(zip(videos, progress, strict=True))


def _html(data: dict[str, object]) -> str:
    def asset(name: str) -> str:
        return files("weaklabel.report").joinpath(name).read_text(encoding="utf-8")

    script = "\n".join(['"use strict";', *map(asset, SCRIPTS)])
    return Template(asset("page.html")).substitute(
        style=asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without a "<", no name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )


def check_report_output(path: FilePath) -> None:
    """Refuse, before any long work, a path to which a report could not be written."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: the extension must be .html")
    check_output(path)


def write_report(
    path: FilePath,
    scores: Scores,
    segments: Sequence[Segment],
    truth: np.ndarray | None = None,
    true_segments: Sequence[Segment] | None = None,
    suspects: Sequence[Mistake] | None = None,
    *,
    n_jobs: int | None = -1,
) -> None:
    """Write one HTML page that holds everything but the videos, which it plays from where they are.

    Args:
        path: Where to write.
        scores: The videos and their scores.
        segments: When, and perhaps where, the tags were found.
        truth: 1, 0 or NaN for each score. It adds precision-recall curves and the worst mistakes.
        true_segments: Drawn under the found ones.
        suspects: Training labels that look wrong, from `find_suspects`.
        n_jobs: How many videos to take thumbnails from at once.
    """
    check_report_output(path)
    truth = None if truth is None else known_truth(scores, truth)
    names = _Names(scores)
    scored = len(scores.videos)
    # Training videos follow the scored ones, even one that is both: its scores differ.
    training = list(dict.fromkeys(suspect.video for suspect in suspects or ()))
    videos = [*scores.videos, *training]
    found_in, true_in = _by_video(segments), _by_video(true_segments or ())
    keys = [video_key(video) for video in videos]
    found, true = [found_in[key] for key in keys], [true_in[key] for key in keys[:scored]]
    read = [*(~np.isnan(scores.values).all(axis=1)), *[True] * len(training)]
    readable = {video: its for video, its, is_read in zip(videos, found, read, strict=True) if is_read}
    previews = _previews(list(readable), list(readable.values()), n_jobs)

    entries: list[dict[str, object]] = []
    for row, (video, label) in enumerate(zip(videos, _short_names(videos), strict=True)):
        entry = {"label": label, "url": _url(video, path), **vars(previews.get(video, Preview()))}
        entry["segments"] = [_segment_data(segment, names) for segment in found[row]]
        if row < scored and read[row]:
            entry["scores"] = np.nan_to_num(scores.values[row].astype(float)).round(3).tolist()
            entry["predicted"] = np.flatnonzero(scores.predicted[row]).tolist()
            entry["trueSegments"] = [_segment_data(s._replace(boxes=None), names) for s in true[row]]
            if truth is not None:
                entry["truth"] = "".join("?" if np.isnan(mark) else str(int(mark)) for mark in truth[row])
        entries.append(entry)

    def listed(mistakes: Sequence[Mistake], among: Sequence[str], first: int) -> list[dict[str, object]]:
        rows = {video: row for row, video in enumerate(among, first)}
        return [
            {"video": rows[video], "name": names.number(tag, kind), "score": score, "labelled": labelled}
            for video, tag, kind, score, labelled in mistakes
        ]

    data: dict[str, object] = {"names": names.listed, "videos": entries, "scored": scored}
    if truth is not None and not np.isnan(truth).all():
        data["accuracy"] = tag_accuracy(scores, truth)
        data["mistakes"] = listed(find_mistakes(scores, truth), scores.videos, 0)
    if suspects is not None:
        data["suspects"] = listed(suspects, training, scored)
    with writing(path) as file:
        file.write(_html(data))
