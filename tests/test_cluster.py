import time
from threading import Thread

import numpy as np
import pytest
import yaml

from weaklabel.cli import main
from weaklabel.cluster import on_cluster
from weaklabel.crf import ActionRoleCRF
from weaklabel.topics import LDA

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as cluster:
        yield cluster


def test_chains_and_one_vs_all_models_run_there_and_come_out_the_same(cluster):
    random = np.random.default_rng(0)
    counts, bags, Y = (
        random.poisson(1, (20, 30)),
        list(random.random((20, 4, 3))),
        random.random((20, 3)) < 0.5,
    )

    def fit():
        lda = LDA(4, n_sweeps=10, n_chains=2, n_jobs=2, random_state=0).fit(counts)
        crf = ActionRoleCRF(one_vs_all=True, n_jobs=2, random_state=0).fit(bags, Y)
        return np.hstack([lda.transform(counts), crf.predict_proba(bags)])

    with on_cluster(cluster.scheduler_address):
        remote = fit()
    assert cluster.scheduler.n_tasks >= 2
    assert np.array_equal(remote, fit())


def test_a_fit_survives_a_killed_worker_and_equals_a_local_one(cluster, clips, small_config, tmp_path):
    (config := tmp_path / "small.yaml").write_text(yaml.dump(small_config))
    victim, extracted = cluster.workers[0].process.process._process, []

    def kill_midway():
        deadline = time.monotonic() + 60
        while len(found := list(tmp_path.glob("raw/[!.]*"))) < 8 and time.monotonic() < deadline:
            time.sleep(0.005)
        victim.kill()
        extracted.extend(found)

    (killer := Thread(target=kill_midway)).start()
    command = ["fit", str(clips[0].folder / "labels.csv"), "--config", str(config), "-o"]
    remote = ["--cache", str(tmp_path), "--scheduler", cluster.scheduler_address]
    assert main([*command, str(tmp_path / "remote"), *remote]) == 0
    killer.join()
    assert 8 <= len(extracted) < len(list(tmp_path.glob("raw/[!.]*")))
    assert main([*command, str(tmp_path / "local")]) == 0
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()
