"""Joining overlapping tracklets into the longer paths of people."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from weaklabel.tracklets.boxes import Tracklet, interpolate, overlap
from weaklabel.tracklets.tracking import KNOT_SECONDS, MIN_MATCH


def _agreement(earlier: Tracklet, later: Tracklet) -> float:
    """Mean overlap during the time that they share, or where one ends and the other begins."""
    shared = max(1, int(np.searchsorted(later.seconds, earlier.seconds[-1], "right")))
    boxes = interpolate(later.seconds[:shared], earlier.seconds, earlier.boxes)
    return float(overlap(boxes, later.boxes[:shared]).mean())


def link(tracklets: Sequence[Tracklet]) -> list[list[int]]:
    """The tracklets' numbers, divided into chains that each follow one person in time order."""

    def start(number: int) -> float:
        return float(tracklets[number].seconds[0])

    chains: list[list[int]] = []
    live: list[list[int]] = []
    for seconds, group in groupby(sorted(range(len(tracklets)), key=start), start):
        numbers = list(group)
        live = [chain for chain in live if tracklets[chain[-1]].seconds[-1] + KNOT_SECONDS > seconds]
        fits = np.array([_agreement(tracklets[chain[-1]], tracklets[n]) for n in numbers for chain in live])
        fits = np.where(fits >= MIN_MATCH, fits, 0).reshape(len(numbers), len(live))
        partners = dict(zip(*linear_sum_assignment(fits, maximize=True), strict=True))
        for row, number in enumerate(numbers):
            if row in partners and fits[row, partners[row]]:
                live[partners[row]].append(number)
            else:
                chains.append([number])
                live.append(chains[-1])
    return chains


def mean_path(tracklets: Sequence[Tracklet], start: float, end: float) -> np.ndarray:
    """Rows of seconds and a box, from `start` to `end`: the mean of the tracklets that cover each time."""
    seconds = np.linspace(start, end, max(1, round((end - start) / KNOT_SECONDS)) + 1)
    sums, counts = np.zeros((len(seconds), 4)), np.zeros(len(seconds))
    for tracklet in tracklets:
        ends = tracklet.seconds[0] - KNOT_SECONDS / 2, tracklet.seconds[-1] + KNOT_SECONDS / 2
        during = slice(*np.searchsorted(seconds, np.add(ends, [-1e-6, 1e-6])))
        sums[during] += interpolate(seconds[during], tracklet.seconds, tracklet.boxes)
        counts[during] += 1
    covered = counts > 0
    return np.column_stack([seconds[covered], sums[covered] / counts[covered, None]])
