# Projected Newton's method on one bag's dual, for estep.pyx.

from libc.math cimport fabs, log, sqrt

cdef double TOLERANCE = 1e-10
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
