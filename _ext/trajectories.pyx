# cython: auto_pickle=False
"""Dense trajectories, a frame at a time.

Most tracks are pruned, so a frame is described only `length` frames later, when every track that passes
through it has been judged. A track therefore comes out `length - 1` frames after it ends.
"""

cimport cython
from image cimport (
    blend_rows,
    clamped,
    filter_along,
    gaussian_taps,
    inlined,
    linear_positions,
    magnitude,
    octant_angle,
    octant_votes,
    pad_reflect,
    pad_replicate,
    padded,
    prefetch,
    reflected,
    resize_along,
    sobel_x,
    sobel_y,
    vcount_from,
    vkeep,
    vload_beside,
    vload_shorts,
    vmax_four,
    vnearest,
    vstore_shorts,
    vsum_four,
    widen,
)
from libc.math cimport M_SQRT2, fmod, log, sqrt, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset
from simd cimport LANES, vabs, vfloat, vint, vless, vload, vmax, vmin, vsplat, vsqrt, vstore, vwhere

import numpy as np

include "planes.pxi"
include "median.pxi"
include "flow.pxi"
include "history.pxi"
include "tracks.pxi"
include "histograms.pxi"


@cython.final
cdef class Tracker:
    """Takes frames, and returns a row for each track: summary, points at its own level, then descriptor."""

    cdef Pyramid pyramid
    cdef Flow flow
    cdef Fits previous, current, steadied
    cdef History history
    cdef Tracks tracks
    cdef Histograms histograms
    cdef Py_ssize_t length, time_cells, seed_gap, max_per_frame, row_size
    cdef Py_ssize_t frame  # The number of the latest frame.
    cdef Growing* waiting  # The rows of the tracks that ended in each of the latest `length` frames.

    def __init__(
        self, sizes, length, stride, patch_size, cells, time_cells, seed_gap, finest, max_per_frame, stabilize
    ):
        self.pyramid = pyramid = Pyramid(sizes)
        self.flow = Flow(pyramid, finest)
        self.previous, self.current = self.flow.new_fits(), self.flow.new_fits()
        if stabilize:
            self.steadied = self.flow.new_fits()
        self.history = History(pyramid, length + 1)
        self.tracks = Tracks(pyramid, length, stride, stabilize)
        self.histograms = Histograms(pyramid, patch_size, cells, time_cells, length // time_cells)
        self.length, self.time_cells, self.seed_gap = length, time_cells, seed_gap
        self.max_per_frame = max_per_frame
        self.row_size = SUMMARY + 2 * (length + 1) + 2 * length + 33 * cells * cells * time_cells
        self.waiting = new_lists(length)
        self.frame = -1

    def __dealloc__(self):
        free_lists(self.waiting, self.length)

    def push(self, const uint8_t[:, ::1] gray):
        """`follow`, then `complete` with no correction for the camera."""
        with nogil:
            self.move_points(&gray[0, 0])
            self.close_frame(&gray[0, 0])
        return self.take(self.frame - self.length + 1)

    def follow(self, const uint8_t[:, ::1] gray):
        """Computes the flow into the next frame, and moves the tracks."""
        with nogil:
            self.move_points(&gray[0, 0])

    def complete(self, const uint8_t[:, ::1] gray, const uint8_t[:, ::1] steadied):
        """Describes the latest motion by the flow into `steadied`: `gray` warped onto the frame before."""
        cdef Py_ssize_t level
        with nogil:
            self.flow.expand(&steadied[0, 0], &self.steadied)
            self.flow.estimate(&self.previous, &self.steadied)
            for level in range(self.pyramid.count):
                self.tracks.replace_steps(self.frame, level, &self.flow.levels[level])
            self.close_frame(&gray[0, 0])
        return self.take(self.frame - self.length + 1)

    def drain(self, Py_ssize_t frame):
        """The tracks that ended in `frame`. Call it at the end, for the last `length - 1` frames in turn."""
        with nogil:
            self.describe(frame - 1)
        return self.take(frame)

    def latest_flow(self, Py_ssize_t level):
        """(height, 2, width) steps along x and y."""
        cdef Plane* plane = &self.flow.levels[level]
        return np.asarray(<float[:plane.height, :2, :plane.stride]>plane.data)[:, :, :plane.width].copy()

    cdef int move_points(self, const uint8_t* gray) except -1 nogil:
        cdef Py_ssize_t level
        self.frame += 1
        self.previous, self.current = self.current, self.previous
        self.flow.expand(gray, &self.current)
        if self.frame:
            self.flow.estimate(&self.previous, &self.current)
            for level in range(self.pyramid.count):
                self.tracks.follow(self.frame, level, &self.flow.levels[level])
        return 0

    cdef int close_frame(self, const uint8_t* gray) except -1 nogil:
        cdef Py_ssize_t level, frame = self.frame
        if frame:
            for level in range(self.pyramid.count):
                self.history.store_flow(frame - 1, level, &self.flow.levels[level])
        self.history.store_gray(frame, gray)
        if frame % self.seed_gap == 0:
            for level in range(self.pyramid.count):
                self.tracks.seed(frame, level, self.history.at(frame, level)[<int>GRAY].data)
        if frame >= self.length:
            self.tracks.judge(frame)
            self.admit(frame)
            self.describe(frame - self.length)
        return 0

    cdef int admit(self, Py_ssize_t frame) except -1 nogil:
        """Starts a row for each surviving track, or for an evenly spaced sample of them."""
        cdef Growing* rows = &self.waiting[frame % self.length]
        cdef Py_ssize_t i, k, survivors = self.tracks.endings.count, length = self.length
        # Multiples of the golden ratio fill [0, 1) evenly, which gives every track the same chance.
        cdef double offset = fmod(frame * 0.6180339887498949, 1)
        cdef const Ending* ending
        cdef const Point* path
        cdef float* row
        cdef float total
        rows.count = min(survivors, self.max_per_frame)
        reserve(rows, rows.count, self.row_size * sizeof(float))
        for i in range(rows.count):
            ending = <Ending*>self.tracks.endings.data
            ending += (i * survivors + <Py_ssize_t>(offset * survivors)) // rows.count
            path = self.tracks.trace(frame, ending.level, ending.index)
            row = <float*>rows.data + i * self.row_size
            memset(row, 0, self.row_size * sizeof(float))
            memcpy(row, ending.summary, sizeof(ending.summary))
            row += <int>SUMMARY
            for k in range(length + 1):
                row[2 * k], row[2 * k + 1] = path[k].x, path[k].y
            row += 2 * (length + 1)
            total = 0
            for k in range(length):
                total += norm(path[k + 1].step_x, path[k + 1].step_y)
            for k in range(length):
                row[2 * k], row[2 * k + 1] = path[k + 1].step_x / total, path[k + 1].step_y / total
        return 0

    cdef int describe(self, Py_ssize_t frame) except -1 nogil:
        """Adds this frame's patches to the waiting tracks that pass through it."""
        cdef Py_ssize_t i, level, end, step, time_cell, length = self.length
        cdef Growing* rows
        cdef float* row
        cdef float* point
        cdef float* histograms
        cdef Level* size
        for level in range(self.pyramid.count):
            size = &self.pyramid.levels[level]
            for end in range(max(frame + 1, length), min(frame + length, self.frame) + 1):
                rows, step = &self.waiting[end % length], frame - (end - length)
                time_cell = step // (length // self.time_cells)
                for i in range(rows.count if time_cell < self.time_cells else 0):
                    row = <float*>rows.data + i * self.row_size
                    if row[<int>LEVEL] == level:
                        point, histograms = row + <int>SUMMARY + 2 * step, row + <int>SUMMARY + 4 * length + 2
                        self.histograms.request(size, point[0], point[1], time_cell, histograms)
            self.histograms.describe(size[0], self.history.at(frame, level))
        return 0

    cdef take(self, Py_ssize_t frame):
        cdef Growing* rows = &self.waiting[max(frame, 0) % self.length]
        taken = np.empty((rows.count if frame >= self.length else 0, self.row_size), np.float32)
        cdef float[:, ::1] target = taken
        if len(taken):
            memcpy(&target[0, 0], rows.data, rows.count * self.row_size * sizeof(float))
        return taken
