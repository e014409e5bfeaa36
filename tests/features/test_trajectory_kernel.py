"""The flow, the tracker and the histograms against their oracles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features import trajectory_oracles as oracles
from weaklabel import _kernels
from weaklabel.features import DenseTrajectories, dense_trajectories, stream


def sizes_of(frames, count):
    height, width = frames.shape[1:]
    return [(round(width / 2 ** (i / 2)), round(height / 2 ** (i / 2))) for i in range(count)]


def kernel_flows(frames, sizes, finest=0):
    """flows[level][frame], each (2, height, width)."""
    tracker = _kernels.trajectories.Tracker(sizes, 15, 5, 16, 2, 3, 1, finest, 1, False)
    flows = []
    for frame in frames:
        tracker.push(frame)
        flows.append([tracker.latest_flow(level).swapaxes(0, 1).copy() for level in range(len(sizes))])
    return list(zip(*flows[1:], strict=True))


@pytest.mark.parametrize("unrelated", [False, True], ids=["smooth", "wild"])
@pytest.mark.parametrize("shape", [(64, 96), (67, 81)])
def test_each_level_of_flow_matches_least_squares(instruction_set, shape, unrelated):
    frames = oracles.scene(2, *shape, pan=(2.2, 1.4), mover=(-3, 2))
    if unrelated:
        frames[1] = oracles.texture(*shape, seed=9)
    sizes = sizes_of(frames, 5)
    flows = [level[0] for level in kernel_flows(frames, sizes)]
    for level, size in enumerate(sizes):
        expected = oracles.level_flow(*frames, level, size, flows[level + 1] if level < 4 else None)
        np.testing.assert_allclose(flows[level], expected, atol=5e-3)


def test_flow_recovers_a_shift(instruction_set):
    frames = oracles.scene(2, 80, 100, pan=(3.4, -2.2), side=0)
    flow = kernel_flows(frames, sizes_of(frames, 4))[0][0]
    assert np.median(flow, axis=(1, 2)) == pytest.approx([3.4, -2.2], abs=0.05)


def test_coarse_levels_are_enlarged_from_the_next(instruction_set):
    frames = oracles.scene(2, 64, 91, pan=(2, 1))
    sizes = sizes_of(frames, 4)
    exact, coarse = kernel_flows(frames, sizes), kernel_flows(frames, sizes, finest=2)
    np.testing.assert_array_equal(coarse[2][0], exact[2][0])
    for level in (0, 1):
        np.testing.assert_allclose(
            coarse[level][0], oracles.enlarge(coarse[level + 1][0], sizes[level]), atol=1e-4
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"length": 15, "stride": 5, "patch_size": 32, "xy_cells": 2, "t_cells": 3, "seed_gap": 1},
        {"length": 7, "stride": 6, "patch_size": 23, "xy_cells": 3, "t_cells": 2, "seed_gap": 2},
        {"length": 6, "stride": 7, "patch_size": 35, "xy_cells": 1, "t_cells": 1, "seed_gap": 3},
    ],
)
def test_tracks_and_descriptors_match_the_oracle(instruction_set, settings):
    frames = oracles.scene(19, 53, 67, pan=(0.1, 0))
    sizes = sizes_of(frames, 2)
    info, descriptors = oracles.trajectories(frames, kernel_flows(frames, sizes), sizes, **settings)
    found = dense_trajectories(frames, scales=2, **settings)
    assert len(np.unique(info[:, 6])) == 2
    np.testing.assert_allclose(found.info[:, :7], info, atol=1e-3)
    # A speed within rounding of the stillness threshold can move one pixel to another bin.
    np.testing.assert_allclose(found.descriptors, descriptors, atol=1e-2)
    assert np.abs(found.descriptors - descriptors).mean() < 1e-4


@given(
    height=st.integers(20, 70),
    width=st.integers(20, 70),
    n_frames=st.integers(0, 14),
    length=st.integers(2, 6),
    stride=st.integers(1, 30),
    patch_size=st.integers(3, 20),
    xy_cells=st.integers(1, 3),
    coarse_levels=st.integers(0, 3),
    stabilize=st.booleans(),
    contrast=st.sampled_from([1, 3, 255]),
)
def test_noise_of_any_size_gives_normalised_descriptors(
    instruction_set, height, width, n_frames, contrast, **settings
):
    frames = np.random.default_rng(height).integers(
        contrast + 1, size=(n_frames, height, width), dtype=np.uint8
    )
    extractor = DenseTrajectories(t_cells=settings["length"], **settings)
    for found in stream(extractor, frames):
        shape, *histograms = np.split(
            found.descriptors, np.cumsum(list(extractor.blocks.values()))[:-1], axis=1
        )
        np.testing.assert_allclose(np.hypot(shape[:, ::2], shape[:, 1::2]).sum(axis=1), 1, rtol=1e-4)
        for block in histograms:
            np.testing.assert_allclose((block**2).sum(axis=1), settings["length"], rtol=1e-4)
        assert ((found.paths >= 0) & (found.paths < np.array([width, height]) + 2)).all()
