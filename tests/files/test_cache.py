import os

import numpy as np

from weaklabel.files.cache import Cache


def test_trimming_drops_raw_features_first_and_the_least_recently_used(tmp_path):
    cache, names = Cache(tmp_path), [("encoded", "oldest"), ("raw", "used"), ("raw", "unused")]
    for age, (layer, key) in enumerate(names):
        cache.store(layer, key, {"a": np.zeros(1000)})
        os.utime(next(tmp_path.glob(f"*/{key}.*")), (age, age))
    cache.load("raw", "used")
    cache.trim(sum(cache.sizes().values()) - 1)
    assert [cache.load(*name) is not None for name in names] == [True, True, False]


def test_clearing_spares_other_files_and_writes_in_progress(tmp_path):
    cache = Cache(tmp_path)
    cache.store("raw", "done", {"a": np.zeros(3)})
    (own := tmp_path / "raw" / "holiday.npz").write_text("mine")
    with cache.writing("raw", "busy") as entry:
        entry.add({"a": np.ones(3)})
        cache.clear()
    assert own.exists()
    assert cache.load("raw", "done") is None
    assert cache.load("raw", "busy")["a"].sum() == 3
