import numpy as np
import pytest

import weaklabel
from weaklabel.errors import ModelFileError
from weaklabel.files import model


def damaged(content, random):
    content = bytearray(content)
    # The zip's directory is a small target at the end, and matters most.
    place = (
        random.integers(len(content)) if random.random() < 0.5 else len(content) - random.integers(1, 4000)
    )
    length = random.integers(1, 40)
    match random.integers(5):
        case 0:
            content[place] ^= 1 << random.integers(8)
        case 1:
            content[place : place + length] = random.bytes(length)
        case 2:
            content[place : place + length] = bytes(length)
        case 3:
            del content[place : place + length]
        case 4:
            del content[place:]
    return content


def test_a_thousand_damaged_files_give_an_error_or_the_original_scores(tagger, model_file, clips, tmp_path):
    video, content, path = clips[1].videos[:1], model_file.read_bytes(), tmp_path / "damaged.weaklabel"
    expected, refused = tagger.predict_proba(video), 0
    for seed in range(1000):
        path.write_bytes(damaged(content, np.random.default_rng(seed)))
        try:
            loaded = weaklabel.load(path, n_jobs=1)
        except ModelFileError as error:
            refused += "damaged.weaklabel" in str(error)
        else:
            assert np.array_equal(loaded.predict_proba(video), expected)
    assert refused > 800


def test_an_array_of_the_wrong_shape_is_found_on_loading(model_file, tmp_path):
    header, arrays = model.read_model(model_file)
    for name in ["training_labels", "predictor/calibration/slopes", "featurizer/encoders/motion/axes"]:
        model.write_model(tmp_path / "m", header, arrays | {name: arrays[name][:-1]})
        with pytest.raises(ModelFileError, match="do not fit together"):
            weaklabel.load(tmp_path / "m")


@pytest.mark.parametrize(("constant", "message"), [("FORMAT", "upgrade"), ("MAX_BYTES", "past the limit")])
def test_a_newer_or_oversized_file_is_refused(model_file, monkeypatch, constant, message):
    monkeypatch.setattr(model, constant, 0)
    with pytest.raises(ModelFileError, match=message):
        weaklabel.load(model_file)


def test_a_pickle_is_never_opened(tmp_path):
    np.savez(tmp_path / "m.npz", header=np.array([print], object))
    with pytest.raises(ModelFileError, match="allow_pickle"):
        weaklabel.load(tmp_path / "m.npz")


def test_a_failed_save_keeps_the_earlier_model(tmp_path):
    (path := tmp_path / "m").write_text("earlier")
    with pytest.raises(ValueError, match="pickle"):
        model.write_model(path, {}, {"a": np.array([print], object)})
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("m", "earlier")]
