"""Moving regions: boxes around the places where trajectories crowd together.

The trajectories near one moment are counted on a grid and blurred, more downwards than across, because a
person's limbs lie above each other and neighbours stand side by side. Each hill of that density is a region,
and two hills are one unless the valley between them is deep, so people who only touch stay apart. Regions
that together are no wider than a person, such as two waving arms, are then joined.
"""

import numpy as np
from scipy import ndimage

from weaklabel.datatypes import TimedFeatures
from weaklabel.tracklets.boxes import detections

# Trajectories this near in time make up a moment's regions.
REACH_SECONDS = 0.5
# Half of a trajectory's length: its velocity says nothing of where it was further off.
MAX_CARRY_SECONDS = 0.3
# Cells along the side of a square as large as the frame, and the blur across and down, in cells.
GRID = 40
BLUR = (1.4, 5.0)
# A valley parts two hills if it is below this share of the lower one.
VALLEY = 0.75
# The share of a region's points that its box leaves out on the left, top, right and bottom. Flow spills onto
# the background, but least around feet, which are often planted.
STRAYS = (0.09, 0.06, 0.09, 0.015)
# The widest that a person is, and the widest gap between their parts, as shares of their height.
MAX_BODY_WIDTH = 0.8
MAX_GAP = 0.15
MIN_POINTS = 8
MIN_SHARE = 0.03


def _fills_the_frame(places: np.ndarray) -> bool:
    counts = np.histogramdd(places[:, :2], bins=6, range=[(0, 1), (0, 1)])[0]
    return bool((counts > 0.1 * counts.mean()).mean() > 0.75)


def _moving_together(places: np.ndarray) -> np.ndarray:
    """Which trajectories follow the affine motion that fits most of them best."""
    terms, motion = np.column_stack([places[:, :2], np.ones(len(places))]), places[:, 2:]
    shared = np.median(motion, axis=0)
    for _ in range(3):
        errors = np.linalg.norm(motion - shared, axis=1)
        fitting = errors <= np.median(errors)
        shared = terms @ np.linalg.lstsq(terms[fitting], motion[fitting], None)[0]
    return np.linalg.norm(motion - shared, axis=1) < 0.02 + 0.1 * np.linalg.norm(shared, axis=1)


def _without_camera(tracks: TimedFeatures) -> TimedFeatures:
    """Motion shared all over the frame is the camera's, unless there is no other, as in a close-up."""
    if not _fills_the_frame(tracks.places):
        return tracks
    # The camera's speed changes, so each tenth of a second is fitted alone.
    moments = np.floor(tracks.seconds * 10)
    scene = np.zeros(len(tracks), bool)
    for moment in np.unique(moments):
        scene[moments == moment] = _moving_together(tracks.places[moments == moment])
    camera = 0.5 < scene.mean() < 1 - MIN_SHARE and _fills_the_frame(tracks.places[scene])
    return tracks[~scene] if camera else tracks


def _roots(parents: np.ndarray) -> np.ndarray:
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


def hills(density: np.ndarray) -> np.ndarray:
    """For each cell, the flat index of the summit of its hill."""
    rows, columns = density.shape
    cells, heights = np.arange(density.size).reshape(rows, columns), density.ravel()
    around = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1, "edge"), (3, 3)).reshape(-1, 9)
    # Equal heights are ranked by index, so that every climb ends.
    ranks = np.argsort(np.argsort(heights, kind="stable"))
    summits = _roots(around[cells.ravel(), ranks[around].argmax(axis=1)])

    here, side = np.nonzero((summits[around] > summits[:, None]) & (heights[around] > 0))
    there = around[here, side]
    passes = np.minimum(heights[here], heights[there])
    order = np.argsort(-passes, kind="stable")
    highest = order[np.sort(np.unique((summits[here] * density.size + summits[there])[order], True)[1])]
    for crossing in highest:
        lower, higher = sorted(summits[[here[crossing], there[crossing]]], key=ranks.__getitem__)
        if passes[crossing] >= VALLEY * heights[lower]:
            summits[summits == lower] = higher
    return summits.reshape(rows, columns)


def _extent(points: np.ndarray) -> list[float]:
    ordered = np.sort(points, axis=0)
    left, top, right, bottom = (int(share * len(points)) for share in STRAYS)
    return [ordered[left, 0], ordered[top, 1], ordered[-1 - right, 0], ordered[-1 - bottom, 1]]


def _whole_bodies(parts: list[np.ndarray], aspect: float) -> list[np.ndarray]:
    """Join each set of points to a larger one next to it, if together they are no wider than a person."""
    bodies: list[np.ndarray] = []
    for part in sorted(parts, key=len, reverse=True):
        for number, body in enumerate(bodies):
            boxes = np.reshape([_extent(body), _extent(part)], (2, 2, 2)) * [aspect, 1]
            width, height = np.ptp(boxes, axis=(0, 1))
            gaps = boxes[:, 0].max(axis=0) - boxes[:, 1].min(axis=0)
            if width < MAX_BODY_WIDTH * height and gaps[0] < MAX_GAP * height and gaps[1] < 0:
                bodies[number] = np.vstack([body, part])
                break
        else:
            bodies.append(part)
    return bodies


def moving_regions(tracks: TimedFeatures, seconds: float, aspect: float) -> TimedFeatures:
    """What is moving at one moment, as detections whose scores are their numbers of trajectories.

    Args:
        tracks: Trajectories; those within `REACH_SECONDS` of the moment are used.
        seconds: The moment.
        aspect: The frame's width over its height.
    """
    near = np.abs(tracks.seconds - seconds) <= REACH_SECONDS
    if near.sum() < MIN_POINTS:
        return detections(seconds, np.empty((0, 4)), np.empty(0))
    tracks = _without_camera(
        TimedFeatures(tracks.seconds[near], tracks.places[near], tracks.values[near, :0])
    )
    carry = np.clip(seconds - tracks.seconds, -MAX_CARRY_SECONDS, MAX_CARRY_SECONDS)
    points = np.clip(tracks.places[:, :2] + carry[:, None] * tracks.places[:, 2:], 0, 1)

    shape = np.clip(np.rint(GRID * np.sqrt([aspect, 1 / aspect])), 1, 4 * GRID).astype(int)
    cells = np.ravel_multi_index(tuple(np.minimum(points * shape, shape - 1).astype(int).T), tuple(shape))
    counts = np.bincount(cells, minlength=shape.prod()).reshape(shape)
    owners = hills(ndimage.gaussian_filter(np.sqrt(counts), BLUR, mode="constant")).ravel()[cells]

    names, sizes = np.unique(owners, return_counts=True)
    large = sizes >= max(MIN_POINTS, MIN_SHARE * sizes.max())
    bodies = _whole_bodies([points[owners == name] for name in names[large]], aspect)
    boxes, scores = np.reshape([*map(_extent, bodies)], (-1, 4)), np.array([*map(len, bodies)])
    half_cell = np.tile(0.5 / shape, 2) * [-1, -1, 1, 1]
    return detections(seconds, boxes + half_cell, scores)
