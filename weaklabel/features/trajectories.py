"""Dense trajectories (Wang et al., CVPR 2011) and improved ones (Wang and Schmid, ICCV 2013).

Points on a grid, at several scales, follow the optical flow for `length` frames. A track is described by its
steps, and by histograms of the image gradient (HOG), the flow (HOF) and the gradients of the flow's two
components (MBH) in a tube around it.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.features.base import Extractor, LocalFeatures, Source
from weaklabel.features.camera import People, Steadier
from weaklabel.features.checks import LARGEST, flag, whole

MIN_SIDE = 16
# The kernel's heads open with the level, mean x and y, spread in x and y, path length, and mean step.
SUMMARY = 8


@dataclass(frozen=True)
class Trajectories(LocalFeatures):
    """Local features that are tracks.

    Attributes:
        paths: (n, length + 1, 2) x and y in pixels, in each frame up to the track's last.
    """

    paths: np.ndarray


class DenseTrajectories(Extractor[Trajectories]):
    """Dense trajectories of one video, a frame at a time. docs/descriptors.md gives the layout.

    The defaults match the original program.

    Args:
        length: Steps in a track.
        stride: Pixels between seeds.
        patch_size: The side of the described patch, in pixels of the track's scale.
        xy_cells: Cells along each side of the patch.
        t_cells: Cells in time.
        scales: The most scales to use, each smaller by √2, as far as a patch fits.
        seed_gap: Frames between seedings.
        coarse_levels: How many of the finest scales take their flow, enlarged, from the next. Each halves the
            cost of the flow.
        max_per_frame: Describe at most this many of the tracks that end in a frame. Each has the same chance,
            and every run picks the same ones.
        stabilize: Remove the camera's motion, which gives improved trajectories. Needs the `opencv` extra.
        people: With `stabilize`, boxes that do not show the camera's motion: for a frame number, rows of
            left, top, right, bottom.
    """

    title = "trajectories"

    def __init__(
        self,
        *,
        length: int = 15,
        stride: int = 5,
        patch_size: int = 32,
        xy_cells: int = 2,
        t_cells: int = 3,
        scales: int = 8,
        seed_gap: int = 1,
        coarse_levels: int = 0,
        max_per_frame: int | None = None,
        stabilize: bool = False,
        people: People | None = None,
    ) -> None:
        self._length = whole("length", length, 2, 120)
        self._stride = whole("stride", stride, 1, 256)
        self._patch_size = whole("patch_size", patch_size, 2, 512)
        self._xy_cells = whole("xy_cells", xy_cells, 1, min(self._patch_size, 16))
        self._t_cells = whole("t_cells", t_cells, 1, self._length)
        self._scales = whole("scales", scales, 1, 16)
        self._seed_gap = whole("seed_gap", seed_gap, 1)
        self._coarse_levels = whole("coarse_levels", coarse_levels, 0, 15)
        self._cap = LARGEST if max_per_frame is None else whole("max_per_frame", max_per_frame, 1)
        if people is not None and not stabilize:
            raise InputError("people's boxes serve only to estimate the camera's motion; set stabilize too")
        stabilize = flag("stabilize", stabilize)
        self._steadier = Steadier({} if people is None else people) if stabilize else None

    @property
    def blocks(self) -> dict[str, int]:
        """The widths of shape, hog, hof, mbhx and mbhy."""
        cells = self._xy_cells**2 * self._t_cells
        return {
            "shape": 2 * self._length,
            "hog": 8 * cells,
            "hof": 9 * cells,
            "mbhx": 8 * cells,
            "mbhy": 8 * cells,
        }

    @property
    def delay(self) -> int:
        """One and a half tracks, because a frame is described only once its tracks are judged."""
        return math.ceil(1.5 * self._length)

    @property
    def min_frames(self) -> int:
        """The frames that one track spans."""
        return self._length + 1

    def set_time_shares(self, info: np.ndarray, n_frames: int) -> None:
        """Fill the last column of `info`, which needs the video's length."""
        info[:, 9] = np.minimum((info[:, 0] - self._length / 2) / n_frames, 0.999)

    def mirror(self, descriptors: np.ndarray) -> np.ndarray:
        """The descriptors of the same tracks in the left-right mirrored video."""
        if descriptors.shape[-1] != (width := sum(self.blocks.values())):
            raise InputError(
                f"these settings give descriptors of {width} values, not {descriptors.shape[-1]}"
            )
        x_reversed, y_reversed = (4 - np.arange(8)) % 8, -np.arange(8) % 8
        # The flow's x component changes sign too, so its gradient ends up with y reversed.
        bins = {"hog": x_reversed, "hof": np.append(x_reversed, 8), "mbhx": y_reversed, "mbhy": x_reversed}
        order, start = np.arange(width), self.blocks["shape"]
        for name, mirrored_bins in bins.items():
            block = order[start : start + self.blocks[name]]
            block[:] = block.reshape(self._t_cells, self._xy_cells, self._xy_cells, -1)[
                :, ::-1, :, mirrored_bins
            ].ravel()
            start += len(block)
        mirrored = descriptors.take(order, axis=-1)
        mirrored[..., : self.blocks["shape"] : 2] *= -1
        return mirrored

    def _push(self, gray: np.ndarray) -> Trajectories:
        if self._steadier is None or self._frames == 1:
            rows = self._tracker.push(gray)
        else:
            self._tracker.follow(gray)
            homography = self._steadier.homography(
                self._tracker.corner_strengths(), self._tracker.latest_flow(0), self._frames - 2
            )
            rows = self._tracker.complete(gray, self._steadier.steady(self._before, gray, homography))
        if self._steadier is not None:
            self._before: np.ndarray = gray.copy()
        return self._unpack(*rows, self._frames - self._length)

    def _finish(self) -> Trajectories:
        if self._frames < self.min_frames or self._finished:
            heads = np.empty((0, SUMMARY + 2 * self.min_frames), np.float32)
            return self._unpack(heads, np.empty((0, sum(self.blocks.values())), np.float32), 0)
        ends = range(self._frames - self._length + 1, self._frames)
        parts = [self._unpack(*self._tracker.drain(end), end) for end in ends]
        del self._tracker
        return LocalFeatures.join(parts)

    def _start(self, shape: tuple[int, ...]) -> None:
        height, width = shape
        least = max(self._patch_size, MIN_SIDE)
        if min(shape) < least:
            raise self._bad_size(shape, f"are too small: the least is {least}x{least}")
        scales = [2 ** (level / 2) for level in range(self._scales)]
        sizes = [
            (round(width / scale), round(height / scale)) for scale in scales if min(shape) / scale >= least
        ]
        self._tracker = _kernels.trajectories.Tracker(
            sizes,
            self._length,
            self._stride,
            self._patch_size,
            self._xy_cells,
            self._t_cells,
            self._seed_gap,
            min(self._coarse_levels, len(sizes) - 1),
            self._cap,
            self._steadier is not None,
        )

    def _unpack(self, heads: np.ndarray, descriptors: np.ndarray, last_frame: int) -> Trajectories:
        count, scales = len(heads), np.exp2(heads[:, 0] / 2)
        info, centres = np.empty((count, 10), np.float32), np.empty((count, 3), np.float32)
        info[:, 0], info[:, 1:6], info[:, 6], info[:, 9] = last_frame, heads[:, 1:6], scales, np.nan
        centres[:, :2], centres[:, 2] = heads[:, 1:3], last_frame - self._length / 2
        if count:
            np.minimum(heads[:, 1:3] / self._shape[::-1], 0.999, out=info[:, 7:9])
        paths = (heads[:, SUMMARY:] * scales[:, None]).reshape(count, self.min_frames, 2)
        return Trajectories(info, descriptors, centres, heads[:, 6:8].copy(), paths)


def dense_trajectories(source: Source, **settings: Any) -> Trajectories:
    """All the dense trajectories of a video.

    Args:
        source: A video file, or its frames: uint8, grey or RGB, as one array or any iterable.
        **settings: Those of `DenseTrajectories`.

    Returns:
        10 columns of `info` and, by default, 426 of `descriptors`: shape, HOG, HOF, MBHx and MBHy.
        A video in which nothing moves has no rows, and logs a warning.

    Raises:
        InputError: The video is shorter than a track, or its frames are smaller than a patch.
    """
    return DenseTrajectories(**settings).describe_video(source)


def improved_trajectories(source: Source, **settings: Any) -> Trajectories:
    """`dense_trajectories` with the camera's motion removed, and without the tracks that only follow it."""
    return dense_trajectories(source, stabilize=True, **settings)
