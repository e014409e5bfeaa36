"""Who acts, in real two-person clips.

`--config crf` on the 120 clips of UT-Interaction (Ryoo and Aggarwal, 2010), trained on their actions alone.
Each of four folds holds out whole filming sessions, from the vocabulary too. The set has no roles, so the
channel for roles is left out. It has no test part either: the settings were chosen with these clips and with
generated videos in view.

Thirty clips of kicking, punching and pushing say which side of the frame acts. They are also shown mirrored,
so that always naming one side scores 50%. The top tracklet is the likeliest for the clip's action, and the
top find is the best that `localize` gives for it; the side of each is that of its mean box.
"""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figure
from weaklabel import VideoTagger
from weaklabel.files.cache import Cache
from weaklabel.folds import assign_folds
from weaklabel.video import probe, read_frames
from weaklabel.video.writer import write_video

FOLDER, N_FOLDS = DATA / "interactions", 4
BOXES = {
    "moving regions": {"channels": {"look": None}},
    "person detector": {
        "channels": {"look": None, "people": {"features": "people"}},
        "instances": {"boxes": "people"},
    },
}


def _mirrored(video: str, folder: str) -> str:
    path = Path(folder, Path(video).name)
    frames = (np.ascontiguousarray(frame.rgb()[:, ::-1]) for frame in read_frames(video))
    write_video(path, frames, probe(video).frame_rate)
    return str(path)


def _on_the_right(tagger: VideoTagger, video: str, tag: str) -> np.ndarray:
    """Whether the top tracklet is, and whether the top find is."""
    bag = tagger._featurizer.bag(Cache(), video)
    top = bag.regions[tagger._predictor.predict(bag).instances[:, tagger.classes_.index(tag)].argmax()]
    find = max((each for each in tagger.localize(video, weak=True) if each.tag == tag), key=lambda f: f.score)
    return np.array([top.boxes[:, [1, 3]].mean(), find.boxes[:, [1, 3]].mean() / bag.size[0]]) > 0.5


def run() -> Iterator[Figure]:
    rows = list(csv.DictReader((FOLDER / "videos.csv").read_text().splitlines()))
    tags, groups, sides = (np.array([row[name] for row in rows]) for name in ("tags", "group", "main_actor"))
    videos = np.array([str(FOLDER / row["video"]) for row in rows], object)
    folds = assign_folds(tags[:, None] == np.unique(tags), N_FOLDS, groups)
    sided = np.flatnonzero(np.isin(tags, ["kick", "punch", "push"]) & (sides != ""))
    with tempfile.TemporaryDirectory() as scratch:
        mirrors = {row: _mirrored(videos[row], scratch) for row in sided}
        for name, changes in BOXES.items():
            named, placed = [], []
            for fold in range(N_FOLDS):
                train, test = folds != fold, folds == fold
                tagger = VideoTagger({"base": "crf", **changes})
                tagger.fit(videos[train], tags[train, None].tolist(), groups=groups[train].tolist())
                named += [
                    *(np.take(tagger.classes_, tagger.predict_proba(videos[test]).argmax(1)) == tags[test])
                ]
                for row in sided[test[sided]]:
                    for video, side in ((videos[row], "right"), (mirrors[row], "left")):
                        placed.append(_on_the_right(tagger, video, tags[row]) == (sides[row] == side))
            by_tracklet, by_find = 100 * np.mean(placed, axis=0)
            yield Figure(f"{name}: action accuracy", 100 * np.mean(named), "%", at_least=85)
            yield Figure(f"{name}: top tracklet on the actor's side", by_tracklet, "%", at_least=80)
            yield Figure(f"{name}: top find on the actor's side", by_find, "%")
