"""Trajectories of things whose boxes are known."""

import numpy as np

from weaklabel.datatypes import TimedFeatures


def moving_box(box, velocity=(0, 0), n=2000, seconds=(0, 2), seed=0):
    """Trajectories spread over a box that is at `box` at time 0."""
    random = np.random.default_rng(seed)
    times = np.sort(random.uniform(*seconds, n))
    points = random.uniform(box[:2], box[2:], (n, 2)) + np.outer(times, velocity)
    places = np.hstack([points, velocity + random.normal(0, 0.005, (n, 2))]).astype(np.float32)
    return TimedFeatures(times, places, np.ones((n, 1), np.float32))


def box_at(box, velocity, seconds):
    return np.add(box, np.multiply.outer(seconds, np.tile(velocity, 2)))
