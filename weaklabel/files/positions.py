"""The files that tell HOG3D and STIP where to look: tables of positions, and lists of clips."""

import re

import numpy as np

from weaklabel.errors import InputError
from weaklabel.files.text import FilePath, Problems, read_text


def _lines(path: FilePath) -> list[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    stripped = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("#")]
    if not lines:
        raise InputError(f"{path} lists nothing")
    return lines


def read_positions(path: FilePath, columns: str, *, more: bool = False) -> np.ndarray:
    """A row of numbers for each line. `columns` names them; with `more`, any further ones are ignored."""
    problems, rows, width = Problems(path), [], len(columns.split())
    for number, line in _lines(path):
        fields = re.split(r"\s*[,;]\s*|\s+", line, maxsplit=width)
        try:
            rows.append(np.array(fields[:width] if more else fields, np.float64).reshape(width))
        except ValueError:
            problems.add(number, f"line {number}", f"expected the {width} numbers {columns}")
    problems.raise_any()
    return np.array(rows)


def read_clips(path: FilePath) -> list[tuple[str, tuple[int, int] | None]]:
    """Each line's name, with the first and last frame if two whole numbers follow it."""
    clips: list[tuple[str, tuple[int, int] | None]] = []
    for _, line in _lines(path):
        name, *frames = line.rsplit(maxsplit=2)
        if len(frames) == 2 and all(map(str.isdecimal, frames)):
            clips.append((name, (int(frames[0]), int(frames[1]))))
        else:
            clips.append((line, None))
    return clips
