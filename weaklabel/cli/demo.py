"""`weaklabel demo`."""

import argparse
import shlex
from pathlib import Path

from weaklabel.cli import common, main

N_TRAINING, N_TEST = 60, 18


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="weaklabel-demo", metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("-j", "--jobs", type=common.positive_integer, metavar="N", help="default: all cores")


def run(arguments: argparse.Namespace) -> int:
    from weaklabel.datasets import make_action_videos

    folder = Path(arguments.output).absolute()
    print(f"This demo's data is generated: {N_TRAINING + N_TEST} videos of drawn figures, in {folder}.")
    print("Real footage is harder, so expect lower figures from it.", flush=True)
    for seed, (part, count) in enumerate({"train": N_TRAINING, "test": N_TEST}.items()):
        make_action_videos(folder / part, count, n_jobs=arguments.jobs or -1, random_state=seed)
    folder = Path(arguments.output) if not arguments.output.startswith("-") else folder
    model, test = folder / "demo.weaklabel", folder / "test"
    options = ["--cache", folder / "cache", *(["-j", arguments.jobs] if arguments.jobs else [])]
    steps: list[list[object]] = [
        ["fit", folder / "train" / "labels.csv", "-o", model],
        ["tag", model, test, "-o", folder / "scores.csv"],
        ["localize", model, test, "-o", folder / "segments.csv"],
        ["search", model, "wave", test, "--top", 3],
        ["evaluate", model, test / "labels.csv", "--segments", test / "segments.csv"],
    ]
    for step in steps:
        command = [*map(str, step + options)]
        print(f"\n$ weaklabel {shlex.join(command)}", flush=True)
        if status := main(command):
            return status
    return 0
