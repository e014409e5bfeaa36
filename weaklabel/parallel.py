"""joblib is the one level of parallelism, and results do not depend on how much of it there is."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


class _BlasCap:
    """The cap is process-wide, so the first thread in sets it and the last one out lifts it."""

    lock = threading.Lock()
    users = 0
    limits: threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread: the thread count changes how sums round."""
    with _BlasCap.lock:
        if _BlasCap.users == 0:
            _BlasCap.limits = threadpool_limits(1)
        _BlasCap.users += 1
    try:
        yield
    finally:
        with _BlasCap.lock:
            _BlasCap.users -= 1
            if _BlasCap.users == 0:
                _BlasCap.limits.restore_original_limits()


def _call(function: Callable[[Any], Result], item: object) -> Result:
    with one_thread():
        return function(item)


def parallel_map(
    function: Callable[[Any], Result],
    items: Iterable[Any],
    *,
    n_jobs: int | None,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[Result]:
    """`function` of each item, in order, on joblib's active back end.

    Threads suit kernels that release the GIL, and share one copy of the data. `function` must pickle and
    return its result rather than share it, because the user may have chosen processes or Dask.
    """
    with one_thread():
        run = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
        # Dask would keep a large argument on one worker only, and lose it with that worker.
        yield from run(delayed(partial(_call, function, item))() for item in items)
