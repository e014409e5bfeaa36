"""`weaklabel search`."""

import argparse

from weaklabel.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    parser.add_argument("query", metavar="QUERY", help='names, joined by "and", "or" and "not"')
    common.add_videos(parser)
    parser.add_argument(
        "-n", "--top", type=common.positive_integer, default=20, metavar="N", help="default: 20"
    )


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import find_videos
    from weaklabel.pipeline.query import parse_query

    videos, tagger = find_videos(arguments.videos), common.load_model(arguments)
    alternatives = parse_query(arguments.query, tagger.classes_)
    analysis = common.analyze(tagger, videos)
    rows = [["video", "score", "when"]]
    for video, score, segments in analysis.search(alternatives)[: arguments.top]:
        times = ", ".join(f"{each.tag} {each.start:.1f}-{each.end:.1f} s" for each in segments)
        rows.append([video, f"{score:.3f}", times])
    common.print_table(rows)
    return common.status(analysis.failures)
