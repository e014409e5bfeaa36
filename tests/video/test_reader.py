import os
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.clips import flat_frames, noise_frames, write_clip
from weaklabel.errors import VideoError
from weaklabel.video import SAMPLE_RATE, Sound, probe, read_frames, read_video, reader


@pytest.mark.parametrize("rate", [10, 25, 30, 60])
def test_each_tick_gets_the_nearest_picture(tmp_path, rate):
    path = write_clip(tmp_path / "a.mp4", flat_frames(np.arange(2 * rate) * 120 // rate), rate=rate)
    frames = list(read_frames(path, frame_rate=25))
    assert [frame.seconds for frame in frames] == [tick / 25 for tick in range(50)]
    nearest = np.minimum(np.arange(50) / 25, 2 - 1 / rate) * 120
    assert np.abs([frame.gray.mean() for frame in frames] - nearest).max() <= 60 / rate + 2


def test_a_variable_rate_follows_the_timestamps(tmp_path):
    path = write_clip(tmp_path / "a.mkv", flat_frames([0, 50, 100, 150]), times=[5, 5.1, 6.1, 6.2])
    assert [frame.seconds for frame in read_frames(path)] == pytest.approx([0, 0.1, 1.1, 1.2])
    levels = [round(frame.gray.mean() / 50) for frame in read_frames(path, frame_rate=4)]
    assert levels == [0, 1, 1, 2, 2]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring_are_applied(tmp_path, turns, mirrored):
    stored = np.zeros((48, 64), np.uint8)
    stored[:16, :16] = 255
    path = write_clip(
        tmp_path / "a.mp4", [stored], configure=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    (frame,) = read_frames(path)
    assert np.array_equal(frame.gray > 128, shown > 128)
    assert np.array_equal(frame.rgb()[..., 1] > 128, shown > 128)
    assert frame.display_size == (probe(path).width, probe(path).height) == shown.shape[::-1]


def test_stretched_pixels_are_made_square(tmp_path):
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = write_clip(tmp_path / "a.mp4", flat_frames([9]), configure=stretch)
    assert next(read_frames(path, short_side=96)).gray.shape == (96, 192)


def test_sound_comes_with_its_times(tmp_path):
    tone = np.sin(np.arange(SAMPLE_RATE) / 5)
    path = write_clip(tmp_path / "a.mkv", flat_frames(range(25)), sound=tone)
    runs = [part for part in read_video(path, sound=True) if isinstance(part, Sound)]
    assert runs[0].seconds == 0
    np.testing.assert_allclose(np.concatenate([run.samples for run in runs]), tone, atol=1e-6)


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_a_truncated_file_is_an_error(tmp_path, extension):
    options = {"movflags": "faststart"} if extension == "mp4" else {}
    path = Path(write_clip(tmp_path / f"cut.{extension}", noise_frames(100), options=options))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(VideoError, match=r"cut\....: (truncated|damaged)"):
        list(read_frames(path))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "not a video"),
        (lambda path: path.write_text("words " * 99), "not a video"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_what_is_not_a_video_is_named(tmp_path, make, cause):
    make(tmp_path / "bad.mp4")
    with pytest.raises(VideoError, match=rf"bad\.mp4: .*{cause}"):
        list(read_frames(tmp_path / "bad.mp4"))


def test_a_playlist_cannot_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("other.mp4", flat_frames([1, 2]))
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(VideoError):
        list(read_frames("list.mp4"))


def test_any_name_is_a_local_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(write_clip("a.mp4", flat_frames([1, 2])), "concat:видео %d.mp4")
    assert len(list(read_frames("concat:видео %d.mp4"))) == 2


@pytest.mark.parametrize("limit", ["MAX_PIXELS", "MAX_SECONDS"])
def test_limits_are_checked_before_decoding(tmp_path, monkeypatch, limit):
    path = write_clip(tmp_path / "a.mp4", flat_frames(range(50)))
    monkeypatch.setattr(reader, limit, 1)
    with pytest.raises(VideoError, match="limit"):
        next(read_frames(path))


def test_awkward_files_read_to_their_end(real_data):
    paths = list((real_data / "awkward").iterdir())
    assert paths
    for path in paths:
        shapes = [frame.gray.shape for frame in read_frames(path, frame_rate=25, short_side=120)]
        assert len(shapes) / 25 == pytest.approx(probe(path).duration, abs=0.55)
        assert {min(shape) for shape in shapes} == {120}
