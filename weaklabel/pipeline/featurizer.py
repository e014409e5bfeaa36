"""Videos in, bags out: fits the encoders on a sample, then encodes while streaming."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from math import ceil
from typing import Self

import numpy as np

from weaklabel.errors import InputError, VideoError
from weaklabel.features.vocabulary import RowSample
from weaklabel.files.cache import Cache, key_of
from weaklabel.pipeline import registry
from weaklabel.pipeline.bags import Region, VideoBag
from weaklabel.pipeline.batch import Batch
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.encoders import Encoder, WidthError
from weaklabel.pipeline.instances.base import Instances
from weaklabel.pipeline.passages import NOTHING
from weaklabel.pipeline.settings import Part
from weaklabel.pipeline.store import FeatureStore
from weaklabel.pipeline.timeline import Passage, Timeline
from weaklabel.state import Arrays, Stateful, nest, unnest

# The encoders learn from at most this many videos.
SAMPLE_VIDEOS = 400
# Instances encoded at once. Being fixed, it keeps a video's features the same to the last bit.
INSTANCE_BATCH = 64
# The channel that every configuration has, for finding look-alike videos.
LOOKS = ".looks"
MAX_LOOKS = 12
logger = logging.getLogger("weaklabel")


class Featurizer(Stateful):
    """Everything between a video file and its bag.

    Attributes:
        encoders: Those of the channels that found anything in the training videos.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        parts = {name: channel.features for name, channel in config.channels.items()}
        parts[LOOKS] = Part.parse("thumbnails", registry.CHANNELS, LOOKS)
        self._store = FeatureStore(config.video, parts)
        self.instances: Instances = config.instances.build()
        self.instances.check_channels(config.channels)
        self.encoders: dict[str, Encoder] = {
            name: channel.encoder.build(self._store.channels[name])
            for name, channel in config.channels.items()
            if channel.encoder
        }
        self._settings = [
            config.instances.to_dict(),
            {name: [c.encoder.to_dict(), sorted(c.use)] for name, c in config.channels.items() if c.encoder},
        ]

    @property
    def _channels(self) -> list[str]:
        """The channels that are read."""
        unencoded = [name for name, channel in self._config.channels.items() if channel.encoder is None]
        return [*self.encoders, *unencoded, LOOKS]

    def drop_role_channels(self) -> None:
        """Leave unread the channels that only tell roles."""
        channels = self._config.channels
        self.encoders = {name: each for name, each in self.encoders.items() if channels[name].use != ["role"]}

    def fit(self, videos: Sequence[str], batch: Batch, seed: int) -> Self:
        """Fit the encoders, or take them from the cache if they were fitted on the same videos before."""
        sources = dict(batch.map(partial(self._sources, batch.cache), videos, "checking"))
        if not sources:
            raise InputError("none of the training videos could be read")
        # Ordered by content, so that names and order do not matter, and a new video changes little.
        contents = {video: key_of(seed, keys[LOOKS]) for video, keys in sources.items()}
        sample = sorted(contents, key=contents.__getitem__)[:SAMPLE_VIDEOS]
        key = key_of(self._settings, seed, [sources[video] for video in sample])
        if known := batch.cache.load("vocabularies", key):
            return self.restore(known)
        seeds = {video: int(contents[video], 16) for video in sample}
        sizes = {name: encoder.sample_size for name, encoder in self.encoders.items()}
        job = partial(self._sample_features, batch.cache, sizes, seeds)
        samples = _pooled(batch.map(job, sample, "reading"))
        if batch.failures.keys() & seeds.keys():  # Start again, so that they leave no trace in the model.
            return self.fit(videos, batch, seed)
        self._fit_encoders(samples, seed)
        self._fit_reductions(seeds, batch, seed)
        arrays = self.to_arrays()
        if not batch.failures.keys() & seeds.keys():  # The key stands for the whole sample.
            batch.cache.store("vocabularies", key, arrays)
        return self.restore(arrays)

    def _fit_encoders(self, samples: Arrays, seed: int) -> None:
        for name in list(self.encoders):
            if name in samples:
                self.encoders[name].fit(samples[name], seed)
            else:
                del self.encoders[name]
                logger.warning("channel %r found nothing in the training videos, and is left out", name)
        if not any("action" in self._config.channels[name].use for name in self.encoders):
            raise InputError("the training videos give no features: they are too short, or nothing moves")

    def _fit_reductions(self, seeds: Mapping[str, int], batch: Batch, seed: int) -> None:
        sizes = {name: size for name, each in self.encoders.items() if (size := each.reduction_sample_size)}
        if sizes:
            samples = _pooled(
                batch.map(partial(self._sample_vectors, batch.cache, sizes, seeds), [*seeds], "sampling")
            )
            for name in sizes:
                if name not in samples:
                    raise InputError("no instances were found in the training videos")
                self.encoders[name].fit_reduction(samples[name], seed)

    def _sources(self, cache: Cache, video: str) -> dict[str, str]:
        return self._store.keys(video, self._channels, cache)

    def _sample_features(
        self, cache: Cache, sizes: Mapping[str, int], seeds: Mapping[str, int], video: str
    ) -> Arrays:
        with closing(self._store.passages(video, self._channels, cache)) as passages:
            batches = (
                {
                    name: self.encoders[name].rows(found)
                    for name in sizes
                    if len(found := passage.features[name])
                }
                for passage in passages
            )
            return _sampled(batches, sizes, len(seeds), seeds[video])

    def _sample_vectors(
        self, cache: Cache, sizes: Mapping[str, int], seeds: Mapping[str, int], video: str
    ) -> Arrays:
        with closing(self._store.passages(video, self._channels, cache)) as passages:
            scan = _Encoding(self, passages)

            def batches() -> Iterator[Arrays]:
                yield from (vectors for _, vectors in scan.instances())
                yield scan.finish()

            return _sampled(batches(), sizes, len(seeds), seeds[video])

    def bag(self, cache: Cache, video: str) -> VideoBag:
        """The video's bag, from the cache if it is there."""
        key = key_of(self._identity, self._sources(cache, video))
        if (arrays := cache.load("encoded", key)) is None:
            with closing(self._store.passages(video, self._channels, cache)) as passages:
                try:
                    arrays = self._encode(_Encoding(self, passages)).to_arrays()
                except WidthError as error:
                    raise VideoError(f"{video}: it has {error}") from None
            cache.store("encoded", key, arrays)
        return VideoBag.from_arrays(arrays)

    def _encode(self, scan: "_Encoding") -> VideoBag:
        regions: list[Region] = []
        rows = {name: [self._reduced_nothing(name)[:0]] for name in scan.pooled}
        for more, vectors in scan.instances():
            regions += more
            for name in rows:
                rows[name].append(self.encoders[name].reduce(vectors[name]))
        whole = {name: self.encoders[name].reduce(vector)[0] for name, vector in scan.finish().items()}
        duration = scan.timeline.finish()
        kept = list(self.instances.keep(regions, duration))
        features = {name: np.concatenate(parts)[kept] for name, parts in rows.items()}
        return VideoBag(
            duration, scan.timeline.size, [regions[i] for i in kept], features, whole, scan.looks()
        )

    def _reduced_nothing(self, name: str) -> np.ndarray:
        encoder = self.encoders[name]
        return encoder.reduce(encoder.vectors(encoder.statistics(NOTHING)[None]))

    def blank_bag(self) -> VideoBag:
        """The bag of a second in which no channel finds anything."""
        passage = Passage(1.0, (1, 1), dict.fromkeys(self._channels, NOTHING))
        return self._encode(_Encoding(self, iter([passage])))

    def to_arrays(self) -> Arrays:
        arrays = {"encoded": np.array(list(self.encoders))}
        for name, encoder in self.encoders.items():
            arrays |= nest(f"encoders/{name}", encoder.to_arrays())
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self.encoders = {
            name: self.encoders[name].restore(unnest(f"encoders/{name}", arrays))
            for name in arrays["encoded"].tolist()
        }
        digest = hashlib.sha256()
        for name in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[name]).data)
        self._identity = key_of(self._settings, digest.hexdigest())
        return self


class _Encoding:
    """One pass over a video's passages: the unreduced vectors of its instances and then of the whole."""

    def __init__(self, featurizer: Featurizer, passages: Iterator[Passage]) -> None:
        channels, self._encoders = featurizer._config.channels, featurizer.encoders
        self.pooled = {name: each for name, each in self._encoders.items() if channels[name].on_instances}
        self._totals = {
            name: each.statistics(NOTHING)
            for name, each in self._encoders.items()
            if "global" in channels[name].use
        }
        self._looks: list[np.ndarray] = []
        self.timeline = Timeline(passages, self._add)
        self._pooling = featurizer.instances.pool(self.timeline, self.pooled)

    def _add(self, passage: Passage) -> None:
        self._looks.extend(passage.features[LOOKS].values)
        for name, total in self._totals.items():
            total += self._encoders[name].statistics(passage.features[name])

    def instances(self) -> Iterator[tuple[list[Region], Arrays]]:
        while batch := list(islice(self._pooling, INSTANCE_BATCH)):
            sums = {name: np.stack([statistics[name] for _, statistics in batch]) for name in self.pooled}
            yield (
                [region for region, _ in batch],
                {name: self.pooled[name].vectors(sums[name]) for name in sums},
            )

    def finish(self) -> Arrays:
        self.timeline.finish()
        return {name: self._encoders[name].vectors(total[None]) for name, total in self._totals.items()}

    def looks(self) -> np.ndarray:
        return np.array(self._looks[:: max(1, ceil(len(self._looks) / MAX_LOOKS))], np.float16)


def _sampled(batches: Iterable[Arrays], sizes: Mapping[str, int], n_videos: int, seed: int) -> Arrays:
    """One video's equal share of each channel's sample."""
    samples: dict[str, RowSample] = {}
    for batch in batches:
        for name in sizes:
            if len(batch.get(name, ())):
                if name not in samples:
                    samples[name] = RowSample(ceil(sizes[name] / n_videos), np.random.default_rng(seed))
                samples[name].add(batch[name])
    return {name: sample.rows() for name, sample in samples.items()}


def _pooled(shares: Iterable[tuple[str, Arrays]]) -> Arrays:
    parts: dict[str, list[np.ndarray]] = {}
    for video, share in shares:
        for name, rows in share.items():
            parts.setdefault(name, []).append(rows)
            if rows.shape[1] != (width := parts[name][0].shape[1]):
                raise InputError(
                    f"the {name!r} features of {video} have {rows.shape[1]} columns, but others have {width}"
                )
    return {name: np.concatenate(rows) for name, rows in parts.items()}
