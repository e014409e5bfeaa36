"""The two products of a tall float32 matrix with a few weight vectors that a linear model's training needs.

BLAS repacks the tall matrix on every call, which costs several times the arithmetic when there are few
vectors. These read it in place. Its width must be a multiple of 16. At an edge, a tile repeats its last row
or column, and so stores the same value twice.
"""

import numpy as np

from libc.math cimport fabs

from crf_vectors cimport vtotal
from simd cimport LANES, vfloat, vsplat


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    # Twelve sums and their operands fill sixteen registers.
    LONG = 4
    SHORT = 3
    CHUNK = 32


def forward(const float[:, ::1] rows, const float[:, ::1] weights, double[:, :] scores):
    """scores += rows @ weights.T. A row's result does not depend on the other rows."""
    cdef Py_ssize_t n = rows.shape[0], width = rows.shape[1], m = weights.shape[0]
    cdef Py_ssize_t row_tile, tile, first, label, i, j, k
    cdef const vfloat* x[LONG]
    cdef const vfloat* w[SHORT]
    cdef const float* upcoming
    cdef vfloat sums[LONG][SHORT]
    cdef float totals[LONG][SHORT]
    with nogil:
        for row_tile in range((n + LONG - 1) // LONG):
            first = row_tile * LONG
            for tile in range((m + SHORT - 1) // SHORT):
                label = tile * SHORT
                upcoming = &rows[min(first + LONG + tile % LONG, n - 1), 0]
                for j in range(SHORT):
                    w[j] = <const vfloat*>&weights[min(label + j, m - 1), 0]
                for i in range(LONG):
                    x[i] = <const vfloat*>&rows[min(first + i, n - 1), 0]
                    for j in range(SHORT):
                        sums[i][j] = vsplat(0)
                for k in range(width // LANES):
                    prefetch(upcoming + k * LANES)
                    for i in range(LONG):
                        for j in range(SHORT):
                            sums[i][j] += x[i][k] * w[j][k]
                for i in range(LONG):
                    for j in range(SHORT):
                        totals[i][j] = vtotal(sums[i][j])
                for i in range(min(LONG, n - first)):
                    for j in range(min(SHORT, m - label)):
                        scores[first + i, label + j] += totals[i][j]


def backward(const float[:, ::1] rows, const double[:, :] residuals, float[:, ::1] gradient):
    """gradient += residuals.T @ rows."""
    cdef Py_ssize_t n = rows.shape[0], width = rows.shape[1], m = gradient.shape[0]
    cdef Py_ssize_t n_tiles = (m + SHORT - 1) // SHORT, chunk, first, count, strip, tile, row, i, j
    cdef Py_ssize_t columns[LONG]
    cdef vfloat* target[SHORT]
    cdef float[:, :, ::1] packed = np.empty((n_tiles, CHUNK, SHORT), np.float32)
    cdef const vfloat* x
    cdef const float* upcoming
    cdef vfloat sums[LONG][SHORT]
    cdef double value
    with nogil:
        for chunk in range((n + CHUNK - 1) // CHUNK):
            first = chunk * CHUNK
            count = min(CHUNK, n - first)
            upcoming = &rows[min(first + CHUNK, n - count), 0]
            for row in range(count):
                for tile in range(n_tiles):
                    for j in range(SHORT):
                        value = residuals[first + row, min(tile * SHORT + j, m - 1)]
                        # Subnormal products are slow.
                        packed[tile, row, j] = value if fabs(value) > 1e-20 else 0
            for strip in range((width // LANES + LONG - 1) // LONG):
                for i in range(LONG):
                    columns[i] = min(strip * LONG + i, width // LANES - 1)
                for tile in range(n_tiles):
                    for j in range(SHORT):
                        target[j] = <vfloat*>&gradient[min(tile * SHORT + j, m - 1), 0]
                        for i in range(LONG):
                            sums[i][j] = target[j][columns[i]]
                    x = <const vfloat*>&rows[first, 0]
                    for row in range(count):
                        prefetch(upcoming + ((strip * LONG + tile % LONG) * count + row) * LANES)
                        for i in range(LONG):
                            for j in range(SHORT):
                                sums[i][j] += x[columns[i]] * vsplat(packed[tile, row, j])
                        x += width // LANES
                    for j in range(SHORT):
                        for i in range(LONG):
                            target[j][columns[i]] = sums[i][j]
