"""`weaklabel localize`."""

import argparse

from weaklabel.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    common.add_videos(parser)
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help=".csv, .tsv, .vtt or .json (default: print CSV)"
    )
    parser.add_argument("--all", action="store_true", help="add the weak candidates, as mAP scoring needs")


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import check_segments_output, find_videos, write_segments

    videos = find_videos(arguments.videos)
    check_segments_output(arguments.output, videos)
    common.refuse_to_overwrite(arguments.output, [arguments.model, *arguments.videos])
    analysis = common.load_model(arguments).analyze(videos)
    segments = analysis.candidates if arguments.all else analysis.segments
    read = [video for video in videos if video not in analysis.failures]
    write_segments(arguments.output, segments, videos=read, kinds=analysis.scores.kinds)
    return common.status(analysis.failures)
