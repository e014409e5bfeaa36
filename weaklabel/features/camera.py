"""Cancelling the camera's motion between two frames (Wang and Schmid, ICCV 2013)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from weaklabel import extras
from weaklabel.errors import InputError
from weaklabel.features.checks import whole

MAX_CORNERS, CORNER_QUALITY, CORNER_SPACING = 1000, 0.001, 3
MIN_MATCHES, MIN_INLIERS, TOLERANCE_PIXELS = 51, 26, 1.0
BORDER = 5

People = Mapping[int, ArrayLike]


def _checked_boxes(people: People) -> dict[int, np.ndarray]:
    expected = "people must map frame numbers to rows of left, top, right, bottom"
    if not isinstance(people, Mapping):
        raise InputError(f"{expected}, not be a {type(people).__name__}")
    checked = {}
    for frame, rows in people.items():
        try:
            boxes = np.array(rows, np.float64, ndmin=2)
        except (TypeError, ValueError) as error:
            raise InputError(f"{expected}; frame {frame}: {error}") from None
        if not boxes.size:
            continue
        if boxes.shape[1:] != (4,) or not np.isfinite(boxes).all() or (boxes[:, 2:] < boxes[:, :2]).any():
            raise InputError(f"{expected}; frame {frame} has {boxes.tolist()}")
        checked[whole("a frame number in people", frame, 0)] = boxes
    return checked


class Steadier:
    """Warps a frame onto the one before it, by a homography fitted to corners outside people's boxes."""

    def __init__(self, people: People) -> None:
        self._cv2 = extras.require("cv2", extra="opencv")
        self._people = _checked_boxes(people)

    def steady(self, before: np.ndarray, after: np.ndarray, homography: np.ndarray) -> np.ndarray:
        """`after` as the camera of `before` would have seen it."""
        cv2 = self._cv2
        size, flags = after.shape[::-1], cv2.WARP_INVERSE_MAP
        steadied = cv2.warpPerspective(after, homography, size, flags=flags | cv2.INTER_LINEAR)
        # What the warp takes from near or past the border is unknown, so it is shown as not having moved.
        interior = np.zeros_like(after)
        interior[BORDER:-BORDER, BORDER:-BORDER] = 1
        known = cv2.warpPerspective(interior, homography, size, flags=flags | cv2.INTER_NEAREST)
        return cv2.copyTo(steadied, known, before.copy())

    def homography(self, strengths: np.ndarray, flow: np.ndarray, frame: int) -> np.ndarray:
        """The camera's motion out of frame number `frame`, from its corner `strengths` and `flow`."""
        cv2 = self._cv2
        y, x = self._corners(strengths, frame)
        if len(x) < MIN_MATCHES:
            return np.eye(3)
        corners = np.column_stack([x, y]).astype(np.float32)
        found, inliers = cv2.findHomography(corners, corners + flow[y, :, x], cv2.USAC_FAST, TOLERANCE_PIXELS)
        return np.eye(3) if found is None or np.count_nonzero(inliers) < MIN_INLIERS else found

    def _corners(self, strengths: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the strongest local maxima."""
        boxes = self._people.get(frame, np.empty((0, 4)))
        for left, top, right, bottom in np.rint(boxes.clip(0, max(strengths.shape))).astype(int):
            strengths[top:bottom, left:right] = 0
        best_nearby = self._cv2.dilate(strengths, np.ones((2 * CORNER_SPACING - 1,) * 2, np.uint8))
        is_peak = (strengths == best_nearby) & (strengths > CORNER_QUALITY * best_nearby.max())
        peaks = np.flatnonzero(is_peak)
        strongest = np.argsort(-best_nearby.ravel()[peaks], kind="stable")[:MAX_CORNERS]
        return np.divmod(peaks[strongest], strengths.shape[1])
