"""The words on screen, read by RapidOCR. Needs the `ocr` extra."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.extras import check_installed, require
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.channels.sampling import SampledScan
from weaklabel.pipeline.channels.words import split_words, word_features
from weaklabel.pipeline.settings import require_positive
from weaklabel.video import Frame

MIN_CONFIDENCE = 0.8
_loading = threading.Lock()


@cache
def _engine() -> Any:
    require("cv2", extra="ocr").setNumThreads(1)
    settings = {
        "Global.use_cls": False,  # Frames are upright.
        "Global.log_level": "error",
        "Global.text_score": MIN_CONFIDENCE,
        "Det.limit_side_len": 32,  # By default it enlarges pictures to 736 pixels, at several times the cost.
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    }
    return require("rapidocr", extra="ocr").RapidOCR(params=settings)


def read_words(rgb: np.ndarray) -> list[str]:
    """The words in a picture. A lone character is left out: wheels, poles and windows pass for those."""
    with _loading:
        engine = _engine()
    lines = engine(np.ascontiguousarray(rgb[..., ::-1])).txts or ()
    return [word for line in lines if len(line.strip()) > 1 for word in split_words(line)]


class ScreenText(Channel):
    """Titles, subtitles and signs.

    Args:
        interval: Seconds between frames.
        short_side: Larger frames shrink to this. Small print needs more.
    """

    bulky = True

    def __init__(self, *, interval: float = 1.0, short_side: int = 360) -> None:
        require_positive(interval=interval, short_side=short_side)
        check_installed("rapidocr", "onnxruntime", extra="ocr")
        self._interval, self._short_side = interval, short_side

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return SampledScan(self._read, self._interval, frame_rate)

    def _read(self, frame: Frame) -> TimedFeatures:
        words = read_words(frame.rgb(min(self._short_side, *frame.display_size)))
        return word_features(np.full(len(words), frame.seconds), words)
