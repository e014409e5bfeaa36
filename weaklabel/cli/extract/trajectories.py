"""The flags and the text of DenseTrack."""

import argparse
import inspect

from weaklabel.cli.extract.plan import Plan, add_frame_range
from weaklabel.features.camera import People
from weaklabel.features.trajectories import DenseTrajectories
from weaklabel.files.descriptors import TextLayout

# For each setting: the original's flag, if it has one, and the help.
SETTINGS = {
    "length": (["-L"], "steps in a track"),
    "stride": (["-W"], "pixels between seeds"),
    "patch_size": (["-N"], "the side of the described patch"),
    "xy_cells": (["-s"], "cells along each side of the patch"),
    "t_cells": (["-t"], "cells in time"),
    "scales": (["-A"], "the most scales to use"),
    "seed_gap": (["-I"], "frames between seedings"),
    "coarse_levels": ([], "faster: enlarge the flow of this many fine scales from the next"),
    "max_per_frame": ([], "faster: keep at most this many of the tracks that end in a frame"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_frame_range(parser)
    parameters = inspect.signature(DenseTrajectories).parameters
    for name, (flags, summary) in SETTINGS.items():
        default = parameters[name].default
        hint = summary if default is None else f"{summary} (default: {default})"
        parser.add_argument(
            *flags, f"--{name.replace('_', '-')}", type=int, default=default, metavar="N", help=hint
        )


def plan(arguments: argparse.Namespace, people: People | None = None) -> Plan:
    """With `people`, even if it is empty, the trajectories are improved ones."""
    settings = {name: getattr(arguments, name) for name in SETTINGS}
    extractor = DenseTrajectories(**settings, stabilize=people is not None, people=people)
    shape, *histograms = extractor.blocks.values()
    layout = TextLayout([0] + [6] * (9 + shape) + [7] * sum(histograms), "\t", terminated=True)
    return Plan(extractor, layout, arguments.first_frame, arguments.last_frame, frame_columns=[0])
