"""Text in and out of files, and the list of what is wrong with one."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from weaklabel.errors import InputError
from weaklabel.files.atomic import check_writable, replacing

FilePath = str | os.PathLike[str]

STANDARD_OUTPUT = "-"
MAX_BYTES = 256 << 20
MAX_LISTED_PROBLEMS = 200


def extension(path: FilePath) -> str:
    """The extension that tells a file's format: in lower case, and before any `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_compressed(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def check_size(path: FilePath, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES >> 20} MB, unpacked")


def read_text(path: FilePath) -> str:
    """A Unicode text file's content, with plain line ends."""
    try:
        with (gzip.open if _is_compressed(path) else open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    check_size(path, len(data))
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}: line {line} is not UTF-8 text. Save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx)'
        ) from error


def check_output(path: FilePath) -> None:
    """Refuse, before any long work, an output that could not be written. "-" is standard output."""
    if path != STANDARD_OUTPUT:
        check_writable(path)


@contextmanager
def writing(path: FilePath) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` if the block succeeds."""
    if path == STANDARD_OUTPUT:
        yield sys.stdout
        return
    opener = gzip.open if _is_compressed(path) else open
    with (
        replacing(path) as scratch,
        opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


class Problems:
    """Everything wrong with one file, gathered so that one round of edits can fix it."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        self._found: list[tuple[int, str]] = []

    def add(self, line: int, place: str, message: str) -> None:
        self._found.append((line, f"{place}: {message}"))

    def raise_any(self) -> None:
        messages = list(dict.fromkeys(text for _, text in sorted(self._found, key=lambda found: found[0])))
        if len(messages) == 1:
            raise InputError(f"{self._path}, {messages[0]}")
        if messages:
            listed = messages[:MAX_LISTED_PROBLEMS]
            if len(listed) < len(messages):
                listed.append(f"and {len(messages) - len(listed)} more")
            raise InputError("\n  ".join([f"{self._path} has {len(messages)} problems:", *listed]))
