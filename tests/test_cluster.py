"""A real cluster on loopback, whose workers are killed in the middle of a task and then restarted."""

import os
import signal

import numpy as np
import pytest
import yaml

from weaklabel.cli import main
from weaklabel.cluster import on_cluster
from weaklabel.crf import ActionRoleCRF
from weaklabel.parallel import parallel_map
from weaklabel.topics import LDA

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "n_workers": 2, "threads_per_worker": 1}
    with (
        # Otherwise the cluster retires a restarted worker, in the middle of a later test.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(**options, dashboard_address="127.0.0.1:0") as cluster,
    ):
        yield cluster


@pytest.fixture
def kill_during(cluster, tmp_path):
    """Arranges that a worker is killed on entering a function; returns a file that appears once it was."""
    killed = tmp_path / "killed"

    def sabotage(module_name, name, after_calls):
        module, calls = __import__(module_name, fromlist=[name]), iter(range(1000))
        original = getattr(module, name)

        def fatal(*arguments, **options):
            if next(calls) == after_calls and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments, **options)

        setattr(module, name, fatal)

    def arrange(module_name, name, after_calls=0):
        with distributed.Client(cluster) as client:
            client.wait_for_workers(2)
            client.run(sabotage, module_name, name, after_calls)
        return killed

    return arrange


def fit_chains():
    counts = np.random.default_rng(0).poisson(1, (20, 30))
    return LDA(4, n_sweeps=10, n_chains=4, n_jobs=2, random_state=0).fit(counts).transform(counts)


def fit_one_vs_all():
    random = np.random.default_rng(0)
    bags, Y = list(random.random((20, 4, 3))), random.random((20, 4)) < 0.5
    return ActionRoleCRF(one_vs_all=True, n_jobs=2, random_state=0).fit(bags, Y).predict_proba(bags)


def sum_large_arrays():
    return list(parallel_map(np.sum, np.random.default_rng(0).random((4, 1000)), n_jobs=2))


@pytest.mark.parametrize("job", [fit_chains, fit_one_vs_all, sum_large_arrays])
def test_a_job_survives_a_killed_worker_and_equals_a_local_one(cluster, kill_during, job):
    killed = kill_during("weaklabel.parallel", "one_thread")
    with on_cluster(cluster.scheduler_address):
        remote = job()
    assert killed.exists()
    assert np.array_equal(remote, job())


def test_fit_survives_a_killed_worker_and_writes_the_same_model(
    cluster, kill_during, clips, small_config, tmp_path, monkeypatch
):
    (config := tmp_path / "small.yaml").write_text(yaml.dump(small_config))
    killed = kill_during("weaklabel.pipeline.store", "read_video", after_calls=4)
    monkeypatch.chdir(clips[0].folder)  # The workers stay where they are.
    command = ["fit", "labels.csv", "--config", str(config), "-o"]
    remote = ["--cache", str(tmp_path), "--scheduler", cluster.scheduler_address]
    assert main([*command, str(tmp_path / "remote"), *remote]) == 0
    assert killed.exists()
    assert main([*command, str(tmp_path / "local")]) == 0
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()


def test_a_wrong_address_is_named(model_file, capsys):
    assert main(["tag", str(model_file), "clip.mp4", "--scheduler", "nonsense://127.0.0.1"]) == 2
    assert "cannot reach a Dask scheduler at nonsense://127.0.0.1" in capsys.readouterr().err
