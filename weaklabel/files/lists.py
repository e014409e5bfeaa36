"""Files with one item a line: names with their synonyms, and a tracker's boxes."""

import re

import numpy as np

from weaklabel.errors import InputError
from weaklabel.files.cells import Numbers
from weaklabel.files.text import FilePath, Problems, read_text
from weaklabel.labels import name_key, tidy_name


def _lines(path: FilePath) -> list[tuple[int, str]]:
    """The numbered lines, less empty ones, comments and the fence around text copied from a page."""
    lines = enumerate(map(tidy_name, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not re.match(r"#( |$)|```", line)]


def read_names(path: FilePath) -> dict[str, list[str]]:
    """Read one name a line, each optionally with synonyms, as in `run: jog; sprint`."""
    problems = Problems(path)
    names: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for number, line in _lines(path):
        name, _, synonyms = (part.strip() for part in line.replace("\uff1a", ":").partition(":"))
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
    separator = ";" if ";" in line else " " if " " in line and ", " not in line else ","
    return [field.strip(' "') for field in line.rstrip(",; ").split(separator)]


def _box(fields: list[str], numbers: Numbers) -> list[float]:
    if len(fields) < 6:
        raise InputError("expected frame, id, left, top, width, height and, optionally, confidence")
    frame, track, left, top, width, height, confidence = map(numbers.number, [*fields, "1"][:7])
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
    rows = [(number, fields) for number, line in _lines(path) if any(fields := _fields(line))]
    if rows and name_key(rows[0][1][0]).startswith("frame"):
        del rows[0]
    numbers = Numbers(field for _, fields in rows for field in fields)
    boxes = []
    for number, fields in rows:
        try:
            boxes.append(_box(fields, numbers))
        except InputError as error:
            problems.add(number, f"line {number}", str(error))
    problems.raise_any()
    return np.array(boxes, float).reshape(-1, 7)
