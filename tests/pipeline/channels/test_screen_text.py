import numpy as np
import pytest

from benchmarks import media
from tests.clips import write_clip
from tests.pipeline.channels.scanning import scanned
from weaklabel.pipeline.channels.screen_text import ScreenText
from weaklabel.pipeline.channels.words import word_features

pytest.importorskip("rapidocr")


def test_words_are_read_while_they_are_shown(tmp_path):
    random = np.random.default_rng(0)
    title, plain = media.caption("Our\nWedding", random), media.shapes(40, random)
    video = write_clip(tmp_path / "a.mkv", [np.asarray(plain)] * 25 + [np.asarray(title)] * 25)
    found = scanned(ScreenText(), video)
    assert found.seconds.tolist() == [1.48, 1.48]
    np.testing.assert_array_equal(found.values, word_features(found.seconds, ["our", "wedding"]).values)
