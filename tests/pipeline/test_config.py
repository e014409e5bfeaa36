import json

import pytest

from weaklabel.errors import InputError
from weaklabel.pipeline.config import BUILT_IN, Config


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_survives_the_model_files_header(name):
    stored = json.dumps(Config.load(name).to_dict())
    assert json.dumps(Config.parse(json.loads(stored)).to_dict()) == stored


def test_a_file_changes_only_what_it_names(tmp_path):
    (tmp_path / "first.yaml").write_text("learner: {alpha: 1e-2}\nvideo: {short_side: 120}")
    (tmp_path / "second.yaml").write_text("base: first.yaml\nvideo: {frame_rate: 10}")
    expected = Config.load("default").to_dict()
    expected["learner"]["alpha"] = 0.01
    expected["video"] |= {"frame_rate": 10, "short_side": 120}
    assert Config.load(tmp_path / "second.yaml").to_dict() == expected


def test_a_part_of_another_type_starts_afresh():
    config = Config.load({"channels": {"motion": {"features": {"type": "thumbnails"}}}})
    assert config.channels["motion"].features.to_dict() == {"type": "thumbnails"}


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"lerner": {}}, "did you mean 'learner'"),
        ({"learner": {"min_fracton": 1}}, "in learner.*did you mean 'min_fraction'"),
        ({"learner": {"type": "cfr"}}, "did you mean 'crf'"),
        ({"channels": {"motion": {"features": {"max_per_fram": 1}}}}, "did you mean 'max_per_frame'"),
        ({"channels": {"motion": {"use": "actoin"}}}, "channels.motion.use must be"),
        ({"channels": {"motion": None}}, "at least one channel"),
        ({"video": {"short_side": "big"}}, "video.short_side must be int"),
        ({"video": {"frame_rate": 0}}, "frame_rate must be from"),
        ({"video": 3}, "video must be a mapping"),
        ({"base": "defualt"}, "did you mean 'default'"),
    ],
)
def test_a_mistake_is_named(tree, message):
    with pytest.raises(InputError, match=message):
        Config.load(tree)


@pytest.mark.parametrize(("text", "message"), [("a: [", "not valid YAML"), ("base: c.yaml", "its own base")])
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Config.load(tmp_path / "c.yaml")
