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
from libc.stdint cimport UINT32_MAX, int16_t, int32_t, uint8_t, uint32_t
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


cdef struct Batch:
    # The tracks that ended in one frame. A head is a track's summary, then its points at its own level.
    float* heads
    float* descriptors
    Py_ssize_t count


@cython.final
cdef class Tracker:
    """Takes frames, and returns the heads and the descriptors of finished tracks."""

    cdef Pyramid pyramid
    cdef Flow flow
    cdef History history
    cdef Tracks tracks
    cdef Histograms histograms
    cdef Py_ssize_t length, time_cells, seed_gap, max_per_frame, head_size, descriptor_size
    cdef Py_ssize_t frame  # The number of the latest frame.
    cdef Batch* waiting  # For each of the latest `length` frames.
    cdef dict arrays  # The memory of `waiting`, by frame.

    def __init__(
        self, sizes, length, stride, patch_size, cells, time_cells, seed_gap, finest, max_per_frame, stabilize
    ):
        self.pyramid = pyramid = Pyramid(sizes)
        self.flow = Flow(pyramid, finest)
        self.history = History(pyramid, length)
        self.tracks = Tracks(pyramid, length, stride, stabilize)
        self.histograms = Histograms(pyramid, patch_size, cells, time_cells, length // time_cells)
        self.length, self.time_cells, self.seed_gap = length, time_cells, seed_gap
        self.max_per_frame = max_per_frame
        self.head_size = SUMMARY + 2 * (length + 1)
        self.descriptor_size = 2 * length + 33 * cells * cells * time_cells
        self.waiting, self.arrays = <Batch*>self.pyramid.zeros(length * sizeof(Batch)), {}
        self.frame = -1

    def push(self, const uint8_t[:, ::1] gray):
        """`follow`, then `complete` with no correction for the camera."""
        with nogil:
            self.move_points(&gray[0, 0], True)
            self.close_frame(&gray[0, 0])
        return self.take(self.frame - self.length + 1)

    def follow(self, const uint8_t[:, ::1] gray):
        """Computes the flow into the next frame, and moves the tracks."""
        with nogil:
            self.move_points(&gray[0, 0], False)

    def complete(self, const uint8_t[:, ::1] gray, const uint8_t[:, ::1] steadied):
        """Describes the latest motion by the flow into `steadied`: `gray` warped onto the frame before."""
        cdef Py_ssize_t level
        with nogil:
            self.flow.estimate(&steadied[0, 0], False)
            self.flow.remember(&gray[0, 0])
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
        """(height, 2, width) steps along x and y: a view, which lasts only until the next step."""
        cdef Plane* plane = &self.flow.levels[level]
        return np.asarray(<float[:plane.height, :2, :plane.stride]>plane.data)[:, :, :plane.width]

    def corner_strengths(self):
        """(height, width) Shi-Tomasi strengths of the frame that the latest flow starts from."""
        cdef Level full = self.pyramid.levels[0]
        strengths = np.empty((full.height, full.stride), np.float32)
        cdef float[:, ::1] target = strengths
        cdef const int16_t* gray = self.history.at(0, 0)[<int>GRAY].data
        with nogil:
            self.history.load_gray(self.frame - 1, 1)
            corner_strengths(gray, full, 1, self.tracks.scratch, &target[0, 0])
        return strengths[:, :full.width]

    cdef int move_points(self, const uint8_t* gray, bint remember) except -1 nogil:
        cdef Py_ssize_t level
        self.frame += 1
        if self.frame == 0:
            self.flow.remember(gray)
            return 0
        self.flow.estimate(gray, remember)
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
            self.history.load_gray(frame, self.pyramid.count)
            for level in range(self.pyramid.count):
                self.tracks.seed(frame, level, self.history.at(frame, level)[<int>GRAY].data)
        if frame >= self.length:
            self.tracks.judge(frame)
            self.admit(frame)
            self.describe(frame - self.length)
        return 0

    cdef new_arrays(self, Py_ssize_t count):
        # Histograms are added in whole vectors, which overhang the last row.
        descriptors = np.zeros(count * self.descriptor_size + MARGIN, np.float32)[:-<int>MARGIN]
        return np.empty((count, self.head_size), np.float32), descriptors.reshape(count, self.descriptor_size)

    cdef Batch* open_batch(self, Py_ssize_t frame, Py_ssize_t count) except NULL with gil:
        cdef float[:, ::1] heads, descriptors
        heads, descriptors = self.arrays[frame] = self.new_arrays(count)
        self.waiting[frame % self.length] = Batch(&heads[0, 0], &descriptors[0, 0], count)
        return &self.waiting[frame % self.length]

    cdef take(self, Py_ssize_t frame):
        if frame < self.length:
            return self.new_arrays(0)
        self.waiting[frame % self.length].count = 0
        return self.arrays.pop(frame)

    cdef int admit(self, Py_ssize_t frame) except -1 nogil:
        """Starts a row for each surviving track, or for an evenly spaced sample of them."""
        cdef Py_ssize_t i, k, survivors = self.tracks.endings.count, length = self.length
        cdef Batch* batch = self.open_batch(frame, min(survivors, self.max_per_frame))
        # Multiples of the golden ratio fill [0, 1) evenly, which gives every track the same chance.
        cdef double offset = fmod(frame * 0.6180339887498949, 1)
        cdef const Ending* ending
        cdef const Point* path
        cdef float* row
        cdef float total
        for i in range(batch.count):
            ending = <Ending*>self.tracks.endings.data
            ending += (i * survivors + <Py_ssize_t>(offset * survivors)) // batch.count
            path = self.tracks.trace(frame, ending.level, ending.index)
            row = batch.heads + i * self.head_size
            memcpy(row, ending.summary, sizeof(ending.summary))
            row += <int>SUMMARY
            for k in range(length + 1):
                row[2 * k], row[2 * k + 1] = path[k].x, path[k].y
            row, total = batch.descriptors + i * self.descriptor_size, 0
            for k in range(length):
                total += norm(path[k + 1].step_x, path[k + 1].step_y)
            for k in range(length):
                row[2 * k], row[2 * k + 1] = path[k + 1].step_x / total, path[k + 1].step_y / total
        return 0

    cdef int describe(self, Py_ssize_t frame) except -1 nogil:
        """Adds this frame's patches to the waiting tracks that pass through it."""
        cdef Py_ssize_t i, level, end, step, time_cell, length = self.length
        cdef const Batch* batch
        cdef const float* head
        cdef const float* point
        cdef float* histograms
        cdef Level* size
        self.history.load_gray(frame, self.pyramid.count)
        for level in range(self.pyramid.count):
            size = &self.pyramid.levels[level]
            for end in range(max(frame + 1, length), min(frame + length, self.frame) + 1):
                batch, step = &self.waiting[end % length], frame - (end - length)
                time_cell = step // (length // self.time_cells)
                for i in range(batch.count if time_cell < self.time_cells else 0):
                    head = batch.heads + i * self.head_size
                    if head[<int>LEVEL] == level:
                        point = head + <int>SUMMARY + 2 * step
                        histograms = batch.descriptors + i * self.descriptor_size + 2 * length
                        self.histograms.request(size, point[0], point[1], time_cell, histograms)
            self.histograms.describe(size[0], self.history.at(frame, level))
        return 0
