from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from tests.features.trajectory_oracles import mover_boxes, scene
from weaklabel.cli import main
from weaklabel.features import dense_trajectories, hog3d, improved_trajectories, stip

FRAMES = scene(24, 81, 101, pan=(0.6, 0), mover=(-1.5, 1))


def extract(words):
    return main(["extract", *words.split()])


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
    assert extract(f"trajectories {video} -S 2 -E 20 -L 8 -W 6 -N 24 -s 3 -t 2 -A 2 -I 3 -o out.npz") == 0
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


@pytest.mark.parametrize("extractor", ["trajectories", "hog3d", "stip -det dense"])
def test_drawing_alone_prints_nothing(video, capsys, extractor):
    assert extract(f"{extractor} {video} --draw tracks.png") == 0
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


def assert_text_holds(path, found):
    expected = np.hstack([found.info, found.descriptors])
    assert len(found)
    np.testing.assert_allclose(np.loadtxt(path, delimiter=" ", ndmin=2), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (
            "--xy-stride 16 --t-stride 5 --xy-max-scale 1.5",
            {"xy_stride": 16, "t_stride": 5, "xy_max_scale": 1.5},
        ),
        (
            "--kth-optimized --norm-global --xy-stride 20",
            {
                "xy_stride": 20,
                "t_stride": 2,
                "xy_cells": 5,
                "t_cells": 4,
                "bins": "icosahedron",
                "norm": "global",
            },
        ),
        ("--bins dodecahedron --full-orientation", {"bins": "dodecahedron", "full_orientation": True}),
    ],
)
def test_hog3d_text(video, flags, settings):
    assert extract(f"hog3d {video} {flags} -o out.txt") == 0
    assert_text_holds("out.txt", hog3d(FRAMES, **settings))


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("-p", "\ufeff# x y t sigma tau\r\n50 40 12 1 1\r\n\r\n"),
        ("-q", "38, 28, 2, 24, 24, 20"),
        ("-t", "2\t38\t28\t24\t24\n22\t38\t28\t24\t24\n"),
    ],
)
@pytest.mark.parametrize("first", [0, 2])
def test_hog3d_files_count_frames_from_the_start_of_the_video(video, flag, text, first):
    Path("places").write_text(text, newline="")
    assert extract(f"hog3d {video} {flag} places -S {first} -o out.txt") == 0
    (row,), found = np.loadtxt("out.txt", ndmin=2), hog3d(FRAMES, points=[[50, 40, 12, 1, 1]])
    assert row[:3].tolist() == [50, 40, 12]
    np.testing.assert_allclose(row[8:], found.descriptors[0], atol=1e-6)


def test_stip_takes_the_original_flags(video):
    flags = "-det harris3d -dscr hog -nplev 1 -plev0 0 -kparam 1e-5 -thresh 1e-15 -border 3 -szf 5 -tszf 3"
    assert extract(f"stip {video} {flags} -vis no -o out.txt") == 0
    settings = {"k": 1e-5, "threshold": 1e-15, "border": 3, "patch_size": 5, "patch_length": 3}
    assert_text_holds("out.txt", stip(FRAMES, descriptor="hog", levels=1, **settings))
    header = "# point-type y-norm x-norm t-norm y x t sigma2 tau2 dscr-hog(72)\n# clip\n5 0."
    assert Path("out.txt").read_text().startswith(header)


def test_stip_goes_through_a_list_past_a_bad_video(video, caplog):
    Path("videos").mkdir()
    save_video("videos/take 1.mkv", FRAMES)
    Path("list.txt").write_text("take 1\nmissing\ntake 1 4 20\n")
    assert extract("stip -i list.txt -vpath videos/ -ext .mkv -det dense -o out.txt") == 1
    assert "missing.mkv: no such file" in caplog.text
    _, *parts = Path("out.txt").read_text().split("# take 1\n")
    for part, (first, last) in zip(parts, [(0, 23), (4, 20)], strict=True):
        found = stip(FRAMES[first : last + 1], detector="dense")
        found.info[:, 6] += first
        assert_text_holds(part.splitlines(), found)


def test_stip_describes_the_points_of_an_earlier_run(video):
    Path("points").mkdir()
    assert extract(f"stip {video} -det dense -dscr hog -S 2 -o points/clip.txt") == 0
    assert extract(f"stip {video} -fpath points -dscr hog -S 2 -o out.txt") == 0
    assert Path("out.txt").read_text() == Path("points/clip.txt").read_text()


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        ("hog3d clip.mkv -p in.txt", "1 2 3 4 5\n1,5 2 3 4 5\n", "line 2: expected the 5 numbers"),
        ("hog3d clip.mkv -q in.txt", "# none\n", "lists nothing"),
        ("hog3d clip.mkv -p in.txt -o in.txt", "50 40 12 1 1", "one of the inputs"),
        ("hog3d clip.mkv -E 9", "", "need 23 frames, but the chosen range has 10"),
        ("stip -i in.txt -ext .mkv -o out.npz", "clip\nclip", "several videos"),
        ("stip -i in.txt -ext .mkv -o in.txt", "clip", "one of the inputs"),
        ("stip -i in.txt -o out.txt", "a\nb", "none of the listed"),
        ("stip clip.mkv -fpath .", "", "cannot read clip.txt"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_is_written(video, tmp_path, capsys, words, text, message):
    Path("in.txt").write_text(text)
    assert extract(words) == 2
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 2 and Path("in.txt").read_text() == text
