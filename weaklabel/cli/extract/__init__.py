"""`weaklabel extract EXTRACTOR VIDEO`: a stand-in for each original program.

Each extractor is a module here with `add_arguments(parser)` and `plan(arguments)`, which returns a `Plan`.
"""

import argparse
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from itertools import islice
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from weaklabel.cli.common import refuse_to_overwrite
from weaklabel.cli.extract.plan import Plan
from weaklabel.errors import InputError
from weaklabel.features.base import stream
from weaklabel.features.drawing import FeatureSheet, spread_frames
from weaklabel.files.atomic import check_writable, replacing
from weaklabel.files.descriptors import descriptor_writer
from weaklabel.files.text import STANDARD_OUTPUT
from weaklabel.video import Frame, read_frames

EXTRACTORS = {
    "trajectories": "dense trajectories, as DenseTrack writes them",
    "improved-trajectories": "trajectories without the camera's motion, as DenseTrackStab writes them",
}
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    extractors = parser.add_subparsers(metavar="EXTRACTOR", required=True)
    for name, summary in EXTRACTORS.items():
        command = extractors.add_parser(name, help=summary, description=f"Extract {summary}.")
        command.add_argument("video", metavar="VIDEO")
        command.add_argument(
            "-o", "--output", metavar="FILE", help=".npz, .txt, or - for standard output (the default)"
        )
        command.add_argument(
            "--draw", metavar="PICTURE", help="draw the features over the video; without -o, do only that"
        )
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        module.add_arguments(command)
        command.set_defaults(plan=module.plan)


def _frames(video: str, plan: Plan) -> Iterator[Frame]:
    stop = None if plan.last_frame is None else plan.last_frame + 1
    return islice(read_frames(video), plan.first_frame, stop)


def _count_frames(video: str, plan: Plan) -> int:
    """The layouts give times as shares of the length, which only decoding can tell."""
    count = sum(1 for _ in _frames(video, plan))
    if count < plan.extractor.min_frames:
        whole = not plan.first_frame and plan.last_frame is None
        has = "the video has" if whole else "the chosen range has"
        raise InputError(
            f"{video}: these features need {plan.extractor.min_frames} frames, but {has} {count}"
        )
    return count


def _check_picture(path: str) -> None:
    if Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"cannot draw to {path}: end its name with one of {', '.join(PICTURE_SUFFIXES)}")
    check_writable(path)


def _save(picture: Image.Image, path: str) -> None:
    with replacing(path) as scratch:
        picture.save(scratch)


def run(arguments: argparse.Namespace) -> int:
    plan: Plan = arguments.plan(arguments)
    video, picture = arguments.video, arguments.draw
    output = arguments.output or (None if picture else STANDARD_OUTPUT)
    for path in filter(None, (output, picture)):
        refuse_to_overwrite(path, [video])
    if picture:
        _check_picture(picture)
    total = 0
    with ExitStack() as stack:
        write = stack.enter_context(descriptor_writer(output, plan.layout)) if output else None
        n_frames = _count_frames(video, plan)
        sheet = FeatureSheet(spread_frames(plan.first_frame, plan.first_frame + n_frames - 1))
        quiet = True if output == STANDARD_OUTPUT else None
        frames = stack.enter_context(
            tqdm(_frames(video, plan), total=n_frames, unit="frame", leave=False, disable=quiet)
        )
        for found in stream(plan.extractor, (frame.gray for frame in frames)):
            total += len(found)
            if picture:
                sheet.add(found, plan.radii(found.info), plan.first_frame)
            if write:
                plan.extractor.set_time_shares(found.info, n_frames)
                found.info[:, list(plan.frame_columns)] += plan.first_frame
                write(found.info, found.descriptors)
    if picture:
        _save(sheet.draw(video), picture)
    if not total:
        logging.getLogger(__name__).warning("%s has no features: it is too flat or too still", video)
    return 0
