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

from libc.math cimport INFINITY, exp, fabs, log, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset


cdef extern from "crf_vectors.h" nogil:
    ctypedef double vdouble
    enum: DLANES

    vdouble dsplat(double x)
    vdouble dmax(vdouble a, vdouble b)
    vdouble dexp(vdouble x)
    double dsum(vdouble a)

cdef double TOLERANCE = 1e-10
# Factors shifted by their own maxima can underflow together once the pair potentials spread this far.
cdef double WIDEST_FACTORED_RANGE = 200
cdef int MAX_NEWTON_STEPS = 200


cdef inline double clip(double x, double high) noexcept nogil:
    return min(max(x, 0.0), high)


cdef class Workspace:
    """Owns the scratch memory of one call."""

    cdef list arrays

    def __cinit__(self):
        self.arrays = []

    cdef void* reserve(self, Py_ssize_t n_vectors) except NULL:
        cdef double[::1] array = np.zeros((n_vectors + 1) * DLANES)
        cdef size_t width = sizeof(vdouble)
        self.arrays.append(array)
        return <void*>((<size_t>&array[0] + width - 1) // width * width)


cdef class Softmax(Workspace):
    """The table of p, up to a factor an instance, for one block at a time."""

    cdef Py_ssize_t n_actions, n_roles
    cdef bint factored
    cdef const double* pairs
    cdef double* pair_factors
    cdef vdouble* factors
    cdef vdouble* table

    def __init__(self, Py_ssize_t n_actions, Py_ssize_t n_roles):
        self.n_actions, self.n_roles = n_actions, n_roles
        self.pair_factors = <double*>self.reserve(n_actions * n_roles)
        self.factors = <vdouble*>self.reserve(n_actions + n_roles)
        self.table = <vdouble*>self.reserve(n_actions * n_roles)

    cdef void set_pairs(self, const double* pairs) noexcept nogil:
        cdef Py_ssize_t i
        cdef double low = INFINITY, high = -INFINITY
        if pairs == self.pairs:
            return
        self.pairs = pairs
        for i in range(self.n_actions * self.n_roles):
            low, high = min(low, pairs[i]), max(high, pairs[i])
        self.factored = high - low < WIDEST_FACTORED_RANGE
        for i in range(self.n_actions * self.n_roles):
            self.pair_factors[i] = exp(pairs[i] - high)

    cdef void fill(self, const double* scores, Py_ssize_t count) noexcept nogil:
        """Lanes past `count` repeat the last instance."""
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, a, r, lane
        cdef vdouble* factors = self.factors
        cdef vdouble* table = self.table
        cdef const double* pair_factors = self.pair_factors
        cdef const double* row
        cdef vdouble action
        for lane in range(DLANES):
            row = scores + min(lane, count - 1) * (A + R)
            for a in range(A + R):
                (<double*>factors)[a * DLANES + lane] = row[a]
        if self.factored:
            exponentiate(factors, A)
            exponentiate(factors + A, R)
            for a in range(A):
                action = factors[a]
                for r in range(R):
                    table[a * R + r] = action * factors[A + r] * dsplat(pair_factors[a * R + r])
        else:
            for a in range(A):
                for r in range(R):
                    table[a * R + r] = factors[a] + factors[A + r] + dsplat(self.pairs[a * R + r])
            exponentiate(table, A * R)


cdef inline void exponentiate(vdouble* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef vdouble high = values[0]
    for i in range(1, n):
        high = dmax(high, values[i])
    for i in range(n):
        values[i] = dexp(values[i] - high)


cdef class Dual(Workspace):
    """One bag's dual over its positive labels: `rows` actions, then `columns` roles."""

    cdef Py_ssize_t rows, columns, n_blocks
    cdef vdouble* cells  # blocks x (rows + 1) x (columns + 1)
    cdef vdouble* live  # 1 in a block's lanes that hold an instance, else 0
    cdef vdouble* inverse_total  # of a block's tilted cells, at the last point evaluated
    cdef vdouble* tilted
    cdef vdouble* marginals
    cdef vdouble* sums
    cdef double* minimum
    cdef double* point
    cdef double* trial
    cdef double* tilts
    cdef double* gradient
    cdef double* hessian
    cdef double* step

    def __init__(self, Py_ssize_t n_labels, Py_ssize_t n_blocks, Py_ssize_t n_cells):
        self.cells = <vdouble*>self.reserve(n_cells)
        self.live = <vdouble*>self.reserve(n_blocks)
        self.inverse_total = <vdouble*>self.reserve(n_blocks)
        self.tilted = <vdouble*>self.reserve((n_labels + 1) * (n_labels + 1))
        self.marginals = <vdouble*>self.reserve(n_labels)
        self.sums = <vdouble*>self.reserve(n_labels * (n_labels + 1))
        self.minimum = <double*>self.reserve(n_labels)
        self.point = <double*>self.reserve(n_labels)
        self.trial = <double*>self.reserve(n_labels)
        self.tilts = <double*>self.reserve(n_labels)
        self.gradient = <double*>self.reserve(n_labels)
        self.hessian = <double*>self.reserve(n_labels * n_labels)
        self.step = <double*>self.reserve(n_labels)

    cdef double evaluate(self, const double* point) noexcept nogil:
        """The dual's value. Leaves in `sums` the expected counts, then the lower half of their covariance."""
        cdef Py_ssize_t P = self.rows, Q = self.columns, K = P + Q, block, i, j
        cdef vdouble* counts = self.sums
        cdef vdouble* covariance = self.sums + K
        cdef vdouble* marginals = self.marginals
        cdef vdouble* tilted = self.tilted
        cdef vdouble* cells
        cdef vdouble total, row, cell, scale
        cdef double value = 0, product = 1
        for i in range(K):
            self.tilts[i] = exp(point[i])
            value += self.minimum[i] * point[i]
        memset(self.sums, 0, K * (K + 1) * sizeof(vdouble))
        for block in range(self.n_blocks):
            cells = self.cells + block * (P + 1) * (Q + 1)
            total = dsplat(0)
            for j in range(Q):
                marginals[P + j] = dsplat(0)
            for i in range(P + 1):
                scale = dsplat(self.tilts[i] if i < P else 1.0)
                row = cells[i * (Q + 1) + Q] * scale
                for j in range(Q):
                    cell = cells[i * (Q + 1) + j] * scale * dsplat(self.tilts[P + j])
                    tilted[i * Q + j] = cell
                    marginals[P + j] += cell
                    row += cell
                if i < P:
                    marginals[i] = row
                total += row
            scale = self.live[block] / total
            self.inverse_total[block] = scale
            for i in range(K):
                marginals[i] *= scale
                counts[i] += marginals[i]
                for j in range(i + 1):
                    covariance[i * K + j] -= marginals[i] * marginals[j]
            for i in range(P):
                for j in range(Q):
                    covariance[(P + j) * K + i] += tilted[i * Q + j] * scale
            # One logarithm serves as many instances as their product has room for.
            self.tilted[0] = total * self.live[block] + (dsplat(1) - self.live[block])
            for i in range(DLANES):
                product *= (<double*>self.tilted)[i]
                if not 1e-150 < product < 1e150:
                    value -= log(product)
                    product = 1
        return value - log(product)

    cdef double find_step(self, double C) noexcept nogil:
        """A damped Newton step from the last point evaluated. Returns the projected gradient's size."""
        cdef Py_ssize_t K = self.rows + self.columns, i, j
        cdef double* point = self.point
        cdef double* gradient = self.gradient
        cdef double* hessian = self.hessian
        cdef double size = 0, margin
        for i in range(K):
            gradient[i] = self.minimum[i] - dsum(self.sums[i])
            size = max(size, fabs(clip(point[i] + gradient[i], C) - point[i]))
        if size < TOLERANCE:
            return size
        for i in range(K):
            for j in range(i + 1):
                hessian[i * K + j] = dsum(self.sums[K + i * K + j])
            hessian[i * K + i] += self.minimum[i] - gradient[i] + 0.1 * size
            self.step[i] = gradient[i]
        # A multiplier pressed against a bound moves alone, or clipping could turn the step downhill.
        margin = min(size, 1e-3)
        for i in range(K):
            if (point[i] <= margin and gradient[i] < 0) or (point[i] >= C - margin and gradient[i] > 0):
                for j in range(K):
                    if j != i:
                        hessian[i * K + j] = hessian[j * K + i] = 0
        solve_in_place(hessian, self.step, K)
        return size

    cdef double maximise(self, double C) noexcept nogil:
        """Moves `point` to the maximum and returns the value there."""
        cdef Py_ssize_t K = self.rows + self.columns, i
        cdef double value = self.evaluate(self.point), reached, promised, rounding, length
        cdef int _
        for _ in range(MAX_NEWTON_STEPS):
            if not self.find_step(C) >= TOLERANCE:
                break
            length = 1
            while True:
                promised = 0
                for i in range(K):
                    self.trial[i] = clip(self.point[i] + length * self.step[i], C)
                    promised += self.gradient[i] * (self.trial[i] - self.point[i])
                reached = self.evaluate(self.trial)
                # Near the top, rounding hides the gain.
                rounding = 1e-12 * (self.n_blocks + fabs(value))
                if reached - value >= 1e-4 * promised - rounding or length < 1e-9:
                    break
                length *= 0.5
            self.point, self.trial, value = self.trial, self.point, reached
        return value


cdef void solve_in_place(double* matrix, double* x, Py_ssize_t n) noexcept nogil:
    """Cholesky on the lower half. LAPACK's call would cost more than these few rows."""
    cdef Py_ssize_t i, j, k
    cdef double rest
    for i in range(n):
        for j in range(i + 1):
            rest = matrix[i * n + j]
            for k in range(j):
                rest -= matrix[i * n + k] * matrix[j * n + k]
            matrix[i * n + j] = sqrt(max(rest, 1e-14)) if j == i else rest / matrix[j * n + j]
        for k in range(i):
            x[i] -= matrix[i * n + k] * x[k]
        x[i] /= matrix[i * n + i]
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            x[i] -= matrix[k * n + i] * x[k]
        x[i] /= matrix[i * n + i]


cdef class EStep(Softmax):
    """Solves bags one after another; `demands` is bags x (A + R): b if positive, -1 if negative, else 0."""

    cdef Dual dual
    cdef double C
    cdef const int64_t[::1] offsets
    cdef const double[:, ::1] demands
    cdef const double[::1] weights
    cdef double[:, ::1] multipliers
    cdef int64_t* slots  # each label's row or column in the dual's table
    cdef double* tilts
    cdef vdouble* inverse_total  # of a block's table
    cdef vdouble* row
    cdef vdouble* pair_sums

    def __init__(self, n_actions, offsets, demands, weights, C):
        n_labels = demands.shape[1]
        Softmax.__init__(self, n_actions, n_labels - n_actions)
        self.offsets, self.demands, self.weights, self.C = offsets, demands, weights, C
        self.multipliers = np.zeros(demands.shape)
        blocks = np.diff(offsets) // DLANES + 1
        rows, columns = (demands[:, :n_actions] > 0).sum(axis=1), (demands[:, n_actions:] > 0).sum(axis=1)
        self.dual = Dual((rows + columns).max(), blocks.max(), (blocks * (rows + 1) * (columns + 1)).max())
        self.slots = <int64_t*>self.reserve(n_labels)
        self.tilts = <double*>self.reserve(n_labels)
        self.inverse_total = <vdouble*>self.reserve(blocks.max())
        self.row = <vdouble*>self.reserve(n_labels)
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
        """Gives the dual this bag's positive labels, and the other labels their fixed tilts."""
        cdef Py_ssize_t A = self.n_actions, label, rows = 0, found = 0
        cdef double suppressed = exp(-self.C)
        for label in range(A + self.n_roles):
            if label == A:
                rows = found
            self.tilts[label] = suppressed if self.demands[bag, label] < 0 else 1.0
            if self.demands[bag, label] > 0:
                self.slots[label] = found - rows
                self.dual.minimum[found] = self.demands[bag, label]
                self.dual.point[found] = self.multipliers[bag, label]
                found += 1
        self.dual.rows, self.dual.columns = rows, found - rows
        for label in range(A + self.n_roles):
            if not self.demands[bag, label] > 0:
                self.slots[label] = rows if label < A else found - rows

    cdef void collapse(self, const double* scores, Py_ssize_t count) noexcept nogil:
        """Fills the dual's cells with p times the fixed tilts, summed over the labels that share a slot."""
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, block, a, r, lane
        cdef Py_ssize_t width = self.dual.columns + 1, size = (self.dual.rows + 1) * width
        cdef Py_ssize_t rest_row = self.dual.rows
        cdef const int64_t* slots = self.slots
        cdef const double* tilts = self.tilts
        cdef vdouble* table = self.table
        cdef vdouble* cells
        cdef vdouble total, column, rest, tilt
        self.dual.n_blocks = (count + DLANES - 1) // DLANES
        memset(self.dual.cells, 0, self.dual.n_blocks * size * sizeof(vdouble))
        for block in range(self.dual.n_blocks):
            self.fill(scores + block * DLANES * (A + R), count - block * DLANES)
            cells = self.dual.cells + block * size
            total = dsplat(0)
            for r in range(R):
                column = dsplat(0)
                rest = dsplat(0)
                tilt = dsplat(tilts[A + r])
                for a in range(A):
                    column += table[a * R + r]
                    if slots[a] == rest_row:
                        rest += table[a * R + r] * dsplat(tilts[a])
                    else:
                        cells[slots[a] * width + slots[A + r]] += table[a * R + r] * tilt
                cells[rest_row * width + slots[A + r]] += rest * tilt
                total += column
            total = dsplat(1) / total
            self.inverse_total[block] = total
            for a in range(size):
                cells[a] *= total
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
        cdef Py_ssize_t A = self.n_actions, R = self.n_roles, block, a, r, lane, left
        cdef const double* tilts = self.tilts
        cdef vdouble* table = self.table
        cdef vdouble* row = self.row
        cdef vdouble* pair_sums = self.pair_sums
        cdef vdouble to_p, to_q, to_row_q, difference, total
        cdef double* first
        for block in range(self.dual.n_blocks):
            first, left = scores + block * DLANES * (A + R), count - block * DLANES
            if self.dual.n_blocks > 1:
                self.fill(first, left)
            to_p = self.inverse_total[block] * self.dual.live[block] * dsplat(weight)
            to_q = to_p * self.dual.inverse_total[block]
            for r in range(R):
                row[A + r] = dsplat(0)
            for a in range(A):
                to_row_q = to_q * dsplat(tilts[a])
                total = dsplat(0)
                for r in range(R):
                    difference = table[a * R + r] * (to_p - to_row_q * dsplat(tilts[A + r]))
                    pair_sums[a * R + r] += difference
                    row[A + r] += difference
                    total += difference
                row[a] = total
            for lane in range(min(left, DLANES)):
                for a in range(A + R):
                    first[lane * (A + R) + a] = (<double*>row)[a * DLANES + lane]


def joint(const double[:, ::1] scores, const double[:, ::1] pairs):
    """p for the instances of one bag, as instances x A x R."""
    cdef Py_ssize_t count = scores.shape[0], size = pairs.shape[0] * pairs.shape[1], block, lane, i
    cdef Softmax softmax = Softmax(pairs.shape[0], pairs.shape[1])
    result = np.empty((count, size))
    cdef double[:, ::1] p = result
    cdef vdouble total
    with nogil:
        softmax.set_pairs(&pairs[0, 0])
        for block in range((count + DLANES - 1) // DLANES):
            softmax.fill(&scores[block * DLANES, 0], count - block * DLANES)
            total = dsplat(0)
            for i in range(size):
                total += softmax.table[i]
            for i in range(size):
                softmax.table[i] = softmax.table[i] / total
            for lane in range(min(count - block * DLANES, DLANES)):
                for i in range(size):
                    p[block * DLANES + lane, i] = (<double*>softmax.table)[i * DLANES + lane]
    return result.reshape(count, pairs.shape[0], pairs.shape[1])
