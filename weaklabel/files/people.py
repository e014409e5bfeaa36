"""The file of people's boxes that improved trajectories read."""

import math
import re

import numpy as np

from weaklabel.errors import InputError
from weaklabel.files.text import FilePath, Problems, read_text

LAYOUT = "a frame number, then left, top, right, bottom and confidence for each box"


def _frame_and_boxes(line: str) -> tuple[int, np.ndarray]:
    # Commas separate only where nothing else does, so that "10,5 20,5" is never read as four numbers.
    fields = re.split(r"\s*;\s*|,?\s+" if re.search(r"[;\s]", line) else ",", line)
    try:
        frame, *numbers = map(float, fields)
    except ValueError:
        raise InputError(f"expected {LAYOUT}, with decimal points") from None
    if len(numbers) % 5 or frame < 0 or frame % 1 or not all(map(math.isfinite, numbers)):
        raise InputError(f"expected {LAYOUT}")
    boxes = np.reshape(numbers, (-1, 5))[:, :4]
    if (boxes[:, 2:] < boxes[:, :2]).any():
        raise InputError("a box's right and bottom cannot come before its left and top")
    return int(frame), boxes


def read_people(path: FilePath) -> dict[int, np.ndarray]:
    """For each listed frame, counted from 0, its (n, 4) boxes: left, top, right, bottom.

    A file that lists frames 1, 2, 3... without a gap has a line for every frame, and so counts from 1.
    """
    problems = Problems(path)
    people: dict[int, np.ndarray] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.strip(" \t,;")
        is_title = not people and not re.match(r"[-+.\d]", line)
        if not line or line.startswith("#") or is_title:
            continue
        try:
            frame, boxes = _frame_and_boxes(line)
            people[frame] = np.vstack([people[frame], boxes]) if frame in people else boxes
        except InputError as error:
            problems.add(number, f"line {number}", str(error))
    problems.raise_any()
    if not people:
        raise InputError(f"{path} lists no frames; expected lines of {LAYOUT}")
    first = int(min(people) == 1 and max(people) == len(people) > 1)
    return {frame - first: boxes for frame, boxes in people.items()}
