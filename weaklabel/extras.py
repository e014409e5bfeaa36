"""Optional dependencies, imported on first use."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from weaklabel.errors import MissingExtraError


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module} ({error}). In the weaklabel checkout, run: pip install ".[{extra}]"'
        ) from error


def check_installed(*modules: str, extra: str) -> None:
    """Fail as `require` would if a module is absent, without the wait for importing those that are there."""
    for module in modules:
        if find_spec(module) is None:
            require(module, extra=extra)
