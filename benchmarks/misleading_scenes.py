"""Whether deep features are kept from learning the scene.

Generated videos of four actions, each set in the middle of a still from `workout` that stands for its scene.
In the 48 training videos each action has three scenes of its own, named as groups. In the 32 test videos each
action appears in another action's scenes. Figures are means of three seeds. The last row is the control: it
shows what the scenes cost a model that has to use them.
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import DATA, Figure
from benchmarks.videos import SEEDS
from weaklabel import VideoTagger
from weaklabel.datasets import make_action_videos
from weaklabel.labels import Labels
from weaklabel.metrics import mean_average_precision
from weaklabel.pipeline.config import ConfigSource
from weaklabel.video import read_frames
from weaklabel.video.writer import write_video


def _set_in_scenes(videos: list[str], groups: list[str]) -> None:
    stills = dict(zip(sorted(set(groups)), sorted((DATA / "workout" / "train").iterdir()), strict=False))
    for video, group in zip(videos, groups, strict=True):
        clip = np.array([frame.rgb() for frame in read_frames(video)])
        frames = np.repeat(next(read_frames(stills[group])).rgb(240)[None], len(clip), axis=0)
        frames[:, 60:180, 80:240] = clip
        write_video(video, frames, 25)


def run() -> Iterator[Figure]:
    options = {"actions": ["jump", "kick", "squat", "wave"], "seconds": 4, "idle": 0.5, "n_distractors": 3}
    with TemporaryDirectory() as folder:
        train = make_action_videos(f"{folder}/train", 48, scenes="predictive", random_state=0, **options)
        test = make_action_videos(f"{folder}/test", 32, scenes="misleading", random_state=1, **options)
        _set_in_scenes([*train.videos, *test.videos], [*train.groups, *test.groups])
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
        fixed = {"base": "deep", "channels": {"appearance": {"weight": 0.7}}}
        yield Figure("`deep` with its weight fixed at 0.7", tag_map(fixed), "%")
