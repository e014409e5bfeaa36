"""Writing a file so that readers, and a crash, see the old content or the new and nothing between."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weaklabel.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, an output that could not be written after it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[Path]:
    """A scratch path with the same extension, which becomes `path` if the block succeeds.

    If `durable`, the content reaches the disk first.
    """
    check_writable(path)
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or /dev/stdout is written to, never replaced.
        yield path
        return
    path = path.resolve()
    scratch = path.with_name(f".partial-{os.urandom(8).hex()}{path.suffix}")
    try:
        yield scratch
        if durable:
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # These do not say which disk is full.
            error.filename = error.filename or str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)
