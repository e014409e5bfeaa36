"""`weaklabel report`."""

import argparse
from typing import TYPE_CHECKING

from weaklabel.cli import common

if TYPE_CHECKING:
    from weaklabel.files import LabelTable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    common.add_videos(parser)
    parser.add_argument("-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s")
    parser.add_argument("--labels", help="the true tags (default: those of any tables given as VIDEO)")
    common.add_segments(parser)


def _true_tables(arguments: argparse.Namespace) -> "dict[str, LabelTable]":
    from weaklabel.files import is_table, read_labels

    if arguments.labels:
        return {arguments.labels: read_labels(arguments.labels)}
    tables = {path: read_labels(path) for path in arguments.videos if is_table(path)}
    return {path: table for path, table in tables.items() if table.names}


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from weaklabel.files import find_videos, read_segments
    from weaklabel.pipeline.evaluation import true_labels
    from weaklabel.report import check_report_output, find_suspects, write_report

    check_report_output(arguments.output)
    videos, tables = find_videos(arguments.videos), _true_tables(arguments)
    segments = [segment for table in tables.values() for segment in table.segments or ()]
    if arguments.segments:
        segments = read_segments(arguments.segments)
        common.check_overlap(arguments.segments, (segment.video for segment in segments), videos)
    tagger = common.load_model(arguments)
    for path, table in tables.items():
        common.check_names(path, table, tagger.classes_)
        common.check_overlap(path, table.videos, videos)

    analysis = common.analyze(tagger, videos)
    truths = [true_labels(analysis.scores, table) for table in tables.values()]
    write_report(
        arguments.output,
        analysis.scores,
        analysis.segments,
        np.fmax.reduce(truths) if truths else None,
        segments,
        find_suspects(tagger.training_scores_, tagger.training_labels_),
        n_jobs=arguments.jobs,
    )
    print(f"Wrote {arguments.output}. Open it in a browser.")
    return common.status(analysis.failures)
