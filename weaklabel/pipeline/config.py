"""A configuration: which channels, instances and learner make up a `VideoTagger`."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml

from weaklabel.errors import InputError, unknown_name
from weaklabel.pipeline import registry
from weaklabel.pipeline.settings import Part, as_mapping, complete, require_positive

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "configs").glob("*.yaml"))}
SECTIONS = ("video", "channels", "instances", "learner", "validation", "descriptions")
ConfigSource = str | os.PathLike[str] | Mapping[str, Any]
Use = Literal["action", "role", "global"]


class _Loader(yaml.SafeLoader):
    """Also reads 1e-3 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), None)


@dataclass(frozen=True)
class VideoConfig:
    """The rate and size to which every video is brought, and whether dark frames are brightened."""

    frame_rate: float = 25.0
    short_side: int = 240
    brighten: bool = True

    def __post_init__(self) -> None:
        if not (1 <= self.frame_rate <= 240 and 32 <= self.short_side <= 2160):
            raise InputError("video.frame_rate must be from 1 to 240, and video.short_side from 32 to 2160")


@dataclass(frozen=True)
class ValidationConfig:
    """The cross-validation that chooses settings, fits thresholds and rates each tag."""

    folds: int = 4

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise InputError(f"validation.folds must be at least 2, not {self.folds}")


@dataclass(frozen=True)
class _ChannelSection:
    features: Any = None
    encoder: Any = None
    use: list[Use] | Use = "action"
    weight: list[float] | float = 1.0


@dataclass(frozen=True)
class ChannelConfig:
    """One channel. Without an encoder it only informs the instances, as boxes do.

    Attributes:
        use: The terms of the potential that it feeds.
        weight: Its scale beside the other channels; cross-validation chooses among several.
    """

    features: Part
    encoder: Part | None
    use: list[Use]
    weight: list[float] = field(default_factory=lambda: [1.0])

    @classmethod
    def parse(cls, section: object, where: str) -> "ChannelConfig":
        given = complete(_ChannelSection, section, where)
        features = Part.parse(given["features"], registry.CHANNELS, f"{where}.features")
        if given["encoder"] is None:
            return cls(features, None, [])
        use, weight = (as_list(given[name], f"{where}.{name}") for name in ("use", "weight"))
        require_positive(**{f"the largest of {where}.weight": max(weight)})
        return cls(features, Part.parse(given["encoder"], registry.ENCODERS, f"{where}.encoder"), use, weight)

    @property
    def on_instances(self) -> bool:
        return "action" in self.use or "role" in self.use

    def to_dict(self) -> dict[str, Any]:
        if self.encoder is None:
            return {"features": self.features.to_dict()}
        parts = {"features": self.features.to_dict(), "encoder": self.encoder.to_dict()}
        return parts | {"use": self.use, "weight": self.weight}


def as_list(value: Any, where: str) -> list[Any]:
    """A setting that takes one value or several."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{where} must not be empty")
    return values


@dataclass(frozen=True)
class Config:
    """A checked configuration, with every default filled in."""

    video: VideoConfig
    channels: dict[str, ChannelConfig]
    instances: Part
    learner: Part
    validation: ValidationConfig
    descriptions: dict[str, Any]

    @classmethod
    def load(cls, source: ConfigSource) -> "Config":
        """From a built-in name, a YAML file or a mapping, laid over its `base` (`default` unless it says)."""
        return cls.parse(_layered(source, ()))

    @classmethod
    def parse(cls, tree: Mapping[str, Any]) -> "Config":
        for name in tree:
            if name not in SECTIONS:
                raise unknown_name("section", name, ["base", *SECTIONS])
        channels = {
            str(name): ChannelConfig.parse(section, f"channels.{name}")
            for name, section in as_mapping(tree.get("channels"), "channels").items()
            if section is not None
        }
        if not any("action" in channel.use for channel in channels.values()):
            raise InputError("at least one channel needs an encoder and `use: action`")
        return cls(
            VideoConfig(**complete(VideoConfig, tree.get("video") or {}, "video")),
            channels,
            Part.parse(tree.get("instances"), registry.INSTANCES, "instances"),
            Part.parse(tree.get("learner"), registry.LEARNERS, "learner"),
            ValidationConfig(**complete(ValidationConfig, tree.get("validation") or {}, "validation")),
            as_mapping(tree.get("descriptions") or {}, "descriptions"),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "video": asdict(self.video),
            "channels": {name: channel.to_dict() for name, channel in self.channels.items()},
            "instances": self.instances.to_dict(),
            "learner": self.learner.to_dict(),
            "validation": asdict(self.validation),
            "descriptions": self.descriptions,
        }


def _layered(source: ConfigSource, derived: tuple[Path, ...]) -> dict[str, Any]:
    """The source's tree merged over its base's. `derived` lists the files that led here."""
    if isinstance(source, Mapping):
        tree = dict(source)
    else:
        path = BUILT_IN.get(str(source).lower()) or (derived[-1].parent if derived else Path()) / source
        if not path.is_file():
            raise unknown_name("configuration or file", str(source), BUILT_IN)
        if (path := path.resolve()) in derived:
            raise InputError(f"{path} is its own base")
        try:
            tree = as_mapping(yaml.load(path.read_bytes(), _Loader) or {}, str(path))
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {error}") from error
        derived = (*derived, path)
    base = tree.pop("base", "default")
    return tree if base is None else _merged(_layered(str(base), derived), tree)


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, except that a part of another type starts afresh."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    if changes.get("type", base.get("type")) != base.get("type"):
        return changes
    return {**base, **{name: _merged(base.get(name), value) for name, value in changes.items()}}
