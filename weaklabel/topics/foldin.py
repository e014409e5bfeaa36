"""Documents' topic counts when the topics themselves are frozen at their posterior mean."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from weaklabel import _kernels
from weaklabel.topics.corpus import document_lengths, padded, padded_zeros
from weaklabel.topics.interrupts import WORK_PER_CALL, stop_if_interrupted

if TYPE_CHECKING:
    from weaklabel._kernels.baseline.foldin import Folder

FIXED_POINT_STEPS = 30
SAMPLED_SWEEPS = 100


def _folder(counts: sparse.csr_array, word_counts: np.ndarray, beta: float, prior: np.ndarray) -> "Folder":
    return _kernels.foldin.Folder(
        counts.indptr.astype(np.int64),
        counts.indices,
        counts.data,
        padded(word_counts, np.int32),
        beta,
        padded(prior, np.float32),
        padded_zeros((np.diff(counts.indptr).max(initial=1), len(prior)), np.float32),
    )


def _batches(work: np.ndarray) -> Iterator[tuple[int, int]]:
    """Runs of documents, each short enough for Ctrl-C to be heard after it."""
    cuts = np.flatnonzero(np.diff(work.cumsum() // WORK_PER_CALL)) + 1
    for batch in pairwise([0, *cuts, len(work)]):
        stop_if_interrupted()
        yield batch


def expected_counts(
    counts: sparse.csr_array,
    word_counts: np.ndarray,
    beta: float,
    prior: np.ndarray,
    *,
    leave_out: tuple[np.ndarray, np.ndarray] | tuple[()] = (),
) -> np.ndarray:
    """Documents x topics, by iterating m_k = sum_v x_v p(k | v), with p(k | v) ~ (m_k + prior_k) phi_kv.

    `leave_out` is the training tokens' starts and topics. With it, each training document meets topics that
    were counted without it, as a new document would.
    """
    result = padded_zeros((counts.shape[0], len(prior)), np.float32)
    folder = _folder(counts, word_counts, beta, prior)
    for first, last in _batches(np.diff(counts.indptr) * float(FIXED_POINT_STEPS * result.shape[1])):
        folder.expect(first, last, FIXED_POINT_STEPS, result, *leave_out)
    return result[:, : len(prior)].astype(float)


def sampled_counts(
    counts: sparse.csr_array, word_counts: np.ndarray, beta: float, prior: np.ndarray, seed: int
) -> np.ndarray:
    """Documents x topics, from the last of `SAMPLED_SWEEPS` Gibbs sweeps over each document."""
    result = padded_zeros((counts.shape[0], len(prior)), np.float32)
    folder, lengths = _folder(counts, word_counts, beta, prior), document_lengths(counts)
    topics = np.empty(lengths.max(initial=1), np.uint16)
    for first, last in _batches(lengths * float(SAMPLED_SWEEPS * result.shape[1])):
        folder.sample(first, last, SAMPLED_SWEEPS, result, seed, topics)
    return result[:, : len(prior)].astype(float)
