"""Long runs: hanging reads, full disks, damaged caches, kills, and two runs at once."""

import errno
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import weaklabel
from weaklabel.cli import main
from weaklabel.files.archive import ArchiveWriter
from weaklabel.pipeline import store, watchdog


def entries(cache, layer):
    return sorted((cache / layer).glob("[!.]*"))


def test_a_hanging_read_costs_only_its_video(tagger, model_file, clips, tmp_path, monkeypatch):
    videos, release, read_video = clips[1].videos[:3], threading.Event(), store.read_video

    def stalling(video, **options):
        for number, frame in enumerate(read_video(video, **options)):
            if video == videos[1] and number == 20:
                release.wait()
            yield frame

    expected = tagger.predict_proba(videos)
    monkeypatch.setattr(store, "read_video", stalling)
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 1.0)
    analysis = weaklabel.load(model_file, cache=tmp_path, n_jobs=1).analyze(videos)
    release.set()
    assert list(analysis.failures) == [videos[1]]
    assert "no progress" in analysis.failures[videos[1]]
    assert np.array_equal(analysis.scores.values[::2], expected[::2])


@pytest.mark.parametrize("kept", [0.0, 0.5, 1.0])
def test_a_damaged_cache_is_rebuilt(model_file, clips, tmp_path, kept):
    tagger = weaklabel.load(model_file, cache=tmp_path)
    expected = tagger.predict_proba(clips[1].videos[:1])
    for path in tmp_path.glob("*/*"):
        content = bytearray(path.read_bytes())
        content[len(content) // 3] ^= 1
        path.write_bytes(content[: int(kept * len(content))])
    assert np.array_equal(tagger.predict_proba(clips[1].videos[:1]), expected)


def test_a_full_disk_damages_nothing(model_file, clips, tmp_path, monkeypatch, capsys):
    (output := tmp_path / "scores.csv").write_text("earlier")
    command = [
        "tag",
        str(model_file),
        *clips[1].videos[:3],
        "-o",
        str(output),
        "--cache",
        str(tmp_path),
        "-j1",
    ]
    add = ArchiveWriter.add

    def fill(archive, arrays):
        add(archive, arrays)
        if entries(tmp_path, "encoded"):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(ArchiveWriter, "add", fill)
        assert main(command) == 2
    assert "No space left" in capsys.readouterr().err
    assert output.read_text() == "earlier"
    assert not list(tmp_path.rglob(".partial*"))
    assert main(command) == 0


def start_tagging(model_file, videos, cache, output):
    command = ["-m", "weaklabel", "tag", model_file, *videos, "-o", output, "--cache", cache, "-j2"]
    # A shell starts background jobs with Ctrl-C ignored, and children would inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True)
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_from_the_cache(tagger, model_file, clips, tmp_path, monkeypatch, stop):
    videos, read_video, decoded = clips[0].videos, store.read_video, []
    (output := tmp_path / "scores.csv").write_text("earlier")
    process = start_tagging(model_file, videos, tmp_path, output)
    while len(entries(tmp_path, "encoded")) < 2 and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert output.read_text() == "earlier"
    monkeypatch.setattr(
        store, "read_video", lambda video, **o: decoded.append(video) or read_video(video, **o)
    )
    scores = weaklabel.load(model_file, cache=tmp_path).predict_proba(videos)
    assert 0 < len(decoded) <= len(videos) - 2
    assert np.array_equal(scores, tagger.predict_proba(videos))


def test_two_runs_share_a_cache(model_file, clips, tmp_path):
    runs = [start_tagging(model_file, clips[1].videos, tmp_path, tmp_path / f"{i}.csv") for i in range(2)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 2
    assert (tmp_path / "0.csv").read_text() == (tmp_path / "1.csv").read_text()


def test_a_cache_too_small_for_the_run_changes_nothing(
    model_file, clips, small_config, tmp_path, monkeypatch
):
    monkeypatch.setenv("WEAKLABEL_CACHE_GB", "0")
    tagger = weaklabel.VideoTagger(small_config, cache=tmp_path / "cache")
    tagger.fit(clips[0].videos, clips[0].tags).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == model_file.read_bytes()
    assert not entries(tmp_path / "cache", "raw")
