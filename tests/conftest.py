from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from weaklabel import _kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=_kernels.supported)
def instruction_set(request, monkeypatch):
    """Runs the test once on each build of the kernels that this CPU supports."""
    monkeypatch.setattr(_kernels, "active", request.param)
    return request.param


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party data, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """The tests' own feature cache, in place of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEAKLABEL_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def small_config():
    """The default pipeline, shrunk to suit the generated clips."""
    encoder = {"n_components": 8, "n_axes": 16, "sample_size": 5000}
    return {"video": {"short_side": 96}, "channels": {"motion": {"encoder": encoder}}}


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Generated videos of three actions: a training set and a test set."""
    from weaklabel.datasets import make_action_videos

    options = {"size": (128, 96), "actions": ["jump", "squat", "wave"]}
    return [
        make_action_videos(tmp_path_factory.mktemp("clips"), count, random_state=seed, **options)
        for seed, count in enumerate([24, 9])
    ]


@pytest.fixture(scope="session")
def tagger(clips, small_config):
    from weaklabel import VideoTagger

    return VideoTagger(small_config).fit(clips[0].videos, clips[0].tags)


@pytest.fixture(scope="session")
def model_file(tagger, tmp_path_factory):
    tagger.save(path := tmp_path_factory.mktemp("model") / "small.weaklabel")
    return path
