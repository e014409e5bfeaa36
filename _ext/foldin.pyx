"""The topics of documents under fixed topic-word distributions. Each document is handled on its own.

Documents are rows of a CSR matrix. Rows of topics are padded to a multiple of 16, where the prior is 0.
"""

cimport cython
from categorical cimport UNIFORMS, Random, mix, pick_in_lane, pick_lane, refill, seed_random
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from simd cimport LANES, vfloat, vlast, vload, vload_counts, vprefix, vsplat, vstore

import numpy as np

cdef enum:
    # Words whose rows stay in the nearest cache between their two uses.
    BLOCK = 16


@cython.final
cdef class Folder:
    """Folds documents into the topics whose word counts are given. `rows` has room for the longest one."""
    cdef const int64_t[::1] indptr, totals
    cdef const int32_t[::1] indices, repeats
    cdef const int32_t[:, ::1] word_counts
    cdef const float[::1] prior
    cdef float[:, ::1] rows
    cdef float[::1] scale, theta
    cdef float beta

    def __init__(self, indptr, indices, repeats, word_counts, beta, prior, rows):
        self.indptr, self.indices, self.repeats = indptr, indices, repeats
        self.word_counts, self.beta, self.prior, self.rows = word_counts, beta, prior, rows
        self.totals = np.sum(word_counts, axis=0, dtype=np.int64)
        self.scale, self.theta = np.zeros((2, len(prior)), np.float32)

    cdef void gather(self, Py_ssize_t document, const uint16_t* own) noexcept nogil:
        """p(word | topic) for each word of the document, without the tokens whose topics are `own`."""
        cdef Py_ssize_t first = self.indptr[document], n = self.indptr[document + 1] - first
        cdef Py_ssize_t i, k, token = 0, width = self.prior.shape[0]
        cdef double smoothing = self.beta * self.word_counts.shape[0]
        cdef float* row
        self.theta[:] = 0
        for i in range(n):
            for k from 0 <= k < width by LANES:
                vstore(&self.rows[i, k], vload_counts(&self.word_counts[self.indices[first + i], k]))
            if own:
                for k in range(token, token + self.repeats[first + i]):
                    self.rows[i, own[k]] -= 1
                    self.theta[own[k]] += 1
                token += self.repeats[first + i]
        for k in range(width):
            self.scale[k] = 1 / (self.totals[k] - <double>self.theta[k] + smoothing)
        for i in range(n):
            for k from 0 <= k < width by LANES:
                row = &self.rows[i, k]
                vstore(row, (vload(row) + vsplat(self.beta)) * vload(&self.scale[k]))

    def expect(
        self,
        Py_ssize_t first,
        Py_ssize_t last,
        Py_ssize_t n_steps,
        float[:, ::1] counts,
        const int64_t[::1] starts=None,
        const uint16_t[::1] topics=None,
    ):
        """Expected topic counts of documents `first` to `last`, by fixed-point steps from a uniform start.

        Given the training tokens' `starts` and `topics`, each document is left out of the word counts.
        """
        cdef Py_ssize_t d, k, _step
        cdef bint leave_out = topics is not None
        with nogil:
            for d in range(first, last):
                self.gather(d, &topics[starts[d]] if leave_out else NULL)
                for k in range(self.prior.shape[0]):
                    self.theta[k] = self.prior[k] > 0
                for _step in range(n_steps):
                    self.step(d, &counts[d, 0])

    cdef void step(self, Py_ssize_t document, float* counts) noexcept nogil:
        cdef const int32_t* repeats = &self.repeats[self.indptr[document]]
        cdef const float* rows = &self.rows[0, 0]
        cdef float* theta = &self.theta[0]
        cdef Py_ssize_t n = self.indptr[document + 1] - self.indptr[document], width = self.prior.shape[0]
        cdef Py_ssize_t i, k, size, block = 0
        cdef float shares[BLOCK]
        cdef vfloat total
        for k in range(width):
            counts[k] = 0
        while block < n:
            size = min(BLOCK, n - block)
            for i in range(size):
                total = vsplat(0)
                for k from 0 <= k < width by LANES:
                    total += vload(rows + i * width + k) * vload(theta + k)
                shares[i] = repeats[block + i] / vlast(vprefix(total))
            for k from 0 <= k < width by LANES:
                total = vload(counts + k)
                for i in range(size):
                    total += vload(rows + i * width + k) * vsplat(shares[i])
                vstore(counts + k, total)
            block += BLOCK
            rows += BLOCK * width
        for k in range(width):
            counts[k] *= theta[k]
            theta[k] = counts[k] + self.prior[k]

    def sample(
        self,
        Py_ssize_t first,
        Py_ssize_t last,
        Py_ssize_t n_sweeps,
        float[:, ::1] counts,
        uint64_t seed,
        uint16_t[::1] topics,
    ):
        """Topic counts after Gibbs sweeps, added to zeroed `counts`. `topics` fits the longest document.

        A document's random stream comes from its words, so its neighbours in the batch do not matter.
        """
        cdef Random random
        cdef Py_ssize_t d, i, sweep
        cdef uint64_t fingerprint
        with nogil:
            for d in range(first, last):
                fingerprint = seed
                for i in range(self.indptr[d], self.indptr[d + 1]):
                    fingerprint = mix(fingerprint + (<uint64_t>self.indices[i] << 32) + self.repeats[i])
                seed_random(&random, fingerprint)
                self.gather(d, NULL)
                for sweep in range(n_sweeps + 1):
                    self.sweep(d, &counts[d, 0], &topics[0], sweep > 0, &random)

    cdef void sweep(
        self, Py_ssize_t document, float* counts, uint16_t* topics, bint assigned, Random* random
    ) noexcept nogil:
        cdef Py_ssize_t first = self.indptr[document], width = self.prior.shape[0]
        cdef Py_ssize_t i, k, _copy, used = UNIFORMS
        cdef float* running = &self.theta[0]
        cdef vfloat sums
        for i in range(self.indptr[document + 1] - first):
            for _copy in range(self.repeats[first + i]):
                if assigned:
                    counts[topics[0]] -= 1
                sums = vsplat(0)
                for k from 0 <= k < width by LANES:
                    sums += (vload(counts + k) + vload(&self.prior[k])) * vload(&self.rows[i, k])
                    vstore(running + k, sums)
                while True:
                    if used == UNIFORMS:
                        refill(random)
                        used = 0
                    k = pick_lane(sums, random.uniform[used])
                    k = pick_in_lane(running, width, k, random.uniform[used + 1])
                    used += 2
                    if self.prior[k] > 0:
                        break
                counts[k] += 1
                topics[0] = k
                topics += 1
