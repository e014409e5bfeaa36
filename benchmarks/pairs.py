"""Two people at once, in generated videos.

Each video has two people, with their own actions, schedules and roles, and a drifting object. Training sees
only which actions and roles a video holds. The settings were chosen on other seeds. Each bout is paired with
the find of `localize` that covers it best, whatever its names. A bout is named right if that find has its
action and role and covers half of its time. Overlap is measured in each covered frame against the true box,
which follows every limb. A person is right if all of their bouts are named right and their mean overlap is
0.5 or more.

**Free**: 72 training and 40 test videos of 6 s, in which any role does any action. **Linked**: 72 and 36 of
2 s, in which each role has its two actions and half of the people are out of uniform.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure
from weaklabel import VideoTagger
from weaklabel.datasets import ActionVideos, make_action_videos
from weaklabel.datasets.action_videos import LINKS
from weaklabel.datatypes import Segment
from weaklabel.pipeline.config import ConfigSource
from weaklabel.tracklets import overlap
from weaklabel.tracklets.boxes import interpolate

SIZE = (160, 120)
# The videos have no sound or text.
PAPER = {"base": "paper-crf", "channels": dict.fromkeys(["mfcc", "speech", "text"])}


def _overlaps(bout: Segment, find: Segment) -> np.ndarray:
    """Of their boxes, in each of the bout's frames that the find covers."""
    true = bout.boxes[(bout.boxes[:, 0] >= find.start) & (bout.boxes[:, 0] < find.end)]
    return overlap(interpolate(true[:, 0], find.boxes[:, 0], find.boxes[:, 1:]), true[:, 1:])


def _judged(tagger: VideoTagger, test: ActionVideos) -> dict[str, float]:
    """Shares, in per cent."""
    finds = [find for find in tagger.localize(test.videos) if find.kind == "action"]
    people, right, used = defaultdict(list), [], set()
    for bout in test.segments:
        options = {n: _overlaps(bout, find) for n, find in enumerate(finds) if find.video == bout.video}
        best = max(options, key=lambda n: options[n].sum(), default=None)
        fits = options.get(best, np.empty(0))
        named = 2 * len(fits) >= len(bout.boxes) and (finds[best].tag, finds[best].role) == (
            bout.tag,
            bout.role,
        )
        right.append(named and fits.mean() >= 0.5)
        used |= {best} if right[-1] else set()
        people[bout.video, bout.boxes[:, [1, 3]].mean() > SIZE[0] / 2].append((named, right[-1], fits))
    columns = [[*zip(*bouts, strict=True)] for bouts in people.values()]
    shares = {
        "people right": [all(named) and np.concatenate(fits).mean() >= 0.5 for named, _, fits in columns],
        "people right, with overlap 0.5 in every bout": [all(each) for _, each, _ in columns],
        "people named right, whatever the overlap": [all(named) for named, _, _ in columns],
        "bouts named right with overlap 0.5": right,
        "finds that are such a bout": [number in used for number in range(len(finds))],
    }
    return {name: 100 * np.mean(flags) for name, flags in shares.items()}


def _sets(folder: str, seed: int, counts: tuple[int, int], **options: float) -> list[ActionVideos]:
    return [
        make_action_videos(
            Path(folder, str(n)), count, size=SIZE, n_people=2, roles=True, random_state=n, **options
        )
        for n, count in enumerate(counts, seed)
    ]


def _trained(config: ConfigSource, train: ActionVideos) -> VideoTagger:
    return VideoTagger(config).fit(train.videos, train.tags, roles=train.roles, groups=train.groups)


def _links_found(tagger: VideoTagger) -> float:
    """Per cent of the actions whose highest weight is with their own role."""
    weights = tagger._predictor.learner.crf.interaction_weights_
    actions, roles = np.split(tagger.classes_, [len(weights)])
    return 100 * np.mean([a in LINKS[r] for a, r in zip(actions, roles[weights.argmax(axis=1)], strict=True)])


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        train, test = _sets(scratch, 100, (72, 40))
        for name, share in _judged(_trained("crf", train), test).items():
            yield Figure(f"free, `crf`: {name}", share, "%", at_least=80 if name == "people right" else None)
        train, test = _sets(scratch, 200, (72, 36), seconds=2, role_link=1, plain_clothes=0.5)
        tagger = _trained("crf", train)
        yield Figure("linked, `crf`: people right", _judged(tagger, test)["people right"], "%", at_least=80)
        yield Figure("linked, `crf`: planted links recovered", _links_found(tagger), "%", at_least=100)
        for name, config in {
            "`crf` without the action × role term": {"base": "crf", "learner": {"interaction": False}},
            "`paper-crf`": PAPER,
        }.items():
            yield Figure(
                f"linked, {name}: people right", _judged(_trained(config, train), test)["people right"], "%"
            )
