"""Where HOG3D's boxes go, and which slices of them each frame completes.

A sampler lays out rectangles and a pool of histograms once. For each frame it then lists the kernel's tasks,
as rows of (first rectangle, rectangles, frames, target in the pool, adds), and the boxes that they complete.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from weaklabel.errors import InputError
from weaklabel.features.thinning import quota, sample_rows

TASK_COLUMNS = 5
# So that rounding error decides neither whether a box fits nor which way a half rounds.
SLACK = 1e-6


@dataclass(frozen=True)
class Geometry:
    """How a box is divided, and its size at scale 1."""

    xy_cells: int
    t_cells: int
    subblocks: int
    n_bins: int
    xy_support: float
    t_support: float

    @property
    def slices(self) -> int:
        return self.t_cells * self.subblocks

    def side(self, pixels: np.ndarray | float) -> np.ndarray:
        """A width or height, grown until every sub-block holds a pixel."""
        return np.maximum(pixels, self.xy_cells * self.subblocks)

    def length(self, frames: np.ndarray | float) -> np.ndarray:
        """A length, grown until every sub-block holds a frame."""
        return np.maximum(frames, self.slices)

    def time_edges(self, centre: np.ndarray | float, length: np.ndarray | float) -> np.ndarray:
        """The frames at which the slices of boxes begin, and the frame after the last."""
        shares = np.arange(self.slices + 1) / self.slices - 0.5
        edges = np.asarray(centre)[..., None] + np.asarray(length)[..., None] * shares
        return np.floor(edges + 0.5 + SLACK).astype(np.int64)


class Boxes(NamedTuple):
    """Finished boxes.

    Attributes:
        starts: (n, places) where each box's earliest cells lie in the pool.
        time_step: How much further on each next cell in time lies.
        headers: (n, 5) x, y, t, sigma and tau; for tracks, also the motion in x and y and the track's index.
    """

    starts: np.ndarray
    time_step: int
    headers: np.ndarray


class Sampler(Protocol):
    rectangles: np.ndarray
    cells_across: int
    pool_size: int

    def __len__(self) -> int:
        """How many places fit the frame."""

    def tasks(self, frame: int) -> np.ndarray: ...

    def finished(self, frame: int) -> list[Boxes]: ...


def scales(step: float, largest: float) -> list[float]:
    """The powers of `step` from 1 to `largest`."""
    return [step**k for k in range(math.floor(math.log(largest, step) + SLACK) + 1)]


def first_step(length: float, stride: float) -> int:
    """The first multiple of `stride` around which a box starts within the video."""
    return math.ceil(length / 2 / stride - SLACK)


def _dense_axis(size: int, stride: float, side: float, cells: int) -> tuple[np.ndarray, ...]:
    """The centres of the boxes that fit, the distinct starts of their cells, and each box's among those."""
    centres = stride * np.arange(1, size / stride + 1)
    centres = centres[(centres >= side / 2 - SLACK) & (centres <= size - side / 2 + SLACK)]
    starts = centres[:, None] + side * (np.arange(cells) / cells - 0.5)
    _, first, index = np.unique(starts.round(5), return_index=True, return_inverse=True)
    return centres, starts.ravel()[first], index.reshape(starts.shape)


class DenseSampler:
    """A grid at each scale. A cell that several boxes cover is described once, and so is a slice."""

    cells_across = 1

    def __init__(
        self,
        geometry: Geometry,
        shape: tuple[int, ...],
        xy_stride: float,
        t_stride: float,
        sigmas: Sequence[float],
        taus: Sequence[float],
        max_per_frame: int | None,
    ) -> None:
        self._geometry, self._t_stride, self._taus = geometry, t_stride, taus
        self._lay_out(shape, xy_stride, sigmas)
        self._time_step = len(self.rectangles) * geometry.n_bins
        # The same share of every temporal scale is kept, so a cap favours none.
        per_frame = len(self._places) * sum(1 / (t_stride * tau) for tau in taus)
        self._kept = len(self._places) * min(1, (max_per_frame or math.inf) / max(per_frame, SLACK))
        self._lengths = [float(geometry.length(geometry.t_support * tau)) for tau in taus]
        slots = [math.ceil(n / (t_stride * tau)) + 1 for n, tau in zip(self._lengths, taus, strict=True)]
        self._free = [slot * geometry.t_cells * self._time_step for slot in range(sum(slots))]
        self.pool_size = sum(slots) * geometry.t_cells * self._time_step
        self._next = [first_step(n, t_stride * tau) for n, tau in zip(self._lengths, taus, strict=True)]
        self._tasks: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)
        self._ending: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._places)

    def _lay_out(self, shape: tuple[int, ...], stride: float, sigmas: Sequence[float]) -> None:
        cells = self._geometry.xy_cells
        rectangles, places, indices = [np.empty((0, 4))], [np.empty((0, 3))], [np.empty((0, cells**2), int)]
        for sigma in sigmas:
            side = float(self._geometry.side(self._geometry.xy_support * sigma))
            xs, lefts, columns = _dense_axis(shape[1], stride * sigma, side, cells)
            ys, tops, rows = _dense_axis(shape[0], stride * sigma, side, cells)
            index = columns[:, None, :, None] * len(tops) + rows[None, :, None, :]
            indices.append(index.reshape(-1, cells**2) + sum(map(len, rectangles)))
            rectangles.append(_product(lefts, tops, side / cells, side / cells))
            places.append(_product(xs, ys, sigma))
        self.rectangles, self._places = np.concatenate(rectangles), np.concatenate(places)
        self._starts = np.concatenate(indices).astype(np.int64) * self._geometry.n_bins

    def _open(self, scale: int) -> None:
        """Schedule the next step in time of a temporal scale."""
        step, slot = self._next[scale], self._free.pop()
        self._next[scale] += 1
        edges = self._geometry.time_edges(self._centre(scale, step), self._lengths[scale]).tolist()
        for k in range(self._geometry.slices):
            cell, within = divmod(k, self._geometry.subblocks)
            task = (0, len(self.rectangles), edges[k + 1] - edges[k], slot + cell * self._time_step, within)
            self._tasks[edges[k + 1]].append(task)
        self._ending[edges[-1]].append((scale, step, slot))

    def _centre(self, scale: int, step: int) -> float:
        return step * self._t_stride * self._taus[scale]

    def tasks(self, frame: int) -> np.ndarray:
        for scale, length in enumerate(self._lengths):
            while self._centre(scale, self._next[scale]) - length / 2 + 0.5 + SLACK < frame:
                self._open(scale)
        return np.array(sorted(self._tasks.pop(frame, [])), np.int64).reshape(-1, TASK_COLUMNS)

    def finished(self, frame: int) -> list[Boxes]:
        found = []
        for scale, step, slot in self._ending.pop(frame, []):
            self._free.append(slot)
            rows = sample_rows(len(self._places), quota(self._kept, step), [scale, step])
            places = self._places[rows]
            headers = np.empty((len(places), 5))
            headers[:, [0, 1, 3]] = places
            headers[:, [2, 4]] = self._centre(scale, step), self._taus[scale]
            found.append(Boxes(self._starts[rows] + slot, self._time_step, headers))
        return found


def _product(*axes: np.ndarray | float) -> np.ndarray:
    """Every combination of values, one a row, the first axis changing slowest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


class Places(NamedTuple):
    """Boxes chosen by the user.

    Attributes:
        headers: As in `Boxes`.
        lengths: (n,) frames.
        rectangles: (n, t_cells, 4) left, top, width and height during each cell in time.
    """

    headers: np.ndarray
    lengths: np.ndarray
    rectangles: np.ndarray


def _centred(geometry: Geometry, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    sizes = geometry.side(sizes)
    return np.concatenate([centres - sizes / 2, sizes], axis=-1)


def _still(geometry: Geometry, headers: np.ndarray, sizes: np.ndarray) -> Places:
    rectangles = _centred(geometry, headers[:, :2], sizes[:, :2])
    return Places(headers, geometry.length(sizes[:, 2]), rectangles[:, None].repeat(geometry.t_cells, axis=1))


def at_points(geometry: Geometry, points: np.ndarray) -> Places:
    """Boxes around rows of x, y, t, sigma, tau."""
    supports = [geometry.xy_support, geometry.xy_support, geometry.t_support]
    return _still(geometry, points, points[:, [3, 3, 4]] * supports)


def in_cuboids(geometry: Geometry, cuboids: np.ndarray) -> Places:
    """Boxes from rows of left, top, first frame, width, height, length."""
    sizes = cuboids[:, 3:]
    sigmas, taus = np.sqrt(sizes[:, 0] * sizes[:, 1]) / geometry.xy_support, sizes[:, 2] / geometry.t_support
    return _still(geometry, np.column_stack([cuboids[:, :3] + sizes / 2, sigmas, taus]), sizes)


def along_track(geometry: Geometry, track: np.ndarray, index: int, t_stride: float) -> Places:
    """Boxes that follow rows of frame, left, top, width, height. A short track gets one, at its middle."""
    track = track[np.argsort(track[:, 0])]
    frames = track[:, 0]
    if (np.diff(frames) == 0).any():
        raise InputError(f"track {index} has two boxes in frame {frames[np.diff(frames).argmin()]:g}")

    def boxes_at(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes = np.stack([np.interp(times, frames, column) for column in track.T[1:]], axis=-1)
        return boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., 2:]

    length = float(geometry.length(geometry.t_support))
    # A box also reads the frame after its last, so it stops one short of the track's end.
    room = frames[-1] - frames[0] - length
    times = max(frames[0] + min(room, 0) / 2, 0) + length / 2 + np.arange(0, max(room, 0) + SLACK, t_stride)
    middles = length * ((np.arange(geometry.t_cells) + 0.5) / geometry.t_cells - 0.5) - 0.5
    centres, sizes = boxes_at(times)
    motion = (boxes_at(times + length / 2)[0] - boxes_at(times - length / 2)[0]) / length
    ones, sigmas = np.ones(len(times)), np.sqrt(sizes.prod(axis=1)) / geometry.xy_support
    headers = np.column_stack([centres, times, sigmas, ones, motion, index * ones])
    return Places(headers, length * ones, _centred(geometry, *boxes_at(times[:, None] + middles)))


class PlaceSampler:
    """The given boxes that lie in the video. With `clip`, those that cross its edge are cut, not dropped."""

    def __init__(self, geometry: Geometry, shape: tuple[int, ...], places: Places, clip: bool) -> None:
        self._geometry, self.cells_across = geometry, geometry.xy_cells
        size, rectangles = np.array(shape[::-1]), places.rectangles
        low, high = rectangles[..., :2], rectangles[..., :2] + rectangles[..., 2:]
        if clip:
            low, high = low.clip(0, size), high.clip(0, size)
            rectangles = np.concatenate([low, high - low], axis=-1)
        edges = geometry.time_edges(places.headers[:, 2], places.lengths)
        inside = ((low >= -0.5) & (high <= size + 0.5) & (low < high)).all(axis=(1, 2)) & (edges[:, 0] >= 0)
        order = np.flatnonzero(inside)[np.argsort(edges[inside, 0], kind="stable")]
        self._headers, self._edges = places.headers[order], edges[order]
        self.rectangles = rectangles[order].reshape(-1, 4)
        self._opens, self._closes = self._edges[:, 0].copy(), np.maximum.accumulate(self._edges[:, -1])
        # Box i borrows slot i modulo the most that are ever between the oldest open box and the newest.
        spans = np.arange(len(order)) + 1 - np.searchsorted(self._closes, self._opens)
        self._slots = int(spans.max(initial=1))
        self._time_step = geometry.xy_cells**2 * geometry.n_bins
        self.pool_size = self._slots * geometry.t_cells * self._time_step

    def __len__(self) -> int:
        return len(self._headers)

    def _open_edges(self, frame: int) -> tuple[int, np.ndarray]:
        first = int(np.searchsorted(self._closes, frame))
        return first, self._edges[first : np.searchsorted(self._opens, frame)]

    def _slot(self, boxes: np.ndarray) -> np.ndarray:
        return boxes % self._slots * self._geometry.t_cells * self._time_step

    def tasks(self, frame: int) -> np.ndarray:
        first, edges = self._open_edges(frame)
        rows, slices = np.nonzero(edges[:, 1:] == frame)
        boxes, (cells, within) = first + rows, np.divmod(slices, self._geometry.subblocks)
        rectangles, targets = (
            boxes * self._geometry.t_cells + cells,
            self._slot(boxes) + cells * self._time_step,
        )
        return np.column_stack([rectangles, np.ones_like(rows), frame - edges[rows, slices], targets, within])

    def finished(self, frame: int) -> list[Boxes]:
        first, edges = self._open_edges(frame)
        boxes = first + np.flatnonzero(edges[:, -1] == frame)
        starts = self._slot(boxes)[:, None] + np.arange(0, self._time_step, self._geometry.n_bins)
        return [Boxes(starts, self._time_step, self._headers[boxes])] if len(boxes) else []
