"""HOG3D: histograms of the gradients of small space-time blocks (Kläser, Marszałek and Schmid, 2008).

A box is a grid of cells, and a cell is n x n x n sub-blocks. Each sub-block sums the forward differences of
its voxels, and votes the length of that sum for its direction. The unit of work is a slice: one cell's n x n
sub-blocks over the same few frames. A slice is described as soon as its frames have passed, so the integral
video reaches back one slice, not one box. Each vector lane holds another cell.
"""

from image cimport direction, magnitude
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset
from simd cimport LANES, vabs, vfloat, vless, vload, vmax, vsplat, vsqrt, vstore, vwhere

import numpy as np


cdef enum:
    MAX_EDGES = 9
    MAX_BINS = 30
    AZIMUTHS = 5  # In half a turn.
    ELEVATIONS = 3


cdef struct Task:
    # Describe rectangles first to first + count over the last `frames` frames, into the pool at `target`.
    int64_t first
    int64_t count
    int64_t frames
    int64_t target
    int64_t adds  # 0 for a cell's first slice, which replaces what the pool held.


cdef struct Batch:
    # Integrals of the x, y and time differences, at the corners of each lane's sub-blocks.
    uint32_t corners[MAX_EDGES][MAX_EDGES][3][LANES]
    float histograms[MAX_BINS][LANES]
    const Task* tasks[LANES]
    Py_ssize_t n_tasks[LANES]
    Py_ssize_t cell[LANES]
    Py_ssize_t size


cdef inline vfloat hat(vfloat position, float centre) noexcept nogil:
    return vmax(vsplat(1) - vabs(position - vsplat(centre)), vsplat(0))


cdef inline void vote_polar(vfloat x, vfloat y, vfloat t, bint signed_, vfloat* bins) noexcept nogil:
    cdef vfloat length = vsqrt(x * x + y * y + t * t), sign, share
    cdef vfloat shares[ELEVATIONS]
    cdef int a, e, n_azimuths = 2 * AZIMUTHS if signed_ else AZIMUTHS
    if not signed_:
        sign = vwhere(vless(vwhere(vless(vsplat(0), vabs(x)), x, y), vsplat(0)), vsplat(-1), vsplat(1))
        x, y, t = x * sign, y * sign, t * sign
    cdef vfloat azimuth = direction(y, x) * vsplat(AZIMUTHS / 4.0)
    cdef vfloat elevation = direction(t, magnitude(x, y)) * vsplat(ELEVATIONS / 4.0) - vsplat(0.5)
    # Between a pole and the nearest bin, the original keeps only the smaller share.
    shares[0] = vwhere(vless(elevation, vsplat(0)), -elevation, hat(elevation, 0)) * length
    shares[1] = hat(elevation, 1) * length
    shares[2] = vwhere(vless(vsplat(2), elevation), elevation - vsplat(2), hat(elevation, 2)) * length
    for a in range(n_azimuths):
        share = hat(azimuth, a)
        if a == 0:
            share = share + hat(azimuth, n_azimuths)
        for e in range(ELEVATIONS):
            bins[a * ELEVATIONS + e] += share * shares[e]


cdef inline void vote_faces(
    vfloat x, vfloat y, vfloat t, bint signed_, const float* normals, Py_ssize_t n, float overlap,
    vfloat* bins,
) noexcept nogil:
    cdef vfloat length = vsqrt(x * x + y * y + t * t), total = vsplat(1e-20), along
    cdef vfloat shares[MAX_BINS]
    cdef Py_ssize_t k
    for k in range(n):
        along = x * vsplat(normals[3 * k]) + y * vsplat(normals[3 * k + 1]) + t * vsplat(normals[3 * k + 2])
        if not signed_:
            along = vabs(along)
        shares[k] = vmax(along - length * vsplat(overlap), vsplat(0))
        total += shares[k]
    total = length / total
    for k in range(n):
        bins[k] += shares[k] * total


cdef inline void place_edges(
    Py_ssize_t* edges, double start, double step, Py_ssize_t first, Py_ssize_t n, Py_ssize_t limit
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(n + 1):
        # The excess makes halves round up, however the position was computed.
        edges[k] = <Py_ssize_t>min(max(start + (first + k) * step + 0.500001, 0.0), <double>limit)


cdef class Voter:
    """The last few frames of an integral video, and the histograms of slices of it.

    `normals` are the faces of a solid, and `overlap` the cosine between neighbours; none means polar bins.
    """

    # Layer t sums the frames before t. Sums wrap around, which leaves their differences exact.
    cdef uint32_t[:, :, ::1] layers
    cdef uint32_t[::1] columns
    cdef const float[:, ::1] normals
    cdef Py_ssize_t height, width, subblocks, n_bins, seen
    cdef bint signed_
    cdef float overlap

    def __init__(self, height, width, longest_slice, subblocks, n_bins, signed_, normals, overlap):
        # The last row and column are repeated, so that the differences there are zero.
        self.layers = np.zeros((longest_slice + 2, height + 2, width + 2), np.uint32)
        self.columns = np.zeros(width + 2, np.uint32)
        self.height, self.width, self.subblocks, self.n_bins = height, width, subblocks, n_bins
        self.signed_, self.normals, self.overlap = signed_, normals, overlap

    cdef inline uint32_t* layer(self, Py_ssize_t t) noexcept nogil:
        return &self.layers[t % self.layers.shape[0], 0, 0]

    cdef void integrate(self, const uint8_t* gray) noexcept nogil:
        cdef Py_ssize_t x, y, width = self.width, stride = width + 2
        cdef const uint32_t* before = self.layer(self.seen)
        cdef uint32_t* after = self.layer(self.seen + 1)
        cdef uint32_t* columns = &self.columns[0]
        cdef const uint8_t* row
        cdef uint32_t total
        for x in range(stride):
            columns[x] = 0
        for y in range(self.height + 1):
            row = gray + min(y, self.height - 1) * width
            before += stride
            after += stride
            for x in range(width):
                columns[x] += row[x]
            columns[width] = columns[width - 1]
            total = 0
            for x in range(width + 1):
                total += columns[x]
                after[x + 1] = total
            for x in range(stride):
                after[x] += before[x]
        self.seen += 1

    cdef void gather(
        self, Batch* batch, const uint32_t** layers, const Py_ssize_t* xs, const Py_ssize_t* ys
    ) noexcept nogil:
        cdef const uint32_t* start = layers[0]
        cdef const uint32_t* after_start = layers[1]
        cdef const uint32_t* stop = layers[2]
        cdef const uint32_t* after_stop = layers[3]
        cdef Py_ssize_t i, j, at, stride = self.width + 2, lane = batch.size, n = self.subblocks
        cdef uint32_t here
        for i in range(n + 1):
            for j in range(n + 1):
                at = ys[i] * stride + xs[j]
                here = stop[at] - start[at]
                batch.corners[i][j][0][lane] = stop[at + 1] - start[at + 1] - here
                batch.corners[i][j][1][lane] = stop[at + stride] - start[at + stride] - here
                batch.corners[i][j][2][lane] = after_stop[at] - after_start[at] - here

    cdef void vote(self, Batch* batch, float* pool) noexcept nogil:
        cdef vfloat bins[MAX_BINS]
        cdef float sums[3][LANES]
        cdef vfloat x, y, t
        cdef Py_ssize_t i, j, k, lane, n_bins = self.n_bins
        cdef float* target
        for k in range(MAX_BINS):
            bins[k] = vsplat(0)
        for i in range(self.subblocks):
            for j in range(self.subblocks):
                for k in range(3):
                    for lane in range(LANES):
                        sums[k][lane] = <int32_t>(
                            batch.corners[i + 1][j + 1][k][lane] - batch.corners[i + 1][j][k][lane]
                            - batch.corners[i][j + 1][k][lane] + batch.corners[i][j][k][lane]
                        )
                x, y, t = vload(sums[0]), vload(sums[1]), vload(sums[2])
                if self.normals.shape[0]:
                    vote_faces(x, y, t, self.signed_, &self.normals[0, 0], n_bins, self.overlap, bins)
                elif self.signed_:
                    vote_polar(x, y, t, True, bins)
                else:
                    vote_polar(x, y, t, False, bins)
        for k in range(n_bins):
            vstore(batch.histograms[k], bins[k] * vsplat(1 / 255.0))
        cdef float histogram[MAX_BINS]
        for lane in range(batch.size):
            for k in range(n_bins):
                histogram[k] = batch.histograms[k][lane]
            for i in range(batch.n_tasks[lane]):
                target = pool + batch.tasks[lane][i].target + batch.cell[lane] * n_bins
                if batch.tasks[lane][i].adds:
                    for k in range(n_bins):
                        target[k] += histogram[k]
                else:
                    for k in range(n_bins):
                        target[k] = histogram[k]
        batch.size = 0

    cdef void describe(
        self, Batch* batch, const Task* tasks, Py_ssize_t n_tasks, const double* rectangles, Py_ssize_t cells,
        float* pool,
    ) noexcept nogil:
        """One slice of some rectangles, for all the tasks that ask for it."""
        cdef Py_ssize_t r, i, j, n = self.subblocks, stop = self.seen - 1, start = stop - tasks.frames
        cdef Py_ssize_t xs[MAX_EDGES]
        cdef Py_ssize_t ys[MAX_EDGES]
        cdef const uint32_t* layers[4]
        cdef const double* box
        layers[0], layers[1] = self.layer(start), self.layer(start + 1)
        layers[2], layers[3] = self.layer(stop), self.layer(stop + 1)
        for r in range(tasks.count):
            box = rectangles + 4 * (tasks.first + r)
            for i in range(cells):
                place_edges(xs, box[0], box[2] / (cells * n), i * n, n, self.width)
                for j in range(cells):
                    place_edges(ys, box[1], box[3] / (cells * n), j * n, n, self.height)
                    self.gather(batch, layers, xs, ys)
                    batch.tasks[batch.size], batch.n_tasks[batch.size] = tasks, n_tasks
                    batch.cell[batch.size] = (r * cells + i) * cells + j
                    batch.size += 1
                    if batch.size == LANES:
                        self.vote(batch, pool)

    def push(
        self, const uint8_t[:, ::1] gray, const int64_t[:, ::1] tasks, const double[:, ::1] rectangles,
        Py_ssize_t cells, float[::1] pool,
    ):
        """Take a frame, then do `tasks`, whose rows are `Task`s and whose slices stop just before it.

        Each rectangle (left, top, width, height) is `cells` x `cells` cells. Neighbouring tasks that differ
        only in their target share the work.
        """
        cdef Batch batch
        cdef const Task* task = <const Task*>&tasks[0, 0]
        cdef const Task* end = task + tasks.shape[0]
        cdef Py_ssize_t n
        with nogil:
            self.integrate(&gray[0, 0])
            memset(&batch, 0, sizeof(batch))
            while task < end:
                n = 1
                while task + n < end and task[n].first == task.first and task[n].frames == task.frames:
                    n += 1
                self.describe(&batch, task, n, &rectangles[0, 0], cells, &pool[0])
                task += n
            if batch.size:
                self.vote(&batch, &pool[0])


cdef inline float norm(const float* values, Py_ssize_t n) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t k
    for k in range(n):
        total += values[k] * values[k]
    return sqrtf(total)


def assemble(
    const float[::1] pool, const int64_t[:, ::1] starts, Py_ssize_t time_step, float softening, bint whole,
    float[:, :, :, ::1] descriptors, float[::1] energies,
):
    """Copy and normalise (box, place, time, bin) histograms; `energies` totals each box's cell norms.

    A cell lies in `pool` at starts[box, place] + time * time_step. Each is divided by its norm plus
    `softening`, unless `whole` asks to normalise, clip and normalise each box as one.
    """
    cdef Py_ssize_t box, place, t, k, n_bins = descriptors.shape[3]
    cdef Py_ssize_t size = descriptors.shape[1] * descriptors.shape[2] * n_bins
    cdef const float* cell
    cdef float* target
    cdef float length, gain
    with nogil:
        for box in range(starts.shape[0]):
            energies[box] = 0
            for place in range(starts.shape[1]):
                for t in range(descriptors.shape[2]):
                    cell, target = &pool[starts[box, place] + t * time_step], &descriptors[box, place, t, 0]
                    length = norm(cell, n_bins)
                    energies[box] += length
                    gain = 1 if whole else 1 / (length + softening)
                    for k in range(n_bins):
                        target[k] = cell[k] * gain
            if whole and energies[box] > 0:
                target = &descriptors[box, 0, 0, 0]
                gain = 1 / norm(target, size)
                for k in range(size):
                    target[k] = min(target[k] * gain, <float>0.25)
                gain = 1 / norm(target, size)
                for k in range(size):
                    target[k] *= gain
