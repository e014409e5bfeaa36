import numpy as np

from weaklabel.datatypes import Segment
from weaklabel.tracklets import draw_segments
from weaklabel.tracklets.drawing import draw_frame
from weaklabel.video import probe, read_frames
from weaklabel.video.writer import write_video


def test_a_box_is_drawn_where_and_when_its_segment_says(tmp_path):
    write_video(tmp_path / "in.mp4", np.zeros((30, 120, 160, 3), np.uint8), 10)
    boxes = np.array([[1, 20, 40, 60, 100], [2, 60, 40, 100, 100]], float)
    draw_segments(tmp_path / "in.mp4", [Segment("in.mp4", "hop", 1, 2, boxes=boxes)], tmp_path / "out.mp4")
    lit = np.array([frame.gray > 80 for frame in read_frames(tmp_path / "out.mp4")])
    assert lit.any(axis=(1, 2)).tolist() == [False] * 10 + [True] * 10 + [False] * 10
    assert np.flatnonzero(lit[15, 70]).tolist() == [40, 80]
    assert lit[15, 30:40, 40:55].any()


def test_names_without_boxes_stack_in_the_corner():
    def depth(*tags):
        drawn = draw_frame(np.zeros((120, 160, 3), np.uint8), 0, [Segment("v", tag, 0, 1) for tag in tags])
        return drawn[:, 0].any(axis=1).sum()

    assert depth("one", "two\nlines, 跳") == 2 * depth("one") > 0


def test_a_rotated_video_is_copied_as_it_is_displayed(real_data, tmp_path):
    video = next(path for path in (real_data / "awkward").iterdir() if "rotat" in path.name)
    draw_segments(video, [], tmp_path / "out.mp4")
    original, copy = probe(video), probe(tmp_path / "out.mp4")
    assert (copy.width, copy.height) == (original.width, original.height)
