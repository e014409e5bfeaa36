"""The flags of DenseTrackStab, whose text is DenseTrack's."""

import argparse
from dataclasses import replace

from weaklabel.cli.extract import trajectories
from weaklabel.cli.extract.plan import Plan
from weaklabel.files.people import LAYOUT, read_people


def add_arguments(parser: argparse.ArgumentParser) -> None:
    trajectories.add_arguments(parser)
    parser.add_argument(
        "-H", "--people", metavar="FILE", help=f"leave people out of the camera's motion; a line is {LAYOUT}"
    )


def plans(arguments: argparse.Namespace) -> list[Plan]:
    people = read_people(arguments.people) if arguments.people else {}
    first = arguments.first_frame
    in_range = {frame - first: boxes for frame, boxes in people.items() if frame >= first}
    return [replace(trajectories.plan(arguments, in_range), inputs=[arguments.people])]
