"""Gradients of a video that is smoothed in space and time, kept at half resolution in rings of frames."""

from image cimport (
    clamped,
    filter_across,
    filter_along,
    gaussian_taps,
    pad_reflect,
    pad_replicate,
    reflected,
    sobel_x,
    sobel_y,
    vload_shorts,
    vnearest,
    vstore_shorts,
)
from libc.math cimport sqrt
from libc.stdint cimport int16_t
from simd cimport LANES, vfloat, vload, vsplat, vstore


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil


cdef enum:
    MAX_RADIUS = 12
    UNIT = 16000  # Fixed point: no gradient of grey levels from 0 to 1 reaches 2.


cdef struct Image:
    # Rows are `stride` floats apart, with a margin on each side.
    float* pixels
    Py_ssize_t width, height, stride


cdef struct Gradients:
    # A ring of frames at half resolution. A row holds the x, y and time channels, `stride` apart.
    int16_t* samples
    Py_ssize_t width, height, stride, depth, count


cdef struct Filter:
    Py_ssize_t radius
    float taps[MAX_RADIUS + 1]


cdef inline float* image_row(const Image* image, Py_ssize_t y) noexcept nogil:
    return image.pixels + clamped(y, image.height) * image.stride


cdef inline int16_t* gradient_row(const Gradients* ring, Py_ssize_t t, Py_ssize_t y) noexcept nogil:
    return ring.samples + (t % ring.depth * ring.height + y) * 3 * ring.stride


cdef inline Filter gaussian(double variance, double reach) noexcept:
    cdef Filter made
    made.radius = <Py_ssize_t>(reach * sqrt(variance) + 0.5)
    gaussian_taps(made.taps, made.radius, sqrt(variance))
    return made


cdef inline void smooth_along(
    const float* source, float* target, Py_ssize_t width, const Filter* blur
) noexcept nogil:
    # A constant radius unrolls the taps, and a local copy keeps them in registers.
    cdef Filter own = blur[0]
    if own.radius == 6:
        filter_along(source, target, width, own.taps, 6)
    elif own.radius == 8:
        filter_along(source, target, width, own.taps, 8)
    else:
        filter_along(source, target, width, own.taps, own.radius)


cdef inline void smooth_across(
    const float** rows, float* target, Py_ssize_t width, const Filter* blur
) noexcept nogil:
    cdef Filter own = blur[0]
    if own.radius == 6:
        filter_across(rows, target, width, own.taps, 6)
    elif own.radius == 8:
        filter_across(rows, target, width, own.taps, 8)
    else:
        filter_across(rows, target, width, own.taps, own.radius)


cdef inline void fetch_next_row(const int16_t* row, Py_ssize_t x, Py_ssize_t stride) noexcept nogil:
    """Ask for the part of the next row that matches column x. The CPU cannot follow so many frames itself."""
    prefetch(row + 3 * (stride + x))
    if LANES > 8:
        prefetch(row + 3 * (stride + x) + 32)


cdef inline void keep_even(const float* source, float* target, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        target[x] = source[2 * x]


cdef inline void halve(const Image* source, Image* target, float* scratch) noexcept nogil:
    cdef float[3] taps = [6 / 16.0, 4 / 16.0, 1 / 16.0]
    cdef const float* rows[5]
    cdef Py_ssize_t y, k
    for y in range(target.height):
        for k in range(5):
            rows[k] = image_row(source, reflected(2 * y + k - 2, source.height))
        filter_across(rows, scratch, source.width, taps, 2)
        pad_reflect(scratch, source.width, 2)
        filter_along(scratch, scratch + source.stride, source.width, taps, 2)
        keep_even(scratch + source.stride, image_row(target, y), target.width)
        pad_replicate(image_row(target, y), target.width, 1)


cdef inline void add_blurred(
    Gradients* ring, const Image* image, const Filter* blur, float gain, float* scratch
) noexcept nogil:
    """Append a picture's smoothed gradients, times `gain`, and grey levels. `scratch` is seven rows."""
    cdef const float* rows[2 * MAX_RADIUS + 1]
    cdef Py_ssize_t x, y, k, done = 0, step = image.stride
    cdef float* smooth = scratch + 4 * step
    cdef const float* above
    cdef const float* below
    cdef const float* channels[3]
    cdef int16_t* target
    for y in range(0, image.height, 2):
        while done < min(y + 2, image.height):
            for k in range(2 * blur.radius + 1):
                rows[k] = image_row(image, done + k - blur.radius)
            smooth_across(rows, scratch, image.width, blur)
            pad_replicate(scratch, image.width, blur.radius)
            smooth_along(scratch, smooth + done % 3 * step, image.width, blur)
            pad_replicate(smooth + done % 3 * step, image.width, 1)
            done += 1
        above, below = smooth + max(y - 1, 0) % 3 * step, smooth + (done - 1) % 3 * step
        channels[0], channels[1], channels[2] = scratch + step, scratch + 2 * step, smooth + y % 3 * step
        for x from 0 <= x < image.width by LANES:
            vstore(scratch + step + x, sobel_x(above + x, channels[2] + x, below + x) * vsplat(gain))
            vstore(scratch + 2 * step + x, sobel_y(above + x, below + x) * vsplat(gain))
        for k in range(3):
            keep_even(channels[k], scratch, ring.width)
            pad_replicate(scratch, ring.width, LANES)
            target = gradient_row(ring, ring.count, y // 2) + k * ring.stride
            for x from 0 <= x < ring.width by LANES:
                vstore_shorts(target + x, vnearest(vload(scratch + x) * vsplat(UNIT)))
    ring.count += 1


cdef inline void add_gradients(
    Gradients* ring, const Gradients* blurred, const Filter* blur, float gain
) noexcept nogil:
    """Append the frame that the newest blurred one completes. Black precedes the video."""
    cdef const int16_t* earlier[MAX_RADIUS + 2]
    cdef const int16_t* later[MAX_RADIUS + 2]
    cdef float slopes[MAX_RADIUS + 2]
    cdef Py_ssize_t x, y, k, at, radius = blur.radius, step = ring.stride
    cdef int16_t* target = gradient_row(ring, ring.count, 0)
    cdef vfloat gx, gy, gt, tap, change
    for k in range(radius + 2):
        earlier[k] = gradient_row(blurred, ring.count + blurred.depth - k, 0)
        later[k] = gradient_row(blurred, ring.count + k, 0)
    for k in range(1, radius + 2):
        slopes[k] = gain * (blur.taps[k - 1] - (blur.taps[k + 1] if k < radius else 0))
    for y in range(ring.height):
        for x from 0 <= x < ring.width by LANES:
            at = 3 * y * step + x
            gx = vload_shorts(later[0] + at) * vsplat(blur.taps[0])
            gy = vload_shorts(later[0] + at + step) * vsplat(blur.taps[0])
            gt = vsplat(0)
            for k in range(1, radius + 1):
                tap = vsplat(blur.taps[k])
                gx += (vload_shorts(later[k] + at) + vload_shorts(earlier[k] + at)) * tap
                gy += (vload_shorts(later[k] + at + step) + vload_shorts(earlier[k] + at + step)) * tap
            for k in range(1, radius + 2):
                fetch_next_row(later[k] + at - x, x, step)
                fetch_next_row(earlier[k] + at - x, x, step)
                change = vload_shorts(later[k] + at + 2 * step) - vload_shorts(earlier[k] + at + 2 * step)
                gt += change * vsplat(slopes[k])
            vstore_shorts(target + at, vnearest(gx))
            vstore_shorts(target + at + step, vnearest(gy))
            vstore_shorts(target + at + 2 * step, vnearest(gt))
    ring.count += 1
