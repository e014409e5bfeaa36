"""Finding videos on disk, and naming them relative to a table."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from weaklabel.errors import InputError
from weaklabel.files.text import STANDARD_OUTPUT, FilePath

logger = logging.getLogger(__name__)

VIDEO_EXTENSIONS = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg"}
    | {".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
_ADDRESS = re.compile(
    r"[a-z][a-z0-9+.,-]+:(/|\S*\|)|(pipe|fd|file|concat|data|subfile|crypto|cache|async)[:,]"
)


def is_video_name(name: str) -> bool:
    return Path(name).suffix.lower() in VIDEO_EXTENSIONS


def video_key(path: FilePath) -> str:
    """What every way of writing one video's path has in common, for matching videos between files."""
    return str(Path(path).parent.resolve() / Path(path).name)


def refuse_address(name: str) -> None:
    if _ADDRESS.match(name.lower()):
        raise InputError(f"{name!r} is a URL or a protocol; a video must be a local file")


def videos_under(folder: FilePath) -> list[str]:
    """The video files in a folder and its subfolders, sorted. Hidden ones are left out."""

    def warn(error: OSError) -> None:
        logger.warning("skipping the folder %s: %s", error.filename, error.strerror)

    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=warn, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() not in visited
        )
        found += [Path(parent, name) for name in names if name[0] != "." and is_video_name(name)]
    return [str(path) for path in sorted(found)]


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Path.is_file raises on a name that is too long.


def _shortened(path: Path) -> str:
    """Without its `..` steps, unless one of them leaves a linked folder."""
    short = os.path.normpath(path)
    return short if ".." not in path.parts or video_key(short) == video_key(path) else str(path)


class VideoFinder:
    """Turns the names in one table into paths that work from the working directory."""

    def __init__(self, table: FilePath, *, must_exist: bool) -> None:
        self._folder = Path(table).parent
        self._must_exist = must_exist
        self._by_name: dict[str, str] = {}
        self._by_key: dict[str, str] = {}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for video in videos_under(self._folder):
            bare = Path(video).relative_to(self._folder).with_suffix("")
            # ActivityNet's files are named v_ID.
            for stem in {bare.as_posix(), bare.name, bare.name.removeprefix("v_")}:
                stems[stem].append(video)
        return stems

    def find(self, name: str) -> str:
        """The path of a video; the same text for every name of the same file."""
        if name not in self._by_name:
            path = _shortened(self._locate(name))
            self._by_name[name] = self._by_key.setdefault(video_key(path), path)
        return self._by_name[name]

    def _locate(self, name: str) -> Path:
        portable = name.replace("\\", "/")
        # Outputs spell a byte that is not UTF-8, as in a name from an old disk, like \udce9.
        raw = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), name)
        for spelling in (name, portable, raw, *(unicodedata.normalize(f, portable) for f in ("NFC", "NFD"))):
            if _is_file(path := self._folder / spelling):
                return path
        refuse_address(name)
        matches = [] if is_video_name(name) else self._by_stem.get(portable, [])
        if len(matches) > 1:
            raise InputError(f"{name!r} could be {matches[0]} or {matches[1]}; give the file's path")
        if matches:
            return Path(matches[0])
        if not self._must_exist:
            return self._folder / portable
        hint = " (paths start from the table's folder)" if _is_file(Path(name)) else ""
        raise InputError(f"there is no video file {str(self._folder / portable)!r}{hint}")


def named_by(file: FilePath, video: str) -> str:
    """The inverse of `relative_to_output`: a path that works from the working directory."""
    return _shortened(Path(file).parent / video)


def relative_to_output(video: str, output: FilePath) -> str:
    """The path by which a table written to `output` names `video`."""
    if output == STANDARD_OUTPUT or (Path(output).exists() and not Path(output).is_file()):
        return video
    folder = Path(output).parent
    try:
        relative = os.path.relpath(video, folder)
        if video_key(folder / relative) != video_key(video):  # A `..` step left a linked folder.
            relative = os.path.relpath(video_key(video), folder.resolve())
    except ValueError:  # Another Windows drive.
        relative = video_key(video)
    return Path(relative).as_posix()
