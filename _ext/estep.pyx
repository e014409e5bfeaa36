"""The action and role CRF's probabilities and its E-step.

An instance h has the potential scores[h, a] + scores[h, A + r] + pairs[bag, a, r], whose softmax is p_h.
The E-step tilts it to q_h(a, r) ~ p_h(a, r) exp(m_a + m_r). A negative label's multiplier m is -C and an
unknown one's is 0. Those of the positive labels maximise, over [0, C], the dual

    sum of b m over positive labels - sum over h of log sum p_h(a, r) exp(m_a + m_r),

whose value is the bag's loss. Labels with a fixed multiplier are summed into one row and one column, so
Newton's method sees a table of only (positive actions + 1) x (positive roles + 1) cells an instance.

A vector holds one cell for a block of consecutive instances of one bag.
"""

import numpy as np

from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t
from libc.string cimport memset

from crf_vectors cimport DLANES, dexp, dmax, dsplat, dsum, vdouble

include "estep_dual.pxi"

# Factors shifted by their own maxima can underflow together once the pair potentials spread this far.
cdef double WIDEST_FACTORED_RANGE = 200


cdef inline vdouble shared_part(
    const vdouble* table, const vdouble* roles, const double* pairs, Py_ssize_t row, Py_ssize_t r
) noexcept nogil:
    """A cell of p less its action's factor, up to a factor for each instance."""
    return roles[r] * dsplat(pairs[row + r]) if table == NULL else table[row + r]


cdef inline void scatter(const vdouble* vectors, double* rows, Py_ssize_t count, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t lane, i
    for lane in range(min(count, DLANES)):
        for i in range(n):
            rows[lane * n + i] = (<const double*>vectors)[i * DLANES + lane]


cdef class Softmax(Workspace):
    """p for one block at a time, as A + R factors an instance or, where those could underflow, a table."""

    cdef Py_ssize_t n_actions, n_roles
    cdef const double* pairs
    cdef double* pair_factors
    cdef vdouble* table  # NULL while the factors are enough
    cdef vdouble* table_memory

    def __init__(self, Py_ssize_t n_actions, Py_ssize_t n_roles):
        self.n_actions, self.n_roles = n_actions, n_roles
        self.pair_factors = <double*>self.reserve(n_actions * n_roles)
        self.table_memory = <vdouble*>self.reserve(n_actions * n_roles)

    cdef void set_pairs(self, const double* pairs) noexcept nogil:
        cdef Py_ssize_t i
        cdef double low = INFINITY, high = -INFINITY
        if pairs == self.pairs:
            return
        self.pairs = pairs
        for i in range(self.n_actions * self.n_roles):
            low, high = min(low, pairs[i]), max(high, pairs[i])
        self.table = NULL if high - low < WIDEST_FACTORED_RANGE else self.table_memory
        for i in range(self.n_actions * self.n_roles):
            self.pair_factors[i] = exp(pairs[i] - high)

    cdef void fill(self, vdouble* factors, const double* scores, Py_ssize_t count) noexcept nogil:
        """Lanes past `count` repeat the last instance."""
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, a, r, lane
        cdef const double* row
        for lane in range(DLANES):
            row = scores + min(lane, count - 1) * (A + R)
            for a in range(A + R):
                (<double*>factors)[a * DLANES + lane] = row[a]
        if self.table == NULL:
            exponentiate(factors, A)
            exponentiate(factors + A, R)
            return
        for a in range(A):
            for r in range(R):
                self.table[a * R + r] = factors[a] + factors[A + r] + dsplat(self.pairs[a * R + r])
            factors[a] = dsplat(1)
        exponentiate(self.table, A * R)


cdef inline void exponentiate(vdouble* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef vdouble high = values[0]
    for i in range(1, n):
        high = dmax(high, values[i])
    for i in range(n):
        values[i] = dexp(values[i] - high)


cdef class EStep(Softmax):
    """Solves bags one after another; `demands` is bags x (A + R): b if positive, -1 if negative, else 0."""

    cdef Dual dual
    cdef double C
    cdef const int64_t[::1] offsets
    cdef const double[:, ::1] demands
    cdef const double[::1] weights
    cdef double[:, ::1] multipliers
    cdef int64_t* action_rows  # in the dual's cells
    cdef int64_t* column_roles
    cdef vdouble* factors  # of each block
    cdef double* tilts
    cdef vdouble* inverse_total  # of a block's p
    cdef vdouble* label_sums
    cdef vdouble* pair_sums

    def __init__(self, n_actions, offsets, demands, weights, C):
        n_labels = demands.shape[1]
        Softmax.__init__(self, n_actions, n_labels - n_actions)
        self.offsets, self.demands, self.weights, self.C = offsets, demands, weights, C
        self.multipliers = np.zeros(demands.shape)
        blocks = np.diff(offsets) // DLANES + 1
        rows, columns = (demands[:, :n_actions] > 0).sum(axis=1), (demands[:, n_actions:] > 0).sum(axis=1)
        self.dual = Dual((rows + columns).max(), blocks.max(), (blocks * (rows + 1) * (columns + 1)).max())
        self.action_rows = <int64_t*>self.reserve(n_labels)
        self.column_roles = <int64_t*>self.reserve(n_labels)
        self.factors = <vdouble*>self.reserve(blocks.max() * n_labels)
        self.tilts = <double*>self.reserve(n_labels)
        self.inverse_total = <vdouble*>self.reserve(blocks.max())
        self.label_sums = <vdouble*>self.reserve(n_labels)
        self.pair_sums = <vdouble*>self.reserve(self.n_actions * self.n_roles)

    def run(self, double[:, ::1] scores, const double[:, :, ::1] pairs, double[:, :, ::1] pair_gradient):
        """The weighted loss. Overwrites `scores` with its gradient, and starts from the last call's solution.

        `pairs` and its gradient hold a table for each bag, or one for all.
        """
        cdef Py_ssize_t bag, i, count, n_bags = self.demands.shape[0], size = self.n_actions * self.n_roles
        cdef bint shared = pairs.shape[0] == 1
        cdef double loss = 0
        cdef double* rows
        with nogil:
            self.pairs = NULL
            for bag in range(n_bags):
                count = self.offsets[bag + 1] - self.offsets[bag]
                if count:
                    rows = &scores[self.offsets[bag], 0]
                    self.set_pairs(&pairs[0 if shared else bag, 0, 0])
                    self.pose(bag)
                    self.collapse(rows, count)
                    loss += self.weights[bag] * self.dual.maximise(self.C)
                    self.keep(bag)
                    self.differentiate(rows, count, self.weights[bag])
                if not shared or bag == n_bags - 1:
                    for i in range(size):
                        (&pair_gradient[0 if shared else bag, 0, 0])[i] = dsum(self.pair_sums[i])
                    memset(self.pair_sums, 0, size * sizeof(vdouble))
        return loss

    cdef void pose(self, Py_ssize_t bag) noexcept nogil:
        """Gives the dual this bag's positive labels, and `collapse` each label's place and tilt."""
        cdef Py_ssize_t A = self.n_actions, label, rows = 0, columns = 0
        cdef double suppressed = exp(-self.C)
        for label in range(A + self.n_roles):
            self.tilts[label] = suppressed if self.demands[bag, label] < 0 else 1.0
            if self.demands[bag, label] > 0:
                self.dual.minimum[rows + columns] = self.demands[bag, label]
                self.dual.point[rows + columns] = self.multipliers[bag, label]
                if label < A:
                    self.action_rows[label] = rows
                    rows += 1
                else:
                    self.column_roles[columns] = label - A
                    self.tilts[label] = 0
                    columns += 1
        self.dual.rows, self.dual.columns = rows, columns
        for label in range(A):
            if not self.demands[bag, label] > 0:
                self.action_rows[label] = rows

    cdef void collapse(self, const double* scores, Py_ssize_t count) noexcept nogil:
        """Fills the dual's cells with p times the fixed tilts, summed over the labels that share a slot."""
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, Q = self.dual.columns, block, a, r, j, lane
        cdef Py_ssize_t size = (self.dual.rows + 1) * (Q + 1)
        cdef const double* tilts = self.tilts
        cdef const double* pairs = self.pair_factors
        cdef const vdouble* table = self.table
        cdef vdouble* factors
        cdef vdouble* cells
        cdef vdouble* row
        cdef vdouble total, whole, rest, part, tilted
        self.dual.n_blocks = (count + DLANES - 1) // DLANES
        memset(self.dual.cells, 0, self.dual.n_blocks * size * sizeof(vdouble))
        for block in range(self.dual.n_blocks):
            factors, cells = self.factors + block * (A + R), self.dual.cells + block * size
            self.fill(factors, scores + block * DLANES * (A + R), count - block * DLANES)
            total = dsplat(0)
            for a in range(A):
                whole = rest = dsplat(0)
                for r in range(R):
                    part = shared_part(table, factors + A, pairs, a * R, r)
                    whole += part
                    rest += part * dsplat(tilts[A + r])
                total += factors[a] * whole
                row, tilted = cells + self.action_rows[a] * (Q + 1), factors[a] * dsplat(tilts[a])
                row[Q] += tilted * rest
                for j in range(Q):
                    row[j] += tilted * shared_part(table, factors + A, pairs, a * R, self.column_roles[j])
            total = dsplat(1) / total
            self.inverse_total[block] = total
            for j in range(size):
                cells[j] *= total
            for lane in range(DLANES):
                (<double*>self.dual.live)[block * DLANES + lane] = block * DLANES + lane < count

    cdef void keep(self, Py_ssize_t bag) noexcept nogil:
        cdef Py_ssize_t label, found = 0
        for label in range(self.n_actions + self.n_roles):
            if self.demands[bag, label] > 0:
                self.multipliers[bag, label] = self.dual.point[found]
                self.tilts[label] = self.dual.tilts[found]
                found += 1

    cdef void differentiate(self, double* scores, Py_ssize_t count, double weight) noexcept nogil:
        """Sums weight x (p - q) over roles and over actions into `scores`, and over instances."""
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, block, a, r, left
        cdef const double* tilts = self.tilts
        cdef const double* pairs = self.pair_factors
        cdef const vdouble* table = self.table
        cdef vdouble* sums = self.label_sums
        cdef vdouble* pair_sums = self.pair_sums
        cdef vdouble* factors
        cdef vdouble scale, to_p, to_q, difference, total
        cdef double* first
        for block in range(self.dual.n_blocks):
            first, left = scores + block * DLANES * (A + R), count - block * DLANES
            factors = self.factors + block * (A + R)
            if table != NULL:
                self.fill(factors, first, left)
            scale = self.inverse_total[block] * self.dual.live[block] * dsplat(weight)
            for r in range(R):
                sums[A + r] = dsplat(0)
            for a in range(A):
                to_p = scale * factors[a]
                to_q = to_p * self.dual.inverse_total[block] * dsplat(tilts[a])
                total = dsplat(0)
                for r in range(R):
                    difference = shared_part(table, factors + A, pairs, a * R, r)
                    difference *= to_p - to_q * dsplat(tilts[A + r])
                    pair_sums[a * R + r] += difference
                    sums[A + r] += difference
                    total += difference
                sums[a] = total
            scatter(sums, first, left, A + R)


def probabilities(
    const double[:, ::1] scores, const double[:, :, ::1] pairs, const int64_t[::1] offsets, bint joint
):
    """p for each instance: its A x R cells if `joint`, else their A + R sums."""
    cdef Py_ssize_t A = pairs.shape[1], R = pairs.shape[2], n = A * R if joint else A + R
    cdef Py_ssize_t bag, block, first, a, r
    cdef Softmax softmax = Softmax(A, R)
    cdef vdouble* factors = <vdouble*>softmax.reserve(A + R)
    cdef vdouble* cells = <vdouble*>softmax.reserve(n)
    cdef vdouble total, cell
    result = np.empty((scores.shape[0], n))
    cdef double[:, ::1] p = result
    with nogil:
        for bag in range(offsets.shape[0] - 1):
            softmax.set_pairs(&pairs[0 if pairs.shape[0] == 1 else bag, 0, 0])
            for block in range((offsets[bag + 1] - offsets[bag] + DLANES - 1) // DLANES):
                first = offsets[bag] + block * DLANES
                softmax.fill(factors, &scores[first, 0], offsets[bag + 1] - first)
                memset(cells, 0, n * sizeof(vdouble))
                total = dsplat(0)
                for a in range(A):
                    for r in range(R):
                        cell = shared_part(softmax.table, factors + A, softmax.pair_factors, a * R, r)
                        cell *= factors[a]
                        total += cell
                        if joint:
                            cells[a * R + r] = cell
                        else:
                            cells[a] += cell
                            cells[A + r] += cell
                for a in range(n):
                    cells[a] = cells[a] / total
                scatter(cells, &p[first, 0], offsets[bag + 1] - first, n)
    return result
