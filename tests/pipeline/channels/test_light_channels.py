import subprocess
import sys
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks import media
from tests.clips import flat_frames, write_clip
from tests.pipeline.channels.scanning import scanned
from weaklabel import VideoTagger, extras
from weaklabel.errors import InputError, MissingExtraError, VideoError
from weaklabel.files.cache import Cache
from weaklabel.pipeline import registry
from weaklabel.pipeline.channels.arrays import NpyFiles
from weaklabel.pipeline.channels.boxes import Tracks
from weaklabel.pipeline.channels.mfcc import Mfcc
from weaklabel.pipeline.channels.sampling import SampledScan
from weaklabel.pipeline.channels.sift import Sift
from weaklabel.pipeline.channels.words import split_words, word_features
from weaklabel.pipeline.config import VideoConfig
from weaklabel.pipeline.settings import Part
from weaklabel.pipeline.store import FeatureStore
from weaklabel.video import Sound

BLANK = Image.new("L", (64, 48), 100)


@pytest.mark.parametrize("channel", ["hog3d", "sift", "mfcc", "npy"])
def test_a_channel_alone_separates_its_classes(channel, tmp_path):
    tagger = VideoTagger(media.alone(channel)).fit(*media.make_classes(channel, tmp_path, 12, 0))
    videos, _ = media.make_classes(channel, tmp_path, 3, 1)
    assert tagger.predict_proba(videos).argmax(axis=1).tolist() == [0, 1, 2]


def test_one_decode_feeds_all_channels_and_none_is_needed_again(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    video = media.still(tmp_path / "a.mkv", media.shapes(3, random), sound=media.tone(440, 2))
    np.save(tmp_path / "a.npy", np.ones((4, 3)))
    (tmp_path / "a.txt").write_text("1,1,5,5,20,40,1")
    names = ["trajectories", "hog3d", "sift", "mfcc", "npy", "tracks"]
    store = FeatureStore(VideoConfig(), {name: Part.parse(name, registry.CHANNELS, name) for name in names})
    opened, open_video = [], av.open
    monkeypatch.setattr(av, "open", lambda *given, **named: opened.append(1) or open_video(*given, **named))
    [fresh], [cached] = (list(store.passages(video, names, Cache(tmp_path / "cache"))) for _ in range(2))
    assert len(opened) == 1
    for name in names[1:]:
        assert len(fresh.features[name])
        np.testing.assert_array_equal(fresh.features[name].values, cached.features[name].values)


@pytest.mark.parametrize(
    ("channel", "extra"),
    {
        "sift": "opencv",
        "mfcc": "sound",
        "speech": "speech",
        "text": "ocr",
        "embeddings": "deep",
        "people": "detector",
    }.items(),
)
def test_a_missing_extra_is_named_before_any_work(channel, extra, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    for module in ("cv2", "kaldi_native_fbank", "torch", "timm", "rapidocr"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"pip install .*\[{extra}\]"):
        Part.parse(channel, registry.CHANNELS, channel).build()


def test_reading_a_configuration_imports_no_extra():
    code = (
        "import sys, weaklabel; weaklabel.VideoTagger('paper-crf'); weaklabel.VideoTagger('deep');"
        "assert not {'torch', 'transformers', 'onnxruntime', 'rapidocr', 'cv2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.integers(1, 200), st.floats(0.001, 10))
def test_sampling_takes_a_frame_an_interval_and_never_none(n_frames, interval):
    taken = []
    scan = SampledScan(lambda frame: taken.append(frame.index), interval, 25)
    for index in range(n_frames):
        scan.see(SimpleNamespace(index=index))
    scan.finish()
    apart = max(1, 25 * interval)
    assert abs(len(taken) - n_frames / apart) <= 1 <= len(taken)
    assert (np.abs(np.diff(taken) - apart) <= 1).all()


def test_sift_points_lie_on_what_is_drawn(tmp_path):
    picture = Image.new("L", (320, 120), 100)
    assert not len(scanned(Sift(), media.still(tmp_path / "flat.mkv", picture)))
    picture.paste(255, (230, 20, 250, 40))
    found = scanned(Sift(), media.still(tmp_path / "square.mkv", picture))
    assert set(found.seconds) == {0.48, 1.48}
    np.testing.assert_allclose(found.places[:, :2] - [0.75, 0.25], 0, atol=0.09)


def test_mfcc_times_sound_and_skips_silence(tmp_path):
    sound = np.concatenate([0 * media.tone(440, 1), media.tone(440, 0.5), 0 * media.tone(440, 0.5)])
    found = scanned(Mfcc(), media.still(tmp_path / "beep.mkv", BLANK, sound=sound))
    assert found.seconds[[0, -1]] == pytest.approx([1, 1.5], abs=0.015)
    assert not len(scanned(Mfcc(), media.still(tmp_path / "mute.mkv", BLANK)))


@given(st.integers(1, 3000))
def test_mfcc_does_not_depend_on_how_sound_is_cut_up(run):
    samples = np.random.default_rng(0).normal(0, 0.1, 3000).astype(np.float32)
    whole, scan = Mfcc().scan(None, 25).hear(Sound(2, samples)), Mfcc().scan(None, 25)
    parts = [scan.hear(Sound(2 + at / 16000, samples[at : at + run])) for at in range(0, 3000, run)]
    pieces = whole.join([part for part in parts if part is not None])
    np.testing.assert_array_equal(pieces.values, whole.values)
    np.testing.assert_allclose(pieces.seconds, whole.seconds)


def test_npy_rows_cover_their_own_seconds(tmp_path):
    video = media.still(tmp_path / "a.b.mkv", BLANK, 4)
    np.save(tmp_path / "a.b.mkv-i3d.npy", np.asfortranarray([[1, 2], [3, 4], [5, 6]], ">f2"))
    found = scanned(NpyFiles(path="{name}-i3d.npy", step=1, length=2), video)
    assert found.seconds.tolist() == [0.75, 1.25, 1.75, 2.25, 2.75, 3.25]
    assert found.values[:, 0].tolist() == [1, 1, 3, 3, 5, 5]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ones((40, 2)), "cover 20.0 s, but the video lasts 2.0 s"),
        (np.ones(4), "snippets x features"),
        (np.full((4, 2), np.nan), "NaN"),
        (np.full((4, 2), "a"), "of numbers"),
        (np.full((4, 2), None), "not a .npy array of numbers"),
        (None, "No such file"),
    ],
)
def test_unusable_npy_files_are_refused(rows, message, tmp_path):
    if rows is not None:
        np.save(tmp_path / "a.npy", rows)
    with pytest.raises(VideoError, match=message):
        scanned(NpyFiles(), media.still(tmp_path / "a.mkv", BLANK))


def test_one_npy_file_cannot_serve_all_videos():
    with pytest.raises(InputError, match="its own file"):
        NpyFiles(path="features.npy")


@pytest.mark.parametrize(("rate", "every"), [(10, 1), (25, 1), (60, 1), (60, 7)])
def test_tracks_keep_their_times_at_any_frame_rate(rate, every, tmp_path):
    video = write_clip(tmp_path / "a.mp4", flat_frames([90] * rate), rate=rate)
    rows = [(frame + 1, 1, 32 * frame / rate, 0, 10, 40, 1) for frame in range(0, rate, every)]
    np.savetxt(tmp_path / "a.txt", rows, "%g", ",")
    found = scanned(Tracks(), video)
    assert len(found) == (25 if every == 1 else len(rows))
    np.testing.assert_allclose(2 * found.values[:, 0], found.seconds, atol=max(1 / rate, 1 / 25))


def test_tracks_that_outlast_their_video_are_refused(tmp_path):
    (tmp_path / "a.txt").write_text("1,1,5,5,20,40,1\n60,1,5,5,20,40,1")
    with pytest.raises(VideoError, match="run to frame 60, but the video has about 50"):
        scanned(Tracks(), media.still(tmp_path / "a.mkv", BLANK))


def test_words_of_any_script_are_counted():
    words = split_words("Go, GO! Café cafe\u0301 नमस्ते 生日")
    assert words == ["go", "go", "café", "café", "नमस्ते", "生", "日"]
    counts = word_features(np.zeros(7), words).values.sum(axis=0)
    assert sorted(counts[counts > 0]) == [1, 1, 1, 2, 2]
