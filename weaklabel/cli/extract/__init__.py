"""`weaklabel extract EXTRACTOR VIDEO`: a stand-in for each original program.

Each extractor is a module here with `add_arguments(parser)` and `plans(arguments)`: a `Plan` a video.
"""

import argparse
import logging
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from importlib import import_module
from itertools import islice
from pathlib import Path

from weaklabel.cli.common import refuse_to_overwrite, status
from weaklabel.cli.extract.plan import Plan
from weaklabel.errors import InputError, VideoError
from weaklabel.features.base import stream
from weaklabel.files.atomic import check_writable, replacing
from weaklabel.files.descriptors import Writer, descriptor_writer
from weaklabel.files.text import STANDARD_OUTPUT
from weaklabel.video import Frame, read_frames

EXTRACTORS = {
    "trajectories": "dense trajectories, as DenseTrack writes them",
    "improved-trajectories": "trajectories without the camera's motion, as DenseTrackStab writes them",
    "hog3d": "histograms of space-time gradients, as Kläser's extractFeatures writes them",
    "stip": "space-time interest points with HOG/HOF, as Laptev's stipdet writes them",
}
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    extractors = parser.add_subparsers(metavar="EXTRACTOR", required=True)
    for name, summary in EXTRACTORS.items():
        command = extractors.add_parser(name, help=summary, description=f"Extract {summary}.")
        command.add_argument(
            "-o", "--output", metavar="FILE", help=".npz, .txt, or - for standard output (the default)"
        )
        command.add_argument(
            "--draw", metavar="PICTURE", help="draw the features over the video; without -o, do only that"
        )
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        module.add_arguments(command)
        command.set_defaults(plans=module.plans)


def _frames(plan: Plan) -> Iterator[Frame]:
    stop = None if plan.last_frame is None else plan.last_frame + 1
    return islice(read_frames(plan.video), plan.first_frame, stop)


def _count_frames(plan: Plan) -> int:
    """The layouts give times as shares of the length, which only decoding can tell."""
    count = sum(1 for _ in _frames(plan))
    if count < plan.extractor.min_frames:
        whole = not plan.first_frame and plan.last_frame is None
        has = "the video has" if whole else "the chosen range has"
        raise InputError(
            f"{plan.video}: {plan.extractor.title} need {plan.extractor.min_frames} frames, but {has} {count}"
        )
    return count


def _extract(plan: Plan, write: Writer | None, picture: str | None, quiet: bool) -> None:
    n_frames, total, heading, sheet = _count_frames(plan), 0, plan.heading, None
    frames: Iterable[Frame] = _frames(plan)
    # Each of these libraries adds megabytes to a process that is often run many times over.
    if picture:
        from weaklabel.features.drawing import FeatureSheet, spread_frames

        sheet = FeatureSheet(spread_frames(plan.first_frame, plan.first_frame + n_frames - 1))
    if sys.stderr.isatty() and not quiet:
        from tqdm import tqdm

        frames = tqdm(frames, total=n_frames, unit="frame", leave=False)
    for found in stream(plan.extractor, (frame.gray for frame in frames)):
        total += len(found)
        if sheet:
            sheet.add(found, plan.radii(found.info), plan.first_frame)
        if write:
            plan.extractor.set_time_shares(found.info, n_frames)
            found.info[:, list(plan.frame_columns)] += plan.first_frame
            write(found.info[:, : plan.n_columns], found.descriptors, heading)
            heading = ""
        del found  # A batch can be tens of megabytes, and the next one is about to be made.
    if picture and sheet:
        with replacing(picture) as scratch:
            sheet.draw(plan.video).save(scratch)
    if not total:
        logger.warning("%s has no features: it is too flat or too still", plan.video)


def _check_outputs(plans: Sequence[Plan], output: str | None, picture: str | None) -> None:
    for path in filter(None, (output, picture)):
        refuse_to_overwrite(path, [name for plan in plans for name in (plan.video, *plan.inputs)])
    if len(plans) > 1 and (picture or Path(output or "").suffix.lower() == ".npz"):
        raise InputError("only text can hold several videos; a .npz file or a picture takes one")
    if picture:
        if Path(picture).suffix.lower() not in PICTURE_SUFFIXES:
            suffixes = ", ".join(PICTURE_SUFFIXES)
            raise InputError(f"cannot draw to {picture}: end its name with one of {suffixes}")
        check_writable(picture)


def run(arguments: argparse.Namespace) -> int:
    plans: deque[Plan] = deque(arguments.plans(arguments))
    output = arguments.output or (None if arguments.draw else STANDARD_OUTPUT)
    _check_outputs(plans, output, arguments.draw)
    n_videos, done, failures = len(plans), 0, {}
    with descriptor_writer(output, plans[0].layout) if output else nullcontext() as write:
        # A plan leaves the queue so that its extractor's memory is freed.
        while plans:
            plan = plans.popleft()
            try:
                _extract(plan, write, arguments.draw, quiet=output == STANDARD_OUTPUT)
            except (InputError, VideoError) as error:
                if n_videos == 1:
                    raise
                logger.warning("skipped %s: %s", plan.video, str(error).removeprefix(f"{plan.video}: "))
                failures[plan.video] = str(error)
            else:
                done += 1
        if not done:
            raise InputError("none of the listed videos could be used")
    return status(failures)
