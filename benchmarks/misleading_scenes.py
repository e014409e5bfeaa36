"""Whether deep features are kept from learning the scene.

Generated videos of four actions. In the 48 training videos each action has three scenes of its own, named as
groups. In the 32 test videos each action appears in another action's scenes. Means of three seeds for the
models.
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Figure
from benchmarks.videos import SEEDS
from weaklabel import VideoTagger
from weaklabel.datasets import make_action_videos
from weaklabel.labels import Labels
from weaklabel.metrics import mean_average_precision
from weaklabel.pipeline.config import ConfigSource


def run() -> Iterator[Figure]:
    options = {"actions": ["jump", "kick", "squat", "wave"], "seconds": 4}
    with TemporaryDirectory() as folder:
        train = make_action_videos(f"{folder}/train", 48, scenes="predictive", random_state=0, **options)
        test = make_action_videos(f"{folder}/test", 32, scenes="misleading", random_state=1, **options)
        truth = Labels.from_lists(test.tags).matrix

        def tag_map(config: ConfigSource, groups: list[str] | None = train.groups) -> float:
            taggers = (VideoTagger(config, random_state=seed) for seed in SEEDS)
            scores = (
                t.fit(train.videos, train.tags, groups=groups).predict_proba(test.videos) for t in taggers
            )
            return 100 * np.mean([mean_average_precision(truth, each) for each in scores])

        motion = round(tag_map("default"), 1)
        yield Figure("motion alone: tag mAP", motion, "%")
        yield Figure("`deep`", tag_map("deep"), "%", at_least=motion - 3)
        yield Figure("`deep`, finding the groups itself", tag_map("deep", None), "%")
        fixed = {"base": "deep", "channels": {"appearance": {"weight": 1}}}
        yield Figure("`deep` with its weight fixed at 1", tag_map(fixed), "%")
