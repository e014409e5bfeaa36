"""Parallel work that Ctrl-C can stop. Only the main thread hears the signal, so the others are told."""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from weaklabel.parallel import parallel_map

Result = TypeVar("Result")

# Tokens times topics in one call to a kernel: a few tenths of a second on the slowest build.
WORK_PER_CALL = 2**27


@dataclass
class _Job:
    """Threads share one. A process gets a copy, and joblib ends the process itself."""

    function: Callable[[Any], Any]
    abandoned: bool = False

    def __call__(self, item: object) -> Any:
        token = _current.set(self)
        try:
            return self.function(item)
        finally:
            _current.reset(token)


_current: ContextVar[_Job | None] = ContextVar("job", default=None)


def stop_if_interrupted() -> None:
    """Long loops call this between steps."""
    if (job := _current.get()) and job.abandoned:
        raise CancelledError


def interruptible_map(
    function: Callable[[Any], Result], items: Iterable[Any], *, n_jobs: int | None
) -> list[Result]:
    """`parallel_map`, whose threads stop once the caller is interrupted or one of them fails."""
    job = _Job(function)
    try:
        return list(parallel_map(job, items, n_jobs=n_jobs))
    finally:
        job.abandoned = True
