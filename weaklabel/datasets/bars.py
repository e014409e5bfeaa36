"""The synthetic bars of Hospedales, Gong and Xiang (2011), section III-A.

A word is a pixel of a 6 x 6 image. The paper has nine tags and twelve axis-aligned bars, each shared by three
tags, so a tag has four bars. Here tags are the points of a 3 x 3 torus and bars are its twelve lines: any two
tags share exactly one bar. The six background patterns are diagonals.
"""

from typing import NamedTuple

import numpy as np

from weaklabel.errors import InputError

SIDE = 6


class Bars(NamedTuple):
    """A generated corpus and the patterns behind it.

    Attributes:
        X: Documents x 36 counts.
        Y: Documents x 9 tags, 0 or 1.
        tag_patterns: 9 x 36 distributions over words.
        background_patterns: 6 x 36 distributions over words.
    """

    X: np.ndarray
    Y: np.ndarray
    tag_patterns: np.ndarray
    background_patterns: np.ndarray


def _patterns() -> tuple[np.ndarray, np.ndarray]:
    row, column = np.divmod(np.arange(SIDE**2), SIDE)
    a, b = np.divmod(np.arange(9)[:, None], 3)
    tags = np.sum([row == a, row == 3 + (a + b) % 3, column == b, column == 3 + (a - b) % 3], axis=0)
    offsets = np.arange(0, SIDE, 2)[:, None]
    diagonals = np.concatenate([(column - row) % SIDE == offsets, (column + row) % SIDE == offsets + 1])
    return tags / (4 * SIDE), diagonals / SIDE


def make_bars(
    n_documents: int = 200, *, n_tokens: int = 25, background: float = 0.5, random_state: int | None = None
) -> Bars:
    """Images that each show two of nine tags over a background that no tag explains.

    Args:
        n_documents: How many images.
        n_tokens: Words in each.
        background: The chance that a word comes from the background patterns, mixed in random proportions.
        random_state: Seeds the draws.
    """
    if not 0 <= background <= 1:
        raise InputError(f"background must be from 0 to 1, not {background}")
    if n_documents < 1 or n_tokens < 1:
        raise InputError(f"n_documents and n_tokens must be at least 1, not {n_documents} and {n_tokens}")
    rng = np.random.default_rng(random_state)
    tags, backgrounds = _patterns()
    Y = rng.permuted(np.tile(np.arange(len(tags)) < 2, (n_documents, 1)), axis=1).astype(int)
    clutter = rng.dirichlet(np.ones(len(backgrounds)), n_documents) @ backgrounds
    X = rng.multinomial(n_tokens, (1 - background) * Y @ tags / 2 + background * clutter)
    return Bars(X, Y, tags, backgrounds)
