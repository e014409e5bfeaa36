"""`weaklabel evaluate`."""

import argparse
import logging

from weaklabel.cli import common
from weaklabel.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    parser.add_argument("labels", metavar="LABELS", help="a table of videos with their true tags")
    parser.add_argument("--segments", metavar="TRUTH", help="a table of video, tag, start and end")


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.files import read_labels, read_segments
    from weaklabel.labels import name_key
    from weaklabel.pipeline.evaluation import segment_measures, tag_measures, true_labels
    from weaklabel.pipeline.results import qualities
    from weaklabel.pipeline.targets import event_labels

    table = read_labels(arguments.labels)
    segments = read_segments(arguments.segments) if arguments.segments else table.segments
    tagger = common.load_model(arguments)
    known = {name_key(name) for name in tagger.classes_}
    given = [
        name for each in (table.tags, table.roles, event_labels(table.events)) if each for name in each.names
    ]
    unknown = [name for name in given if name_key(name) not in known]
    if len(unknown) == len(given):
        raise InputError(f"{arguments.labels} has none of the model's names: {', '.join(tagger.classes_)}")
    if unknown:
        logging.getLogger("weaklabel").warning("the model does not know %s: not measured", str(unknown)[1:-1])
    analysis = tagger.analyze(table.videos)
    truth = true_labels(analysis.scores, table)
    common.print_qualities(qualities(analysis.scores, truth))
    measures = tag_measures(analysis.scores, truth) | (
        segment_measures(analysis, segments) if segments else {}
    )
    common.print_table(
        [["measure", "%"], *([name, f"{100 * value:.1f}"] for name, value in measures.items())]
    )
    return common.status(analysis.failures)
