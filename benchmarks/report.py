"""The report and label tables at scale.

The report covers 2,000 links to the `workout` test videos, with 50 tags, random scores and three segments a
video. It is written on one core and opened in headless Chromium. The label table has a row for each of those
videos and tags.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import DATA, Figure, best_seconds
from weaklabel.datatypes import Scores, Segment
from weaklabel.files import find_videos, read_labels, write_scores
from weaklabel.report import write_report

N_VIDEOS, N_TAGS = 2000, 50


def _results(folder: Path) -> tuple[Scores, list[Segment]]:
    rng = np.random.default_rng(0)
    sources = find_videos([DATA / "workout" / "test"])
    videos = [str(folder / f"{number}.mp4") for number in range(N_VIDEOS)]
    for number, video in enumerate(videos):
        Path(video).symlink_to(Path(sources[number % len(sources)]).resolve())
    names = [f"tag {number}" for number in range(N_TAGS)]
    values = rng.random((N_VIDEOS, N_TAGS))
    segments = [
        Segment(video, names[column], 3 * place, 3 * place + 3, row[column])
        for video, row in zip(videos, values, strict=True)
        for place, column in enumerate(rng.permutation(np.argsort(row)[-3:]))
    ]
    return Scores(videos, names, ["action"] * N_TAGS, values, values > 0.94), segments


def _browsing(report: Path) -> Iterator[Figure]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = best_seconds(lambda: page.goto(report.as_uri()), clock=time.perf_counter)
        yield Figure("Open the report", opening, "s", at_most=3)
        painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        queries = iter(["tag 7", "tag 8", "tag 9"])
        searching = best_seconds(
            lambda: (page.fill("#search", next(queries)), page.evaluate(painted)), clock=time.perf_counter
        )
        yield Figure("Search by tag", searching, "s", at_most=0.3)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        report, table = Path(scratch, "report.html"), Path(scratch, "scores.csv")
        scores, segments = _results(Path(scratch))
        truth = scores.values > 0.9
        writing = best_seconds(lambda: write_report(report, scores, segments, truth, n_jobs=1), repeats=1)
        yield Figure("Write the report, for each video", 1000 * writing / N_VIDEOS, "ms")
        yield Figure("The report's size", report.stat().st_size / 1e6, "MB")
        yield from _browsing(report)
        yield Figure("Write 100,000 scores", best_seconds(lambda: write_scores(table, scores), 1), "s")
        yield Figure("Read and check them as labels", best_seconds(lambda: read_labels(table), 1), "s")
