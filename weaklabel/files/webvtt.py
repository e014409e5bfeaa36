"""Segments as WebVTT subtitles: a cue's text is the tag, then any role; its identifier has kind and score."""

import html
import re
from collections.abc import Sequence

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError
from weaklabel.files.tables import Record
from weaklabel.files.text import FilePath, Problems, read_text

_VIDEO_NOTE = "NOTE video: "
_CUE = re.compile(r"(?:\d+ (action|role) (\S+)\n|.*\n)??(\S+)[ \t]+-->[ \t]+(\S+).*\n(.+)(?:\n(.+))?")


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "&#10;").replace("\r", "&#13;")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def subtitles(video: str, segments: Sequence[Segment]) -> str:
    blocks = ["WEBVTT", _VIDEO_NOTE + _escaped(video)]
    for number, segment in enumerate(sorted(segments, key=lambda segment: segment.start), 1):
        lines = [
            f"{number} {segment.kind} {float(segment.score)}",
            f"{_clock(segment.start)} --> {_clock(segment.end)}",
            *(_escaped(name) for name in (segment.tag, segment.role) if name),
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def read_subtitles(path: FilePath, problems: Problems) -> list[Record]:
    """The rows of a file that `subtitles` wrote, and that somebody may have corrected since."""
    text = "\n".join(line.strip() for line in read_text(path).split("\n"))
    blocks = re.split(r"\n{2,}", text.strip())
    notes = [block.removeprefix(_VIDEO_NOTE) for block in blocks if block.startswith(_VIDEO_NOTE)]
    if len(notes) != 1:
        raise InputError(f"{path} must name its video once, in a line like {_VIDEO_NOTE}clip.mp4")
    video = html.unescape(notes[0])
    records = [Record(0, "the NOTE", {"video": video, "tag": "", "start": "", "end": ""})]
    cues = [block for block in blocks if not block.startswith(("WEBVTT", "NOTE", "STYLE", "REGION"))]
    for number, block in enumerate(cues, 1):
        if cue := _CUE.fullmatch(block):
            values = (html.unescape(value or "") for value in cue.groups())
            cells = dict(zip(("kind", "score", "start", "end", "tag", "role"), values, strict=True))
            records.append(Record(number, f"cue {number}", {"video": video, **cells}))
        else:
            problems.add(number, f"cue {number}", f"expected START --> END and then a tag, not {block!r}")
    return records
