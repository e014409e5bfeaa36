"""The flags and the text of Laptev's stipdet."""

import argparse
from pathlib import Path

import numpy as np

from weaklabel.cli.extract.plan import Plan, Settings, add_frame_range, add_settings, given_settings
from weaklabel.features.interest_points import InterestPoints
from weaklabel.files.descriptors import TextLayout
from weaklabel.files.positions import read_clips, read_positions

SETTINGS: Settings = {
    "detector": (["-det"], ["harris3d", "dense"], "dense gives patches that overlap by half"),
    "descriptor": (["-dscr"], ["hoghof", "hog", "hof"], "the blocks to write"),
    "levels": (["-nplev"], int, "levels of the halving pyramid"),
    "first_level": (["-plev0"], int, "the finest level"),
    "k": (["-kparam"], float, "the weight of the cubed trace in the response"),
    "threshold": (["-thresh"], float, "the response that a point must exceed"),
    "border": (["-border"], int, "pixels at each level's edge that have no points"),
    "patch_size": (["-szf"], float, "half a patch's side, in sigmas"),
    "patch_length": (["-tszf"], float, "half a patch's length, in taus"),
    "max_per_frame": ([], int, "keep a random part of the points, of at most this many a frame"),
}
COLUMNS = "point-type y-norm x-norm t-norm y x t sigma2 tau2"
HEADER_DECIMALS = [0, 6, 6, 6, 0, 0, 0, 0, 0]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    videos = parser.add_mutually_exclusive_group(required=True)
    videos.add_argument("video", nargs="?", metavar="VIDEO")
    videos.add_argument(
        "-i", dest="list", metavar="FILE", help="videos, one a line: a name, then maybe first and last frame"
    )
    parser.add_argument("-vpath", default="", metavar="DIR", help="the folder of the listed videos")
    parser.add_argument("-ext", default=".avi", help="added to each listed name (default: .avi)")
    parser.add_argument("-fpath", metavar="DIR", help="describe the points in DIR/NAME.txt, and detect none")
    parser.add_argument("-vis", choices=["no"], help="there is no window; see --draw")
    add_frame_range(parser)
    add_settings(parser, InterestPoints, SETTINGS)


def _plan(arguments: argparse.Namespace, video: str, name: str, first: int, last: int | None) -> Plan:
    settings = given_settings(arguments, SETTINGS)
    points_file = arguments.fpath and str(Path(arguments.fpath, f"{name}.txt"))
    if points_file:
        rows = read_positions(points_file, COLUMNS, more=True)
        settings["points"] = rows[:, [5, 4, 6, 7, 8]] - [0, 0, first, 0, 0]
    extractor = InterestPoints(**settings)
    blocks = " ".join(f"dscr-{block}({width})" for block, width in extractor.blocks.items())
    decimals = HEADER_DECIMALS + [6] * sum(extractor.blocks.values())
    return Plan(
        video,
        extractor,
        TextLayout(decimals, preamble=f"# {COLUMNS} {blocks}\n"),
        first,
        last,
        frame_columns=[6],
        radii=lambda info: 3 * np.sqrt(info[:, 7]),
        heading=f"# {' '.join(name.splitlines())}\n",
        inputs=[arguments.list, points_file],
    )


def plans(arguments: argparse.Namespace) -> list[Plan]:
    default_range = arguments.first_frame, arguments.last_frame
    if arguments.list is None:
        return [_plan(arguments, arguments.video, Path(arguments.video).stem, *default_range)]
    return [
        _plan(arguments, str(Path(arguments.vpath, name + arguments.ext)), name, *(frames or default_range))
        for name, frames in read_clips(arguments.list)
    ]
