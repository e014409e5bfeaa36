"""Features that the user computed elsewhere: a `.npy` file for each video, with a row for each snippet."""

from math import ceil
from pathlib import Path

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError, VideoError
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.settings import require_positive
from weaklabel.video import Frame

# Rows that are further apart are repeated, so that no short instance falls between two.
MAX_SPACING = 0.5


def _open_rows(path: Path) -> np.ndarray:
    try:
        rows = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise VideoError(f"{path}: not a .npy array of numbers ({error})") from error
    if rows.ndim != 2 or not rows.shape[1] or rows.dtype.kind not in "biuf":
        raise VideoError(f"{path}: expected snippets x features of numbers, not {rows.dtype} {rows.shape}")
    return rows


class _ArrayScan(Scan):
    def __init__(self, path: Path, step: float, length: float, frame_rate: float) -> None:
        self._path, self._step, self._length, self._frame_rate = path, step, length, frame_rate
        self._rows = _open_rows(path)
        repeats = ceil(step / MAX_SPACING)
        self._seconds = (length - step) / 2 + (np.arange(len(self._rows) * repeats) + 0.5) * step / repeats
        self._row_numbers = np.arange(len(self._seconds)) // repeats
        self._given, self._duration = 0, 0.0

    def see(self, frame: Frame) -> TimedFeatures | None:
        self._duration = (frame.index + 1) / self._frame_rate
        return self._until(self._duration)

    def finish(self) -> TimedFeatures | None:
        covered = (len(self._rows) - 1) * self._step + self._length
        # Extractors drop or pad their last windows, so only a clear difference counts.
        if abs(covered - self._duration) > self._length + self._step + 0.01 * self._duration:
            raise VideoError(
                f"{self._path}: {len(self._rows)} rows, one every {self._step:g} s, cover {covered:.1f} s, "
                f"but the video lasts {self._duration:.1f} s; check the channel's `step` and `length`"
            )
        return self._until(np.inf)

    def _until(self, seconds: float) -> TimedFeatures | None:
        due = slice(self._given, int(np.searchsorted(self._seconds, seconds)))
        if due.start == due.stop:
            return None
        self._given = due.stop
        values = np.asarray(self._rows[self._row_numbers[due]], np.float32)
        if not np.isfinite(values).all():
            raise VideoError(f"{self._path}: it holds NaN or infinite values")
        return TimedFeatures.unplaced(self._seconds[due], values)


class NpyFiles(Channel):
    """Row i describes `length` seconds from i x `step`.

    Args:
        path: The file, from the video's folder. `{name}` is the video's name, and `{stem}` lacks the suffix.
        step: Seconds between rows.
        length: By default, `step`.
    """

    def __init__(self, *, path: str = "{stem}.npy", step: float = 0.5, length: float | None = None) -> None:
        self._path, self._step, self._length = path, step, step if length is None else length
        require_positive(step=step, length=self._length)
        if "{stem}" not in path and "{name}" not in path:
            raise InputError(f"path needs {{stem}} or {{name}}, to give each video its own file: {path!r}")

    def side_files(self, video: Path) -> list[Path]:
        name = self._path.replace("{stem}", video.stem).replace("{name}", video.name)
        return [video.parent / name]

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return _ArrayScan(self.side_files(video)[0], self._step, self._length, frame_rate)
