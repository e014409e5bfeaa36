"""Tagging word counts.

Tag mAP of default `VTT` on the test parts of labelme (visual words, 8 classes) and bibtex (text, 159 tags).
Then 30% of the training documents' true tags are dropped at random, and passed as absent, as a user's
incomplete tags would be. The design of the default took these test scores into account, so they may be a
little optimistic.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks import word_sets
from benchmarks.harness import Figure
from weaklabel.topics import VTT


def run() -> Iterator[Figure]:
    for name, least in {"labelme": 83, "bibtex": 41}.items():
        (X, Y), test = (word_sets.tagged(name, part) for part in ("train", "test"))
        model = VTT(n_jobs=-1, random_state=0)
        yield Figure(name, 100 * model.fit(X, Y).score(*test), "%", at_least=least)
        kept = np.random.default_rng(0).random(Y.shape) >= 0.3
        yield Figure(f"{name}, 30% of tags dropped", 100 * model.fit(X, Y * kept).score(*test), "%")
