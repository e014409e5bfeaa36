"""`weaklabel tag`."""

import argparse

from weaklabel.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    common.add_videos(parser)
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help=".csv or .tsv (default: print CSV)"
    )


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import check_table_output, find_videos, write_scores

    check_table_output(arguments.output)
    common.refuse_to_overwrite(arguments.output, [arguments.model, *arguments.videos])
    videos = find_videos(arguments.videos)
    analysis = common.analyze(common.load_model(arguments), videos)
    write_scores(arguments.output, analysis.scores)
    return common.status(analysis.failures)
