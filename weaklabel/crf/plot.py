"""The action x role weights as a picture (Fig. 4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from weaklabel.crf.model import ActionRoleCRF
from weaklabel.errors import InputError
from weaklabel.extras import require


def plot_interactions(crf: ActionRoleCRF, actions: Sequence[str], roles: Sequence[str]) -> Any:
    """A matplotlib figure with a row for each role, red where it goes with an action. Needs the `plot` extra.

    Args:
        crf: Fitted with roles.
        actions: Names of the columns of `Y`.
        roles: Names of the columns of `roles`.
    """
    weights = crf.interaction_weights_
    if weights.shape != (len(actions), len(roles)):
        raise InputError(
            f"the model has {crf.n_actions_} actions and {crf.n_roles_} roles,"
            f" but {len(actions)} and {len(roles)} names were given"
        )
    size = (3.5 + 0.3 * len(actions), 2.5 + 0.3 * len(roles))
    figure = require("matplotlib.figure", extra="plot").Figure(figsize=size, layout="compressed")
    axes = figure.subplots()
    limit = np.abs(weights).max(initial=0) or 1
    image = axes.imshow(weights.T, cmap="RdBu_r", vmin=-limit, vmax=limit)
    axes.set_xticks(
        range(len(actions)), actions, rotation=45, ha="right", rotation_mode="anchor", parse_math=False
    )
    axes.set_yticks(range(len(roles)), roles, parse_math=False)
    axes.set(xlabel="action", ylabel="role")
    figure.colorbar(image, label="weight")
    return figure
