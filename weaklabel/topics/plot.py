"""A picture of topics against tags."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from weaklabel.errors import InputError
from weaklabel.extras import require
from weaklabel.topics.tagging import TopicTagger

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_topics(model: TopicTagger, tags: Sequence[str] | None = None, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the best chain's weight of each topic for each tag. Needs the `plot` extra.

    Topics are ordered by the tag that they favour most. Background topics come last, with grey numbers.

    Args:
        model: A fitted `VTT` or `CorrLDA`.
        tags: Their names; by default, `model.classes_`.
        ax: Where to draw; by default, a new figure.
    """
    chain = model.best_chain_
    coef, names = model.coef_[chain], model.classes_ if tags is None else tags
    if len(names) != coef.shape[1]:
        raise InputError(f"the model has {coef.shape[1]} tags, but {len(names)} names were given")
    background = ~getattr(model, "relevant_", np.ones(model.alpha_.shape, bool))[chain]
    order = np.lexsort((coef.argmax(1), background))
    if ax is None:
        size = (3 + 0.25 * len(coef), 1.5 + 0.25 * len(names))
        ax = require("matplotlib.pyplot", extra="plot").subplots(figsize=size, layout="constrained")[1]
    reach = np.abs(coef).max() or 1
    image = ax.imshow(coef[order].T, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    ax.set_yticks(range(len(names)), list(map(str, names)), parse_math=False)
    ax.set_xticks(range(len(order)), list(map(str, order)), fontsize="x-small")
    for label, faint in zip(ax.get_xticklabels(), background[order], strict=True):
        label.set_color("grey" if faint else "black")
    ax.set_xlabel("topic (grey: background)" if background.any() else "topic")
    ax.figure.colorbar(image, ax=ax, label="weight")
    return ax
