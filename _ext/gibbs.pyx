"""Collapsed Gibbs sampling for LDA, and for the models that add tags to it.

LDA's conditional for a token of word v in document d, with that token taken out of the counts, is

    p(k) ~ (n_dk + alpha_dk) (n_vk + beta) / (n_k + V beta).

A plain sweep leaves the CPU idle, each token waiting for the last. Here a round takes one token from each of
up to STREAMS documents, no two of one word, so that their draws overlap. They then share only n_k. They are
drawn against a floor that n_k cannot fall below within the round, and each is kept with probability
floor / n_k or else drawn afresh: rejection sampling, so every token still follows its exact conditional.
The order of visits depends on the words alone, never on the topics.

With tags, that draw is a Metropolis-Hastings proposal, accepted by the ratio of the tags' likelihoods.

Rows of topics or tags are padded with zeros to a multiple of 16. A topic whose alpha_dk is 0 is never drawn.
"""

cimport cython
from categorical cimport UNIFORMS, Random, pick_in_lane, pick_in_lanes, pick_lane, refill, seed_random
from libc.math cimport pow
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from simd cimport LANES, vexp_clamped, vfloat, vlane_product, vload, vload_counts, vmax, vsplat, vstore

import numpy as np


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    # A token uses four uniforms: lane, row, floor test, tag test.
    STREAMS = UNIFORMS // 4
    # There are too many streams for the CPU to fetch ahead by itself.
    AHEAD = 32
    # Counts in a cache line.
    LINE = 16

cdef struct Stream:
    Py_ssize_t slot
    Py_ssize_t token
    Py_ssize_t end
    int32_t* document
    const float* prior


def aligned_zeros(shape, dtype):
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64:][:size].view(dtype).reshape(shape)


cdef class Tags:
    """The likelihood of each document's tags. A slot holds what it keeps about one open document."""

    cdef void open(self, Py_ssize_t slot, Py_ssize_t document, const int32_t* counts) noexcept nogil:
        pass

    cdef bint accept(
        self, Py_ssize_t slot, const int32_t* counts, Py_ssize_t old, Py_ssize_t new, float u
    ) noexcept nogil:
        """Whether `u` is below the likelihood ratio of moving a token that `counts` leaves out."""
        return True


@cython.final
cdef class LogisticTags(Tags):
    """VTT: the logits are intercept + sum_k n_dk weights_k / max(M + offset, 1), for M relevant tokens.

    `signs` is 1, -1 or 0 for a present, absent or unknown tag. Irrelevant topics have zero weights. No move
    from topic o to k lowers the log likelihood by more than bounds[o, k] / (M + offset + 1), M not counting
    the token, which settles most tests without an exponential.
    """
    cdef const float[:, ::1] weights, bounds
    cdef const float[::1] intercept
    cdef const int8_t[:, ::1] signs
    cdef const uint8_t[::1] relevant
    cdef float[:, ::1] sums, against
    cdef Py_ssize_t offset
    cdef Py_ssize_t tokens[STREAMS]

    def __init__(self, signs, weights, intercept, relevant, bounds, offset):
        self.signs, self.weights, self.intercept = signs, weights, intercept
        self.relevant, self.bounds, self.offset = relevant, bounds, offset
        self.sums, self.against = aligned_zeros((2, STREAMS, len(intercept)), np.float32)

    cdef void open(self, Py_ssize_t slot, Py_ssize_t document, const int32_t* counts) noexcept nogil:
        cdef Py_ssize_t k, t, width = self.weights.shape[1]
        cdef float* sums = &self.sums[slot, 0]
        self.sums[slot, :] = 0
        for t in range(self.signs.shape[1]):
            self.against[slot, t] = -self.signs[document, t]
        self.tokens[slot] = self.offset
        for k in range(self.weights.shape[0]):
            if counts[k] and self.relevant[k]:
                self.tokens[slot] += counts[k]
                for t from 0 <= t < width by LANES:
                    vstore(sums + t, vload(sums + t) + vsplat(counts[k]) * vload(&self.weights[k, t]))

    cdef bint accept(
        self, Py_ssize_t slot, const int32_t* counts, Py_ssize_t old, Py_ssize_t new, float u
    ) noexcept nogil:
        cdef Py_ssize_t t, width = self.weights.shape[1]
        cdef Py_ssize_t others = self.tokens[slot] - self.relevant[old]
        cdef Py_ssize_t tokens = others + self.relevant[new]
        cdef float* sums = &self.sums[slot, 0]
        cdef const float* lost = &self.weights[old, 0]
        cdef const float* gained = &self.weights[new, 0]
        if (<float>1 - u) * (others + 1) <= self.bounds[old, new]:
            if not u < self.ratio(slot, lost, gained, tokens):
                return False
        self.tokens[slot] = tokens
        for t from 0 <= t < width by LANES:
            vstore(sums + t, vload(sums + t) + (vload(gained + t) - vload(lost + t)))
        return True

    cdef float ratio(
        self, Py_ssize_t slot, const float* lost, const float* gained, Py_ssize_t tokens
    ) noexcept nogil:
        cdef vfloat old_scale = vsplat(<float>1 / max(self.tokens[slot], 1))
        cdef vfloat new_scale = vsplat(<float>1 / max(tokens, 1))
        cdef vfloat sums, against, intercept, before, after, one = vsplat(1), product = one
        cdef Py_ssize_t t
        for t from 0 <= t < self.weights.shape[1] by LANES:
            sums, against = vload(&self.sums[slot, t]), vload(&self.against[slot, t])
            intercept = vload(&self.intercept[t])
            before = intercept + sums * old_scale
            after = intercept + (sums + (vload(gained + t) - vload(lost + t))) * new_scale
            product *= (one + vexp_clamped(against * before)) / (one + vexp_clamped(against * after))
        return vlane_product(product)


@cython.final
cdef class CorrespondenceTags(Tags):
    """CorrLDA: each tag takes the topic of one token, so the likelihood is prod_k n_dk ** chosen[d, k]."""
    cdef const int32_t[:, ::1] chosen
    cdef const int32_t* rows[STREAMS]

    def __init__(self, chosen):
        self.chosen = chosen

    cdef void open(self, Py_ssize_t slot, Py_ssize_t document, const int32_t* counts) noexcept nogil:
        self.rows[slot] = &self.chosen[document, 0]

    cdef bint accept(
        self, Py_ssize_t slot, const int32_t* counts, Py_ssize_t old, Py_ssize_t new, float u
    ) noexcept nogil:
        cdef const int32_t* chosen = self.rows[slot]
        # Bernoulli's inequality bounds the ratio from below by 1 - chosen / (n + 1).
        if (<float>1 - u) * (counts[old] + 1) > chosen[old] or new == old:
            return True
        return u * pow(1.0 + 1.0 / max(counts[new], 1), -chosen[new]) < pow(
            counts[old] / (counts[old] + 1.0), chosen[old]
        )


@cython.final
cdef class Sampler:
    """Moves the tokens' topics and keeps their counts, all in arrays that the caller owns.

    Document d is tokens `starts[d]` to `starts[d + 1]`, and may use topic k if `allowed[d, k]`; a single row
    serves every document. `alpha` is read afresh at each sweep.
    """
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] words
    cdef const uint8_t[:, ::1] allowed
    cdef const float[::1] alpha
    cdef uint16_t[::1] topics
    cdef int32_t[:, ::1] document_counts, word_counts
    cdef int32_t[::1] totals
    cdef float[:, ::1] priors, running
    cdef float[::1] reciprocal_floors, reciprocal_totals
    cdef int64_t[::1] last_round
    cdef int64_t round
    cdef Random random, spare

    def __init__(self, starts, words, allowed, alpha, topics, document_counts, word_counts, totals, seed):
        self.starts, self.words, self.allowed, self.alpha = starts, words, allowed, alpha
        self.topics, self.totals = topics, totals
        self.document_counts, self.word_counts = document_counts, word_counts
        self.priors, self.running = aligned_zeros((2, STREAMS, len(totals)), np.float32)
        self.reciprocal_floors, self.reciprocal_totals = aligned_zeros((2, len(totals)), np.float32)
        self.last_round = np.zeros(len(word_counts), np.int64)
        seed_random(&self.random, seed)
        seed_random(&self.spare, ~<uint64_t>seed)

    def scatter(self):
        """Give each token one of its document's topics at random, and count them. The counts start at 0."""
        cdef Py_ssize_t d, i, k, n
        cdef int32_t[::1] choices = np.empty(self.totals.shape[0], np.int32)
        with nogil:
            for d in range(self.starts.shape[0] - 1):
                n = 0
                for k in range(self.totals.shape[0]):
                    choices[n] = k
                    n += self.allowed[d % self.allowed.shape[0], k]
                for i in range(self.starts[d], self.starts[d + 1]):
                    if i % UNIFORMS == 0:
                        refill(&self.random)
                    k = choices[<Py_ssize_t>(self.random.uniform[i % UNIFORMS] * n)]
                    self.topics[i] = k
                    self.document_counts[d, k] += 1
                    self.word_counts[self.words[i], k] += 1
                    self.totals[k] += 1

    def sweep(self, int64_t first, int64_t last, float beta, Tags tags):
        """Resample tokens `first` to `last` once each. `tags` is None for plain LDA."""
        cdef Stream streams[STREAMS]
        cdef Py_ssize_t s, n_open = 0
        cdef Py_ssize_t document = np.searchsorted(self.starts, first, "right") - 1
        for s in range(STREAMS):
            streams[s].slot = s
        with nogil:
            while True:
                while n_open < STREAMS and self.starts[document] < last:
                    if self.starts[document] < self.starts[document + 1]:
                        self.open(&streams[n_open], document, first, last, tags)
                        n_open += 1
                    document += 1
                if n_open == 0:
                    break
                # Constant widths let the compiler unroll the commonest sizes.
                if self.totals.shape[0] == 16:
                    run_rounds(self, streams, n_open, 16, beta, tags)
                elif self.totals.shape[0] == 32:
                    run_rounds(self, streams, n_open, 32, beta, tags)
                else:
                    run_rounds(self, streams, n_open, self.totals.shape[0], beta, tags)
                for s in range(n_open - 1, -1, -1):
                    if streams[s].token == streams[s].end:
                        n_open -= 1
                        streams[s], streams[n_open] = streams[n_open], streams[s]

    cdef void open(
        self, Stream* stream, Py_ssize_t document, int64_t first, int64_t last, Tags tags
    ) noexcept nogil:
        cdef const uint8_t* allowed = &self.allowed[document % self.allowed.shape[0], 0]
        cdef const float* alpha = &self.alpha[0]
        # Where one prior serves all, sharing its row saves cache.
        cdef float* prior = &self.priors[stream.slot if self.allowed.shape[0] > 1 else 0, 0]
        cdef Py_ssize_t k
        stream.token, stream.end = max(self.starts[document], first), min(self.starts[document + 1], last)
        stream.document = &self.document_counts[document, 0]
        stream.prior = prior
        for k in range(self.totals.shape[0]):
            prior[k] = alpha[k] * allowed[k]
        if tags is not None:
            tags.open(stream.slot, document, stream.document)

    cdef Py_ssize_t redraw(self, const Stream* stream, const int32_t* word, float beta) noexcept nogil:
        """A topic from the exact conditional."""
        cdef Py_ssize_t k, width = self.totals.shape[0]
        cdef float* running = &self.running[0, 0]
        cdef float* reciprocals = &self.reciprocal_totals[0]
        invert(reciprocals, &self.totals[0], width, 0, beta * self.word_counts.shape[0])
        cdef vfloat sums = accumulate(running, stream, word, word, reciprocals, width, beta)
        while True:
            refill(&self.spare)
            k = pick_in_lane(running, width, pick_lane(sums, self.spare.uniform[0]), self.spare.uniform[1])
            if stream.prior[k] > 0:
                return k


cdef inline void invert(
    float* reciprocals, const int32_t* totals, Py_ssize_t width, float margin, float smoothing
) noexcept nogil:
    cdef Py_ssize_t k
    cdef vfloat floor
    for k from 0 <= k < width by LANES:
        floor = vmax(vload_counts(totals + k) - vsplat(margin), vsplat(0))
        vstore(reciprocals + k, vsplat(1) / (floor + vsplat(smoothing)))


cdef inline vfloat accumulate(
    float* running,
    const Stream* stream,
    const int32_t* word,
    const int32_t* upcoming,
    const float* reciprocals,
    Py_ssize_t width,
    float beta,
) noexcept nogil:
    """Each lane's running sums of the conditional's weights; returns the last."""
    cdef const int32_t* document = stream.document
    cdef const float* prior = stream.prior
    cdef vfloat factor, line, sums = vsplat(0)
    cdef Py_ssize_t first, i, k
    for first from 0 <= first < width by LINE:
        if width > 32:
            prefetch(upcoming + first)
        # Summing a line apart shortens the chain of additions that wait for each other.
        for i in range(LINE // LANES):
            k = first + i * LANES
            factor = (vload_counts(document + k) + vload(prior + k)) * vload(reciprocals + k)
            if i == 0:
                line = factor * (vload_counts(word + k) + vsplat(beta))
            else:
                line += factor * (vload_counts(word + k) + vsplat(beta))
            vstore(running + k, sums + line)
        sums += line
    return sums


cdef inline void run_rounds(
    Sampler self, Stream* streams, Py_ssize_t n_open, Py_ssize_t width, float beta, Tags tags
) noexcept nogil:
    """Rounds of one token from each open document, until a document ends."""
    cdef const int32_t* words = &self.words[0]
    cdef uint16_t* topics = &self.topics[0]
    cdef int32_t* word_counts = &self.word_counts[0, 0]
    cdef int32_t* totals = &self.totals[0]
    cdef int64_t* last_round = &self.last_round[0]
    cdef float* reciprocals = &self.reciprocal_floors[0]
    cdef float* running = &self.running[0, 0]
    cdef const float* u = self.random.uniform
    cdef float smoothing = beta * self.word_counts.shape[0]
    cdef Stream* batch[STREAMS]
    cdef int32_t* rows[STREAMS]
    cdef Py_ssize_t drawn[STREAMS]
    cdef Stream* stream
    cdef const int32_t* upcoming
    cdef Py_ssize_t j, n, word, old, new
    cdef int64_t this_round = self.round
    cdef bint ended = False, tagged = tags is not None
    while not ended:
        this_round += 1
        n = 0
        for j in range(n_open):
            word = words[streams[j].token]
            batch[n], rows[n] = &streams[j], word_counts + word * width
            n += last_round[word] != this_round
            last_round[word] = this_round
        for j in range(n):
            prefetch(words + batch[j].token + AHEAD)
            prefetch(topics + batch[j].token + AHEAD)
            old = topics[batch[j].token]
            batch[j].document[old] -= 1
            rows[j][old] -= 1
        refill(&self.random)
        invert(reciprocals, totals, width, n, smoothing)
        for j in range(n):
            upcoming = word_counts + words[min(batch[j].token + 1, batch[j].end - 1)] * width
            accumulate(running + j * width, batch[j], rows[j], upcoming, reciprocals, width, beta)
        for j in range(n):
            drawn[j] = pick_lane(vload(running + (j + 1) * width - LANES), u[j])
        pick_in_lanes(running, width, n, drawn, u + STREAMS)
        for j in range(n):
            stream = batch[j]
            old, new = topics[stream.token], drawn[j]
            totals[old] -= 1
            if stream.prior[new] == 0 or (
                u[2 * STREAMS + j] * (totals[new] + smoothing) * reciprocals[new] >= <float>1
            ):
                new = self.redraw(stream, rows[j], beta)
            if tagged and not tags.accept(stream.slot, stream.document, old, new, u[3 * STREAMS + j]):
                new = old
            totals[new] += 1
            stream.document[new] += 1
            rows[j][new] += 1
            topics[stream.token] = new
            stream.token += 1
            ended |= stream.token == stream.end
    self.round = this_round


def resample_tag_topics(
    const int32_t[::1] documents,
    const int32_t[::1] tags,
    const double[::1] uniforms,
    const int32_t[:, ::1] document_counts,
    double eta,
    int32_t[::1] topics,
    int32_t[:, ::1] chosen,
    int32_t[:, ::1] tag_counts,
):
    """CorrLDA: redraw the topic of each (document, tag) pair; -1 marks a pair that has none yet."""
    cdef int64_t[::1] totals = np.sum(tag_counts, axis=0, dtype=np.int64)
    cdef double[::1] running = np.empty(totals.shape[0])
    cdef double total, smoothing = eta * tag_counts.shape[0]
    cdef Py_ssize_t i, d, t, k
    with nogil:
        for i in range(topics.shape[0]):
            d, t, k = documents[i], tags[i], topics[i]
            if k >= 0:
                chosen[d, k] -= 1
                tag_counts[t, k] -= 1
                totals[k] -= 1
            total = 0
            for k in range(totals.shape[0]):
                total += document_counts[d, k] * (tag_counts[t, k] + eta) / (totals[k] + smoothing)
                running[k] = total
            k = 0
            while running[k] <= uniforms[i] * total:
                k += 1
            topics[i] = k
            chosen[d, k] += 1
            tag_counts[t, k] += 1
            totals[k] += 1


def expand(const int32_t[::1] indices, const int32_t[::1] repeats, int32_t[::1] words):
    """`np.repeat` without its 64-bit copy of the repeats."""
    cdef Py_ssize_t i, j, token = 0
    with nogil:
        for i in range(indices.shape[0]):
            for j in range(token, token + repeats[i]):
                words[j] = indices[i]
            token += repeats[i]


def tally(const int32_t[:, ::1] counts, int32_t[:, ::1] histogram):
    """Add how often each column holds each count; the last row takes all that are larger."""
    cdef Py_ssize_t row, k
    cdef int32_t top = histogram.shape[0] - 1
    with nogil:
        for row in range(counts.shape[0]):
            for k in range(counts.shape[1]):
                histogram[min(counts[row, k], top), k] += 1
