"""Space-time interest points: Harris3D (Laptev, IJCV 2005) with HOG/HOF (Laptev et al., CVPR 2008)."""

import itertools
import math
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.features.base import Extractor, LocalFeatures, Source
from weaklabel.features.checks import choice, number, table, whole
from weaklabel.features.thinning import quota, sample_rows

SPATIAL_VARIANCES, TEMPORAL_VARIANCES = np.array([4, 8]), np.array([2, 4])
# In frames, for each temporal variance: the radii of the kernel's filters before and after the products.
BLUR_RADII, WINDOW_RADII = np.array([4, 6]), np.array([6, 8])
WIDTHS = {"hog": 72, "hof": 90}
POINT_TYPE = 5
MAX_LEVELS = 8
# The columns of the kernel's points. X and Y count pixels of their level.
LEVEL, SPATIAL, TEMPORAL, X, Y, FRAME = range(6)


class InterestPoints(Extractor[LocalFeatures]):
    """Described interest points of one video, a frame at a time. docs/descriptors.md gives the layout.

    Args:
        detector: "harris3d", or "dense" for patches that overlap by half.
        descriptor: "hoghof", "hog" or "hof".
        levels: How many levels of the halving pyramid to use.
        first_level: The finest of them; 0 is the frame itself.
        k: The weight of the cubed trace in the response.
        threshold: The response that a point must exceed.
        border: Pixels at the edge of each level in which no point is detected.
        patch_size: Half a patch's side, in sigmas.
        patch_length: Half a patch's length, in taus.
        max_per_frame: Keep a random part of the points, the same in every run, of at most this many a frame.
        points: Rows of x, y, frame, sigma squared, tau squared to describe instead of detecting any. Each
            moves to the nearest scale, and to the nearest pixel of that scale's level.
    """

    title = "interest points"

    def __init__(
        self,
        *,
        detector: str = "harris3d",
        descriptor: str = "hoghof",
        levels: int = 3,
        first_level: int = 0,
        k: float = 0.0005,
        threshold: float = 1e-9,
        border: int = 5,
        patch_size: float = 9,
        patch_length: float = 4,
        max_per_frame: int | None = None,
        points: ArrayLike | None = None,
    ) -> None:
        self._dense = choice("detector", detector, ["harris3d", "dense"]) == "dense"
        choice("descriptor", descriptor, ["hoghof", *WIDTHS])
        self._blocks = {name: width for name, width in WIDTHS.items() if name in descriptor}
        first_level = whole("first_level", first_level, 0, MAX_LEVELS - 1)
        self._levels = range(first_level, first_level + whole("levels", levels, 1, MAX_LEVELS - first_level))
        self._k, self._threshold = number("k", k, 0, 1), number("threshold", threshold, 0)
        # A maximum needs a neighbour on every side.
        self._border = max(whole("border", border, 0), 1)
        self._reach = number("patch_size", patch_size, 1, 100)
        self._duration = number("patch_length", patch_length, 1, 25)
        self._cap = None if max_per_frame is None else whole("max_per_frame", max_per_frame, 1)
        self._half_lengths = self._duration * np.sqrt(TEMPORAL_VARIANCES)
        self._lags = BLUR_RADII + 1 + np.maximum(WINDOW_RADII + 1, np.ceil(self._half_lengths).astype(int))
        if points is not None and (self._dense or self._cap):
            raise InputError("given points go with neither the dense detector nor max_per_frame")
        self._detects = points is None and not self._dense
        self._given = None if points is None else table("points", points, "x y frame", "sigma2 tau2")
        # Points, by the frame that completes their patch.
        self._due: defaultdict[int, list[np.ndarray]] = defaultdict(list)

    @property
    def blocks(self) -> dict[str, int]:
        """HOG, HOF or both."""
        return dict(self._blocks)

    @property
    def delay(self) -> int:
        """The reach of the longest temporal filters, or of the longest patch."""
        return int(self._lags.max())

    @property
    def min_frames(self) -> int:
        """Enough for the earliest point, or for the filters that detect it."""
        if self._given is not None:
            return max(round(self._given[:, 2].min()), 0) + 1
        if self._dense:
            return math.ceil(2 * self._half_lengths[0])
        return int(BLUR_RADII[0] + 2 * WINDOW_RADII[0]) + 4

    def set_time_shares(self, info: np.ndarray, n_frames: int) -> None:
        """Fill column 3 of `info`."""
        info[:, 3] = (info[:, 6] - 1) / n_frames

    def _start(self, shape: tuple[int, ...]) -> None:
        # The width and height of each level.
        self._sizes = np.ceil(np.array(shape[::-1]) / 2 ** np.arange(MAX_LEVELS)[:, None])
        if self._given is not None:
            if not len(points := self._snapped(self._given)):
                raise self._bad_size(shape, "hold none of the given points")
            self._schedule(points)
        elif self._dense:
            self._grid = self._dense_grid()
            if not len(self._grid):
                raise self._bad_size(shape, "are too small for a patch")
        elif self._sizes[self._levels.start].min() <= 2 * self._border:
            raise self._bad_size(shape, f"leave nothing within a border of {self._border} pixels")
        self._space = _kernels.harris3d.ScaleSpace(
            shape[0],
            shape[1],
            self._levels.start,
            self._levels.stop,
            self._lags.tolist(),
            self._reach,
            self._duration,
            self._k,
            self._threshold,
            self._border,
        )

    def _dense_grid(self) -> np.ndarray:
        """Points, with no time or temporal scale yet, whose patches fit the frame."""
        rows = []
        for level, (spatial, variance) in itertools.product(self._levels, enumerate(SPATIAL_VARIANCES)):
            reach = self._reach * math.sqrt(variance)
            xs, ys = (np.rint(reach * np.arange(1, size // reach)) for size in self._sizes[level])
            rows += [(level, spatial, 0, x, y, 0) for y, x in itertools.product(ys, xs)]
        return np.array(rows, np.int32).reshape(-1, 6)

    def _snapped(self, given: np.ndarray) -> np.ndarray:
        """The points that lie in the frame, at the nearest scales."""
        given = given[((given[:, :3] >= 0) & (given[:, :3] < [*self._sizes[0], math.inf])).all(axis=1)]
        # Each spatial scale has twice the variance of the last, from one level to the next as well.
        rank = np.rint(np.log2(given[:, 3] / SPATIAL_VARIANCES[0]))
        level, spatial = np.divmod(rank.clip(2 * self._levels.start, 2 * self._levels.stop - 1), 2)
        temporal = given[:, 4] ** 2 > TEMPORAL_VARIANCES.prod()
        places = np.minimum(np.rint(given[:, :2] / 2 ** level[:, None]), self._sizes[level.astype(int)] - 1)
        return np.column_stack([level, spatial, temporal, places, np.rint(given[:, 2])]).astype(np.int32)

    def _schedule(self, points: np.ndarray) -> None:
        due = points[:, FRAME] + self._lags[points[:, TEMPORAL]]
        order = np.argsort(due, kind="stable")
        due, points = due[order], points[order]
        edges = [0, *(np.flatnonzero(np.diff(due)) + 1).tolist(), len(due)]
        for first, stop in itertools.pairwise(edges if len(due) else []):
            self._due[int(due[first])].append(points[first:stop])

    def _schedule_grid(self) -> None:
        """Schedule the grid at each temporal scale whose next patch ends with the newest frame."""
        per_frame = len(self._grid) * (1 / self._half_lengths).sum()
        kept = len(self._grid) * min(1, (self._cap or math.inf) / max(per_frame, 1))
        for temporal, half in enumerate(self._half_lengths):
            step = math.floor(self._frames / half) - 1
            if step >= 1 and math.floor((self._frames - 1) / half) == step:
                points = self._grid[sample_rows(len(self._grid), quota(kept, step), [temporal, step])].copy()
                points[:, [TEMPORAL, FRAME]] = temporal, math.floor(step * half)
                self._schedule(points)

    def _push(self, gray: np.ndarray) -> LocalFeatures:
        self._last: np.ndarray = gray.copy()
        found = self._space.push(gray, self._detects)
        if self._dense:
            self._schedule_grid()
        elif len(found):
            self._schedule(found[sample_rows(len(found), self._cap or len(found), [self._frames])])
        return self._describe(self._due.pop(self._frames - 1, []))

    def _finish(self) -> LocalFeatures:
        """Describe the points whose filters reach past the end, as if the last frame were held."""
        parts = [self._describe([])]
        waiting = [due for due in self._due if due < self._frames + self.delay]
        for frame in range(self._frames, max(waiting, default=-1) + 1):
            self._space.push(self._last, False)
            parts.append(self._describe([part[part[:, FRAME] < self._frames] for part in self._due[frame]]))
        self._due.clear()
        return LocalFeatures.join(parts)

    def _describe(self, parts: list[np.ndarray]) -> LocalFeatures:
        points = np.concatenate([np.empty((0, 6), np.int32), *parts])
        descriptors = np.zeros((len(points), sum(WIDTHS.values())), np.float32)
        info, centres = np.empty((len(points), 9), np.float32), np.empty((len(points), 3), np.float32)
        if len(points):
            self._space.describe(points, descriptors)
            levels = points[:, LEVEL]
            centres[:, :2], centres[:, 2] = points[:, X : Y + 1] << levels[:, None], points[:, FRAME]
            info[:, 0], info[:, 4:7] = POINT_TYPE, centres[:, [1, 0, 2]]
            info[:, 1:4] = (info[:, 4:7] - 1) / [*self._shape, np.nan]
            info[:, 7] = SPATIAL_VARIANCES[points[:, SPATIAL]] << 2 * levels
            info[:, 8] = TEMPORAL_VARIANCES[points[:, TEMPORAL]]
        first = 0 if "hog" in self._blocks else WIDTHS["hog"]
        descriptors = np.ascontiguousarray(descriptors[:, first : first + sum(self._blocks.values())])
        return LocalFeatures(info, descriptors, centres, np.zeros((len(points), 2), np.float32))


def stip(source: Source, **settings: Any) -> LocalFeatures:
    """All the space-time interest points of a video, with their descriptors.

    Args:
        source: A video file, or its frames: uint8, grey or RGB, as one array or any iterable.
        **settings: Those of `InterestPoints`.

    Returns:
        `info` holds the point type; y, x and t as shares of the video; y, x, t; and the two variances.
        `descriptors` has 162 columns by default: HOG 72, HOF 90.

    Raises:
        InputError: The video is too short or too small for any point.
    """
    return InterestPoints(**settings).describe_video(source)
