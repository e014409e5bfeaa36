"""The topic models on 50 million tokens.

Default `VTT`, but for six sweeps, on 25,000 generated documents with 20 tags. Memory is the peak of a whole
process that also loads the counts. Ctrl-C is sent to another such process during its sweeps, with two
threads.
"""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks import word_sets
from benchmarks.harness import Figure

LOAD = """
import sys, numpy, scipy.sparse
from weaklabel.topics import VTT
X, Y = scipy.sparse.load_npz(sys.argv[1]), numpy.load(sys.argv[2])
"""
FIT = """
model = VTT(n_sweeps=6, random_state=0).fit(X, Y)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(abs(model.word_counts_.sum(axis=2) - X.sum(axis=0)).sum())
"""
INTERRUPTED = """
try:
    print(flush=True)
    VTT(n_jobs=2).fit(X, Y)
except KeyboardInterrupt:
    sys.exit(0)
sys.exit(1)
"""


def _seconds_to_stop(command: list[object]) -> float:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(3)
        child.send_signal(signal.SIGINT)
        start = time.perf_counter()
        if child.wait():
            raise RuntimeError("the fit was not interrupted")
        return time.perf_counter() - start


def run() -> Iterator[Figure]:
    X, Y = word_sets.generated(25_000)
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, "X.npz"), Path(scratch, "Y.npy")]
        sparse.save_npz(files[0], X, compressed=False)
        np.save(files[1], Y)
        peak, miscounted = map(
            int, subprocess.check_output([sys.executable, "-c", LOAD + FIT, *files]).split()
        )
        yield Figure("Peak memory", peak * 1024 / 1e6, "MB", at_most=1000)
        yield Figure("Tokens gained or lost, over all words and chains", miscounted, at_most=0)
        stopping = _seconds_to_stop([sys.executable, "-c", LOAD + INTERRUPTED, *files])
        yield Figure("From Ctrl-C to the end of the process", stopping, "s", at_most=1)
