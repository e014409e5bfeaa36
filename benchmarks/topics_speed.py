"""The topic models' speed, beside tomotopy.

Ratios of CPU time for a whole `fit`, on one core with one chain and equal topics and sweeps. Our time
includes checking the input and, for `VTT`, choosing and fitting the final weights. tomotopy's is `train`
alone, without adding the documents. Both LDAs keep α = 0.1 and β = 0.01, and one formula gives the log
likelihood of both last samples. The runs are short, which counts our fixed costs against us. The generated
corpus has 20 tags and 200 documents of 2,000 tokens.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import tomotopy
from scipy import sparse
from scipy.special import gammaln

from benchmarks import word_sets
from benchmarks.harness import Figure, best_seconds
from weaklabel.topics import LDA, VTT

ALPHA, BETA = 0.1, 0.01


def _tokens(X: sparse.csr_array) -> list[np.ndarray]:
    return np.split(np.repeat(X.indices, X.data.astype(int)), X.sum(axis=1).astype(int).cumsum()[:-1])


def _log_likelihood(documents: list[np.ndarray], topics: np.ndarray, n_topics: int) -> float:
    """log p(words, topics) for each token."""
    owners = np.repeat(np.arange(len(documents)), [*map(len, documents)])
    words = np.unique(np.concatenate(documents), return_inverse=True)[1]
    total = 0.0
    for rows, columns, prior in ((owners, topics, ALPHA), (topics, words, BETA)):
        table = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
        mass = prior * (n_topics if rows is owners else table.shape[1])
        total += (gammaln(table.data + prior) - gammaln(prior)).sum()
        total -= (gammaln(table.sum(axis=1) + mass) - gammaln(mass)).sum()
    return total / len(topics)


def _lda(case: str, X: sparse.csr_array, n_topics: int, n_sweeps: int) -> Iterator[Figure]:
    case, documents = f"`LDA`, {case}, {n_topics} topics, {n_sweeps} sweeps", _tokens(X)
    ours = LDA(n_topics, n_sweeps=n_sweeps, alpha=ALPHA, beta=BETA, random_state=0)
    peer = tomotopy.LDAModel(k=n_topics, alpha=ALPHA, eta=BETA, seed=0)
    peer.optim_interval = 0
    for document in filter(len, documents):
        peer.add_doc([*map(str, document.tolist())])
    seconds = best_seconds(partial(ours.fit, X), 1)
    ratio = best_seconds(partial(peer.train, n_sweeps, workers=1), 1) / seconds
    yield Figure(f"{case}: tokens a second", X.sum() * n_sweeps / seconds / 1e6, "million")
    yield Figure(f"{case}: speed over `LDAModel`", ratio, "×", at_least=2)
    theirs = np.concatenate([document.topics for document in peer.docs])
    mine, rival = (_log_likelihood(documents, each, n_topics) for each in (ours.assignments_[0], theirs))
    yield Figure(f"{case}: log likelihood a token", mine)
    yield Figure(f"{case}: less `LDAModel`'s", mine - rival)


def _vtt(case: str, X: sparse.csr_array, Y: np.ndarray, n_sweeps: int, least: float) -> Figure:
    peer = tomotopy.SLDAModel(k=32, vars="b" * Y.shape[1], seed=0)
    for document, tags in zip(_tokens(X), Y.tolist(), strict=True):
        peer.add_doc([*map(str, document.tolist())], tags)
    seconds = best_seconds(partial(VTT(32, n_sweeps=n_sweeps, n_chains=1, random_state=0).fit, X, Y), 1)
    ratio = best_seconds(partial(peer.train, n_sweeps, workers=1), 1) / seconds
    return Figure(f"`VTT`, {case}, 32 topics, {n_sweeps} sweeps: speed over `SLDAModel`", ratio, "×", least)


def _two_chains(X: sparse.csr_array, Y: np.ndarray) -> Figure:
    one, two = (
        best_seconds(partial(VTT(32, n_sweeps=20, n_chains=n, n_jobs=n).fit, X, Y), 2, time.perf_counter)
        for n in (1, 2)
    )
    return Figure(
        "`VTT`, labelme: wall time of two chains on two cores, over one's", two / one, "×", at_most=1.15
    )


def run() -> Iterator[Figure]:
    labelme = word_sets.tagged("labelme", "train")
    yield from _lda("labelme", labelme[0], 32, 50)
    yield from _lda("20newsgroups", word_sets.counts("20newsgroups/train"), 200, 40)
    yield _vtt("labelme", *labelme, 20, 8)
    yield _vtt("generated", *word_sets.generated(200), 30, 20)
    yield _two_chains(*labelme)
