"""What the text in a table's cell means: names, a yes or no, a number or a time."""

import ast
import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from weaklabel.errors import InputError
from weaklabel.labels import name_key, tidy_name

_UNKNOWN = {"?", "n/a", "na", "#n/a", "nan", "null", "unknown"}
_NOTHING = {"", "-", "none"}
_MARKS = {
    **dict.fromkeys(("1", "true", "yes", "y", "x", "✓", "✔", "present"), 1),
    **dict.fromkeys(("0", "false", "no", "n", "absent"), 0),
    **dict.fromkeys(_UNKNOWN),
}
_SPREADSHEET_ERROR = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
# Apostrophes count too, so that text which looks escaped already reads back as it was.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def escape_formula(text: str) -> str:
    """Text that a spreadsheet will not run."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def text_of(cell: object) -> str:
    if isinstance(cell, list | dict):
        raise InputError(f"expected one value, not {cell!r}")
    if isinstance(cell, float) and cell.is_integer():  # pandas writes the class 3 as 3.0.
        cell = int(cell)
    text = "" if cell is None else str(cell).replace("\0", "").strip()
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(f"{text} is a spreadsheet's error")
    return text


def name_of(cell: object) -> str:
    """One name; empty if the cell gives none."""
    name = tidy_name(text_of(cell))
    return "" if name_key(name) in _UNKNOWN | _NOTHING else name


def names_of(cell: object) -> list[str] | None:
    """The names in a list, or joined by ";" or line breaks. None if the cell says that they are unknown."""
    if isinstance(cell, str) and cell.startswith(("['", '["', "[]")):  # A list as pandas writes it.
        with suppress(SyntaxError, ValueError, TypeError):
            cell = ast.literal_eval(cell)
    if isinstance(cell, list):
        return [name for item in cell if (name := tidy_name(text_of(item)))]
    text = text_of(cell)
    if cell is None or name_key(text) in _UNKNOWN:
        return None
    return [name for part in re.split("[;\uff1b\n]", text) if (name := name_of(part))]


def _mark_key(cell: object) -> str:
    key = name_key(str(cell))
    return number[1] if (number := re.fullmatch(r"([01])([.,]0+)?(e[+-]?0+)?", key)) else key


def is_mark(cell: object) -> bool:
    return _mark_key(cell) in _MARKS


def mark_of(cell: object) -> int | None:
    """1 for present, 0 for absent, None for unknown or empty."""
    if text_of(cell) and not is_mark(cell):
        raise InputError(f"expected 1, 0 or nothing, not {cell!r}")
    return _MARKS.get(_mark_key(cell))


class Numbers:
    """Reads the numbers of one table, whose cells together show whether a comma marks decimals."""

    def __init__(self, cells: Iterable[object]) -> None:
        self._decimal_comma = any(
            isinstance(cell, str)
            and re.fullmatch(r"[\d. \u00a0]+,\d+", cell)
            and not _THOUSANDS.fullmatch(cell)
            for cell in cells
        )

    def number(self, cell: object) -> float:
        if isinstance(cell, float) and math.isfinite(cell):
            return cell
        text = "".join(unicodedata.normalize("NFKC", text_of(cell)).replace("\u2212", "-").split())
        swapped = text.translate(str.maketrans(",.", ".,"))
        if _THOUSANDS.fullmatch(swapped if self._decimal_comma else text):
            raise InputError(f"{text!r} could have decimals or thousands; write numbers like 1234.5")
        if re.fullmatch(r"[\d,]+\.\d+", text):
            text = text.replace(",", "")
        elif "," in text:
            text = swapped.replace(",", "")
        with suppress(ValueError):
            if math.isfinite(value := float(text)):
                return value
        raise InputError(f"expected a number, not {text_of(cell)!r}")

    def seconds(self, cell: object) -> float:
        """Seconds, or a clock time such as 1:02.5 or 0:01:02."""
        if not isinstance(cell, str):
            return self.number(cell)
        text = text_of(cell)
        if clock := _CLOCK.fullmatch(text):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        return self.number(re.sub(r"(?<=\d)\s*(s|secs?|seconds?)$", "", text))
