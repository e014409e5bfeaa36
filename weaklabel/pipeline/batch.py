"""Running a job on many videos, where a bad one costs only itself."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from tqdm import tqdm

from weaklabel.errors import VideoError
from weaklabel.files.cache import Cache
from weaklabel.parallel import parallel_map
from weaklabel.pipeline.store import DamagedEntryError
from weaklabel.pipeline.watchdog import watched

Result = TypeVar("Result")
TRIM_EVERY_SECONDS = 30
logger = logging.getLogger("weaklabel")


def _attempt(job: Callable[[str], Result], video: str) -> Result | VideoError:
    while True:
        try:
            return watched(job, video)
        except DamagedEntryError:  # The entry is gone now, so the next try decodes instead.
            continue
        except VideoError as error:
            return VideoError(str(error))  # Without the traceback, which holds the video's buffers.


@dataclass
class Batch:
    """One run over some videos.

    Attributes:
        failures: Why each video that failed did so. Later passes leave it out.
    """

    cache: Cache
    n_jobs: int | None
    progress: bool
    failures: dict[str, str] = field(default_factory=dict)

    def map(
        self, job: Callable[[str], Result], videos: Sequence[str], doing: str
    ) -> Iterator[tuple[str, Result]]:
        """Each distinct video that does not fail, with `job`'s result for it, in order."""
        videos = [video for video in dict.fromkeys(videos) if video not in self.failures]
        before = self.cache.state()
        results = parallel_map(partial(_attempt, job), videos, n_jobs=self.n_jobs)
        # None shows the bar only on a terminal or in a notebook.
        bar = tqdm(
            results, doing, len(videos), leave=False, unit="video", disable=None if self.progress else True
        )
        trimmed = time.monotonic()
        for video, result in zip(videos, bar, strict=True):
            if isinstance(result, VideoError):
                self.failures[video] = str(result)
                bar.clear()
                logger.warning("skipped %s", result)
            else:
                yield video, result
            if time.monotonic() - trimmed > TRIM_EVERY_SECONDS:
                self.cache.trim()
                trimmed = time.monotonic()
        if self.cache.state() != before:
            self.cache.trim()
