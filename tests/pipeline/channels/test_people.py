import pytest

from weaklabel.datasets import make_action_videos
from weaklabel.errors import InputError
from weaklabel.pipeline.channels.boxes import People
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


def test_a_detector_from_a_folder_sees_one_frame_a_segment(tmp_path):
    [video] = make_action_videos(tmp_path, 1, seconds=2, frame_rate=10).videos
    scan = People(model=save_detector(tmp_path, ["Person"]), short_side=32, min_score=0).scan(video, 10)
    found = [boxes for boxes in map(scan.see, read_frames(video)) if boxes is not None]
    assert [boxes.seconds[0] for boxes in found] == pytest.approx([0.2, 0.7, 1.2, 1.7])


def test_unusable_detectors_are_refused(tmp_path):
    problems = {
        "of its weights": save_detector(tmp_path / "a", ["person"], without="bbox_predictor"),
        "no class named 'person'": save_detector(tmp_path / "b", ["cat"]),
        "cannot load": str(tmp_path),
    }
    for message, model in problems.items():
        with pytest.raises(InputError, match=message):
            People(model=model).scan(tmp_path, 25)


def test_the_default_detector_finds_both_people(real_data):
    video = real_data / "interactions" / "0_1_4.mp4"
    left, right = sorted(People(interval=0.01).scan(video, 25).see(next(read_frames(video))).places[:, 0])
    assert left < 0.4 < 0.7 < right
