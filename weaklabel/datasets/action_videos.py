"""Generated videos whose actions, roles, events, times and boxes are known."""

import csv
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from weaklabel.datasets.figures import MOTIONS, OUTFITS, PLAIN, Bout, Figure
from weaklabel.datasets.scenes import Distractor, Sprite, make_background, render
from weaklabel.datasets.sentences import describe
from weaklabel.datatypes import Segment
from weaklabel.errors import InputError, unknown_name
from weaklabel.parallel import parallel_map
from weaklabel.video.writer import write_video

ACTIONS = tuple(MOTIONS)
ROLES = tuple(OUTFITS)
# The actions that `role_link` favours for each role.
LINKS = {"referee": ("wave", "punch"), "sailor": ("walk", "jump"), "chef": ("squat", "kick")}
# An event is one person, in this role if there are roles, doing both actions. No single action settles it.
EVENTS = {
    "match": ("referee", {"wave", "kick"}),
    "parade": ("sailor", {"walk", "wave"}),
    "warm-up": ("chef", {"walk", "kick"}),
}
SCENES = ("varied", "predictive", "misleading")
SCENES_AN_ACTION = 3
BOUT_SECONDS = 2.0


@dataclass(frozen=True)
class ActionVideos:
    """Generated videos and the truth about them. Every list but `segments` has an entry for each video.

    Attributes:
        folder: Where the videos and tables are.
        videos: Paths.
        tags: The actions shown, sorted.
        roles: The roles shown, sorted; empty without `roles`.
        events: The event shown, or None.
        groups: The scene's name.
        descriptions: A few sentences.
        segments: Every bout of every action, with its actor's role and a box for each frame.
    """

    folder: Path
    videos: list[str]
    tags: list[list[str]]
    roles: list[list[str]]
    events: list[str | None]
    groups: list[str]
    descriptions: list[str]
    segments: list[Segment]


class _Person(NamedTuple):
    role: str | None
    actions: list[str]

    def event(self) -> str | None:
        for name, (role, actions) in EVENTS.items():
            if self.role in (role, None) and actions == set(self.actions):
                return name
        return None


class _Video(NamedTuple):
    path: str
    people: list[_Person]
    group: str
    description: str
    segments: list[Segment]


@dataclass(frozen=True)
class _Studio:
    """Makes any one video from its number alone."""

    folder: Path
    seconds: float
    size: tuple[int, int]
    frame_rate: float
    actions: tuple[str, ...]
    n_people: int
    roles: bool
    role_link: float
    plain_clothes: float
    events: bool
    scenes: str
    idle: float
    n_distractors: int
    seed: int

    @property
    def n_bouts(self) -> int:
        return max(2 if self.events else 1, round(self.seconds / BOUT_SECONDS))

    @property
    def n_active(self) -> int:
        return max(2 if self.events else 1, round(self.n_bouts * (1 - self.idle)))

    def _person(self, action: str, rng: np.random.Generator) -> _Person:
        """Somebody who does `action` and perhaps one more, but shows no event."""
        role, others = None, self.actions
        if self.roles:
            role = ROLES[rng.integers(len(ROLES))]
            if rng.random() < self.role_link:
                role = next(role for role in ROLES if action in LINKS[role])
                others = tuple(other for other in self.actions if other in LINKS[role])
        others = tuple(other for other in others if other != action)
        if others and self.n_active > 1 and self.scenes == "varied" and rng.random() < 0.5:
            person = _Person(role, [action, others[rng.integers(len(others))]])
            if not (self.events and person.event()):
                return person
        return _Person(role, [action])

    def _cast(self, number: int, rng: np.random.Generator) -> list[_Person]:
        """The first person takes the events and actions in turn, so that a small set shows them all."""
        actions = [self.actions[i] for i in rng.integers(len(self.actions), size=self.n_people)]
        turn, event = divmod(number, len(EVENTS) + 1) if self.events else (number, len(EVENTS))
        actions[:1] = [self.actions[turn % len(self.actions)]][: self.n_people]
        people = [self._person(action, rng) for action in actions]
        if event < len(EVENTS):
            role, pair = list(EVENTS.values())[event]
            people[0] = _Person(role if self.roles else None, sorted(pair))
        return people

    def _bouts(self, actions: list[str], rng: np.random.Generator) -> list[Bout]:
        edges = np.arange(self.n_bouts + 1.0)
        edges[1:-1] += rng.uniform(-0.2, 0.2, self.n_bouts - 1)
        edges = (edges * self.seconds / self.n_bouts).round(2)
        doing = [
            actions[i % len(actions)] if i < self.n_active else None for i in rng.permutation(self.n_bouts)
        ]
        runs = ((action, list(slots)) for action, slots in groupby(range(self.n_bouts), doing.__getitem__))
        return [Bout(action, edges[s[0]].item(), edges[s[-1] + 1].item()) for action, s in runs if action]

    def _scene(self, number: int, people: list[_Person], rng: np.random.Generator) -> tuple[str, list[int]]:
        """The scene's name and seed. Shared scenes ignore the set's seed, so that two sets can share them."""
        if self.scenes == "varied":
            return f"scene-{self.seed}-{number}", [self.seed, number, 1]
        index = self.actions.index(people[0].actions[0]) + (self.scenes == "misleading")
        action, variant = self.actions[index % len(self.actions)], int(rng.integers(SCENES_AN_ACTION))
        scene = ACTIONS.index(action) * SCENES_AN_ACTION + variant
        return f"scene-{scene}", [0, scene, 2]

    def _figure(self, person: _Person, lane: int, rng: np.random.Generator) -> Figure:
        width, height = self.size[0] / self.n_people, self.size[1]
        outfit = PLAIN if person.role is None or rng.random() < self.plain_clothes else OUTFITS[person.role]
        tall = min(0.62 * height, 0.85 * width) * rng.uniform(0.82, 1)
        ground = height * rng.uniform(0.86, 0.97)
        bouts = self._bouts(person.actions, rng)
        return Figure(bouts, outfit, (lane * width, (lane + 1) * width), ground, tall, rng)

    def _boxes(self, figure: Figure, seconds: np.ndarray) -> np.ndarray:
        points = figure.corners(seconds).reshape(len(seconds), -1, 2)
        return np.column_stack([seconds, *(p.clip(0, self.size) for p in (points.min(1), points.max(1)))])

    def make(self, number: int) -> _Video:
        rng = np.random.default_rng([self.seed, number])
        path = str(self.folder / f"video-{number:04d}.mp4")
        people = self._cast(number, rng)
        group, scene_seed = self._scene(number, people, rng)
        lanes = rng.permutation(self.n_people)
        figures = [self._figure(person, lane, rng) for person, lane in zip(people, lanes, strict=True)]
        sprites: list[Sprite] = [Distractor(self.size, rng) for _ in range(self.n_distractors)]
        times = np.arange(round(self.seconds * self.frame_rate)) / self.frame_rate
        background = make_background(self.size, np.random.default_rng(scene_seed))
        write_video(path, render(background, [*sprites, *figures], times), self.frame_rate)

        segments, doings = [], []
        for person, figure in zip(people, figures, strict=True):
            doings.append((person.role, list(dict.fromkeys(bout.action for bout in figure.bouts))))
            for action, start, end in figure.bouts:
                boxes = self._boxes(figure, times[(times >= start) & (times < end)])
                segments.append(Segment(path, action, start, end, role=person.role, boxes=boxes))
        return _Video(path, people, group, describe(doings, rng), sorted(segments, key=lambda s: s.start))

    def check(self) -> None:
        for action in self.actions:
            if action not in ACTIONS:
                raise unknown_name("action", action, ACTIONS)
        if self.scenes not in SCENES:
            raise unknown_name("kind of scenes", self.scenes, SCENES)
        needed = {action for _, actions in EVENTS.values() for action in actions}
        problems = {
            "actions must name at least one action": not self.actions,
            "seconds * frame_rate must give each bout 2 frames or more": not (
                self.seconds > 0 and self.seconds * self.frame_rate >= 2 * self.n_bouts
            ),
            "size must be an even width and height of 32 or more": any(n < 32 or n % 2 for n in self.size),
            "n_people, n_distractors and random_state cannot be negative": (
                min(self.n_people, self.n_distractors, self.seed) < 0
            ),
            "idle, role_link and plain_clothes must be from 0 to 1": not all(
                0 <= share <= 1 for share in (self.idle, self.role_link, self.plain_clothes)
            ),
            "role_link and plain_clothes need roles=True": (
                not self.roles and self.role_link + self.plain_clothes > 0
            ),
            f"events need the actions {', '.join(sorted(needed))}": self.events
            and needed - set(self.actions),
            "events and shared scenes need people": (
                not self.n_people and (self.events or self.scenes != "varied")
            ),
        }
        for message, found in problems.items():
            if found:
                raise InputError(message)


def _write_table(path: Path, columns: dict[str, Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])


def _write_truth(data: ActionVideos, studio: _Studio) -> None:
    names = [Path(video).name for video in data.videos]
    events: dict[str, Iterable[object]] = {"event": data.events} if studio.events else {}
    roles: dict[str, Iterable[object]] = {"roles": map(";".join, data.roles)} if studio.roles else {}
    shared = {**events, "group": data.groups}
    _write_table(
        data.folder / "labels.csv", {"video": names, "tags": map(";".join, data.tags), **roles, **shared}
    )
    _write_table(
        data.folder / "descriptions.csv", {"video": names, "description": data.descriptions, **shared}
    )
    fields = ["tag", "start", "end", "role"] if studio.roles else ["tag", "start", "end"]
    _write_table(
        data.folder / "segments.csv",
        {"video": [Path(segment.video).name for segment in data.segments]}
        | {field: [getattr(segment, field) for segment in data.segments] for field in fields},
    )
    (data.folder / "actions.txt").write_text("\n".join(studio.actions) + "\n", encoding="utf-8")
    if studio.roles:
        (data.folder / "roles.txt").write_text("\n".join(ROLES) + "\n", encoding="utf-8")


def make_action_videos(
    folder: str | os.PathLike[str],
    n_videos: int,
    *,
    seconds: float = 6.0,
    size: tuple[int, int] = (160, 120),
    frame_rate: float = 25.0,
    actions: Sequence[str] = ACTIONS,
    n_people: int = 1,
    roles: bool = False,
    role_link: float = 0.0,
    plain_clothes: float = 0.0,
    events: bool = False,
    scenes: Literal["varied", "predictive", "misleading"] = "varied",
    idle: float = 0.35,
    n_distractors: int = 1,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> ActionVideos:
    """Render uncut videos of articulated figures, and write the truth about them beside them.

    Args:
        folder: Made if missing. It gets `video-0000.mp4` and so on, `labels.csv`, `descriptions.csv`,
            `segments.csv`, `actions.txt` and, with roles, `roles.txt`; files of those names are replaced.
        n_videos: How many. A video does not depend on how many others there are.
        seconds: Each video's length, which is divided into bouts of about two seconds.
        size: Width and height.
        frame_rate: Frames a second.
        actions: Any of walk, wave, jump, squat, kick and punch. Each person does one or two of them.
        n_people: People who act side by side, each on their own schedule. 0 gives empty scenes.
        roles: Whether each person is a referee, a sailor or a chef, shown by shirt and hat.
        role_link: The chance that a person's actions are drawn from those that `LINKS` gives their role.
        plain_clothes: The chance that a person is out of uniform, so that only actions hint at the role.
        events: Whether three videos in four show one of `EVENTS`.
        scenes: "varied" gives each video its own scene. "predictive" gives each action three scenes, and
            the first person only that action. "misleading" uses the scenes of the next action instead.
        idle: The share of bouts in which a person stands still. Everyone acts at least once.
        n_distractors: Spinning objects that drift behind the people.
        n_jobs: Videos to render at once.
        random_state: The seed.
    """
    studio = _Studio(
        Path(folder), seconds, size, frame_rate, tuple(dict.fromkeys(actions)), n_people, roles, role_link,
        plain_clothes, events, scenes, idle, n_distractors, random_state,
    )  # fmt: skip
    studio.check()
    studio.folder.mkdir(parents=True, exist_ok=True)
    made = list(parallel_map(studio.make, range(n_videos), n_jobs=n_jobs, prefer="processes"))
    data = ActionVideos(
        studio.folder,
        videos=[video.path for video in made],
        tags=[sorted({segment.tag for segment in video.segments}) for video in made],
        roles=[sorted({person.role for person in video.people if person.role}) for video in made],
        events=[video.people[0].event() if events else None for video in made],
        groups=[video.group for video in made],
        descriptions=[video.description for video in made],
        segments=[segment for video in made for segment in video.segments],
    )
    _write_truth(data, studio)
    return data
