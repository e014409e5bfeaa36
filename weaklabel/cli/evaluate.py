"""`weaklabel evaluate`."""

import argparse

from weaklabel.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    parser.add_argument("labels", metavar="LABELS", help="a table of videos with their true tags")
    common.add_segments(parser)


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import read_labels, read_segments
    from weaklabel.pipeline.evaluation import segment_measures, tag_measures, true_labels
    from weaklabel.pipeline.results import qualities

    table = read_labels(arguments.labels)
    segments = table.segments
    if arguments.segments:
        segments = read_segments(arguments.segments)
        common.check_overlap(arguments.segments, (segment.video for segment in segments), table.videos)
    tagger = common.load_model(arguments)
    common.check_names(arguments.labels, table, tagger.classes_)
    analysis = common.analyze(tagger, table.videos)
    truth = true_labels(analysis.scores, table)
    common.print_qualities(qualities(analysis.scores, truth))
    measures = tag_measures(analysis.scores, truth) | (
        segment_measures(analysis, segments) if segments else {}
    )
    common.print_table(
        [["measure", "%"], *([name, f"{100 * value:.1f}"] for name, value in measures.items())]
    )
    return common.status(analysis.failures)
