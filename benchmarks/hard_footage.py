"""The default settings on harder footage.

Means of three seeds; `benchmarks/footage.py` makes the versions of `workout`.

- Dark: a tenth of the brightness, Gaussian noise of 2 levels on each colour, encoded again.
- No cuts: a one-second cross-fade at both ends of every tagged clip.
- 1080p: enlarged to 1,080 rows, with frames repeated to make 60 a second.
- Short actions: three exercises, each shown for 2 seconds in over 40 of other clips; 36 training and 18 test
  videos. Chance is 33% tag mAP.
- One tag: each exercise learned alone, the others being background.
- Five examples: videos are drawn until every tag has five, avoiding any that would give a tag a sixth while
  others remain.
- Fixed camera: UT-Interaction (Ryoo and Aggarwal, 2010), in four folds that keep each recording whole.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks import footage
from benchmarks.footage import WORKOUT
from benchmarks.harness import Figure
from benchmarks.videos import SEEDS, averaged, clip_accuracy, figures, measured, trained
from weaklabel import VideoTagger
from weaklabel.files import read_labels
from weaklabel.labels import Labels


def _five_examples(seed: int) -> VideoTagger:
    table = read_labels(WORKOUT / "train.csv")
    matrix, rows = table.tags.matrix, []
    order = np.random.default_rng(seed).permutation(len(matrix)).tolist()
    while (lacking := matrix[rows].sum(axis=0) < 5).any():
        useful = [row for row in order if row not in rows and matrix[row, lacking].any()]
        rows.append(min(useful, key=lambda row: matrix[row, ~lacking].sum()))
    tags = Labels(table.tags.names, matrix[rows])
    return VideoTagger(random_state=seed).fit([table.videos[row] for row in rows], tags)


def _single_tags(seed: int) -> Iterator[VideoTagger]:
    table = read_labels(WORKOUT / "train.csv")
    for name in table.tags.names:
        yield VideoTagger(random_state=seed).fit(table.videos, table.tags.aligned([name]))


def run() -> Iterator[Figure]:
    models = [trained(WORKOUT, seed=seed) for seed in SEEDS]
    plain = averaged(measured(model, WORKOUT) for model in models)
    tags, segments = round(plain["tag_map"], 1), round(plain["segment_map@0.5"], 1)
    for case, folder, retrain, targets in [
        ("dark", footage.dark(), True, [tags - 5]),
        ("no cuts", footage.faded(), True, [None, segments - 5]),
        ("1080p at 60 fps", footage.large(), False, [tags - 3]),
    ]:
        runs = (measured(model, folder) for model in models)
        yield from figures(f"{case}, only at test", averaged(runs), *targets)
        if retrain:
            runs = (measured(trained(folder, seed=seed), folder) for seed in SEEDS)
            yield from figures(f"{case}, in training too", averaged(runs), *targets)
    folder = footage.short_actions()
    yield from figures("short actions", averaged(measured(trained(folder, seed=s), folder) for s in SEEDS))
    yield from figures("one tag", averaged(measured(m, WORKOUT) for s in SEEDS for m in _single_tags(s)))
    yield from figures("five examples", averaged(measured(_five_examples(s), WORKOUT) for s in SEEDS))
    yield Figure("fixed camera: accuracy", np.mean([clip_accuracy(seed=s) for s in SEEDS]), "%", at_least=85)
