"""From a user's features to the centred float32 ones in which the potential is linear."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from weaklabel.crf.bags import Bag, Stack, aligned_copy, aligned_zeros, mean_squares
from weaklabel.errors import InputError
from weaklabel.state import Arrays, Stateful, nest, unnest

_ROWS_AT_ONCE = 1024


def _chunks(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))


def _inverse_spread(rows: np.ndarray, floor: np.ndarray | float = 0) -> np.ndarray:
    """One over each column's root mean square, or 0 where that is below `floor` or vanishes."""
    spread = np.sqrt(mean_squares(rows))
    varies = spread > floor + 1e-30
    return (varies / np.where(varies, spread, 1)).astype(np.float32)


class FeatureMap(Stateful):
    """Centring, then optionally standardisation, then optionally a Nyström map of the RBF kernel.

    Its rows come as `aligned_zeros` lays them out.
    """

    _fitted = ("mean", "squash", "scale", "landmarks", "projection", "centre")

    def fit_transform(
        self,
        parts: list[np.ndarray],
        standardize: bool = False,
        n_landmarks: int = 0,
        gamma: float = 1,
        seed: int = 0,
    ) -> np.ndarray:
        """The mapped rows of all `parts`, end to end. No landmarks means a linear kernel."""
        sizes = np.array([len(part) for part in parts])
        self.mean = np.sum([part.sum(axis=0, dtype=np.float64) for part in parts], axis=0) / sizes.sum()
        padded = aligned_zeros(sizes.sum(), len(self.mean))
        rows = padded[:, : len(self.mean)]
        for part, end in zip(parts, sizes.cumsum(), strict=True):
            self._centre(part, rows[end - len(part) : end])
        self.squash = self.scale = np.empty(0, np.float32)
        if standardize:
            self.scale = _inverse_spread(rows, floor=1e-12 * np.abs(self.mean))
            if n_landmarks:
                # One wild feature would otherwise put an instance out of every landmark's reach.
                self.squash = self.scale
                self.scale = _inverse_spread(self._squash(rows))
            self.scale /= np.sqrt(np.count_nonzero(self.scale) or 1)
        if n_landmarks:
            self.scale = np.float32(np.sqrt(gamma)) * (self.scale if standardize else np.ones_like(rows[0]))
        if self.scale.size:
            rows *= self.scale
        self.landmarks = self.projection = self.centre = np.empty(0, np.float32)
        return self._fit_kernel(rows, sizes, n_landmarks, seed) if n_landmarks else padded

    def _fit_kernel(self, rows: np.ndarray, sizes: np.ndarray, n_landmarks: int, seed: int) -> np.ndarray:
        # Bags supply landmarks equally, so that a few huge ones cannot take them all.
        chance = np.repeat(1 / sizes, sizes)
        chosen = np.random.default_rng(seed).choice(
            len(rows), min(n_landmarks, len(rows)), replace=False, p=chance / chance.sum()
        )
        self.landmarks = rows[chosen]
        values, vectors = np.linalg.eigh(self._similarities(self.landmarks.astype(np.float64)))
        kept = values > 1e-6 * values[-1]
        self.projection = np.ascontiguousarray(vectors[:, kept] / np.sqrt(values[kept]), np.float32)
        padded = aligned_zeros(len(rows), kept.sum())
        mapped = padded[:, : kept.sum()]
        for source, target in zip(_chunks(rows), _chunks(mapped), strict=True):
            np.matmul(self._similarities(source), self.projection, out=target)
        self.centre = mapped.mean(axis=0, dtype=np.float64).astype(np.float32)
        mapped -= self.centre
        norm = np.float32(max(np.sqrt(mean_squares(mapped).sum()), 1e-3))
        for array in (mapped, self.projection, self.centre):
            array /= norm
        return padded

    def _centre(self, part: np.ndarray, out: np.ndarray) -> None:
        np.subtract(part, self.mean.astype(np.result_type(part, np.float32)), out=out, casting="same_kind")

    def _squash(self, rows: np.ndarray) -> np.ndarray:
        return np.arcsinh(np.multiply(rows, self.squash, out=rows), out=rows)

    def _similarities(self, rows: np.ndarray) -> np.ndarray:
        landmarks = self.landmarks.astype(rows.dtype, copy=False)
        exponent = 2 * (rows @ landmarks.T)
        exponent -= np.einsum("ij,ij->i", rows, rows)[:, None]
        exponent -= np.einsum("ij,ij->i", landmarks, landmarks)
        # The floor keeps subnormal numbers, which are slow, out of the products that follow.
        return np.exp(np.clip(exponent, -40, 0, out=exponent), out=exponent)

    def transform(self, part: np.ndarray) -> np.ndarray:
        padded = aligned_zeros(*part.shape)
        rows = padded[:, : len(self.mean)]
        self._centre(part, rows)
        if self.squash.size:
            self._squash(rows)
        if self.scale.size:
            rows *= self.scale
        if self.landmarks.size:
            return aligned_copy(self._similarities(rows) @ self.projection - self.centre)
        return padded


def _part(bag: Bag, kind: str) -> np.ndarray:
    """One kind of a bag's features, as rows. Those that it lacks have no columns."""
    if kind == "global":
        return np.empty((1, 0)) if bag.global_ is None else bag.global_[None]
    features = bag.action if kind == "action" else bag.role
    return np.empty((len(bag.action), 0)) if features is None else features


def _check_part(part: np.ndarray, kind: str, index: int, width: int) -> np.ndarray:
    if len(part) and part.shape[1] != width:
        raise InputError(f"bag {index} has {part.shape[1]} {kind} features where {width} are expected")
    if part.size and not -1e15 < float(part.min()) <= float(part.max()) < 1e15:
        raise InputError(f"the {kind} features of bag {index} hold NaN, infinity or a value beyond 1e15")
    return part


class Embedding(Stateful):
    """A feature map for each kind of feature. Global features always enter linearly."""

    def __init__(self) -> None:
        self.maps = {kind: FeatureMap() for kind in ("action", "role", "global")}

    def fit_transform(
        self, bags: list[Bag], *, standardize: bool, n_landmarks: int, gamma: float, seed: int
    ) -> Stack:
        """The bags, mapped and stacked. This is training's one copy of the features."""
        filled = [(index, bag) for index, bag in enumerate(bags) if len(bag.action)]
        if not filled:
            raise InputError("there is nothing to learn from: no bag has an instance")
        mapped = {}
        for kind, feature_map in self.maps.items():
            width = _part(filled[0][1], kind).shape[1]
            parts = [_check_part(_part(bag, kind), kind, index, width) for index, bag in filled]
            landmarks = n_landmarks if width and kind != "global" else 0
            mapped[kind] = feature_map.fit_transform(parts, standardize, landmarks, gamma, seed)
        global_ = np.zeros((len(bags), mapped["global"].shape[1]), np.float32)
        global_[[index for index, _ in filled]] = mapped["global"]
        offsets = np.cumsum([0, *(len(bag.action) for bag in bags)], dtype=np.int64)
        return Stack(mapped["action"], mapped["role"] if mapped["role"].size else None, global_, offsets)

    def transform(self, bags: list[Bag]) -> Iterator[Stack]:
        """The bags in order, a few to a stack. Each is mapped alone, so no rounding depends on its batch."""
        waiting: list[list[np.ndarray]] = []
        offsets = [0]
        for index, bag in enumerate(bags):
            waiting.append([self._map(bag, kind, index) for kind in self.maps])
            offsets.append(offsets[-1] + len(bag.action))
            if offsets[-1] >= _ROWS_AT_ONCE or index == len(bags) - 1:
                action, role, global_ = (np.concatenate(parts) for parts in zip(*waiting, strict=True))
                yield Stack(action, role if role.shape[1] else None, global_, np.array(offsets, np.int64))
                waiting, offsets = [], [0]

    def _map(self, bag: Bag, kind: str, index: int) -> np.ndarray:
        width = len(self.maps[kind].mean)
        part = _part(bag, kind) if len(bag.action) else np.zeros((int(kind == "global"), width))
        return self.maps[kind].transform(_check_part(part, kind, index, width))

    def to_arrays(self) -> Arrays:
        return {
            name: array
            for kind, part in self.maps.items()
            for name, array in nest(kind, part.to_arrays()).items()
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        for kind, feature_map in self.maps.items():
            feature_map.restore(unnest(kind, arrays))
        return self
