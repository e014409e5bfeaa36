"""Dense trajectories (Wang et al., CVPR 2011) and improved ones (Wang and Schmid, ICCV 2013).

Points on a grid, at several scales, follow the optical flow for `length` frames. A track is described by its
steps, and by histograms of the image gradient (HOG), the flow (HOF) and the gradients of the flow's two
components (MBH) in a tube around it.
"""

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.features.base import LocalFeatures, Source, gray_frames
from weaklabel.features.camera import People, Steadier
from weaklabel.features.checks import LARGEST, check_frame, flag, whole

MIN_SIDE = 16
# 4K. Memory is about 350 bytes a pixel at the default length.
MAX_PIXELS = 4096 * 2304
# The kernel's rows open with the level, mean x and y, spread in x and y, path length, and mean step.
SUMMARY = 8


@dataclass(frozen=True)
class Trajectories(LocalFeatures):
    """Local features that are tracks.

    Attributes:
        paths: (n, length + 1, 2) x and y in pixels, in each frame up to the track's last.
    """

    paths: np.ndarray


class DenseTrajectories:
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
        self._shape: tuple[int, ...] = ()
        self._frames = 0
        self._finished = False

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

    def push(self, gray: np.ndarray) -> Trajectories:
        """Take the next (height, width) uint8 frame; return the tracks that it completes."""
        if self._finished:
            raise InputError("this extractor has finished its video; make another for the next one")
        gray = check_frame(gray, self._shape)
        if not self._shape:
            self._start(gray.shape)
        if self._steadier is None or not self._frames:
            rows = self._tracker.push(gray)
        else:
            self._tracker.follow(gray)
            flow = self._tracker.latest_flow(0)
            rows = self._tracker.complete(
                gray, self._steadier.steady(self._before, gray, flow, self._frames - 1)
            )
        if self._steadier is not None:
            self._before: np.ndarray = gray.copy()
        self._frames += 1
        return self._unpack(rows, self._frames - self._length)

    def finish(self) -> Trajectories:
        """Return the tracks that ended in the last frames. A video shorter than a track has none."""
        parts = [
            self._unpack(
                np.empty((0, SUMMARY + 2 * self.min_frames + sum(self.blocks.values())), np.float32), 0
            )
        ]
        if self._frames >= self.min_frames and not self._finished:
            ends = range(self._frames - self._length + 1, self._frames)
            parts += [self._unpack(self._tracker.drain(end), end) for end in ends]
            del self._tracker
        self._finished = True
        return LocalFeatures.join(parts)

    def _start(self, shape: tuple[int, ...]) -> None:
        height, width = shape
        least = max(self._patch_size, MIN_SIDE)
        if min(shape) < least:
            raise InputError(
                f"frames of {width}x{height} are too small for trajectories: the least is {least}x{least}"
            )
        if width * height > MAX_PIXELS:
            raise InputError(f"frames of {width}x{height} are past the limit of 4K for trajectories")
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
        self._shape = shape

    def _unpack(self, rows: np.ndarray, last_frame: int) -> Trajectories:
        count, end_of_path = len(rows), SUMMARY + 2 * self.min_frames
        info, centres = np.empty((count, 10), np.float32), np.empty((count, 3), np.float32)
        scales = np.exp2(rows[:, 0] / 2)
        info[:, 0], info[:, 1:6], info[:, 6], info[:, 9] = last_frame, rows[:, 1:6], scales, np.nan
        centres[:, :2], centres[:, 2] = rows[:, 1:3], last_frame - self._length / 2
        if count:
            np.minimum(rows[:, 1:3] / self._shape[::-1], 0.999, out=info[:, 7:9])
        paths = (rows[:, SUMMARY:end_of_path] * scales[:, None]).reshape(count, self.min_frames, 2)
        return Trajectories(info, rows[:, end_of_path:].copy(), centres, rows[:, 6:8].copy(), paths)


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
    extractor = DenseTrajectories(**settings)
    parts = [extractor.push(gray) for gray in gray_frames(source)]
    if (n_frames := len(parts)) < extractor.min_frames:
        raise InputError(f"a trajectory spans {extractor.min_frames} frames, but the video has {n_frames}")
    found = LocalFeatures.join([*parts, extractor.finish()])
    extractor.set_time_shares(found.info, n_frames)
    if not len(found):
        logging.getLogger(__name__).warning("there are no trajectories: the video is too flat or too still")
    return found


def improved_trajectories(source: Source, **settings: Any) -> Trajectories:
    """`dense_trajectories` with the camera's motion removed, and without the tracks that only follow it."""
    return dense_trajectories(source, stabilize=True, **settings)
