"""Generated arrays with known structure, for benchmarks and tests."""

from typing import NamedTuple

import numpy as np

from weaklabel.crf import Bag

N_ACTIONS, N_ROLES = 6, 4
# The role that usually performs each action.
LINKED_ROLE = np.array([0, 1, 2, 3, 0, 1])


class People(NamedTuple):
    """Bags, their labels, and for all instances end to end the true action and role (-1: background)."""

    bags: list[Bag]
    Y: np.ndarray
    roles: np.ndarray
    instance_actions: np.ndarray
    instance_roles: np.ndarray


def linked_people(n_bags: int, seed: int, link: float = 0.9) -> People:
    """Bags of two people and up to three background instances. Actions are easier to see than roles.

    A person's role is the linked one with probability `link`, and is otherwise drawn at random.
    """
    rng = np.random.default_rng(seed)
    bags, actions, roles = [], [], []
    for _ in range(n_bags):
        action, nobody = rng.integers(N_ACTIONS, size=2), np.full(rng.integers(4), -1)
        role = np.where(rng.random(2) < link, LINKED_ROLE[action], rng.integers(N_ROLES, size=2))
        actions.append(np.r_[action, nobody])
        roles.append(np.r_[role, nobody])
        noise = rng.normal(size=(2, len(actions[-1]), 10))
        bags.append(Bag(noise[0] + 3 * np.eye(10)[actions[-1]], noise[1] + 1.2 * np.eye(10)[roles[-1]]))
    Y = np.array([np.isin(range(N_ACTIONS), action) for action in actions], float)
    Z = np.array([np.isin(range(N_ROLES), role) for role in roles], float)
    return People(bags, Y, Z, np.concatenate(actions), np.concatenate(roles))


class Events(NamedTuple):
    """Inputs of the event model, and events x counts of whether the count belongs to the event."""

    channels: dict[str, np.ndarray]
    y: np.ndarray
    counts: np.ndarray
    planted: np.ndarray


def planted_events(
    n_videos: int, seed: int, n_events: int = 5, n_actions: int = 46, n_roles: int = 13
) -> Events:
    """Each event raises two action counts and one role count. A sixth or so of the videos show no event.

    Of the channels, "look" carries some signal, "sound" too but is empty in half the videos, "text" none.
    """
    rng = np.random.default_rng(seed)
    event = rng.integers(-1, n_events, size=n_videos)
    shown = event[:, None] == np.arange(n_events)
    planted = np.hstack(
        [np.eye(n_events, n_actions) + np.eye(n_events, n_actions, n_events), np.eye(n_events, n_roles)]
    )
    counts = rng.gamma(1, 0.5, (n_videos, n_actions + n_roles))
    counts += (shown @ planted) * rng.gamma(2, 0.5, counts.shape)
    channels = {
        name: rng.normal(size=(n_videos, 40)) + signal * shown @ np.eye(n_events, 40)
        for name, signal in (("look", 1.5), ("sound", 1.5), ("text", 0))
    }
    channels["sound"][rng.random(n_videos) < 0.5] = 0
    names = np.array([*(f"event {i}" for i in range(n_events)), None])
    return Events(channels, names[event], counts, planted > 0)


def seed_and_pool(
    Y: np.ndarray, rng: np.random.Generator, seed_share: float, wrong: float
) -> tuple[np.ndarray, np.ndarray]:
    """Splits bags into a clean seed and a pool in which `wrong` of each label's positives are false."""
    in_seed = rng.permutation(len(Y))[:, None] < seed_share * len(Y)
    pool = np.where(in_seed, np.nan, Y)
    for column in pool.T:
        present, absent = (rng.permutation(np.flatnonzero(column == outcome)) for outcome in (1, 0))
        n_swaps = min(round(wrong * len(present)), len(absent))
        column[present[:n_swaps]], column[absent[:n_swaps]] = 0, 1
    return np.where(in_seed, Y, np.nan), pool
