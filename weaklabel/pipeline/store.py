"""Raw features of a video: from the cache where they are there, and from one decode where they are not."""

import hashlib
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import IO

import numpy as np

from weaklabel.errors import VideoError, WeaklabelError
from weaklabel.files.archive import ArchiveReader, DamagedArchiveError
from weaklabel.files.cache import Cache, key_of
from weaklabel.pipeline.channels.base import Channel
from weaklabel.pipeline.config import VideoConfig
from weaklabel.pipeline.passages import PASSAGE_SECONDS, PassageCutter, unpack
from weaklabel.pipeline.settings import Part
from weaklabel.pipeline.timeline import Passage
from weaklabel.pipeline.watchdog import reading
from weaklabel.state import Arrays, nest
from weaklabel.video import Frame, read_video
from weaklabel.video.exposure import brightened

# A passage as stored: its end with the displayed width and height, and each channel's packed features.
Packed = tuple[np.ndarray, dict[str, Arrays]]


class DamagedEntryError(WeaklabelError):
    """A cache entry failed its checksum while in use, and has been dropped."""


def _file_steps(path: Path) -> Iterator[bytes]:
    """What identifies this state of a file, then its content."""
    try:
        if not path.is_file():
            raise VideoError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        status = path.stat()
        yield repr(
            (path.resolve(), status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
        ).encode()
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")
    except OSError as error:
        raise VideoError(f"{path}: {error.strerror}") from error


def content_digest(path: Path, cache: Cache) -> str:
    """A hash of the file's content, remembered for as long as the file is untouched."""
    steps = reading(_file_steps(path))
    state = key_of(next(steps).hex())
    if known := cache.load("digests", state):
        return str(known["digest"])
    digest = hashlib.sha256()
    for chunk in steps:
        digest.update(chunk)
    cache.store("digests", state, {"digest": np.array(digest.hexdigest())})
    return digest.hexdigest()


class FeatureStore:
    """The raw features of some channels."""

    def __init__(self, video: VideoConfig, channels: Mapping[str, Part]) -> None:
        self._video = video
        self._settings = {name: part.to_dict() for name, part in channels.items()}
        self.channels: dict[str, Channel] = {name: part.build() for name, part in channels.items()}

    def keys(self, video: str, names: Iterable[str], cache: Cache) -> dict[str, str]:
        """What each channel's features of this video are made from."""
        content = content_digest(Path(video), cache)
        return {
            name: key_of(
                content,
                asdict(self._video),
                self._settings[name],
                [content_digest(side, cache) for side in self.channels[name].side_files(Path(video))],
            )
            for name in names
        }

    def passages(self, video: str, names: Iterable[str], cache: Cache) -> Generator[Passage, None, None]:
        """The video's passages. What had to be decoded is cached once they have all been read."""
        with ExitStack() as stack:
            sources, missing = [], {}
            for name, key in self.keys(video, names, cache).items():
                if (file := cache.open("raw", key)) is None:
                    missing[name] = key
                else:
                    sources.append(_replayed(name, stack.enter_context(file), key, cache))
            if missing:
                decoded = stack.enter_context(closing(self._decoded(video, list(missing))))
                sources.append(stack.enter_context(closing(_recorded(decoded, missing, cache))))
            for parts in zip(*sources, strict=True):
                end, width, height = parts[0][0].tolist()
                features = {name: unpack(arrays) for _, part in parts for name, arrays in part.items()}
                yield Passage(end, (int(width), int(height)), features)

    def _decoded(self, video: str, names: list[str]) -> Generator[Packed, None, None]:
        rate = self._video.frame_rate
        scans = {name: self.channels[name].scan(Path(video), rate) for name in names}
        cutters = {name: PassageCutter(self.channels[name].bulky) for name in names}
        ends = (PASSAGE_SECONDS * number for number in count(1))
        duration, size = 0.0, (0, 0)

        def ready() -> Iterator[Packed]:
            while all(cutter.ready for cutter in cutters.values()):
                extent = np.array([min(next(ends), duration), *size])
                yield extent, {name: cutter.ready.popleft() for name, cutter in cutters.items()}

        sound = any(self.channels[name].needs_sound for name in names)
        stream = reading(read_video(video, frame_rate=rate, short_side=self._video.short_side, sound=sound))
        for part in brightened(stream) if self._video.brighten else stream:
            if isinstance(part, Frame):
                duration, size = (part.index + 1) / rate, part.display_size
                for name, scan in scans.items():
                    cutters[name].add(scan.see(part))
                    cutters[name].cut_until(part.seconds - scan.delay)
                yield from ready()
            else:
                for name, scan in scans.items():
                    cutters[name].add(scan.hear(part))
        for name, scan in scans.items():
            cutters[name].add(scan.finish())
            cutters[name].finish(duration)
        yield from ready()


def _recorded(
    passages: Iterator[Packed], keys: Mapping[str, str], cache: Cache
) -> Generator[Packed, None, None]:
    with ExitStack() as stack:
        entries = {name: stack.enter_context(cache.writing("raw", key)) for name, key in keys.items()}
        for number, (extent, channels) in enumerate(passages):
            for name, entry in entries.items():
                entry.add(nest(str(number), {"extent": extent, **channels[name]}))
            yield extent, channels


def _replayed(name: str, file: IO[bytes], key: str, cache: Cache) -> Iterator[Packed]:
    try:
        archive = ArchiveReader(file)
        members: dict[str, list[str]] = {}
        for member in archive.names:
            number, _, field = member.partition("/")
            members.setdefault(number, []).append(field)
        for number, fields in members.items():
            arrays = {field: archive.read(f"{number}/{field}") for field in fields}
            yield arrays.pop("extent"), {name: arrays}
    except DamagedArchiveError as error:
        cache.discard("raw", key)
        raise DamagedEntryError(key) from error
