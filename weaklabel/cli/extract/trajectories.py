"""The flags and the text of DenseTrack."""

import argparse

from weaklabel.cli.extract.plan import Plan, Settings, add_frame_range, add_settings, given_settings
from weaklabel.features.camera import People
from weaklabel.features.trajectories import DenseTrajectories
from weaklabel.files.descriptors import TextLayout

SETTINGS: Settings = {
    "length": (["-L"], int, "steps in a track"),
    "stride": (["-W"], int, "pixels between seeds"),
    "patch_size": (["-N"], int, "the side of the described patch"),
    "xy_cells": (["-s"], int, "cells along each side of the patch"),
    "t_cells": (["-t"], int, "cells in time"),
    "scales": (["-A"], int, "the most scales to use"),
    "seed_gap": (["-I"], int, "frames between seedings"),
    "coarse_levels": ([], int, "faster: enlarge the flow of this many fine scales from the next"),
    "max_per_frame": ([], int, "faster: keep at most this many of the tracks that end in a frame"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO")
    add_frame_range(parser)
    add_settings(parser, DenseTrajectories, SETTINGS)


def plan(arguments: argparse.Namespace, people: People | None = None) -> Plan:
    """With `people`, even if it is empty, the trajectories are improved ones."""
    settings = given_settings(arguments, SETTINGS)
    extractor = DenseTrajectories(**settings, stabilize=people is not None, people=people)
    shape, *histograms = extractor.blocks.values()
    layout = TextLayout([0] + [6] * (9 + shape) + [7] * sum(histograms), "\t", terminated=True)
    return Plan(arguments.video, extractor, layout, arguments.first_frame, arguments.last_frame, [0])


def plans(arguments: argparse.Namespace) -> list[Plan]:
    return [plan(arguments)]
