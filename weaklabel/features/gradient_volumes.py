"""HOG3D: histograms of space-time gradients in a box of video (Kläser, Marszałek and Schmid, BMVC 2008)."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.features import volume_sampling as sampling
from weaklabel.features.base import Extractor, LocalFeatures, Source
from weaklabel.features.checks import choice, flag, number, table, whole

AZIMUTHS, ELEVATIONS = 5, 3
SOFTENING_PER_SUBBLOCK = 0.02
MIN_ENERGY = 0.1
MAX_SLICE_FRAMES = 100
GOLDEN = (1 + math.sqrt(5)) / 2
# The cosine between neighbouring faces.
OVERLAPS = {"polar": 0.0, "icosahedron": math.sqrt(5) / 3, "dodecahedron": 1 / math.sqrt(5)}


def face_normals(solid: str, full_orientation: bool) -> np.ndarray:
    """The unit (x, y, t) normals of a solid's faces, one of each opposite pair first."""
    if solid == "icosahedron":
        normals = [(1.0, y, t) for y, t in itertools.product((1.0, -1.0), repeat=2)]
        a, b = 1 / GOLDEN, GOLDEN
    else:
        normals, a, b = [], 1, GOLDEN
    for signed_b in (b, -b):
        normals += [(0, a, signed_b), (a, signed_b, 0), (signed_b, 0, a)]
    half = np.array(normals) / np.linalg.norm(normals[0])
    return np.concatenate([half, -half] if full_orientation else [half]).astype(np.float32)


class Hog3d(Extractor[LocalFeatures]):
    """HOG3D descriptors of one video, a frame at a time. docs/descriptors.md gives the layout.

    Boxes lie on a grid, unless one of `points`, `cuboids` and `tracks` places them. Boxes that leave the
    video, or are all but flat, are dropped.

    Args:
        xy_stride: Pixels between boxes at scale 1.
        t_stride: Frames between boxes at scale 1, and along tracks.
        xy_max_scale: The largest sigma. None takes every scale whose box fits the frame.
        t_max_scale: The largest tau.
        scale_step: The ratio between scales.
        xy_support: A box's side in sigmas. None gives two strides, so that neighbours overlap by half.
        t_support: A box's length in taus; likewise. A box grows until each sub-block holds a voxel.
        xy_cells: Cells along each side.
        t_cells: Cells in time.
        subblocks: Sub-blocks along each axis of a cell.
        bins: "polar" (15), "icosahedron" (10) or "dodecahedron" (6).
        full_orientation: Keep opposite directions apart, which doubles the bins.
        norm: "cell" normalises each cell; "global" normalises, clips and normalises the whole box.
        max_per_frame: Keep a random part of the grid, the same in every run, of at most this many a frame.
        points: Rows of x, y, frame, sigma, tau.
        cuboids: Rows of left, top, first frame, width, height, length.
        tracks: For each track, rows of frame, left, top, width, height.
    """

    title = "HOG3D boxes"

    def __init__(
        self,
        *,
        xy_stride: float = 12,
        t_stride: float = 6,
        xy_max_scale: float | None = None,
        t_max_scale: float = 1,
        scale_step: float = math.sqrt(2),
        xy_support: float | None = None,
        t_support: float | None = None,
        xy_cells: int = 2,
        t_cells: int = 5,
        subblocks: int = 4,
        bins: str = "polar",
        full_orientation: bool = False,
        norm: str = "cell",
        max_per_frame: int | None = None,
        points: ArrayLike | None = None,
        cuboids: ArrayLike | None = None,
        tracks: Sequence[ArrayLike] | None = None,
    ) -> None:
        self._xy_stride, self._t_stride = number("xy_stride", xy_stride, 1), number("t_stride", t_stride, 1)
        self._step = number("scale_step", scale_step, 1.05)
        self._max_sigma = math.inf if xy_max_scale is None else number("xy_max_scale", xy_max_scale, 1)
        self._taus = sampling.scales(self._step, number("t_max_scale", t_max_scale, 1))
        self._signed = flag("full_orientation", full_orientation)
        self._whole = choice("norm", norm, ["cell", "global"]) == "global"
        self._cap = None if max_per_frame is None else whole("max_per_frame", max_per_frame, 1)
        self._overlap = OVERLAPS[choice("bins", bins, list(OVERLAPS))]
        self._normals = np.empty((0, 3), np.float32) if bins == "polar" else face_normals(bins, self._signed)
        self._geometry = geometry = sampling.Geometry(
            whole("xy_cells", xy_cells, 1, 16),
            whole("t_cells", t_cells, 1, 32),
            whole("subblocks", subblocks, 1, 8),
            len(self._normals) or AZIMUTHS * ELEVATIONS * (1 + self._signed),
            2 * self._xy_stride if xy_support is None else number("xy_support", xy_support, 1),
            2 * self._t_stride if t_support is None else number("t_support", t_support, 1),
        )
        self._tracked = tracks is not None
        self._places = self._given_places(points, cuboids, tracks)
        lengths = geometry.length(geometry.t_support * np.array(self._taus))
        self._longest = float((lengths if self._places is None else self._places.lengths).max(initial=1))
        if self._longest > MAX_SLICE_FRAMES * geometry.slices:
            limit = MAX_SLICE_FRAMES * geometry.slices
            raise InputError(f"a box of {self._longest:.0f} frames is past the limit of {limit}")
        widths = (8 + self._tracked, self.blocks["hog3d"], 3, 2)
        self._nothing = LocalFeatures(*(np.empty((0, width), np.float32) for width in widths))

    def _given_places(
        self, points: ArrayLike | None, cuboids: ArrayLike | None, tracks: Sequence[ArrayLike] | None
    ) -> sampling.Places | None:
        if sum(given is not None for given in (points, cuboids, tracks, self._cap)) > 1:
            raise InputError("give only one of points, cuboids, tracks and max_per_frame")
        if points is not None:
            return sampling.at_points(self._geometry, table("points", points, "x y frame", "sigma tau"))
        if cuboids is not None:
            rows = table("cuboids", cuboids, "left top frame", "width height length")
            return sampling.in_cuboids(self._geometry, rows)
        if tracks is None:
            return None
        parts = [
            sampling.along_track(
                self._geometry,
                table(f"track {k}", track, "frame left top", "width height"),
                k,
                self._t_stride,
            )
            for k, track in enumerate(tracks)
        ]
        if not parts:
            raise InputError("tracks is empty")
        return sampling.Places(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def blocks(self) -> dict[str, int]:
        """The descriptor is one block."""
        return {"hog3d": self._geometry.xy_cells**2 * self._geometry.t_cells * self._geometry.n_bins}

    @property
    def delay(self) -> int:
        """Half the longest box."""
        return math.ceil(self._longest / 2)

    @property
    def min_frames(self) -> int:
        """Enough for the earliest box and the frame after it."""
        if self._places is not None:
            return (
                int(self._geometry.time_edges(self._places.headers[:, 2], self._places.lengths)[:, -1].min())
                + 1
            )
        length = float(self._geometry.length(self._geometry.t_support))
        centre = sampling.first_step(length, self._t_stride) * self._t_stride
        return int(self._geometry.time_edges(centre, length)[-1]) + 1

    def set_time_shares(self, info: np.ndarray, n_frames: int) -> None:
        """Fill column 5 of `info`."""
        info[:, 5] = info[:, 2] / n_frames

    def _start(self, shape: tuple[int, ...]) -> None:
        geometry = self._geometry
        if self._places is None:
            sigmas = sampling.scales(self._step, min(self._max_sigma, min(shape) / geometry.xy_support))
            self._sampler: sampling.Sampler = sampling.DenseSampler(
                geometry, shape, self._xy_stride, self._t_stride, sigmas, self._taus, self._cap
            )
            if not self._sampler:
                raise self._bad_size(
                    shape, f"are too small for {geometry.side(geometry.xy_support):g}-pixel boxes"
                )
        else:
            self._sampler = sampling.PlaceSampler(geometry, shape, self._places, clip=self._tracked)
            if not self._sampler:
                raise self._bad_size(shape, "hold none of the given boxes, or the boxes start before frame 0")
        self._pool = np.empty(self._sampler.pool_size, np.float32)
        self._voter = _kernels.hog3d.Voter(
            shape[0],
            shape[1],
            math.ceil(self._longest / geometry.slices),
            geometry.subblocks,
            geometry.n_bins,
            self._signed,
            self._normals,
            self._overlap,
        )

    def _push(self, gray: np.ndarray) -> LocalFeatures:
        sampler, frame = self._sampler, self._frames - 1
        self._voter.push(gray, sampler.tasks(frame), sampler.rectangles, sampler.cells_across, self._pool)
        parts = [self._describe(boxes) for boxes in sampler.finished(frame)] or [self._nothing]
        return parts[0] if len(parts) == 1 else LocalFeatures.join(parts)

    def _finish(self) -> LocalFeatures:
        return self._nothing

    def _describe(self, boxes: sampling.Boxes) -> LocalFeatures:
        geometry, headers = self._geometry, boxes.headers.astype(np.float32)
        cells = np.empty((*boxes.starts.shape, geometry.t_cells, geometry.n_bins), np.float32)
        energies = np.empty(len(cells), np.float32)
        softening = SOFTENING_PER_SUBBLOCK * geometry.subblocks**3
        _kernels.hog3d.assemble(
            self._pool, boxes.starts, boxes.time_step, softening, self._whole, cells, energies
        )
        descriptors = cells.reshape(len(cells), self.blocks["hog3d"])
        if not (kept := energies >= MIN_ENERGY).all():
            descriptors, headers = descriptors[kept], headers[kept]
        centres: np.ndarray = headers[:, :3]
        shares = centres / np.array([self._shape[1], self._shape[0], np.nan], np.float32)
        columns = [centres, shares, headers[:, 3:5]]
        if self._tracked:
            return LocalFeatures(np.hstack([*columns, headers[:, 7:]]), descriptors, centres, headers[:, 5:7])
        return LocalFeatures(
            np.hstack(columns), descriptors, centres, np.zeros((len(centres), 2), np.float32)
        )


def hog3d(source: Source, **settings: Any) -> LocalFeatures:
    """All the HOG3D descriptors of a video, in the order in which their boxes end.

    Args:
        source: A video file, or its frames: uint8, grey or RGB, as one array or any iterable.
        **settings: Those of `Hog3d`.

    Returns:
        `info` holds x, y, t, each again as a share of the video, sigma, tau and, with `tracks`, the track's
        index. `descriptors` has 300 columns by default: 2 x 2 x 5 cells of 15 bins.

    Raises:
        InputError: The video is too short or too small for any box.
    """
    return Hog3d(**settings).describe_video(source)
