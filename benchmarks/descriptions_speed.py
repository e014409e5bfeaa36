"""The speed of `weaklabel label`.

CPU time of the whole command on one core, with default settings, on ActivityNet's descriptions and 200 class
names. For all 14,357 descriptions it writes 2.9 million rows.
"""

import csv
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import activitynet
from benchmarks.harness import Figure, best_seconds


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _label_seconds(descriptions: list[str], names: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        table, actions, output = (Path(scratch, name) for name in ("in.csv", "actions.txt", "out.csv"))
        with table.open("w", encoding="utf-8", newline="") as file:
            rows = ((f"{number}.mp4", text) for number, text in enumerate(descriptions))
            csv.writer(file).writerows([("video", "description"), *rows])
        actions.write_text("\n".join(names))
        command = [
            sys.executable,
            "-m",
            "weaklabel",
            "label",
            table,
            "--actions",
            actions,
            "-o",
            output,
            "-j1",
        ]
        return best_seconds(
            lambda: subprocess.run(command, check=True, capture_output=True), 1, _children_seconds
        )


def run() -> Iterator[Figure]:
    whole = activitynet.whole("val")
    small = activitynet.sample(whole, 0, classes=10, size=150)
    yield Figure("14,357 descriptions", _label_seconds(whole.descriptions, whole.names), "s", at_most=25)
    yield Figure("150 descriptions, 10 names", _label_seconds(small.descriptions, small.names), "s")
