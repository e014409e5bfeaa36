"""What every benchmark shares: the data's place, figures with their targets, and timers."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("WEAKLABEL_DATA", ROOT.parent / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """One measurement, and the bound that it should meet, if any."""

    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def row(self) -> str:
        bounds = {"≥": self.at_least, "≤": self.at_most}
        target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.3g}"
        measured = f"{value} {self.unit}".strip()
        return f"| {self.name} | {measured} | {target}{'' if self.met else ' **missed**'} |"


def best_seconds(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The least time that `work` takes: CPU time, unless `clock` says otherwise."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    peak_megabytes: float


# The child reads its own peak: the figure that its parent could ask for starts at the parent's size.
_MEASURED = """
import atexit, sys
from weaklabel.cli import main
atexit.register(lambda: print("\\n", open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
sys.exit(main(sys.argv[1:]))
"""


def command_cost(*arguments: object) -> Cost:
    """What `weaklabel ARGUMENTS` costs in a new process, start-up included."""

    def clocks() -> np.ndarray:
        return np.array([sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()])

    before = clocks()
    printed = subprocess.check_output([sys.executable, "-c", _MEASURED, *map(str, arguments)])
    return Cost(*(clocks() - before), int(printed.split()[-1]) * 1024 / 1e6)


def yardstick_seconds(frames: Sequence[np.ndarray]) -> float:
    """CPU time of OpenCV's Farnebäck flow on one pair of these grey frames: the unit of extractor speed."""
    import cv2

    cv2.setNumThreads(1)

    def flows() -> None:
        for i in range(1, len(frames)):
            cv2.calcOpticalFlowFarneback(frames[i - 1], frames[i], None, 0.5, 3, 15, 3, 5, 1.2, 0)

    return best_seconds(flows) / (len(frames) - 1)
