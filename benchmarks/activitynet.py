"""ActivityNet's descriptions, and the corpora of other shapes that are built from them."""

import csv
import gzip
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import DATA


@dataclass(frozen=True)
class Corpus:
    """Descriptions, names, the (descriptions, names) truth, and the rows that are scored."""

    descriptions: list[str]
    names: list[str]
    truth: np.ndarray
    scored: np.ndarray


def read_table(name: str) -> list[dict[str, str]]:
    with gzip.open(DATA / "text" / name, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def whole(split: str) -> Corpus:
    """Every description, of which those in `split` are scored."""
    rows = read_table("activitynet/descriptions.csv.gz")
    names = (DATA / "text" / "activitynet" / "classes.txt").read_text().splitlines()
    truth = np.zeros((len(rows), len(names)), bool)
    for i, row in enumerate(rows):
        truth[i, [names.index(name) for name in row["labels"].split(";")]] = True
    scored = np.array([row["split"] == split for row in rows])
    return Corpus([row["description"] for row in rows], names, truth, scored)


def joined(source: Corpus, seed: int = 0) -> Corpus:
    """Five descriptions at random make one; scored and other rows are never mixed."""
    rng = np.random.default_rng(seed)
    parts = [rng.permutation(np.flatnonzero(rows)) for rows in (source.scored, ~source.scored)]
    groups = np.concatenate([part[: len(part) // 5 * 5].reshape(-1, 5) for part in parts])
    descriptions = [" ".join(source.descriptions[i] for i in group) for group in groups]
    return Corpus(descriptions, source.names, source.truth[groups].any(axis=1), source.scored[groups[:, 0]])


def sample(
    source: Corpus, seed: int, *, classes: int, size: int, named: int | None = None, most: int = 1
) -> Corpus:
    """Up to `size` descriptions of some random classes, the first `named` of which are the names.

    Each joins from 1 to `most` scored descriptions of the source, and none of those is used twice.
    """
    rng = np.random.default_rng(seed)
    chosen = rng.choice(len(source.names), classes, replace=False)
    rows = rng.permutation(np.flatnonzero(source.scored & source.truth[:, chosen].any(axis=1)))
    ends = np.cumsum(rng.integers(1, most + 1, len(rows)))
    groups = np.split(rows, ends[ends < len(rows)])[:size]
    return Corpus(
        [" ".join(source.descriptions[i] for i in group) for group in groups],
        [source.names[c] for c in chosen[:named]],
        np.array([source.truth[group].any(axis=0)[chosen[:named]] for group in groups]),
        np.ones(len(groups), bool),
    )
