"""Writing scores, segments and labels. Each file names videos from its own folder, and reads back."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from weaklabel.datatypes import Scores, Segment
from weaklabel.errors import InputError
from weaklabel.files.cells import escape_formula
from weaklabel.files.json_tables import activitynet_results
from weaklabel.files.paths import relative_to_output
from weaklabel.files.text import FilePath, check_output, extension, writing
from weaklabel.files.webvtt import subtitles

TABLE_EXTENSIONS = ("", ".csv", ".tsv", ".txt")
VIDEO_FIELD = "{video}"


def check_table_output(path: FilePath) -> None:
    """Refuse, before any long work, a path to which scores or labels could not be written."""
    if extension(path) not in TABLE_EXTENSIONS:
        raise InputError(f"cannot write {path}: the extension must be .csv or .tsv")
    check_output(path)


def _write_table(path: FilePath, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    check_table_output(path)
    with writing(path) as file:
        writer = csv.writer(file, delimiter="\t" if extension(path) == ".tsv" else ",", lineterminator="\n")
        writer.writerows(chain([headings], rows))


def _video_cell(video: str, path: FilePath) -> str:
    relative = relative_to_output(video, path)
    # "./" leaves the path valid for every program, where it would pass for a formula or a comment.
    return f"./{relative}" if re.match(r"[\s=+\-@'#`]", relative) else relative


def _write_pairs(path: FilePath, scores: Scores, heading: str, marks: np.ndarray) -> None:
    names = [escape_formula(name) for name in scores.names]
    kinds = [scores.kinds] if set(scores.kinds) - {"action"} else []

    def rows(video: str, values: np.ndarray, row: np.ndarray) -> Iterable[Iterable[object]]:
        texts = np.ma.masked_array(values, np.isnan(values)).tolist()
        said = np.where(np.isnan(row), "", np.where(row == 1, "1", "0")).tolist()
        return zip(repeat(_video_cell(video, path)), names, texts, said, *kinds, strict=False)

    headings = ["video", "tag", "score", heading, *["kind"] * len(kinds)]
    _write_table(path, headings, chain.from_iterable(map(rows, scores.videos, scores.values, marks)))


def write_scores(path: FilePath, scores: Scores) -> None:
    """Write `video, tag, score, predicted` for each pair, less the videos that could not be read.

    A model with roles or events adds `kind`. "-" is standard output.
    """
    read = ~np.isnan(scores.values).all(axis=1)
    videos = [video for video, is_read in zip(scores.videos, read, strict=True) if is_read]
    kept = Scores(videos, scores.names, scores.kinds, scores.values[read], scores.predicted[read])
    _write_pairs(path, kept, "predicted", kept.predicted)


def write_labels(
    path: FilePath,
    videos: Sequence[str],
    names: Sequence[str],
    kinds: Sequence[str],
    scores: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Write `video, tag, score, label` for each pair. `labels` holds 1, 0 or NaN, which is left empty."""
    table = Scores(list(videos), list(names), list(kinds), np.asarray(scores), np.asarray(labels) == 1)
    _write_pairs(path, table, "label", np.asarray(labels, float))


def _subtitle_paths(path: FilePath, videos: Sequence[str]) -> dict[str, FilePath]:
    if VIDEO_FIELD not in str(path):
        if len(videos) > 1:
            each = Path(path).with_name(f"{VIDEO_FIELD}.vtt")
            raise InputError(f"a WebVTT file is for one video; write one for each with -o '{each}'")
        return dict.fromkeys(videos, path)
    for stem, count in Counter(Path(video).stem.casefold() for video in videos).items():
        if count > 1:
            raise InputError(f"{count} videos are called {stem!r}, so their subtitles would share a file")
    return {video: str(path).replace(VIDEO_FIELD, Path(video).stem) for video in videos}


def check_segments_output(path: FilePath, videos: Sequence[str] = ()) -> None:
    """Refuse, before any long work, a path to which the segments of `videos` could not be written."""
    if extension(path) not in (*TABLE_EXTENSIONS, ".json", ".vtt"):
        raise InputError(f"cannot write {path}: the extension must be .csv, .tsv, .vtt or .json")
    for target in _subtitle_paths(path, videos).values() if videos and extension(path) == ".vtt" else [path]:
        check_output(target)


def _segment_row(segment: Segment, video: str) -> dict[str, object]:
    row: dict[str, object] = {
        "video": video,
        "tag": escape_formula(segment.tag),
        "start": round(float(segment.start), 3),
        "end": round(float(segment.end), 3),
        "score": float(segment.score),
        "kind": segment.kind,
        "role": escape_formula(segment.role or ""),
    }
    if segment.boxes is not None and len(segment.boxes):
        middle = np.abs(segment.boxes[:, 0] - (segment.start + segment.end) / 2).argmin()
        box = segment.boxes[middle, 1:].astype(float).round(1)
        row.update(zip(("left", "top", "right", "bottom"), box.tolist(), strict=True))
    return row


def write_segments(
    path: FilePath, segments: Sequence[Segment], *, videos: Sequence[str] = (), kinds: Iterable[str] = ()
) -> None:
    """Write segments as CSV or TSV, WebVTT (`.vtt`) or ActivityNet JSON (`.json`).

    Args:
        path: "-" is CSV on standard output. In a WebVTT path, `{video}` stands for each video's name.
        segments: Those found on tracklets add `role` and a box: at the segment's middle in a table, and
            over time in JSON.
        videos: The videos that were searched, so that JSON and WebVTT also cover those with no finds.
        kinds: The kinds of the model's names. With roles or events, a table has a `kind` column.
    """
    by_video: dict[str, list[Segment]] = {video: [] for video in videos}
    for segment in segments:
        by_video.setdefault(segment.video, []).append(segment)
    check_segments_output(path, list(by_video))
    if extension(path) == ".vtt":
        if not by_video and VIDEO_FIELD not in str(path):
            with writing(path) as file:
                file.write("WEBVTT\n")
        for video, target in _subtitle_paths(path, list(by_video)).items():
            with writing(target) as file:
                file.write(subtitles(relative_to_output(video, target), by_video[video]))
    elif extension(path) == ".json":
        files = {video: relative_to_output(video, path) for video in by_video}
        with writing(path) as file:
            print(json.dumps(activitynet_results(segments, files), ensure_ascii=False), file=file)
    else:
        headings = ["video", "tag", "start", "end", "score"]
        if {*kinds, *(segment.kind for segment in segments)} - {"action"}:
            headings.append("kind")
        if any(segment.boxes is not None or segment.role for segment in segments):
            headings += ["role", "left", "top", "right", "bottom"]
        cells = {video: _video_cell(video, path) for video in by_video}
        rows = (_segment_row(segment, cells[segment.video]) for segment in segments)
        _write_table(path, headings, ([row.get(heading) for heading in headings] for row in rows))
