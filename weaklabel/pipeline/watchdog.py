"""Giving up on a video whose reading never returns, as on a dead network share or in a looping decoder."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import TypeVar

from weaklabel.errors import VideoError

Item = TypeVar("Item")
PATIENCE_SECONDS = 60.0
# Waiting is counted in short naps, so that a laptop's sleep is not taken for a hang.
NAPS = 60


class _Watch:
    reading = False
    abandoned = False
    naps = 0


_watch: ContextVar[_Watch] = ContextVar("watch")


def reading(items: Iterable[Item]) -> Iterator[Item]:
    """`items`, with the wait for each one held against the patience of an enclosing `watched`."""
    watch = _watch.get(_Watch())
    watch.reading, watch.naps = True, 0
    try:
        for item in items:
            watch.reading = False
            if watch.abandoned:
                raise VideoError("abandoned")
            yield item
            watch.reading, watch.naps = True, 0
    finally:
        watch.reading = False


def watched(job: Callable[[str], Item], video: str) -> Item:
    """`job(video)`, on a thread that is left behind if one of its reads hangs."""
    watch = _Watch()
    outcome: Future[Item] = Future()

    def run() -> None:
        _watch.set(watch)
        try:
            outcome.set_result(job(video))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([outcome], PATIENCE_SECONDS / NAPS).done:
            watch.naps += watch.reading
            if watch.naps >= NAPS:
                raise VideoError(f"{video}: reading it made no progress for {PATIENCE_SECONDS:g} s")
        return outcome.result()
    finally:
        watch.abandoned = True
