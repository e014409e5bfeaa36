"""`weaklabel localize --draw`."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from weaklabel.datatypes import Segment
from weaklabel.errors import InputError
from weaklabel.files.atomic import check_writable, replacing
from weaklabel.parallel import parallel_map
from weaklabel.tracklets import draw_segments


def prepare_copies(folder: str, videos: Sequence[str]) -> dict[str, Path]:
    """Where each video's copy goes, checked before any long work. Subfolders are as the videos have them."""
    sources = {video: Path(os.path.normpath(Path(video).absolute())) for video in videos}
    root = os.path.commonpath([source.parent for source in sources.values()])
    taken = {source.resolve(): video for video, source in sources.items()}
    copies = {}
    for source, video in {source: video for video, source in sources.items()}.items():
        copy = Path(folder) / source.relative_to(root).with_name(f"{source.stem}-labelled.mp4")
        if copy.resolve() in taken:
            raise InputError(f"cannot draw {video} into {copy}: {taken[copy.resolve()]} needs that name too")
        taken[copy.resolve()], copies[video] = video, copy
    for copy in copies.values():
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {copy.parent}: {error.strerror}") from error
        check_writable(copy)
    return copies


def _draw(copies: Mapping[str, Path], work: tuple[str, list[Segment]]) -> None:
    video, segments = work
    with replacing(copies[video]) as scratch:
        draw_segments(video, segments, scratch)


def draw_copies(copies: Mapping[str, Path], segments: Sequence[Segment], n_jobs: int) -> None:
    found = defaultdict(list)
    # Where actions carry their actors' roles, a role's own box would only repeat them.
    named = {segment.video for segment in segments if segment.role}
    for segment in segments:
        if segment.kind == "action" or segment.video not in named:
            found[segment.video].append(segment)
    drawn = parallel_map(partial(_draw, copies), ((video, found[video]) for video in copies), n_jobs=n_jobs)
    list(tqdm(drawn, "drawing", len(copies), leave=False, unit="video", disable=None))
