"""Every error that weaklabel raises on purpose derives from `WeaklabelError`."""

from collections.abc import Iterable
from difflib import get_close_matches


class WeaklabelError(Exception):
    """The root of weaklabel's errors."""


class InputError(WeaklabelError, ValueError):
    """An argument, setting or file that cannot be used as given."""


class VideoError(WeaklabelError):
    """A video that cannot be read. The message names it."""


class ModelFileError(WeaklabelError):
    """A model file that is damaged, too new or not a model."""


class MissingExtraError(WeaklabelError, ImportError):
    """An optional dependency that is not installed."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest intended one."""
    known = list(known)
    close = get_close_matches(str(name).lower(), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from: {', '.join(known)}"
    return InputError(f"unknown {what} {name!r}; {hint}")
