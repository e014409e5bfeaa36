"""Harris3D interest points (Laptev, 2005), a frame at a time.

At each level of a halving pyramid, and for each spatial and temporal variance, the video is smoothed and
differentiated. The products of the gradients, smoothed at twice the variances, form a 3 x 3 tensor. Points
are the strict maxima, among 26 neighbours, of its determinant minus k times its trace cubed.

Smoothed pictures hold next to nothing finer than two pixels, so everything from the gradients to the tensor
is kept at half resolution, the gradients in 16 bits. The tensor is interpolated back, and only where a point
is possible, so positions are still whole pixels of the level.
"""

from gradients3d cimport (
    MAX_RADIUS,
    UNIT,
    Filter,
    Gradients,
    Image,
    add_blurred,
    add_gradients,
    fetch_next_row,
    gaussian,
    gradient_row,
    halve,
    image_row,
    smooth_across,
    smooth_along,
)
from hoghof cimport BLOCK, HOG_BINS, SIDE, STEPS, Motions, add_motion, describe_gradients, describe_motions
from image cimport clamped, pad_replicate, padded, vload_shorts, widen
from libc.math cimport ceil, sqrt
from libc.stdint cimport int16_t, int32_t, uint8_t
from simd cimport LANES, vany, vfloat, vless, vload, vmax, vsplat, vstore

import numpy as np


cdef enum:
    MAX_LEVELS = 8
    MARGIN = 16
    SHORT_WINDOW = 6
    # The rings of tensor rows: smoothed along x only, and along y too.
    PARTIAL_ROWS = 17
    SMOOTH_ROWS = 6
    PRODUCTS = 6  # xx, xy, xt, yy, yt, tt


cdef struct Scale:
    Gradients gradients
    # A ring of three frames. A row holds its even columns, then its odd ones.
    float* responses
    Py_ssize_t n_responses


cdef struct Level:
    Image now, before
    Motions motions
    Gradients blurred[2]  # Smoothed in space only, with the grey level in place of the time derivative.
    Scale scales[2][2]


cdef struct Window:
    Py_ssize_t size
    const int16_t* frames[2 * MAX_RADIUS + 1]
    float weights[2 * MAX_RADIUS + 1]


cdef struct Found:
    # Rows of level, spatial scale, temporal scale, x, y and frame.
    int32_t* rows
    Py_ssize_t count


cdef Window newest_window(const Gradients* ring, const Filter* blur) noexcept nogil:
    # Gradients smoothed for the longer window change so slowly that every other frame gives the same average.
    cdef Py_ssize_t k, gap = 2 if blur.radius > SHORT_WINDOW else 1
    cdef Window window
    window.size = 2 * blur.radius // gap + 1
    for k in range(window.size):
        window.frames[k] = gradient_row(ring, ring.count - 1 - k * gap, 0)
        window.weights[k] = gap * blur.taps[max(k * gap - blur.radius, blur.radius - k * gap)]
    return window


cdef void sum_products(
    const Window* window, Py_ssize_t y, const Gradients* ring, float* target, Py_ssize_t step
) noexcept nogil:
    """One row of the six products, averaged over the frames of a window, as rows `step` apart."""
    cdef vfloat gx, gy, gt, wx, wy, tap, xx, xy, xt, yy, yt, tt
    cdef Py_ssize_t x, k, stride = ring.stride
    cdef const int16_t* row
    for x from 0 <= x < ring.width by LANES:
        xx = xy = xt = yy = yt = tt = vsplat(0)
        for k in range(window.size):
            row = window.frames[k] + 3 * y * stride
            fetch_next_row(row, x, stride)
            row += x
            gx, gy, gt = vload_shorts(row), vload_shorts(row + stride), vload_shorts(row + 2 * stride)
            tap = vsplat(window.weights[k])
            wx, wy = gx * tap, gy * tap
            xx, xy, xt = xx + wx * gx, xy + wx * gy, xt + wx * gt
            yy, yt, tt = yy + wy * gy, yt + wy * gt, tt + gt * tap * gt
        vstore(target + x, xx)
        vstore(target + step + x, xy)
        vstore(target + 2 * step + x, xt)
        vstore(target + 3 * step + x, yy)
        vstore(target + 4 * step + x, yt)
        vstore(target + 5 * step + x, tt)


cdef inline vfloat cornerness(const vfloat* m, float k) noexcept nogil:
    cdef vfloat trace = m[0] + m[3] + m[5]
    return (
        m[0] * (m[3] * m[5] - m[4] * m[4]) + m[1] * (m[2] * m[4] * vsplat(2) - m[1] * m[5])
        - m[3] * m[2] * m[2] - trace * trace * trace * vsplat(k)
    )


cdef inline vfloat midway(
    const float* a, const float* b, const float* c, const float* d, const float* e, const float* f
) noexcept nogil:
    """Halfway between the middle two of six samples, on the polynomial through them all."""
    return (
        (vload(c) + vload(d)) * vsplat(150 / 256.0) - (vload(b) + vload(e)) * vsplat(25 / 256.0)
        + (vload(a) + vload(f)) * vsplat(3 / 256.0)
    )


cdef inline vfloat response_at(const float* tensor, Py_ssize_t step, float k) noexcept nogil:
    cdef vfloat m[PRODUCTS]
    cdef int c
    for c in range(PRODUCTS):
        m[c] = vload(tensor + c * step)
    return cornerness(m, k)


cdef inline vfloat response_after(const float* tensor, Py_ssize_t step, float k) noexcept nogil:
    """The response half a sample to the right."""
    cdef vfloat m[PRODUCTS]
    cdef const float* at
    cdef int c
    for c in range(PRODUCTS):
        at = tensor + c * step
        m[c] = midway(at - 2, at - 1, at, at + 1, at + 2, at + 3)
    return cornerness(m, k)


cdef inline float* response_row(const Scale* scale, Py_ssize_t t, Py_ssize_t y) noexcept nogil:
    return scale.responses + (t % 3 * 2 * scale.gradients.height + y) * 2 * scale.gradients.stride


cdef inline bint beats(
    float value, const Scale* scale, Py_ssize_t x, Py_ssize_t y, Py_ssize_t t
) noexcept nogil:
    """Whether `value` exceeds the nine responses around a pixel."""
    cdef Py_ssize_t i, j
    for j in range(y - 1, y + 2):
        for i in range(x - 1, x + 2):
            if response_row(scale, t, j)[(i & 1) * scale.gradients.stride + (i >> 1)] >= value:
                return False
    return True


cdef class ScaleSpace:
    """The recent past of a video at every scale.

    Variances are in pixels of each level, and frames. `reach` and `duration` are a patch's half-width and
    half-length in standard deviations. A patch of temporal scale j can be described `lags[j]` frames later,
    and points are found by then.
    """

    cdef Level levels[MAX_LEVELS]
    cdef Filter blurs[2]
    cdef Filter windows[2]
    cdef Filter time_blurs[2]
    cdef Filter time_windows[2]
    cdef double sigmas[2]
    cdef double taus[2]
    cdef Py_ssize_t first_level, n_levels, border
    cdef double reach, duration
    cdef float k, threshold
    cdef float* scratch
    cdef float* tensors
    cdef Found found
    cdef list arrays
    cdef object points

    def __init__(self, height, width, first_level, n_levels, lags, reach, duration, k, threshold, border):
        self.first_level, self.n_levels, self.reach, self.duration = first_level, n_levels, reach, duration
        # Responses stay in fixed-point units, cubed products of two, and so clear of slow subnormal numbers.
        self.k, self.threshold, self.border, self.arrays = k, threshold * float(UNIT) ** 6, border, []
        cdef int i
        for i in range(2):
            self.sigmas[i], self.taus[i] = sqrt(4 << i), sqrt(2 << i)
            self.blurs[i], self.windows[i] = gaussian(4 << i, 4), gaussian(2 << i, 4)
            self.time_blurs[i], self.time_windows[i] = gaussian(2 << i, 3), gaussian(4 << i, 3)
        self.scratch = self.floats(7 * (padded(width) + 2 * MARGIN))
        row = PRODUCTS * (padded((width + 1) // 2) + 2 * MARGIN)
        self.tensors = self.floats((SMOOTH_ROWS + PARTIAL_ROWS) * row)
        capacity = 1
        cdef Level* level
        for index in range(n_levels):
            level = &self.levels[index]
            level.now, level.before = self.image(height, width), self.image(height, width)
            if index >= first_level:
                self.allocate_rings(level, lags)
                # No two maxima of a scale are neighbours.
                capacity += 4 * ((height + 1) // 2) * ((width + 1) // 2)
            height, width = (height + 1) // 2, (width + 1) // 2
        self.points = np.empty((capacity, 6), np.int32)
        cdef int32_t[:, ::1] points = self.points
        self.found.rows = &points[0, 0]

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        """Zeros that start on a cache line, with room for a vector to overhang."""
        cdef uint8_t[::1] array = np.zeros((count + MARGIN) * item_size + 64, np.uint8)
        self.arrays.append(array)
        return &array[-<size_t>&array[0] & 63]

    cdef float* floats(self, Py_ssize_t count) except NULL:
        return <float*>self.allocate(MARGIN + count, 4) + MARGIN

    cdef Image image(self, Py_ssize_t height, Py_ssize_t width):
        cdef Py_ssize_t stride = padded(width) + 2 * MARGIN
        return Image(self.floats(height * stride), width, height, stride)

    cdef Gradients ring(self, const Image* image, Py_ssize_t depth):
        cdef Py_ssize_t width = (image.width + 1) // 2, height = (image.height + 1) // 2
        cdef int16_t* samples = <int16_t*>self.allocate(depth * height * 3 * padded(width), 2)
        return Gradients(samples, width, height, padded(width), depth, 0)

    cdef allocate_rings(self, Level* level, lags):
        cdef Py_ssize_t i, j, depth = max(lags) + <Py_ssize_t>ceil(self.duration * self.taus[1]) + 1
        cdef Py_ssize_t across = level.now.width // BLOCK, down = level.now.height // BLOCK
        cdef Scale* scale
        level.motions = Motions(<uint8_t*>self.allocate(depth * down * across, 1), across, down, depth, 0)
        for i in range(2):
            level.blurred[i] = self.ring(&level.now, 2 * self.time_blurs[1].radius + 3)
            for j in range(2):
                depth = lags[j] - self.time_blurs[j].radius + <Py_ssize_t>ceil(self.duration * self.taus[j])
                scale = &level.scales[i][j]
                scale.gradients = self.ring(&level.now, max(depth, 2 * self.time_windows[j].radius + 1))
                scale.responses = self.floats(12 * scale.gradients.height * scale.gradients.stride)

    cdef void add_responses(
        self, Scale* scale, const Filter* window, const Filter* time_window
    ) noexcept nogil:
        """Append the frame that the newest gradients complete, passing rows through two rings."""
        cdef const Gradients* ring = &scale.gradients
        cdef Py_ssize_t y, k, at, summed = 0, smoothed = 0, step = ring.stride + 2 * MARGIN
        cdef Py_ssize_t size = PRODUCTS * step
        cdef Window frames = newest_window(ring, time_window)
        cdef const float* rows[2 * MAX_RADIUS + 1]
        cdef float* partial = self.tensors + SMOOTH_ROWS * size
        cdef float* row
        for y in range(ring.height):
            while smoothed < min(y + 4, ring.height):
                while summed < min(smoothed + window.radius + 1, ring.height):
                    sum_products(&frames, summed, ring, self.scratch, step)
                    for k in range(PRODUCTS):
                        pad_replicate(self.scratch + k * step, ring.width, MAX_RADIUS)
                    for k in range(PRODUCTS):
                        row = partial + summed % PARTIAL_ROWS * size + k * ring.stride
                        smooth_along(self.scratch + k * step, row, ring.width, window)
                    summed += 1
                for k in range(2 * window.radius + 1):
                    at = clamped(smoothed + k - window.radius, ring.height)
                    rows[k] = partial + at % PARTIAL_ROWS * size
                self.smooth_down(rows, self.tensors + smoothed % SMOOTH_ROWS * size, ring, window)
                smoothed += 1
            for k in range(6):
                rows[k] = self.tensors + clamped(y + k - 2, ring.height) % SMOOTH_ROWS * size
            self.interpolate(rows, response_row(scale, scale.n_responses, 2 * y), ring)
        scale.n_responses += 1

    cdef inline void smooth_down(
        self, const float** rows, float* target, const Gradients* ring, const Filter* window
    ) noexcept nogil:
        cdef Py_ssize_t c, k, step = ring.stride + 2 * MARGIN
        for c in range(PRODUCTS):
            smooth_across(rows, target + c * step, ring.width, window)
            pad_replicate(target + c * step, ring.width, 3)
            for k in range(2 * window.radius + 1):
                rows[k] += ring.stride

    cdef void interpolate(self, const float** rows, float* target, const Gradients* ring) noexcept nogil:
        """Two rows of responses, on and after the third of six of the tensor; 0 where no point can be."""
        cdef Py_ssize_t x, c, at, stride = ring.stride, step = stride + 2 * MARGIN
        cdef float* between = self.scratch
        cdef float lenient = 0.7 * self.k
        cdef vfloat best, middle
        for x from 0 <= x < ring.width by LANES:
            best = vmax(
                vmax(response_at(rows[2] + x, step, lenient), response_at(rows[2] + x + 1, step, lenient)),
                vmax(response_at(rows[3] + x, step, lenient), response_at(rows[3] + x + 1, step, lenient)),
            )
            if not vany(vless(vsplat(0.5 * self.threshold), best)):
                for c in range(4):
                    vstore(target + c * stride + x, vsplat(0))
                continue
            for c in range(PRODUCTS):
                for at from c * step + x - 2 <= at < c * step + x + LANES + 3 by LANES:
                    middle = midway(
                        rows[0] + at, rows[1] + at, rows[2] + at, rows[3] + at, rows[4] + at, rows[5] + at
                    )
                    vstore(between + at, middle)
            vstore(target + x, response_at(rows[2] + x, step, self.k))
            vstore(target + stride + x, response_after(rows[2] + x, step, self.k))
            vstore(target + 2 * stride + x, response_at(between + x, step, self.k))
            vstore(target + 3 * stride + x, response_after(between + x, step, self.k))

    cdef void find_maxima(self, Py_ssize_t index, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """Record the points of the last frame of responses but one."""
        cdef const Image* image = &self.levels[index].now
        cdef const Scale* scale = &self.levels[index].scales[i][j]
        cdef Py_ssize_t x, y, row, first, lane, odd
        cdef Py_ssize_t t = scale.n_responses - 2, stride = scale.gradients.stride
        cdef const float* own
        cdef const float* left
        cdef const float* side
        cdef vfloat rival
        cdef float rivals[LANES]
        cdef int32_t* point
        for y in range(self.border, image.height - self.border):
            for odd in range(2):
                own = response_row(scale, t, y) + odd * stride
                left = own - stride if odd else own + stride - 1
                for first from 0 <= first < scale.gradients.width by LANES:
                    if not vany(vless(vsplat(self.threshold), vload(own + first))):
                        continue
                    rival = vmax(vload(own + first - 2 * stride), vload(own + first + 2 * stride))
                    for row in range(-1, 2):
                        side = left + first + row * 2 * stride
                        rival = vmax(rival, vmax(vload(side), vload(side + 1)))
                    rival = vmax(rival, vsplat(self.threshold))
                    if not vany(vless(rival, vload(own + first))):
                        continue
                    vstore(rivals, rival)
                    for lane in range(LANES):
                        x = 2 * (first + lane) + odd
                        if (
                            own[first + lane] > rivals[lane]
                            and self.border <= x < image.width - self.border
                            and beats(own[first + lane], scale, x, y, t - 1)
                            and beats(own[first + lane], scale, x, y, t + 1)
                        ):
                            point = self.found.rows + 6 * self.found.count
                            point[0], point[1], point[2] = index, i, j
                            point[3], point[4], point[5] = x, y, t + self.time_windows[j].radius
                            self.found.count += 1

    cdef void advance(self, Py_ssize_t index, bint detect) noexcept nogil:
        cdef Level* level = &self.levels[index]
        cdef Scale* scale
        cdef Py_ssize_t i, j
        if level.blurred[0].count:
            add_motion(&level.motions, &level.before, &level.now, self.scratch)
        for i in range(2):
            add_blurred(&level.blurred[i], &level.now, &self.blurs[i], self.sigmas[i] / 2, self.scratch)
            for j in range(2):
                scale = &level.scales[i][j]
                if level.blurred[i].count > self.time_blurs[j].radius + 1:
                    add_gradients(&scale.gradients, &level.blurred[i], &self.time_blurs[j], self.taus[j] / 2)
                if detect and scale.gradients.count > 2 * self.time_windows[j].radius:
                    self.add_responses(scale, &self.windows[i], &self.time_windows[j])
                    if scale.n_responses >= 3:
                        self.find_maxima(index, i, j)

    def push(self, const uint8_t[:, ::1] gray, bint detect):
        """Take a frame. Returns the new points, as `Found` rows."""
        cdef Py_ssize_t index, y
        cdef Level* level
        with nogil:
            self.found.count = 0
            for index in range(self.n_levels):
                level = &self.levels[index]
                level.now, level.before = level.before, level.now
                if index:
                    halve(&self.levels[index - 1].now, &level.now, self.scratch)
                else:
                    for y in range(gray.shape[0]):
                        widen(&gray[y, 0], image_row(&level.now, y), gray.shape[1], 1 / 255.0)
                        pad_replicate(image_row(&level.now, y), gray.shape[1], 1)
                if index >= self.first_level:
                    self.advance(index, detect)
        return self.points[:self.found.count].copy()

    def describe(self, const int32_t[:, ::1] points, float[:, ::1] descriptors):
        """Fill zeroed rows of HOG then HOF for `Found` rows whose lag has just passed."""
        cdef const Level* level
        cdef Py_ssize_t n, i, j, x, y, t
        cdef double reach, duration
        cdef float* hog
        with nogil:
            for n in range(points.shape[0]):
                level, i, j = &self.levels[points[n, 0]], points[n, 1], points[n, 2]
                x, y, t = points[n, 3], points[n, 4], points[n, 5]
                reach, duration = self.reach * self.sigmas[i], self.duration * self.taus[j]
                hog = &descriptors[n, 0]
                describe_gradients(&level.scales[i][j].gradients, x, y, t, reach, duration, hog)
                # The original's flow runs ahead of its gradients by the radius of the temporal filter.
                t += self.time_blurs[j].radius
                describe_motions(
                    &level.motions, x, y, t, reach, duration, hog + SIDE * SIDE * STEPS * HOG_BINS
                )
