"""`sports` from descriptions alone

`VideoTagger` with default settings learns from `train-descriptions.csv` and the four names, and is measured
on the test videos. About half of the sentences name their sport. Crude labels call a sport present where its
name occurs, and absent elsewhere. True tags are the ceiling. Figures are means over three seeds.
"""

from collections.abc import Iterator

from benchmarks.harness import DATA, Figure
from benchmarks.videos import SEEDS, averaged, figures, measured, trained
from weaklabel import VideoTagger
from weaklabel.files import read_labels, read_names

FOLDER = DATA / "sports"


def described(seed: int, **settings: object) -> VideoTagger:
    table, actions = read_labels(FOLDER / "train-descriptions.csv"), read_names(FOLDER / "actions.txt")
    tagger = VideoTagger({"descriptions": settings}, random_state=seed)
    return tagger.fit(table.videos, descriptions=table.descriptions, actions=actions)


def run() -> Iterator[Figure]:
    crude = averaged(measured(described(seed, measure="crude"), FOLDER) for seed in SEEDS)
    yield from figures("crude labels", crude)
    ours = averaged(measured(described(seed), FOLDER) for seed in SEEDS)
    yield from figures("default", ours)
    true = averaged(measured(trained(FOLDER, seed=seed), FOLDER) for seed in SEEDS)
    yield from figures("true tags", true)
    gap, left = true["tag_map"] - crude["tag_map"], true["tag_map"] - ours["tag_map"]
    yield Figure(
        "share of the gap in tag mAP that the default closes", 100 - 100 * left / gap, "%", at_least=50
    )
    yield Figure("tag mAP below true tags", left, "points", at_most=5)
