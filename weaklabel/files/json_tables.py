"""JSON Lines, a JSON list of rows, and ActivityNet's JSON, as the rows of a table."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError
from weaklabel.files.tables import VIDEO_HEADINGS, Record, heading_key
from weaklabel.files.text import FilePath, Problems, read_text

_SPACE = re.compile(r"\s*")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return result


def _values(text: str, problems: Problems) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with its line."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    position, line = 0, 1
    while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            at = getattr(error, "lineno", line)
            problems.add(at, f"line {at}", f"not valid JSON: {getattr(error, 'msg', error)}")
            # Carry on at the next JSON Lines row, if there is one.
            if (position := text.find("\n{", start)) < 0:
                return
        else:
            yield line, value
        line += text.count("\n", start, position)


def _activitynet_rows(entry: Any) -> Iterator[dict[str, object]]:
    """The rows for one video of a truth, results or captions file."""
    if isinstance(entry, dict) and "sentences" in entry:
        yield {"description": entry["sentences"]}
        return
    finds = entry if isinstance(entry, list) else entry["annotations"]
    # The test subset's labels are withheld, which does not make them absent.
    if not finds and (isinstance(entry, list) or entry.get("subset") != "testing"):
        yield {"tag": "", "start": "", "end": ""}
    for find in finds:
        start, end = find["segment"]
        others = {key: find[key] for key in ("score", "kind", "role", "boxes") if key in find}
        yield {"tag": find["label"], "start": start, "end": end, **others}


def _activitynet(document: dict[str, Any], problems: Problems) -> Iterator[Record]:
    entries = document.get("database", document.get("results", document))
    # weaklabel's own results give each video's path, and keep their order.
    files = document.get("files", {})
    for number, (name, entry) in enumerate(entries.items() if files else sorted(entries.items())):
        try:
            for cells in _activitynet_rows(entry):
                yield Record(number, f"video {name!r}", {"video": files.get(name, name), **cells})
        except (KeyError, TypeError, ValueError, AttributeError):
            form = '{"annotations": [{"label": NAME, "segment": [START, END]}]}'
            problems.add(number, f"video {name!r}", f"not in ActivityNet's form, {form}")


def _is_activitynet(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and not any(heading_key(key) in VIDEO_HEADINGS for key in value)
        and isinstance(value.get("database", value.get("results", value)), dict)
    )


def read_json(path: FilePath, problems: Problems) -> list[Record]:
    values = list(_values(read_text(path), problems))
    if len(values) == 1 and _is_activitynet(values[0][1]):
        return list(_activitynet(values[0][1], problems))
    unit = "line"
    if len(values) == 1 and isinstance(values[0][1], list):
        unit, values = "item", list(enumerate(values[0][1], 1))
    records = []
    spellings: dict[str, str] = {}
    for number, value in values:
        if isinstance(value, dict):
            cells = {spellings.setdefault(key.strip().casefold(), key): cell for key, cell in value.items()}
            records.append(Record(number, f"{unit} {number}", cells))
        else:
            problems.add(number, f"{unit} {number}", 'expected an object like {"video": ..., "tags": [...]}')
    if not records:
        problems.raise_any()
        raise InputError(f"{path} is empty")
    return records


def activitynet_results(segments: Sequence[Segment], files: Mapping[str, str]) -> dict[str, object]:
    """Segments as an ActivityNet results file. `files` gives the path to write for each video."""
    ids = {video: re.sub(r"^v_(?=.{11}$)", "", Path(video).stem) for video in files}
    if len(set(ids.values())) < len(ids):
        ids = dict(files)
    results: dict[str, list[dict[str, object]]] = {name: [] for name in ids.values()}
    for segment in segments:
        times = [round(float(segment.start), 3), round(float(segment.end), 3)]
        find = {"label": segment.tag, "score": float(segment.score), "segment": times, "kind": segment.kind}
        if segment.role is not None:
            find["role"] = segment.role
        if segment.boxes is not None:
            find["boxes"] = segment.boxes.astype(float).round(3).tolist()
        results[ids[segment.video]].append(find)
    return {
        "version": "VERSION 1.3",
        "external_data": {},
        "results": results,
        "files": {ids[video]: file for video, file in files.items()},
    }
