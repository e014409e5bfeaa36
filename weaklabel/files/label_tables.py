"""Videos and their labels, from a table in any layout or from a folder for each class."""

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError
from weaklabel.files.cells import Numbers, mark_of, name_of, names_of, text_of
from weaklabel.files.json_tables import read_json
from weaklabel.files.layouts import Layout, find_layout
from weaklabel.files.paths import VideoFinder, is_video_name, refuse_address, video_key, videos_under
from weaklabel.files.tables import Record, read_delimited, read_workbook
from weaklabel.files.text import FilePath, Problems, extension
from weaklabel.files.webvtt import read_subtitles
from weaklabel.labels import Labels, name_key, tidy_name

Value = TypeVar("Value")

READERS: dict[str, Callable[[FilePath, Problems], list[Record]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    ".vtt": read_subtitles,
}
OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}
KINDS = ("action", "role", "event")


@dataclass(frozen=True)
class LabelTable:
    """What a labels file says. A part that the file lacks is None; the others follow `videos`.

    Attributes:
        videos: Each video once, in the file's order, as a path that works from the working directory.
        tags: The actions that each video shows.
        roles: The roles that each video shows.
        descriptions: Free text; empty for a video that has none.
        events: Each video's event, or None.
        groups: Videos with the same group must share a fold. One that names none has a group to itself.
        segments: When each tag occurs.
    """

    videos: list[str]
    tags: Labels | None = None
    roles: Labels | None = None
    descriptions: list[str] | None = None
    events: list[str | None] | None = None
    groups: list[str] | None = None
    segments: list[Segment] | None = None

    @property
    def names(self) -> list[str]:
        """Every action, role and event that it mentions."""
        events = dict.fromkeys(filter(None, self.events or ()))
        return [*(name for labels in (self.tags, self.roles) if labels for name in labels.names), *events]


@dataclass
class _Facts:
    """What the rows so far say of one video. A kind is missing from `marks` while it is unknown."""

    marks: dict[str, dict[str, int | None]] = field(default_factory=dict)
    settled: dict[tuple[str, str], int] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    single: dict[str, str] = field(default_factory=dict)

    def mark(self, kind: str, name: str, value: int | None) -> None:
        if value is not None and self.settled.setdefault((kind, name_key(name)), value) != value:
            raise InputError(f"an earlier row says the opposite about {name!r}")
        self.marks.setdefault(kind, {})[name] = self.settled.get((kind, name_key(name)))

    def assign(self, meaning: str, name: str) -> None:
        if name and name_key(self.single.setdefault(meaning, name)) != name_key(name):
            raise InputError(
                f"the video's {meaning} is {self.single[meaning]!r} in an earlier row, not {name!r}"
            )


def _kind_of(cell: object) -> str:
    kind = name_key(text_of(cell)) or "action"
    if kind not in KINDS:
        raise InputError(f"expected action, role or event, not {cell!r}")
    return kind


def _whole_name(cell: object) -> list[str] | None:
    return [name] if (name := tidy_name(text_of(cell))) else []


def _boxes_of(cell: object) -> np.ndarray | None:
    try:
        return np.array(cell, float).reshape(-1, 5) if isinstance(cell, list) else None
    except (TypeError, ValueError):
        raise InputError("expected rows of seconds, left, top, right, bottom") from None


def _sentences_of(cell: object) -> list[str]:
    lines = (
        line for part in (cell if isinstance(cell, list) else [cell]) for line in text_of(part).split("\n")
    )
    return [sentence for line in lines if (sentence := tidy_name(line))]


class _Reader:
    """Gathers a table's rows by video, noting every problem on the way."""

    def __init__(self, path: FilePath, check_videos: bool) -> None:
        if extension(path) in OTHER_SPREADSHEETS:
            raise InputError(f"cannot read {path}: save it as .xlsx or .csv")
        if is_video_name(str(path)):
            raise InputError(f"{path} is a video; expected a table with a `video` column")
        self.problems = Problems(path)
        self.records = READERS.get(extension(path), read_delimited)(path, self.problems)
        if not self.records:
            self.problems.raise_any()
            raise _NoRows(f"{path} lists no videos")
        self.layout: Layout = find_layout(path, self.records)
        self.facts: defaultdict[str, _Facts] = defaultdict(_Facts)
        self.segments: list[Segment] = []
        self._finder = VideoFinder(path, must_exist=check_videos)
        numeric = [self.layout.columns[m] for m in ("start", "end", "score") if m in self.layout.columns]
        self._numbers = Numbers(record.cells.get(heading) for record in self.records for heading in numeric)
        self._first_use: dict[str, Record] = {}

    def _cell(self, record: Record, meaning: str) -> object:
        return record.cells.get(self.layout.columns.get(meaning, ""))

    def _read(self, record: Record, heading: str | None, parse: Callable[[object], Value]) -> Value | None:
        """A cell's meaning, or None if there is no such column or the cell has a problem."""
        try:
            return None if heading is None else parse(record.cells.get(heading))
        except InputError as error:
            self.problems.add(record.line, f"{record.place}, {heading}", str(error))
            return None

    def _get(self, record: Record, meaning: str, parse: Callable[[object], Value]) -> Value | None:
        return self._read(record, self.layout.columns.get(meaning), parse)

    def _find(self, cell: object) -> str:
        if not text_of(cell):
            raise InputError("no video is named")
        return self._finder.find(text_of(cell))

    def video(self, record: Record) -> str | None:
        return self._get(record, "video", self._find)

    def add(self, record: Record) -> None:
        video = self.video(record)
        facts = _Facts() if video is None else self.facts[video]
        facts.sentences += self._get(record, "description", _sentences_of) or []
        try:
            kind = self._get(record, "kind", _kind_of) or "action"
            names = self._add_tags(record, facts, kind)
            roles = self._get(record, "roles", _whole_name if self.layout.paired else names_of)
            if roles is not None:
                facts.marks.setdefault("role", {})
            for role in roles or []:
                facts.mark("role", role, 1)
            for meaning in ("event", "group"):
                facts.assign(meaning, self._get(record, meaning, name_of) or "")
            if self.layout.timed:
                self._add_segments(record, video or "", kind, names, roles or [])
        except InputError as error:
            self.problems.add(record.line, record.place, str(error))

    def _add_tags(self, record: Record, facts: _Facts, kind: str) -> list[str]:
        """Note the row's tags, and return those that are present."""
        layout, marks = self.layout, dict[str, int | None]()
        if layout.paired:
            mark = self._get(record, "mark", mark_of) if "mark" in layout.columns else 1
            marks = dict.fromkeys(self._get(record, "tags", _whole_name) or [], mark)
            facts.marks.setdefault(kind, {})
        else:
            for heading in (layout.columns.get("tags"), *layout.more_tags):
                if (names := self._read(record, heading, names_of)) is not None:
                    facts.marks.setdefault(kind, {})
                    marks |= dict.fromkeys(names, 1)
                    for name in names:
                        self._first_use.setdefault(name_key(name), record)
        for heading in layout.tag_columns:
            unticked = layout.ticked and record.cells.get(heading) in (None, "")
            marks[heading] = 0 if unticked else self._read(record, heading, mark_of)
        for name, mark in marks.items():
            if kind == "event":
                facts.assign("event", name if mark else "")
            elif not (layout.timed and mark == 0):  # Absent from one stretch is not absent from the video.
                facts.mark(kind, name, mark)
        return [name for name, mark in marks.items() if mark]

    def _add_segments(
        self, record: Record, video: str, kind: str, names: list[str], roles: list[str]
    ) -> None:
        if not names:
            said = [self._cell(record, meaning) for meaning in ("tags", "roles", "description")]
            if "tags" in self.layout.columns and self._cell(record, "end") and not any(said):
                raise InputError("the row has times but no tag")
            kind, names, roles = "role", roles, []
        if not names:
            return
        start, end = (self._get(record, meaning, self._numbers.seconds) for meaning in ("start", "end"))
        scored = self._cell(record, "score") not in (None, "")
        score = self._get(record, "score", self._numbers.number) if scored else 1.0
        if start is None or end is None or score is None:
            return
        if not 0 <= start <= end:
            raise InputError(f"a segment cannot run from {start:g} s to {end:g} s")
        role, boxes = roles[0] if len(roles) == 1 else None, self._get(record, "boxes", _boxes_of)
        self.segments += [Segment(video, name, start, end, score, kind, role, boxes) for name in names]

    def check_joined_names(self) -> None:
        """A name may hold a comma, but "run, jump" beside "run" is a list with the wrong separator."""
        uses = self._first_use
        parts = {key: {part.strip() for part in re.split(r"[,|](?![^(]*\))", key)} for key in uses}
        owners = Counter(part for found in parts.values() for part in found)
        for key, record in uses.items():
            if len(parts[key]) > 1 and any(owners[part] > 1 for part in parts[key]):
                self.problems.add(
                    record.line, record.place, f'{key!r} looks like a list; join names with ";"'
                )

    def _labels(self, kind: str) -> Labels:
        return Labels.from_lists(facts.marks.get(kind) for facts in self.facts.values())

    def _single(self, meaning: str) -> list[str | None] | None:
        names = [facts.single.get(meaning) for facts in self.facts.values()]
        spellings: dict[str, str] = {}
        return [name and spellings.setdefault(name_key(name), name) for name in names] if any(names) else None

    def table(self) -> LabelTable:
        tags, roles, groups = self._labels("action"), self._labels("role"), self._single("group")
        spellings = {name_key(name): name for name in (*roles.names, *tags.names)}
        segments = [s._replace(tag=spellings.get(name_key(s.tag), s.tag)) for s in self.segments]
        descriptions = ["\n".join(dict.fromkeys(facts.sentences)) for facts in self.facts.values()]
        return LabelTable(
            videos=list(self.facts),
            tags=tags if tags.names or (self.layout.has_tags and not any(descriptions)) else None,
            roles=roles if roles.names else None,
            descriptions=descriptions if "description" in self.layout.columns else None,
            events=self._single("event"),
            groups=[g or video for g, video in zip(groups, self.facts, strict=True)] if groups else None,
            segments=segments if self.layout.timed and (self.layout.has_tags or roles.names) else None,
        )


class _NoRows(InputError):
    """A table that is only a header."""


def _read_class_folders(root: FilePath) -> LabelTable:
    videos = videos_under(root)
    if not videos:
        raise InputError(f"there are no videos in {root}")
    if loose := [video for video in videos if Path(video).parent == Path(root)]:
        raise InputError(
            f"{root} should hold a folder for each class, but {len(loose)} videos are in none, such as "
            f"{loose[0]}. Move them, or give a table of labels"
        )
    folders = {Path(video).relative_to(root).parts[0] for video in videos}
    if all(name_key(folder) in SPLITS for folder in folders):
        raise InputError(
            f"{root} holds splits, not classes; give one of them, such as {Path(root, max(folders))}"
        )
    classes: dict[str, list[str]] = {}
    namesakes: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for video in videos:
        if not Path(video).is_file():
            raise InputError(f"{video} is a link to nothing")
        # A video copied into two folders is one video with both tags.
        earlier = namesakes[Path(video).name, Path(video).stat().st_size]
        original = next((other for other in earlier if filecmp.cmp(other, video, shallow=False)), video)
        if original is video:
            earlier.append(video)
        classes.setdefault(original, []).append(Path(video).relative_to(root).parts[0])
    return LabelTable(list(classes), Labels.from_lists(classes.values()))


def read_labels(path: FilePath, check_videos: bool = True) -> LabelTable:
    """Read a labels file, or a folder that holds a folder of videos for each class.

    Args:
        path: CSV, TSV, Excel, JSON Lines or ActivityNet JSON, or a folder.
        check_videos: Whether every video must exist.

    Raises:
        InputError: Listing every problem in the file.
    """
    if Path(path).is_dir():
        return _read_class_folders(path)
    reader = _Reader(path, check_videos)
    if reader.layout.paired and "mark" not in reader.layout.columns and not reader.layout.timed:
        raise InputError(f"{path} scores each tag but does not say which are present; add a `label` column")
    for record in reader.records:
        reader.add(record)
    reader.check_joined_names()
    reader.problems.raise_any()
    return reader.table()


def read_segments(path: FilePath, check_videos: bool = True) -> list[Segment]:
    """Read when each tag occurs, from JSON, WebVTT or a table of `video, tag, start, end`."""
    try:
        segments = read_labels(path, check_videos).segments
    except _NoRows:
        return []
    if segments is None:
        raise InputError(
            f"{path} has no segments; it needs the columns video, tag, start and end (in seconds)"
        )
    return segments


def is_table(path: FilePath) -> bool:
    """Whether a VIDEO argument names a table of videos."""
    return extension(path) in (*READERS, *OTHER_SPREADSHEETS) and not Path(path).is_dir()


def _videos_in(argument: str) -> Sequence[str]:
    if not os.path.exists(argument):  # noqa: PTH110  Path.exists takes "" for the working directory.
        refuse_address(argument)
        raise InputError(f"there is no file or folder {argument!r}")
    if Path(argument).is_dir():
        if videos := videos_under(argument):
            return videos
        raise InputError(f"there are no videos in {argument}")
    if not is_table(argument):
        return [argument]
    reader = _Reader(argument, check_videos=True)
    videos = [video for record in reader.records if (video := reader.video(record))]
    reader.problems.raise_any()
    return list(dict.fromkeys(videos))


def find_videos(arguments: Iterable[FilePath]) -> list[str]:
    """The videos that some files, folders and tables name: each once, in order.

    Raises:
        InputError: Listing every argument and row that names no video.
    """
    found: dict[str, str] = {}
    failures = []
    for argument in [arguments] if isinstance(arguments, str | os.PathLike) else arguments:
        try:
            for video in _videos_in(os.fspath(argument)):
                found.setdefault(video_key(video), video)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))
    return list(found.values())
