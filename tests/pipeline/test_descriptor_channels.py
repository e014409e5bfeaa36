import numpy as np
import pytest

from weaklabel import VideoTagger


@pytest.mark.parametrize(
    "features",
    [
        {"type": "trajectories", "stabilize": True, "coarse_levels": 2, "max_per_frame": 8},
        {"type": "hog3d", "max_per_frame": 8},
        {"type": "stip"},
    ],
    ids=["improved", "hog3d", "stip"],
)
def test_any_extractor_feeds_the_learner(clips, small_config, features):
    channel = small_config["channels"]["motion"] | {"features": features}
    videos, tags = clips[0].videos[:9], clips[0].tags[:9]
    tagger = VideoTagger(small_config | {"channels": {"motion": channel}}, n_jobs=1).fit(videos, tags)
    truth = np.array([[name in row for name in tagger.classes_] for row in tags])
    scores = np.asarray(tagger.predict_proba(videos))
    assert scores[truth].mean() > scores[~truth].mean() + 0.1
