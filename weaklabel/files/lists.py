"""Files with one item a line: names with their synonyms, and a tracker's boxes."""

import csv
import logging
import re
from itertools import dropwhile

import numpy as np

from weaklabel.errors import InputError
from weaklabel.files.cells import Numbers
from weaklabel.files.text import FilePath, Problems, read_text
from weaklabel.labels import name_key, tidy_name

TRACK_FIELDS = "frame, id, left, top, width, height and, optionally, confidence"
MIN_TRACK_FIELDS = 6


def _lines(path: FilePath) -> list[tuple[int, str]]:
    """The numbered lines, less empty ones, comments and the fence around text copied from a page."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not re.match(r"#( |$)|```", line)]


def read_names(path: FilePath) -> dict[str, list[str]]:
    """Read one name a line, each optionally with synonyms, as in `run: jog; sprint`."""
    problems = Problems(path)
    names: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for number, line in _lines(path):
        name, _, synonyms = (part.strip() for part in tidy_name(line).replace("\uff1a", ":").partition(":"))
        if not name or ";" in name:
            problems.add(
                number, f"line {number}", f"expected `name` or `name: synonym; synonym`, not {line!r}"
            )
        known = names.setdefault(spellings.setdefault(name_key(name), name), [])
        for synonym in map(str.strip, re.split(r"[;,\uff1b]", synonyms)):
            if synonym and synonym not in known:
                known.append(synonym)
    problems.raise_any()
    if not names:
        raise InputError(f"{path} lists no names")
    return names


def _fields(line: str) -> list[str]:
    splits = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for separator in ";\t|, ")
    # Commas come after the separators that allow a decimal comma, and spaces may be padding.
    return next((fields for fields in splits if len(fields) >= MIN_TRACK_FIELDS), [line])


def _box(fields: list[str], numbers: Numbers) -> list[float]:
    if len(fields) < MIN_TRACK_FIELDS:
        raise InputError(f"expected {TRACK_FIELDS}")
    frame, track, left, top, width, height, confidence = map(
        numbers.number, [*fields[:6], "".join(fields[6:7]) or "1"]
    )
    if frame < 0 or frame % 1 or track % 1:
        raise InputError(f"frames and ids are whole numbers, not {frame:g} and {track:g}")
    if width < 0 or height < 0:
        raise InputError(f"a box cannot measure {width:g} by {height:g}")
    return [frame, track, left, top, width, height, confidence]


def read_tracks(path: FilePath) -> np.ndarray:
    """Read boxes in the MOT Challenge's format.

    Returns:
        (n, 7) rows of frame, id, left, top, width, height and confidence (1 if the file has none), as the
        file gives them: frames count from 1, and a detection that belongs to no track has the id -1.
    """
    problems = Problems(path)
    lines = [(number, line) for number, line in _lines(path) if line.strip(",;")]
    if not lines:  # A tracker may find nothing, but a failed export looks the same.
        logging.getLogger(__name__).warning("%s is empty, so its video has no tracks", path)
    # A title or a header is whatever comes before the first line that opens with a number.
    rows = [(n, _fields(line)) for n, line in dropwhile(lambda row: not re.match(r'"?-?\d', row[1]), lines)]
    if lines and not rows:
        raise InputError(f"{path} holds no boxes; expected lines of {TRACK_FIELDS}")
    for number, line in lines[: len(lines) - len(rows)]:
        headings = [name_key(field) for field in _fields(line)]
        is_header = len(headings) > 1 and all(headings[:MIN_TRACK_FIELDS])
        if is_header and not ("frame" in headings[0] and re.search(r"w(idth)?$", headings[4])):
            problems.add(number, f"line {number}", f"the columns must be {TRACK_FIELDS}")
    numbers = Numbers(field for _, fields in rows for field in fields)
    boxes = []
    for number, fields in rows:
        try:
            boxes.append(_box(fields, numbers))
        except InputError as error:
            problems.add(number, f"line {number}", str(error))
    problems.raise_any()
    return np.array(boxes, float).reshape(-1, 7)
