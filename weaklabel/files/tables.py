"""A table with a row for each video, or more, from any of the formats that people keep one in."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import time, timedelta
from itertools import islice
from typing import Any, NamedTuple

from weaklabel.errors import InputError
from weaklabel.files.cells import unescape_formula
from weaklabel.files.paths import is_video_name
from weaklabel.files.text import MAX_BYTES, FilePath, Problems, check_size, read_text
from weaklabel.labels import name_key

VIDEO_HEADINGS = (
    *("video", "videos", "videopath", "videofile", "path", "filepath", "file", "filename"),
    *("videoname", "clip", "videoid"),
)
SEPARATORS = ",;\t|"
# How far down a title or notes may push the header.
MAX_HEADER_ROW = 50

Line = tuple[int, Sequence[object]]


class Record(NamedTuple):
    """One row: its order in the file, how to tell the user where it is, and its cells by heading."""

    line: int
    place: str
    cells: dict[str, object]


def heading_key(heading: object) -> str:
    """A heading without its case, spaces or punctuation: "Start (s)" is "starts"."""
    return re.sub(r"[\W_]", "", name_key(str(heading)))


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _header(lines: Iterable[Line]) -> tuple[int, int]:
    """The header's width and line: the widest of the first rows that name a video column. Else zeros."""
    headers = [
        (sum(not _is_blank(cell) for cell in cells), number)
        for number, cells in islice(lines, MAX_HEADER_ROW)
        if any(isinstance(cell, str) and heading_key(cell) in VIDEO_HEADINGS for cell in cells)
        and not any(is_video_name(str(cell)) for cell in cells)
    ]
    return max(headers, key=lambda header: header[0], default=(0, 0))


def _is_data(values: Sequence[object], headings: list[str]) -> bool:
    """Not an empty row, a comment, or the header again where two files were joined."""
    if all(map(_is_blank, values)) or values[: len(headings)] == headings:
        return False
    return not str(values[0]).startswith(("# ", "```")) or is_video_name(str(values[0]))


def _records(
    path: FilePath, lines: Iterable[Line], header: int, unit: str, problems: Problems
) -> list[Record]:
    if not header:
        raise InputError(f"{path} has no `video` column; its first row should be a header like video,tags")
    records: list[Record] = []
    headings: list[str] = []
    for number, cells in lines:
        values = [unescape_formula(cell.strip()) if isinstance(cell, str) else cell for cell in cells]
        place = f"{unit} {number}"
        if number == header:
            headings = ["" if value is None else str(value) for value in values]
            while not headings[-1]:
                headings.pop()
            for heading, count in Counter(map(name_key, filter(None, headings))).items():
                if count > 1:
                    problems.add(number, place, f"{count} columns are headed {heading!r}")
        elif number > header and _is_data(values, headings):
            if not all(map(_is_blank, values[len(headings) :])):
                message = (
                    'more cells than headings; join names with ";", and quote a cell that holds a separator'
                )
                problems.add(number, place, message)
            values += [""] * (len(headings) - len(values))
            records.append(Record(number, place, {h: v for h, v in zip(headings, values, strict=False) if h}))
    return records


def _lines(text: str, separator: str) -> Iterator[Line]:
    # The reader yields the sentinel as a row of its own unless a quote was left open and swallows it.
    reader = csv.reader(io.StringIO(f"{text}\n\0"), delimiter=separator, skipinitialspace=True)
    number = 1
    for cells in reader:
        if cells and cells[-1].endswith("\n\0"):
            raise csv.Error(f'line {number}: a quote (") is opened and never closed')
        if cells != ["\0"]:
            yield number, cells
        number = reader.line_num + 1


def read_delimited(path: FilePath, problems: Problems) -> list[Record]:
    """The rows of a CSV or TSV file. The separator is the one that splits the header best."""
    text = read_text(path).replace("\0", "")
    if not text.strip():
        raise InputError(f"{path} is empty")
    csv.field_size_limit(MAX_BYTES)
    top = list(enumerate(text.split("\n", MAX_HEADER_ROW)[:MAX_HEADER_ROW], 1))
    headers = {
        separator: _header((n, next(csv.reader([line], delimiter=separator))) for n, line in top)
        for separator in SEPARATORS
    }
    separator = max(headers, key=lambda separator: headers[separator][0])
    try:
        return _records(path, _lines(text, separator), headers[separator][1], "line", problems)
    except csv.Error as error:
        raise InputError(f"{path}, {error}") from error


def _shown(cell: Any) -> object:
    """A workbook cell's value, with a time as the sheet shows it: Excel stores a typed 1:30 as hours."""
    value = cell.value
    if isinstance(value, time):
        value = timedelta(0, value.second, value.microsecond, minutes=value.minute, hours=value.hour)
    if isinstance(value, timedelta):
        return value.total_seconds() / (1 if "s" in cell.number_format.lower() else 60)
    return "" if value is None else value


def read_workbook(path: FilePath, problems: Problems) -> list[Record]:
    """The rows of the one visible sheet that has a video column."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that hold no values.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            sheets: dict[str, list[Line]] = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs state the wrong size.
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = [(n, list(map(_shown, row))) for n, row in enumerate(sheet.rows, 1)]
            book.close()
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(f"cannot read {path} as an Excel workbook: {error}") from error
    headers = {title: _header(lines) for title, lines in sheets.items()}
    titles = [title for title in sheets if headers[title][0] > 1] or [t for t in sheets if headers[t][0]]
    if len(titles) > 1:
        raise InputError(
            f"{path} lists videos on several sheets ({', '.join(titles)}); keep or show only one"
        )
    lines, header = (sheets[titles[0]], headers[titles[0]][1]) if titles else ([], 0)
    return _records(path, lines, header, "row", problems)
