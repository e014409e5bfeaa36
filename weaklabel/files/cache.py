"""The feature cache: immutable entries named by what they were made from, so that runs can share it."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal, get_args

import numpy as np
from platformdirs import user_cache_path

from weaklabel.errors import InputError
from weaklabel.files.archive import ArchiveReader, ArchiveWriter, DamagedArchiveError
from weaklabel.files.atomic import replacing
from weaklabel.state import Arrays

# In the order in which they are given up for space: bulkiest first.
Layer = Literal["raw", "encoded", "vocabularies", "digests"]
# Raise it whenever the same settings would give other features.
VERSION = 1
# Only files that end so are ever counted or removed, whatever else shares the folder.
SUFFIX = ".weaklabel-cache"
DEFAULT_GIGABYTES = 10.0
ABANDONED_SECONDS = 24 * 3600


def key_of(*ingredients: object) -> str:
    """An entry's name, from everything that determines its content."""
    return hashlib.sha256(json.dumps([VERSION, *ingredients], sort_keys=True).encode()).hexdigest()[:32]


class Cache:
    """A folder of features, kept under `WEAKLABEL_CACHE_GB` gigabytes by dropping the least recently used.

    Args:
        folder: Defaults to `WEAKLABEL_CACHE`, or else the user's cache folder.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        chosen = folder or os.environ.get("WEAKLABEL_CACHE") or user_cache_path("weaklabel")
        self.folder = Path(chosen).expanduser().absolute()
        try:
            self.max_bytes = float(os.environ.get("WEAKLABEL_CACHE_GB", DEFAULT_GIGABYTES)) * 1e9
        except ValueError as error:
            raise InputError(f"WEAKLABEL_CACHE_GB must be a number ({error})") from None

    def _path(self, layer: Layer, key: str) -> Path:
        return self.folder / layer / f"{key}{SUFFIX}"

    def open(self, layer: Layer, key: str) -> IO[bytes] | None:
        """An entry's file, which stays readable even if another run drops the entry."""
        try:
            file = self._path(layer, key).open("rb")
        except FileNotFoundError:
            return None
        with suppress(OSError):  # Another user's entry cannot be marked as used.
            os.utime(file.fileno())
        return file

    def load(self, layer: Layer, key: str) -> Arrays | None:
        """An entry's arrays; None if it is missing or damaged."""
        if (file := self.open(layer, key)) is not None:
            with file, suppress(DamagedArchiveError):
                return ArchiveReader(file).read_all()
        return None

    @contextmanager
    def writing(self, layer: Layer, key: str) -> Iterator[ArchiveWriter]:
        """A new entry, which appears once the block succeeds."""
        path = self._path(layer, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Checksums catch what a power cut leaves, so entries need not wait for the disk.
        with replacing(path, durable=False) as scratch, ArchiveWriter(scratch) as archive:
            yield archive

    def store(self, layer: Layer, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        with self.writing(layer, key) as archive:
            archive.add(arrays)

    def discard(self, layer: Layer, key: str) -> None:
        self._path(layer, key).unlink(missing_ok=True)

    def _entries(self, layer: Layer) -> list[tuple[float, int, Path]]:
        entries = []
        for path in (self.folder / layer).glob(f"*{SUFFIX}"):
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        return sorted(entries)

    def sizes(self) -> dict[str, int]:
        """The bytes in each layer."""
        return {layer: sum(size for _, size, _ in self._entries(layer)) for layer in get_args(Layer)}

    def state(self) -> list[int]:
        """Changes when an entry is added, and unlike `sizes` costs nothing in a full cache."""
        folders = (self.folder / layer for layer in get_args(Layer))
        return [folder.stat().st_mtime_ns for folder in folders if folder.is_dir()]

    def trim(self, max_bytes: float | None = None) -> None:
        """Drop entries until the rest fit in `max_bytes`, and what killed runs left half written."""
        entries = [entry for layer in get_args(Layer) for entry in self._entries(layer)]
        excess = sum(size for _, size, _ in entries) - (self.max_bytes if max_bytes is None else max_bytes)
        for used, size, path in entries:
            unfinished = path.name.startswith(".")
            if time.time() - used > ABANDONED_SECONDS if unfinished else excess > 0:
                path.unlink(missing_ok=True)
                excess -= size

    def clear(self) -> None:
        """Drop every entry."""
        self.trim(max_bytes=0)
