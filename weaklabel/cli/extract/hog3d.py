"""The flags and the text of Kläser's extractFeatures."""

import argparse
from typing import Any

from weaklabel.cli.extract.plan import Plan, Settings, add_frame_range, add_settings, given_settings
from weaklabel.features.gradient_volumes import OVERLAPS, Hog3d
from weaklabel.files.descriptors import TextLayout
from weaklabel.files.positions import read_positions

SETTINGS: Settings = {
    "xy_stride": ([], float, "pixels between boxes at scale 1"),
    "t_stride": ([], float, "frames between boxes at scale 1, and along a track"),
    "xy_max_scale": ([], float, "the largest sigma (default: as far as a box fits)"),
    "t_max_scale": ([], float, "the largest tau"),
    "scale_step": ([], float, "the ratio between scales"),
    "xy_support": ([], float, "a box's side in sigmas (default: two strides)"),
    "t_support": ([], float, "a box's length in taus (default: two strides)"),
    "xy_cells": ([], int, "cells along each side"),
    "t_cells": ([], int, "cells in time"),
    "subblocks": ([], int, "sub-blocks along each axis of a cell"),
    "bins": ([], list(OVERLAPS), "the directions that gradients vote for"),
    "full_orientation": ([], bool, "keep opposite directions apart"),
    "max_per_frame": ([], int, "keep a random part of the grid, of at most this many a frame"),
}
KTH: dict[str, Any] = {"xy_stride": 8, "t_stride": 2, "xy_cells": 5, "t_cells": 4, "bins": "icosahedron"}
# For each way to place boxes: the original's flag, and the columns of its file.
PLACES = {
    "points": ("-p", "x y frame sigma tau"),
    "cuboids": ("-q", "left top frame width height length"),
    "track": ("-t", "frame left top width height"),
}
HEADER_DECIMALS = [4, 4, 4, 6, 6, 6, 5, 5]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO")
    add_frame_range(parser)
    places = parser.add_mutually_exclusive_group()
    for name, (flag, columns) in PLACES.items():
        places.add_argument(flag, f"--{name}", metavar="FILE", help=f"instead of a grid: lines of {columns}")
    add_settings(parser, Hog3d, SETTINGS)
    parser.add_argument("--norm-global", action="store_true", help="normalise each box as one, not by cell")
    parser.add_argument(
        "--kth-optimized", action="store_true", help="default to 5x5x4 icosahedral cells, 16 sigma by 4 tau"
    )


def plans(arguments: argparse.Namespace) -> list[Plan]:
    settings = (KTH if arguments.kth_optimized else {}) | given_settings(arguments, SETTINGS)
    for name, (_, columns) in PLACES.items():
        if path := getattr(arguments, name):
            rows = read_positions(path, columns)
            rows[:, columns.split().index("frame")] -= arguments.first_frame
            settings |= {"tracks": [rows]} if name == "track" else {name: rows}
    extractor = Hog3d(**settings, norm="global" if arguments.norm_global else "cell")
    plan = Plan(
        arguments.video,
        extractor,
        TextLayout(HEADER_DECIMALS + [6] * extractor.blocks["hog3d"]),
        arguments.first_frame,
        arguments.last_frame,
        frame_columns=[2],
        radii=lambda info: 3 * info[:, 6],
        n_columns=len(HEADER_DECIMALS),
        inputs=[getattr(arguments, name) for name in PLACES],
    )
    return [plan]
