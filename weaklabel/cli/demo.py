"""`weaklabel demo`."""

import argparse
import shlex
from pathlib import Path

from weaklabel.cli import common, main
from weaklabel.errors import InputError

N_TRAINING, N_TEST = 36, 12
MARKER = ".weaklabel-demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="weaklabel-demo", metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("-j", "--jobs", type=common.positive_integer, metavar="N", help="default: all cores")


def _claim(folder: Path) -> None:
    """The demo writes files such as train/labels.csv, which must not replace a user's own."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / MARKER).exists():
        raise InputError(f"{folder} holds other files; choose a new or empty folder with -o")
    (folder / MARKER).touch()


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.datasets import make_action_videos

    folder = Path(arguments.output)
    if str(folder).startswith("-"):  # It would pass for an option in the steps below.
        folder = folder.absolute()
    _claim(folder)
    print(f"This demo's data is generated: {N_TRAINING + N_TEST} videos of drawn figures, in {folder}.")
    print("Real footage is harder, so expect lower figures from it.", flush=True)
    for seed, (part, count) in enumerate({"train": N_TRAINING, "test": N_TEST}.items()):
        make_action_videos(folder / part, count, n_jobs=arguments.jobs or -1, random_state=seed)
    model, test = folder / "demo.weaklabel", folder / "test"
    options = ["--cache", folder / "cache", *(["-j", arguments.jobs] if arguments.jobs else [])]
    truth = [test / "labels.csv", "--segments", test / "segments.csv"]
    steps: list[list[object]] = [
        ["fit", folder / "train" / "labels.csv", "-o", model],
        ["tag", model, test, "-o", folder / "scores.csv"],
        ["localize", model, test, "-o", folder / "segments.csv"],
        ["search", model, "wave", test, "--top", 3],
        ["evaluate", model, *truth],
        ["report", model, *truth, "-o", folder / "report.html"],
    ]
    for step in steps:
        command = [*map(str, step + options)]
        print(f"\n$ weaklabel {shlex.join(command)}", flush=True)
        if status := main(command):
            return status
    return 0
