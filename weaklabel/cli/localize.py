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
    parser.add_argument(
        "--draw", metavar="DIR", help="also write copies of the videos with the finds drawn in"
    )


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.cli.drawing import draw_copies, prepare_copies
    from weaklabel.files import check_segments_output, find_videos, write_segments

    videos = find_videos(arguments.videos)
    check_segments_output(arguments.output, videos)
    common.refuse_to_overwrite(arguments.output, [arguments.model, *arguments.videos])
    copies = prepare_copies(arguments.draw, videos) if arguments.draw else {}
    analysis = common.analyze(common.load_model(arguments), videos)
    segments = analysis.candidates if arguments.all else analysis.segments
    read = [video for video in videos if video not in analysis.failures]
    write_segments(arguments.output, segments, videos=read, kinds=analysis.scores.kinds)
    if copies:
        readable = {video: copy for video, copy in copies.items() if video not in analysis.failures}
        draw_copies(readable, analysis.segments, arguments.jobs)
    return common.status(analysis.failures)
