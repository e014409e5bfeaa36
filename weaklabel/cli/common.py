"""Arguments and output that several commands share."""

import argparse
import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from weaklabel.errors import InputError

if TYPE_CHECKING:
    from weaklabel.files import LabelTable
    from weaklabel.pipeline.results import Analysis, Quality
    from weaklabel.tagger import VideoTagger

SOME_FAILED = 1


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def add_cache(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache", metavar="DIR", help="the feature cache (default: the user's cache folder)")


def add_work_options(parser: argparse.ArgumentParser) -> None:
    """The options of every command that reads videos."""
    parser.add_argument(
        "-j", "--jobs", type=positive_integer, default=-1, metavar="N", help="default: all cores"
    )
    add_cache(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `weaklabel fit` wrote")
    add_work_options(parser)


def add_videos(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="a file, a folder, or a table of videos")


def add_segments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--segments", metavar="TRUTH", help="a table of video, tag, start and end")


def load_model(arguments: argparse.Namespace) -> "VideoTagger":
    from weaklabel.tagger import load

    return load(arguments.model, n_jobs=arguments.jobs, cache=arguments.cache)


def analyze(tagger: "VideoTagger", videos: Sequence[str]) -> "Analysis":
    """The videos' results. With none at all it stops, rather than replace an earlier output by nothing."""
    analysis = tagger.analyze(videos)
    if analysis.failures.keys() >= set(videos):
        raise InputError("none of the videos could be read")
    return analysis


def check_overlap(path: str, labelled: Iterable[str], videos: Iterable[str]) -> None:
    from weaklabel.files import video_key

    if set(map(video_key, videos)).isdisjoint(map(video_key, labelled)):
        raise InputError(f"{path} labels none of these videos")


def check_names(path: str, table: "LabelTable", known: Sequence[str]) -> None:
    """Warn of true labels that the model has no name for, and refuse a table that has no others."""
    from weaklabel.labels import name_key

    keys = set(map(name_key, known))
    unknown = [name for name in table.names if name_key(name) not in keys]
    if unknown == table.names:
        raise InputError(f"{path} has none of the model's names: {', '.join(known)}")
    if unknown:
        logging.getLogger("weaklabel").warning("the model does not know %s: not measured", str(unknown)[1:-1])


def refuse_to_overwrite(output: str, inputs: Iterable[str | None]) -> None:
    if Path(output).is_file() and any(
        path and Path(path).exists() and Path(path).samefile(output) for path in inputs
    ):
        raise InputError(f"{output} is one of the inputs; choose another output")


def status(failures: Mapping[str, str]) -> int:
    """The exit status, with a last word on the videos that were skipped."""
    if not failures:
        return 0
    print(f"weaklabel: {len(failures)} of the videos could not be read (named above)", file=sys.stderr)
    return SOME_FAILED


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Columns of figures after a column of names."""
    # Control characters in a user's names would act on the terminal.
    cells = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        line = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print("  ".join(line).rstrip())


def print_qualities(qualities: "Sequence[Quality]") -> None:
    """Each name's average precision beside chance, and the mean for each kind."""
    for kind in dict.fromkeys(quality.kind for quality in qualities):
        rated = [quality for quality in qualities if quality.kind == kind and quality.examples]
        if not rated:
            continue
        rows = [["tag" if kind == "action" else kind, "videos", "AP %", "chance %", ""]]
        for name, _, examples, precision, chance in rated:
            remark = "barely above chance" if precision - chance < 0.2 * (1 - chance) else ""
            rows.append([name, str(examples), f"{100 * precision:.1f}", f"{100 * chance:.1f}", remark])
        means = (100 * fmean(q.average_precision for q in rated), 100 * fmean(q.chance for q in rated))
        print_table([*rows, ["mean", "", *(f"{mean:.1f}" for mean in means), ""]])
        print()
