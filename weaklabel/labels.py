"""Which names each video shows: present, absent or unknown."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weaklabel.errors import InputError

Row = Iterable[str] | str | Mapping[str, float | None] | None

_INVISIBLE = str.maketrans("", "", "\0\u00ad\u200b\ufeff")
# What a word processor puts in place of typed quotes and hyphens.
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


def tidy_name(name: str) -> str:
    """A name as it is shown: single spaces, composed accents, and the letter case that it was given."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """What two spellings of one name share: case, spacing, Unicode form and a final full stop are folded."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    key = tidy_name(folded.translate(_TYPOGRAPHY))
    return key.rstrip(". ") or key


def _pairs(row: Row, number: int) -> Iterable[tuple[str, float]]:
    if isinstance(row, str):
        row = row.split(";")
    if not isinstance(row, Iterable):
        raise InputError(f"the labels of video {number} must be a list of names, not {row!r}")
    for name, value in row.items() if isinstance(row, Mapping) else ((name, 1) for name in row):
        if not isinstance(name, str):
            raise InputError(f"the labels of video {number} must be names, and {name!r} is not text")
        if value is None or value != value:
            value = np.nan
        elif value not in (0, 1):
            raise InputError(f"video {number} has {value!r} for {name!r}; use 1, 0 or None")
        if name_key(name):
            yield name, float(value)


@dataclass(frozen=True)
class Labels:
    """Names, and whether each video shows them.

    Attributes:
        names: One for each column.
        matrix: (videos, names) floats: 1 for present, 0 for absent, NaN for unknown.
    """

    names: list[str]
    matrix: np.ndarray

    @classmethod
    def from_lists(cls, rows: Iterable[Row]) -> "Labels":
        """Labels from one row a video, with the names sorted.

        A row is a list of names, names joined by ";", a mapping from names to 1, 0 or None (unknown), or
        None if nothing is known. A name that a row leaves out is absent. Spellings with the same `name_key`
        are one name, shown in its commonest spelling.
        """
        if isinstance(rows, str | Mapping):
            raise InputError("labels must be a list with one row for each video")
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        parsed: list[dict[str, float] | None] = []
        for number, row in enumerate(rows):
            if row is None:
                parsed.append(None)
                continue
            values: dict[str, float] = {}
            for name, value in _pairs(row, number):
                key = name_key(name)
                spellings[key][name] += 1
                if values.get(key) == 1 - value:
                    raise InputError(f"video {number} has {name!r} as both present and absent")
                if values.get(key) not in (0, 1):
                    values[key] = value
            parsed.append(values)
        columns = {key: column for column, key in enumerate(sorted(spellings))}
        matrix = np.zeros((len(parsed), len(columns)))
        for line, known in zip(matrix, parsed, strict=True):
            if known is None:
                line[:] = np.nan
            else:
                line[[columns[key] for key in known]] = list(known.values())
        return cls([tidy_name(spellings[key].most_common(1)[0][0]) for key in columns], matrix)

    def aligned(self, names: Sequence[str]) -> "Labels":
        """These labels with one column for each of `names`, matched by `name_key`.

        A name that they lack is absent, except in a video about which nothing at all is known.
        """
        columns = {name_key(name): column for column, name in enumerate(self.names)}
        unlabelled = np.isnan(self.matrix).all(axis=1) & bool(self.names)
        padded = np.column_stack([self.matrix, np.where(unlabelled, np.nan, 0.0)])
        return Labels(list(names), padded[:, [columns.get(name_key(name), -1) for name in names]])
