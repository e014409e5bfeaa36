import numpy as np
import pytest

from weaklabel.errors import InputError
from weaklabel.tracklets import PersonDetector
from weaklabel.video import read_frames

transformers = pytest.importorskip("transformers")
pytest.importorskip("timm")


def save_detector(folder, names, without=None):
    """A tiny detector with random weights."""
    config = transformers.YolosConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8, image_size=[32, 32]
    )
    config.id2label = dict(enumerate(names))
    model = transformers.YolosForObjectDetection(config)
    weights = {name: value for name, value in model.state_dict().items() if not (without and without in name)}
    model.save_pretrained(folder, state_dict=weights)
    transformers.YolosImageProcessor().save_pretrained(folder)
    return str(folder)


def test_a_detector_loads_from_a_folder(tmp_path):
    found = PersonDetector(save_detector(tmp_path, ["Person"])).detect(
        np.zeros((32, 48, 3), np.uint8), 2.0, 0
    )
    assert len(found)
    assert (found.seconds == 2).all()
    assert ((found.values[:, :4] >= 0) & (found.values[:, :4] <= 1)).all()


def test_unusable_detectors_are_refused(tmp_path):
    with pytest.raises(InputError, match="would be random"):
        PersonDetector(save_detector(tmp_path / "a", ["person"], without="bbox_predictor"))
    with pytest.raises(InputError, match="no class named 'person'"):
        PersonDetector(save_detector(tmp_path / "b", ["cat"]))
    with pytest.raises(InputError, match="cannot load"):
        PersonDetector(str(tmp_path))


def test_the_default_detector_finds_both_people(real_data):
    frame = next(read_frames(real_data / "interactions" / "0_1_4.mp4"))
    left, right = sorted(PersonDetector().detect(frame.rgb(240)).places[:, 0])
    assert left < 0.4 < 0.7 < right
