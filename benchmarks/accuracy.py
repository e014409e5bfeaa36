"""Tagging and localising real video.

Each model learns from the tags in a set's `train.csv`, never from times, and is measured on the test part.
Figures are means of three seeds. Segment mAP counts a find as right where its overlap in time with a true
segment reaches 0.5 or 0.7. `workout` joins UCF101 clips (Soomro, Zamir and Shah, 2012) and `sports` joins
UCF11 clips (Liu, Luo and Shah, 2009), both with untagged MSVD clips (Chen and Dolan, 2011).

The defaults were chosen by cross-validation on the training parts, with look-alike clips kept in one fold.
The test parts were scored three times as they settled. For comparison, top-k pooling over trajectory
snippets, as in W-TALC, has been measured at 82.4, 75.0 and 64.0 on `workout`, and at 88.8, 80.4 and 70.5 with
DINOv2 features added. That recipe is not run here.
"""

from collections.abc import Iterator

from benchmarks.harness import DATA, Figure
from benchmarks.videos import SEEDS, averaged, figures, measured, trained

TARGETS = {("workout", "default"): (88, 82, 75), ("workout", "deep"): (93, 87), ("sports", "default"): ()}


def run() -> Iterator[Figure]:
    for (name, config), targets in TARGETS.items():
        measures = averaged(measured(trained(DATA / name, config, seed), DATA / name) for seed in SEEDS)
        yield from figures(f"`{name}`, `--config {config}`", measures, *targets)
