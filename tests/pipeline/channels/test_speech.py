import shutil

import numpy as np
import pytest
from PIL import Image

from benchmarks import media
from tests.pipeline.channels.scanning import scanned
from weaklabel.errors import InputError
from weaklabel.pipeline.channels.speech import Speech, Transcriber
from weaklabel.pipeline.channels.words import word_features

pytest.importorskip("transformers")
pytest.importorskip("silero_vad")
MODEL, BLANK = "openai/whisper-tiny", Image.new("L", (32, 32))


def times_of(word, found):
    return found.seconds[found.values @ word_features(np.zeros(1), [word]).values[0] > 0]


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_words_keep_their_times_across_windows(tmp_path):
    sound = np.zeros(34 * 16000)
    for start, text in ((3, "Happy birthday to you"), (29, "Open the window and sit at the table")):
        said = media.speak(text)
        sound[start * 16000 :][: len(said)] = said
    found = scanned(Speech(model=MODEL, language="en"), media.still(tmp_path / "a.mkv", BLANK, 34, sound))
    assert times_of("birthday", found) == pytest.approx([3.6], abs=0.5)
    assert times_of("window", found) == pytest.approx([29.8], abs=0.5)
    assert times_of("table", found) == pytest.approx([31.2], abs=0.5)


def test_silence_tones_and_noise_give_no_words(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 32000)
    sound = np.concatenate([0 * noise, 0.3 * media.tone(440, 2), noise])
    assert not len(scanned(Speech(model=MODEL), media.still(tmp_path / "a.mkv", BLANK, 6, sound)))


def test_a_video_without_sound_needs_no_model(tmp_path):
    assert not len(scanned(Speech(model=str(tmp_path)), media.still(tmp_path / "a.mkv", BLANK)))


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="language code"):
        Transcriber(MODEL, "english")
