"""`VideoTagger`: the pipeline, wired from a configuration."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from weaklabel import __version__
from weaklabel.crf import plot_interactions
from weaklabel.datatypes import Scores, Segment
from weaklabel.errors import InputError, ModelFileError
from weaklabel.files import find_videos
from weaklabel.files.cache import Cache
from weaklabel.files.model import read_model, write_model
from weaklabel.files.paths import named_by, relative_to_output
from weaklabel.labels import Labels, Row
from weaklabel.parallel import one_thread
from weaklabel.pipeline.bags import VideoBag
from weaklabel.pipeline.batch import Batch
from weaklabel.pipeline.config import Config, ConfigSource
from weaklabel.pipeline.descriptions import described_targets
from weaklabel.pipeline.featurizer import Featurizer
from weaklabel.pipeline.learners.base import Run
from weaklabel.pipeline.learners.crf import CrfLearner
from weaklabel.pipeline.predictor import Predictor
from weaklabel.pipeline.query import parse_query
from weaklabel.pipeline.results import Analysis, Hit, Quality, qualities
from weaklabel.pipeline.targets import Names, Targets, as_groups, as_labels, check_length, event_labels
from weaklabel.state import nest, unnest

FilePath = str | os.PathLike[str]
Videos = FilePath | Iterable[FilePath]


class VideoTagger:
    """Learns from videos with tags or descriptions, then tags, searches and localises new ones.

    Wherever it takes videos, give a list of files, or one file, folder or table. A video that cannot be read
    is logged and costs only itself.

    Args:
        config: A built-in configuration's name, a YAML file, or a mapping.
        n_jobs: Videos to work on at once; -1 is one for each core. Results do not depend on it.
        cache: The feature cache's folder; by default `WEAKLABEL_CACHE`, or the user's cache folder.
        random_state: The seed.
        progress: Whether to show progress bars on a terminal.

    Attributes:
        classes_: The names, which are the columns of every result: actions, then roles, then events.
        kinds_: "action", "role" or "event", for each name.
        training_labels_: (training videos, names) of 1, 0 or NaN.
        failures_: Why each training video that was left out could not be read.
    """

    def __init__(
        self,
        config: ConfigSource = "default",
        *,
        n_jobs: int | None = -1,
        cache: FilePath | None = None,
        random_state: int = 0,
        progress: bool = True,
    ) -> None:
        self.config = Config.load(config)
        self.n_jobs = n_jobs
        self.cache = cache
        self.random_state = random_state
        self.progress = progress

    def fit(
        self,
        videos: Videos,
        tags: Labels | Iterable[Row] | None = None,
        *,
        descriptions: Sequence[str | None] | None = None,
        actions: Names | None = None,
        roles: Labels | Iterable[Row] | None = None,
        role_names: Names | None = None,
        events: Iterable[str | None] | None = None,
        groups: Sequence[object] | None = None,
    ) -> Self:
        """Learn from labels that say what each video shows, but not when or where.

        Args:
            videos: The training videos.
            tags: For each video a list of names, a mapping from names to 1, 0 or None (unknown), or None.
            descriptions: Free text for each video, in place of `tags`.
            actions: The names to learn, or a mapping from each to its synonyms. Descriptions need them.
            roles: For each video, like `tags`.
            role_names: Like `actions`.
            events: For each video its event, or None.
            groups: For each video; those of one group share a fold. By default, look-alike videos do.
        """
        paths = _paths(videos)
        if not (isinstance(self.random_state, int | np.integer) and 0 <= self.random_state < 2**32):
            raise InputError(
                f"the seed must be a whole number from 0 to 2**32 - 1, not {self.random_state!r}"
            )
        as_groups(groups, everything := np.arange(len(paths)), len(paths))
        run = Run(int(self.random_state), self.n_jobs)
        featurizer, predictor = Featurizer(self.config), Predictor(self.config)
        known = {"action": as_labels(tags, actions), "role": as_labels(roles, role_names)}
        known["event"] = event_labels(events)
        if descriptions is None:
            targets = Targets.join(len(paths), known)
        else:
            check_length("descriptions", descriptions, len(paths))
            names = {"action": actions, "role": role_names}
            targets = described_targets(descriptions, names, known, self.config.descriptions, run)
        targets = targets.learnable(everything)
        if "role" not in targets.kinds:
            featurizer.drop_role_channels()
        batch = self._batch()
        with one_thread():
            featurizer.fit(paths, batch, run.seed)
            bags = dict(batch.map(partial(featurizer.bag, batch.cache), paths, "encoding"))
            read = np.flatnonzero([path in bags for path in paths])
            targets = targets.learnable(read)
            predictor.fit([bags[paths[i]] for i in read], targets, as_groups(groups, read, len(paths)), run)
        self._featurizer, self._predictor = featurizer, predictor
        self.classes_, self.kinds_, self.training_labels_ = targets.names, targets.kinds, targets.labels
        self._training_videos, self.failures_ = [paths[i] for i in read], batch.failures
        return self

    def _batch(self) -> Batch:
        return Batch(Cache(self.cache), self.n_jobs, self.progress)

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise InputError("this VideoTagger is not fitted: call fit, or load a model")

    def _scores(self, videos: list[str], values: np.ndarray) -> Scores:
        return Scores(videos, self.classes_, self.kinds_, values, self._predictor.decide(values))

    @property
    def training_scores_(self) -> Scores:
        """The training videos' scores, each from a model that had not seen the video."""
        self._check_fitted()
        return self._scores(self._training_videos, self._predictor.held_out)

    @property
    def quality_(self) -> list[Quality]:
        """How well each name was learned, by cross-validation."""
        return qualities(self.training_scores_, self.training_labels_)

    @property
    def event_drivers_(self) -> dict[str, list[tuple[str, float]]]:
        """For each event, the actions and roles that speak for it (positive weight) or against it."""
        self._check_fitted()
        names, events = self.classes_[: self._predictor.n_learned], self.classes_[self._predictor.n_learned :]
        drivers = self._predictor.events.classifier.drivers(names) if events else {}
        return {events[column]: weights for column, weights in drivers.items()}

    def plot_interactions(self) -> Any:
        """A matplotlib figure of the CRF's action x role weights. Needs roles, and the `plot` extra."""
        self._check_fitted()
        learner = self._predictor.learner
        if not isinstance(learner, CrfLearner) or not {"action", "role"} <= set(self.kinds_):
            raise InputError("only a CRF that learned actions and roles has action x role weights")
        n_actions, n_learned = self.kinds_.count("action"), self._predictor.n_learned
        return plot_interactions(learner.crf, self.classes_[:n_actions], self.classes_[n_actions:n_learned])

    def analyze(self, videos: Videos) -> Analysis:
        """Scores and segments from one pass."""
        self._check_fitted()
        paths, batch = _paths(videos), self._batch()
        values, found = {}, []
        with one_thread():
            for video, bag in batch.map(partial(self._featurizer.bag, batch.cache), paths, "analysing"):
                values[video], more = self._analyze(video, bag)
                found += more
        unread = np.full(len(self.classes_), np.nan)
        scores = self._scores(paths, np.array([values.get(path, unread) for path in paths]))
        accepted = [segment for segment, is_accepted in found if is_accepted]
        return Analysis(scores, accepted, [segment for segment, _ in found], batch.failures)

    def _analyze(self, video: str, bag: VideoBag) -> tuple[np.ndarray, list[tuple[Segment, bool]]]:
        shown, instances = self._predictor.predict(bag)
        predicted = self._predictor.decide(shown[None])[0]
        finds = self._featurizer.instances.finds(
            bag, instances, shown[: instances.shape[1]], self.kinds_.count("action")
        )
        return shown, [
            (
                find.segment(video, bag.size, self.classes_, self.kinds_),
                find.accepted and predicted[find.name],
            )
            for find in sorted(finds, key=lambda find: (find.region.start, find.name))
        ]

    def predict_proba(self, videos: Videos) -> np.ndarray:
        """(videos, names) probabilities; a row of NaN for a video that could not be read."""
        return self.analyze(videos).scores.values

    def predict(self, videos: Videos) -> np.ndarray:
        """(videos, names) booleans: whether each probability reaches its name's threshold."""
        return self.analyze(videos).scores.predicted

    def localize(self, videos: Videos, *, weak: bool = False) -> list[Segment]:
        """When, and with tracklets where, each name occurs. `weak` adds the unlikely candidates."""
        analysis = self.analyze(videos)
        return analysis.candidates if weak else analysis.segments

    def search(self, query: str, videos: Videos) -> list[Hit]:
        """The videos, best first, for a query of names joined by "and", "or" and "not"."""
        self._check_fitted()
        alternatives = parse_query(query, self.classes_)
        return self.analyze(videos).search(alternatives)

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that prediction needs."""
        self._check_fitted()
        header = {
            "written_by": __version__,
            "config": self.config.to_dict(),
            "seed": int(self.random_state),
            "names": self.classes_,
            "kinds": self.kinds_,
            "training_videos": [relative_to_output(video, path) for video in self._training_videos],
        }
        arrays = nest("featurizer", self._featurizer.to_arrays()) | nest(
            "predictor", self._predictor.to_arrays()
        )
        write_model(path, header, arrays | {"training_labels": self.training_labels_})


def load(
    path: FilePath, *, n_jobs: int | None = -1, cache: FilePath | None = None, progress: bool = True
) -> VideoTagger:
    """Open a model that `VideoTagger.save` or `weaklabel fit` wrote. The options are `VideoTagger`'s.

    Raises:
        ModelFileError: The file is damaged, of a newer format, or not a model.
    """
    header, arrays = read_model(path)
    try:
        config = {**header["config"], "base": None}
        tagger = VideoTagger(
            config, n_jobs=n_jobs, cache=cache, random_state=header["seed"], progress=progress
        )
        tagger._featurizer = Featurizer(tagger.config).restore(unnest("featurizer", arrays))
        tagger._predictor = Predictor(tagger.config).restore(unnest("predictor", arrays))
        tagger.classes_, tagger.kinds_ = header["names"], header["kinds"]
        tagger._training_videos, tagger.training_labels_ = (
            [named_by(path, video) for video in header["training_videos"]],
            arrays["training_labels"],
        )
        tagger.failures_ = {}
        # A trial run shows that the parts fit together, before any video is decoded.
        shown, _ = tagger._analyze("", tagger._featurizer.blank_bag())
        if len(shown) != len(tagger.quality_) or not np.isfinite(shown).all():
            raise ValueError("its scores are not one number for each name")
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise ModelFileError(f"{path}: its parts do not fit together ({error})") from error
    return tagger


def _paths(videos: Videos) -> list[str]:
    paths = find_videos([videos]) if isinstance(videos, str | os.PathLike) else [os.fspath(v) for v in videos]
    if not paths:
        raise InputError("no videos were given")
    return paths
