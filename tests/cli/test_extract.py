import av
import numpy as np
import pytest
from PIL import Image

from tests.features.trajectory_oracles import mover_boxes, scene
from weaklabel.cli import main
from weaklabel.features import dense_trajectories, improved_trajectories

FRAMES = scene(24, 81, 101, pan=(0.6, 0), mover=(-1.5, 1))


def save_video(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "ffv1", 25, width=frames.shape[2], height=frames.shape[1], pix_fmt="gray"
        )
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return str(path)


@pytest.fixture
def video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_video("clip.mkv", FRAMES)


def test_standard_output_has_the_original_layout(video, capsysbinary):
    assert main(["extract", "trajectories", video]) == 0
    found = dense_trajectories(FRAMES)
    layout = "%d\t" + "%f\t" * 39 + "%.7f\t" * 396 + "\n"
    expected = "".join(layout % tuple(row) for row in np.hstack([found.info, found.descriptors]))
    assert len(found) and capsysbinary.readouterr().out.decode() == expected


def test_the_original_flags_are_taken(video):
    flags = [
        "-S",
        "2",
        "-E",
        "20",
        "-L",
        "8",
        "-W",
        "6",
        "-N",
        "24",
        "-s",
        "3",
        "-t",
        "2",
        "-A",
        "2",
        "-I",
        "3",
    ]
    assert main(["extract", "trajectories", video, *flags, "-o", "out.npz"]) == 0
    settings = {"length": 8, "stride": 6, "patch_size": 24, "xy_cells": 3, "t_cells": 2, "scales": 2}
    found = dense_trajectories(FRAMES[2:21], seed_gap=3, **settings)
    found.info[:, 0] += 2
    np.testing.assert_array_equal(np.load("out.npz")["info"], found.info)
    np.testing.assert_array_equal(np.load("out.npz")["descriptors"], found.descriptors)


def test_boxes_are_matched_to_the_chosen_frames(video):
    boxes = mover_boxes(24, 81, 101, (-1.5, 1))
    np.savetxt("people.bb", np.column_stack([np.arange(24), boxes, np.ones(24)]), "%d")
    assert (
        main(["extract", "improved-trajectories", video, "-H", "people.bb", "-S", "4", "-o", "out.npz"]) == 0
    )
    found = improved_trajectories(FRAMES[4:], people=dict(enumerate(boxes[4:])))
    np.testing.assert_array_equal(np.load("out.npz")["descriptors"], found.descriptors)
    assert not np.array_equal(found.descriptors, improved_trajectories(FRAMES[4:]).descriptors)


def test_drawing_alone_prints_nothing(video, capsys):
    assert main(["extract", "trajectories", video, "--draw", "tracks.png"]) == 0
    assert np.ptp(np.asarray(Image.open("tracks.png")), axis=2).any()
    assert not capsys.readouterr().out


def test_a_still_video_is_reported(video, caplog):
    assert main(["extract", "trajectories", save_video("still.mkv", FRAMES[[0] * 16]), "-o", "out.npz"]) == 0
    assert np.load("out.npz")["descriptors"].shape == (0, 426)
    assert "still.mkv has no features" in caplog.text


@pytest.mark.parametrize(
    ("frames", "flags", "message"),
    [
        (FRAMES[:1], [], "need 16 frames, but the video has 1"),
        (FRAMES[:, :20, :20].copy(), [], "20x20 are too small"),
        (FRAMES, ["-S", "30"], "the chosen range has 0"),
        (FRAMES, ["-S", "3", "-E", "2"], "comes before"),
        (FRAMES, ["-L", "0"], "length must be"),
        (FRAMES, ["-o", "out.csv"], "name a .npz or .txt"),
        (FRAMES, ["-o", "clip.mkv"], "one of the inputs"),
        (FRAMES, ["--draw", "missing/a.png"], "no folder"),
        (FRAMES, ["--draw", "a.doc"], "cannot draw"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(video, tmp_path, capsys, frames, flags, message):
    assert main(["extract", "trajectories", save_video(video, frames), "-o", "out.txt", *flags]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [video]
