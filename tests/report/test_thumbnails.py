import base64
import io

import av
import numpy as np
import pytest
from PIL import Image

from weaklabel.report import thumbnails
from weaklabel.report.thumbnails import Preview, make_preview
from weaklabel.video import probe


def picture(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    """200 seconds whose brightness is the time, with a key frame every 50."""
    path = tmp_path_factory.mktemp("ramp") / "ramp.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 2, width=64, height=48, gop_size=100)
        stream.codec_context.options = {"sc_threshold": "1000000000"}
        for index in range(400):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), index // 2, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def test_stills_show_the_wanted_times(ramp):
    preview = make_preview((ramp, [170, 170.2, 20], 3))
    assert (preview.size, preview.duration) == ((64, 48), 200)
    first, filler, last = (seconds for seconds, _ in preview.stills)
    assert (first, last) == (20, 170)
    assert 70 < filler < 120
    for seconds, url in preview.stills:
        assert picture(url).mean() == pytest.approx(seconds, abs=4)


def test_decoding_stops_at_the_allowance(ramp, monkeypatch):
    monkeypatch.setattr(thumbnails, "MAX_PICTURES", 5)
    ((seconds, url),) = make_preview((ramp, [190], 1)).stills
    assert seconds == 152
    assert picture(url).mean() == pytest.approx(152, abs=4)


def test_unreadable_videos_have_no_stills(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    assert make_preview((str(tmp_path / "text.mp4"), [], 3)) == Preview()
    assert make_preview((str(tmp_path / "gone.mp4"), [], 3)) == Preview()


def test_ordinary_files_are_upright(real_data):
    for path in (real_data / "awkward").iterdir():
        preview, info = make_preview((str(path), [], 2)), probe(path)
        assert preview.size == (info.width, info.height)
        height, width, _ = picture(preview.stills[0][1]).shape
        assert width / height == pytest.approx(info.width / info.height, rel=0.02)
