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
        bar_patterns: 12 x 36 distributions over words.
    """

    X: np.ndarray
    Y: np.ndarray
    tag_patterns: np.ndarray
    background_patterns: np.ndarray
    bar_patterns: np.ndarray


def _patterns() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of the 12 bars each tag has, the bars' distributions over words, and the diagonals'."""
    row, column = np.divmod(np.arange(SIDE**2), SIDE)
    bars = np.concatenate([row == np.arange(SIDE)[:, None], column == np.arange(SIDE)[:, None]])
    a, b = np.divmod(np.arange(9), 3)
    members = np.eye(len(bars))[np.array([a, 3 + (a + b) % 3, 6 + b, 9 + (a - b) % 3])].sum(axis=0)
    offsets = np.arange(0, SIDE, 2)[:, None]
    diagonals = np.concatenate([(column - row) % SIDE == offsets, (column + row) % SIDE == offsets + 1])
    return members, bars / SIDE, diagonals / SIDE


def make_bars(
    n_documents: int = 200,
    *,
    n_tokens: int = 25,
    background: float = 0.5,
    varied: bool = False,
    random_state: int | None = None,
) -> Bars:
    """Images that each show two of nine tags over a background that no tag explains.

    Args:
        n_documents: How many images.
        n_tokens: Words in each.
        background: The chance that a word comes from the background patterns, mixed in random proportions.
        varied: Mix an image's bars in random proportions too. Otherwise a tag's four always come together.
        random_state: Seeds the draws.
    """
    if not 0 <= background <= 1:
        raise InputError(f"background must be from 0 to 1, not {background}")
    if n_documents < 1 or n_tokens < 1:
        raise InputError(f"n_documents and n_tokens must be at least 1, not {n_documents} and {n_tokens}")
    rng = np.random.default_rng(random_state)
    members, bars, backgrounds = _patterns()
    Y = rng.permuted(np.tile(np.arange(len(members)) < 2, (n_documents, 1)), axis=1).astype(int)
    clutter = rng.dirichlet(np.ones(len(backgrounds)), n_documents) @ backgrounds
    weights = rng.gamma(Y @ members) if varied else Y @ members
    shown = weights / weights.sum(axis=1, keepdims=True) @ bars
    X = rng.multinomial(n_tokens, (1 - background) * shown + background * clutter)
    return Bars(X, Y, members @ bars / 4, backgrounds, bars)
