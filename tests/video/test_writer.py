import av
import numpy as np
import pytest

from weaklabel.errors import InputError
from weaklabel.video import probe, read_frames
from weaklabel.video.writer import write_video


def test_frames_come_back_with_their_colours_and_times(tmp_path):
    colours = [(200, 30, 30), (30, 200, 30), (30, 30, 200), (255, 255, 255)]
    path = tmp_path / "a:b é.mp4"
    write_video(path, (np.full((48, 64, 3), colour, np.uint8) for colour in colours), 30000 / 1001)
    frames = list(read_frames(path))
    np.testing.assert_allclose([frame.rgb().mean((0, 1)) for frame in frames], colours, atol=4)
    np.testing.assert_allclose([frame.seconds for frame in frames], np.arange(4) * 1001 / 30000)


def test_odd_sizes_grow_into_a_file_that_browsers_play(tmp_path):
    path = tmp_path / "odd.mp4"
    write_video(path, np.zeros((3, 33, 45, 3), np.uint8), 10)
    assert (probe(path).width, probe(path).height) == (46, 34)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    ("name", "frames", "message"),
    [
        ("a.mp4", [], "no frames"),
        ("a.mp4", [np.zeros((8, 8, 3))], "float64"),
        ("a.mp4", [np.zeros((8, 8, 3), np.uint8), np.zeros((8, 10, 3), np.uint8)], "frame 1"),
        ("missing/a.mp4", [np.zeros((8, 8, 3), np.uint8)], "cannot write"),
    ],
)
def test_bad_input_is_named(tmp_path, name, frames, message):
    with pytest.raises(InputError, match=message):
        write_video(tmp_path / name, frames, 25)
