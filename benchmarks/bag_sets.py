"""The public multi-instance data sets."""

from typing import NamedTuple

import numpy as np

from benchmarks.harness import DATA

MULTI_LABEL = ("birds", "msrcv2_regrouped", "letter_carroll", "letter_frost")
BINARY = ("musk1", "musk2", "elephant", "fox", "tiger")


class BagSet(NamedTuple):
    """Object arrays with an entry for each bag. An instance without an annotation has class -1."""

    bags: np.ndarray
    Y: np.ndarray
    instance_classes: np.ndarray


def load(name: str) -> BagSet:
    with np.load(DATA / "bags" / f"{name}.npz") as file:
        X, owner, Y = file["X"], file["bag"], file["Y"].astype(float)
        classes = file.get("y_instance", np.full(len(X), -1))

    def split(rows: np.ndarray) -> np.ndarray:
        return np.fromiter((rows[owner == i] for i in range(len(Y))), object)

    return BagSet(split(X), Y, split(classes))
