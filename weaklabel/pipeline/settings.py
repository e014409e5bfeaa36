"""Checking a configuration's sections against the signatures of the classes that they set up."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from weaklabel.errors import InputError, unknown_name


def as_mapping(section: object, where: str) -> dict[str, Any]:
    if not isinstance(section, Mapping):
        raise InputError(f"{where} must be a mapping of settings, not {section!r}")
    return dict(section)


def _fits(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (list, tuple, Sequence):
        return isinstance(value, list | tuple) and all(_fits(item, arguments[0]) for item in value)
    if kind in (int, float):
        return isinstance(value, (int, kind)) and not isinstance(value, bool)
    return isinstance(value, kind) if kind in (bool, str, type(None)) else True


def _parameters(factory: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """The factory's settings, with those of the class that it names in `forwards_to`."""
    inherited = _parameters(factory.forwards_to) if hasattr(factory, "forwards_to") else {}
    own = inspect.signature(factory, eval_str=True).parameters
    hidden = getattr(factory, "not_settings", ())
    return {
        name: parameter
        for name, parameter in (inherited | dict(own)).items()
        if parameter.default is not parameter.empty and name not in hidden
    }


def complete(factory: Callable[..., object], given: object, where: str) -> dict[str, Any]:
    """`given` with every default filled in, so that a saved model keeps its meaning when defaults change."""
    parameters, settings = _parameters(factory), as_mapping(given, where)
    for name, value in settings.items():
        if name not in parameters:
            raise unknown_name(f"setting in {where}:", name, parameters)
        if not _fits(value, kind := parameters[name].annotation):
            raise InputError(f"{where}.{name} must be {inspect.formatannotation(kind)}, not {value!r}")
    return {name: parameter.default for name, parameter in parameters.items()} | settings


@dataclass(frozen=True)
class Part:
    """A section with a `type`: a registered class and all of its settings."""

    type: str
    settings: dict[str, Any]
    factory: Callable[..., Any]

    @classmethod
    def parse(cls, section: object, registry: Mapping[str, str], where: str) -> "Part":
        settings = as_mapping({"type": section} if isinstance(section, str) else section, where)
        name = str(settings.pop("type", ""))
        if name not in registry:
            raise unknown_name(f"{where}.type", name, registry)
        factory = resolve_name(registry[name])
        return cls(name, complete(factory, settings, where), factory)

    def build(self, *context: object) -> Any:
        return self.factory(*context, **self.settings)

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, **self.settings}


def require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value}")
