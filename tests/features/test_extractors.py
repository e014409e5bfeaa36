"""What every extractor promises."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.features.trajectory_oracles import scene
from weaklabel import features
from weaklabel.errors import InputError
from weaklabel.features import DenseTrajectories, Hog3d, InterestPoints, LocalFeatures, stream

FRAMES = scene(44, 49, 61, side=20)
FRAMES[18::7, 20:26, 20:26] = 255
KINDS = {
    "trajectories": (DenseTrajectories, features.dense_trajectories, {}),
    "improved": (partial(DenseTrajectories, stabilize=True), features.improved_trajectories, {}),
    "hog3d": (Hog3d, features.hog3d, {"xy_stride": 7, "t_stride": 2, "t_max_scale": 2}),
    "stip": (InterestPoints, features.stip, {}),
    "dense-stip": (InterestPoints, features.stip, {"detector": "dense", "patch_size": 4}),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


@pytest.fixture
def make(kind):
    return partial(kind[0], **kind[2])


@pytest.fixture
def extract(kind):
    return partial(kind[1], **kind[2])


def test_a_stream_gives_the_same_rows_within_its_delay(instruction_set, make, extract):
    extractor, buffer, parts = make(), np.empty_like(FRAMES[0]), []
    for buffer[:] in FRAMES:
        parts.append(extractor.push(buffer))
    buffer[:] = 0
    parts.append(extractor.finish())
    for pushed, part in enumerate(parts):
        assert (part.centres[:, 2] >= pushed - 1 - extractor.delay).all()
    assert sum(map(len, parts[:-1]))
    found, whole = LocalFeatures.join(parts), extract(FRAMES)
    extractor.set_time_shares(found.info, len(FRAMES))
    np.testing.assert_array_equal(found.info, whole.info, strict=True)
    np.testing.assert_array_equal(found.descriptors, whole.descriptors, strict=True)
    with pytest.raises(InputError, match="finished"):
        extractor.push(buffer)


def test_any_kind_of_array_gives_the_same_result(instruction_set, extract):
    frames = FRAMES[:34]
    expected = extract(frames).descriptors
    read_only = np.frombuffer(frames.tobytes(), np.uint8).reshape(frames.shape)
    colour = np.repeat(frames[..., None], 3, axis=3)
    assert len(expected)
    for source in (read_only, np.asfortranarray(frames), colour, iter(colour[..., 0])):
        np.testing.assert_array_equal(extract(source).descriptors, expected)


@settings(max_examples=12)
@given(height=st.integers(1, 50), width=st.integers(1, 70), contrast=st.sampled_from([0, 2, 255]))
def test_any_size_works_or_is_refused(instruction_set, make, height, width, contrast):
    frames = np.random.default_rng(width).integers(contrast + 1, size=(23, height, width), dtype=np.uint8)
    extractor = make()
    try:
        found = LocalFeatures.join(list(stream(extractor, frames)))
    except InputError as error:
        assert min(height, width) < 32 and f"{width}x{height}" in str(error)
    else:
        assert found.descriptors.shape[1] == sum(extractor.blocks.values())
        assert (np.abs(found.descriptors) <= 1.001).all()
        assert ((found.centres >= 0) & (found.centres <= [width, height, 23])).all()


def test_a_short_video_is_an_error_but_not_in_a_stream(instruction_set, make, extract):
    needed = make().min_frames
    for n_frames in (0, 1, needed - 1):
        with pytest.raises(InputError, match=f"{needed} frames, but the video has {n_frames}"):
            extract(FRAMES[:n_frames])
        (found,) = stream(make(), FRAMES[:n_frames])
        assert found.descriptors.shape == (0, sum(make().blocks.values()))


@pytest.mark.parametrize("name", ["trajectories", "improved", "hog3d", "stip"])
def test_a_blank_video_says_so(caplog, name):
    assert not len(KINDS[name][1](np.zeros((24, 32, 32), np.uint8)))
    assert "too flat or too still" in caplog.text


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.zeros((30, 1, 1), np.uint8), "1x1"),
        (np.zeros((30, 0, 40), np.uint8), "must be .height, width."),
        (np.zeros((1, 4000, 4000), np.uint8), "past the limit"),
        (np.zeros((30, 40, 40)), "must be uint8"),
        (np.zeros((40, 40), np.uint8), "must be .height, width."),
        ([np.zeros((40, 40), np.uint8), np.zeros((40, 41), np.uint8)], "earlier frames"),
    ],
)
def test_bad_frames_are_named(extract, frames, message):
    with pytest.raises(InputError, match=message):
        extract(frames)


def test_the_cap_keeps_some_of_the_same_rows(extract):
    every, capped = extract(FRAMES), extract(FRAMES, max_per_frame=1)
    assert 0 < len(capped) < len(every) and len(capped) <= len(FRAMES)
    rows = [every.info.tolist().index(row) for row in capped.info.tolist()]
    np.testing.assert_allclose(capped.descriptors, every.descriptors[rows], atol=5e-3)


def test_memory_does_not_grow_with_length(make):
    peaks = []
    for repeats in (1, 2, 10):  # The first run pays for imports.
        tracemalloc.start()
        for _ in stream(make(), (frame for _ in range(repeats) for frame in FRAMES)):
            pass
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]
