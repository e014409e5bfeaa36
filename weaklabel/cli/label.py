"""`weaklabel label`."""

import argparse
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from weaklabel.cli import common
from weaklabel.errors import InputError

if TYPE_CHECKING:
    from weaklabel.text import DescriptionLabeler

_MATCHES_SHOWN = 3
_EXCERPT_WIDTH = 160


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("descriptions", metavar="DESCRIPTIONS", help="a table with `video` and `description`")
    parser.add_argument("--actions", metavar="FILE", help="one `name` or `name: synonym; synonym` a line")
    parser.add_argument("--roles", metavar="FILE", help="the roles, likewise")
    parser.add_argument("-o", "--output", required=True, metavar="LABELS", help="a table that `fit` reads")
    parser.add_argument(
        "--measure", default="fusion", help="fusion (the default), embeddings, topics, wikipedia or crude"
    )
    parser.add_argument("--language", default="english", help="english (the default), french, ..., or other")
    parser.add_argument("--corpus", metavar="FILE", help="more text to learn from, one document a line")
    parser.add_argument("--model", metavar="NAME|DIR", help="the sentence encoder, for embeddings")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "-j", "--jobs", type=common.positive_integer, default=-1, metavar="N", help="default: all cores"
    )


def _summary(labeler: "DescriptionLabeler", videos: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """For each name its counts, then the best of the descriptions that do not hold it."""
    import numpy as np

    for column, (name, kind) in enumerate(zip(labeler.names_, labeler.kinds_, strict=True)):
        labels, scores = labeler.labels_[:, column], labeler.scores_[:, column]
        mentioned = labeler.crude_labels_[:, column] == 1
        title = name if kind == "action" else f"{name} ({kind})"
        if np.isnan(labels).all():
            yield f"{title}: nothing relates to it"
            continue
        yield (
            f"{title}: {(labels == 1).sum()} present ({mentioned.sum()} by name), "
            f"{(labels == 0).sum()} absent, {np.isnan(labels).sum()} unknown"
        )
        others = np.flatnonzero(~mentioned & (labels != 0) & ~np.isnan(scores) & (labeler.measure != "crude"))
        for row in others[np.argsort(-scores[others], kind="stable")[:_MATCHES_SHOWN]]:
            text = " ".join(texts[row].split())
            excerpt = textwrap.wrap(text, _EXCERPT_WIDTH, max_lines=1, placeholder="...")[0]
            yield f"    {'present' if labels[row] == 1 else 'unknown'}  {videos[row]}  {excerpt}"


def run(arguments: argparse.Namespace) -> int:
    from weaklabel import files
    from weaklabel.files.text import STANDARD_OUTPUT
    from weaklabel.pipeline.descriptions import fit_labeler

    if not (arguments.actions or arguments.roles):
        raise InputError("list the names to look for, with --actions FILE or --roles FILE")
    files.check_table_output(arguments.output)
    inputs = [arguments.descriptions, arguments.actions, arguments.roles, arguments.corpus]
    common.refuse_to_overwrite(arguments.output, inputs)
    table = files.read_labels(arguments.descriptions, check_videos=False)
    if table.descriptions is None:
        raise InputError(f"{arguments.descriptions} has no `description` column")
    labeler = fit_labeler(
        table.descriptions,
        files.read_names(arguments.actions) if arguments.actions else {},
        files.read_names(arguments.roles) if arguments.roles else {},
        table.events,
        measure=arguments.measure,
        language=arguments.language,
        corpus=arguments.corpus,
        model=arguments.model,
        n_jobs=arguments.jobs,
        random_state=arguments.seed,
    )
    files.write_labels(
        arguments.output,
        table.videos,
        labeler.names_,
        labeler.kinds_,
        labeler.scores_.astype(float).round(3),
        labeler.labels_,
    )
    stream = sys.stderr if arguments.output == STANDARD_OUTPUT else sys.stdout
    for line in _summary(labeler, table.videos, table.descriptions):
        # Control characters in a user's text would act on the terminal.
        print("".join(c if c.isprintable() else " " for c in line), file=stream)
    return 0
