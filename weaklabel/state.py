"""How a fitted part turns itself into named arrays and back, so that the model file knows no learner."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

Arrays = dict[str, np.ndarray]


class Stateful:
    """Saves the attributes named in `_fitted`; a part with nested parts extends both methods.

    Settings are not state: `restore` is called on an object built with the same ones.
    """

    _fitted: ClassVar[tuple[str, ...]] = ()

    def to_arrays(self) -> Arrays:
        """All that prediction needs, as numeric or string arrays."""
        return {name: np.asarray(getattr(self, name)) for name in self._fitted}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Take back what `to_arrays` gave."""
        for name in self._fitted:
            array = arrays[name]
            setattr(self, name, array.item() if array.ndim == 0 else array)
        return self


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """`arrays` with their names moved under `prefix`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays that `nest` put under `prefix`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
