import numpy as np

from weaklabel.video import read_frames
from weaklabel.video.exposure import brightened
from weaklabel.video.writer import write_video

RAMP = np.broadcast_to(np.linspace(0, 240, 96)[None, :, None], (64, 96, 3))


def brightened_frames(path, gains):
    write_video(path, [(RAMP * gain).astype(np.uint8) for gain in gains], 25)
    return list(read_frames(path)), list(brightened(read_frames(path)))


def test_only_dark_frames_change_and_from_the_first_dark_one(tmp_path):
    stored, shown = brightened_frames(tmp_path / "a.mp4", [1, 0.1, 1, 0])
    for ordinary in (0, 2):
        np.testing.assert_array_equal(shown[ordinary].gray, stored[ordinary].gray)
    assert stored[1].gray.mean() < 15
    assert 80 < shown[1].gray.mean() < 130
    assert abs(shown[1].rgb().mean() - shown[1].gray.mean()) < 12
    assert shown[3].gray.mean() < 20


def test_a_small_change_of_light_keeps_the_curve(tmp_path):
    stored, shown = brightened_frames(tmp_path / "a.mp4", [0.3, 0.34])
    gains = [after.gray.mean() / before.gray.mean() for before, after in zip(stored, shown, strict=True)]
    assert gains[0] > 2
    assert abs(gains[1] - gains[0]) < 0.03
