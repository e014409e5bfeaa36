"""Videos encoded once, for benchmarks that then vary only the labels and the learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import DATA, Figure
from weaklabel.datasets import make_action_videos
from weaklabel.files import LabelTable, read_labels
from weaklabel.files.cache import Cache
from weaklabel.pipeline.bags import VideoBag
from weaklabel.pipeline.batch import Batch
from weaklabel.pipeline.config import Config, ConfigSource
from weaklabel.pipeline.featurizer import Featurizer
from weaklabel.pipeline.lookalikes import lookalike_groups
from weaklabel.pipeline.targets import Targets, event_labels

SMALL_FISHER = {"n_components": 16, "n_axes": 48, "sample_size": 20_000, "place": False, "mirror": False}
SMALL_TRACKLETS = {
    "video": {"short_side": 96},
    "channels": {"motion": {"encoder": SMALL_FISHER, "use": ["action", "role"]}},
    "instances": {"type": "tracklets"},
    "learner": {"min_fraction": 0.6, "alpha": 0.03, "context": 0, "ridge_share": 0},
}


@dataclass(frozen=True)
class Encoded:
    """Bags with their true labels.

    Attributes:
        groups: Of look-alike videos.
        descriptions: One for each bag, or None.
    """

    config: Config
    bags: list[VideoBag]
    truth: Targets
    groups: np.ndarray
    descriptions: Sequence[str | None] | None

    def names(self, *kinds: str) -> list[str]:
        return [name for name, kind in zip(self.truth.names, self.truth.kinds, strict=True) if kind in kinds]

    def labels(self, *kinds: str) -> np.ndarray:
        return self.truth.labels[:, np.isin(self.truth.kinds, kinds)]

    def most(self, seed: int) -> np.ndarray:
        """Nine tenths of the rows. Seeds would otherwise change little, as large groups fix the folds."""
        return np.sort(np.random.default_rng(seed).permutation(len(self.bags))[: len(self.bags) * 9 // 10])

    def of(self, rows: np.ndarray) -> "Encoded":
        return Encoded(
            self.config,
            [self.bags[i] for i in rows],
            replace(self.truth, labels=self.truth.labels[rows]),
            self.groups[rows],
            self.descriptions and [self.descriptions[i] for i in rows],
        )


def _encode(source: ConfigSource, tables: Sequence[LabelTable]) -> list[Encoded]:
    """The encoders learn from the first table's videos."""
    config, batch = Config.load(source), Batch(Cache(None), n_jobs=1, progress=False)
    featurizer, parts = Featurizer(config).fit(tables[0].videos, batch, 0), []
    for table in tables:
        bags = [*map(partial(featurizer.bag, batch.cache), table.videos)]
        kinds = {"action": table.tags, "role": table.roles, "event": event_labels(table.events)}
        ordered = {kind: each and each.aligned(sorted(each.names)) for kind, each in kinds.items()}
        truth = Targets.join(len(bags), ordered)
        groups = lookalike_groups([bag.looks for bag in bags], truth.labels, config.validation.folds)
        parts.append(Encoded(config, bags, truth, groups, table.descriptions))
    return parts


@cache
def real(name: str) -> list[Encoded]:
    """The training and test parts of `workout` or `sports`, with the default features."""
    return _encode("default", [read_labels(DATA / name / f"{part}.csv") for part in ("train", "test")])


@cache
def generated() -> list[Encoded]:
    """Training and test videos of two people with linked roles, of whom one usually shows an event."""
    cast = {"n_people": 2, "roles": True, "role_link": 0.7, "plain_clothes": 0.25, "events": True}
    with TemporaryDirectory() as folder:
        sets = [
            make_action_videos(f"{folder}/{seed}", n, seconds=4, size=(144, 96), random_state=seed, **cast)
            for seed, n in enumerate((160, 120))
        ]
        tables = [
            replace(read_labels(each.folder / "labels.csv"), descriptions=each.descriptions) for each in sets
        ]
        return _encode(SMALL_TRACKLETS, tables)


def over_seeds(name: str, values: Sequence[float] | np.ndarray, **bounds: float) -> Figure:
    """The mean of some shares, as a percentage, with their standard deviation."""
    return Figure(name, 100 * np.mean(values), f"± {100 * np.std(values, ddof=1):.1f}", **bounds)
