"""Which column of a table holds what."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from weaklabel.errors import InputError
from weaklabel.files.cells import is_mark, mark_of
from weaklabel.files.tables import VIDEO_HEADINGS, Record, heading_key
from weaklabel.files.text import FilePath

logger = logging.getLogger(__name__)

_TIME_ENDINGS = ("", "s", "sec", "secs", "seconds", "time", "times")
# For each meaning, its headings from the likeliest down.
HEADINGS = {
    "video": VIDEO_HEADINGS,
    "tags": ("tags", "tag", "labels", "label", "actions", "action", "classes", "class", "category"),
    "roles": ("roles", "role"),
    "description": ("description", "descriptions", "caption", "captions", "sentence", "sentences"),
    "event": ("event", "events"),
    "group": ("group", "groups"),
    "kind": ("kind",),
    "score": ("score",),
    "start": tuple(f"{word}{ending}" for word in ("start", "begin") for ending in _TIME_ENDINGS),
    "end": tuple(f"{word}{ending}" for word in ("end", "stop") for ending in _TIME_ENDINGS),
    "boxes": ("boxes",),
}


@dataclass(frozen=True)
class Layout:
    """A table's headings, by meaning.

    Attributes:
        columns: The heading for each meaning in `HEADINGS` that the table has, and for "mark": the column
            that says whether the row's tag is present.
        more_tags: Further columns of names, as in `tag 1`, `tag 2`.
        tag_columns: Columns that are each one tag, with a 1 or 0 for every video.
        ticked: Whether those columns mark only what is present, so that an empty cell means absent.
    """

    columns: dict[str, str]
    more_tags: list[str]
    tag_columns: list[str]
    ticked: bool

    @property
    def timed(self) -> bool:
        return "start" in self.columns and "end" in self.columns

    @cached_property
    def paired(self) -> bool:
        """Whether a row is about one video and one tag, whose name is then taken as it stands."""
        scored = "score" in self.columns and heading_key(self.columns.get("tags", "")) == "tag"
        return scored or "mark" in self.columns

    @property
    def has_tags(self) -> bool:
        return bool("tags" in self.columns or self.more_tags or self.tag_columns)


def _filled(records: Sequence[Record], heading: str) -> list[object]:
    return [cell for record in records if (cell := record.cells.get(heading)) not in (None, "")]


def _holds_marks(records: Sequence[Record], heading: str) -> bool:
    """Half is enough: a typing slip should be reported, not turn a tag into a column of notes."""
    cells = _filled(records, heading)
    return bool(cells) and 2 * sum(map(is_mark, cells)) >= len(cells)


def _repeats_marked_videos(records: Sequence[Record], columns: dict[str, str]) -> bool:
    """Classes may be called 0 and 1, but then a video has one row, or one for each segment."""
    videos = set(map(str, _filled(records, columns["video"])))
    marked = all(map(is_mark, _filled(records, columns["tags"])))
    return marked and "start" not in columns and len(videos) < len(records)


def find_layout(path: FilePath, records: Sequence[Record]) -> Layout:
    headings = list(dict.fromkeys(heading for record in records for heading in record.cells))
    by_key = {heading_key(heading): heading for heading in reversed(headings)}
    columns = {}
    for meaning, keys in HEADINGS.items():
        if found := [by_key[key] for key in keys if key in by_key]:
            columns[meaning] = found[0]
    if "video" not in columns:
        raise InputError(f"{path} has no `video` column; it has {', '.join(map(repr, headings))}")
    if "tag" in by_key and columns["tags"] == by_key["tag"]:
        for key in ("predicted", "present", "label"):
            if key in by_key:
                columns["mark"] = by_key[key]
    else:
        columns.pop("kind", None)
        if "score" in columns and "label" in by_key and _repeats_marked_videos(records, columns):
            raise InputError(f"{path} has several labels of 1 or 0 for a video, but no `tag` column")
    others = [heading for heading in headings if heading not in columns.values()]
    more_tags = [h for h in others if re.fullmatch(r"(tag|label)\d+", heading_key(h))]
    more_tags = [heading for heading in more_tags if not _holds_marks(records, heading)]
    if more_tags or heading_key(columns.get("tags", "")) in ("tags", "tag", "labels", "label"):
        return Layout(columns, more_tags, [], False)

    # A tag may be called "action" or "stop", so the cells decide what such a column is.
    fixed = [columns.get(meaning) for meaning in ("video", "group", "event", "score")]
    marked = [heading for heading in headings if heading not in fixed and _holds_marks(records, heading)]
    described = any(columns.get(m) not in (None, *marked) for m in ("tags", "description"))
    # Beside names or descriptions, a lone yes-or-no column is a note such as "checked".
    if described and (len(marked) < 2 or columns.get("tags") not in (None, *marked)):
        return Layout(columns, [], [], False)
    columns = {meaning: heading for meaning, heading in columns.items() if heading not in marked}
    if marked and (unused := [heading for heading in others if heading not in marked]):
        logger.warning("%s: these columns hold no 1s and 0s, so are not tags: %s", path, ", ".join(unused))
    marks = {str(cell) for h in marked for cell in _filled(records, h) if is_mark(cell)}
    if marks & {"x", "X"} and marks & {"✓", "✔"}:
        raise InputError(f"{path} has both ticks and x, so x could mean present or absent; use 1 and 0")
    return Layout(columns, [], marked, ticked=not any(mark_of(mark) == 0 for mark in marks))
