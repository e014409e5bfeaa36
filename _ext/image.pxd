"""Row primitives that the descriptor kernels share.

They work in whole vectors, so a row of `width` floats needs room for `padded(width)`, and a filter of radius
r also reads r floats before and after that. `pad_replicate` and `pad_reflect` fill those margins.
"""

from libc.math cimport exp
from libc.stdint cimport int16_t, int32_t, uint8_t
from simd cimport LANES, vabs, vfloat, vint, vless, vload, vmax, vmin, vsplat, vsqrt, vstore, vwhere


cdef extern from "pixels.h" nogil:
    # The return type of a function that must be inlined for its vectors to stay in registers.
    ctypedef void inlined "__attribute__((always_inline)) void"

    void prefetch "__builtin_prefetch"(const void* address)
    vfloat vload_shorts(const int16_t* source)
    void vstore_shorts(int16_t* target, vfloat whole)
    vfloat vload_beside(const float* centre, int k)
    vfloat vnearest(vfloat a)
    vfloat vkeep(vint mask, vfloat a)
    vfloat vcount_from(float first)
    vfloat vpick(const float* source, const int32_t* index)
    vfloat vpick_close(const float* source, const int32_t* index)
    vfloat vpick_near(const float* source, const int32_t* index)
    void vsum_four(float* target, vfloat a, vfloat b, vfloat c, vfloat d)
    void vmax_four(float* target, vfloat a, vfloat b, vfloat c, vfloat d)


cdef inline Py_ssize_t padded(Py_ssize_t width) noexcept nogil:
    """`width` rounded up to whole vectors of the widest instruction set."""
    return (width + 15) & ~15


cdef inline Py_ssize_t clamped(Py_ssize_t i, Py_ssize_t n) noexcept nogil:
    """The index under a replicated border: aaa|abcd."""
    return min(max(i, 0), n - 1)


cdef inline Py_ssize_t reflected(Py_ssize_t i, Py_ssize_t n) noexcept nogil:
    """The index under a reflected border: dcb|abcd."""
    if n == 1:
        return 0
    while i < 0 or i >= n:
        i = -i if i < 0 else 2 * n - 2 - i
    return i


cdef inline void pad_replicate(float* row, Py_ssize_t width, Py_ssize_t radius) noexcept nogil:
    cdef float first = row[0], last = row[width - 1]
    cdef Py_ssize_t k
    for k in range(radius):
        row[k - radius] = first
    for k in range(radius):
        row[width + k] = last


cdef inline void pad_reflect(float* row, Py_ssize_t width, Py_ssize_t radius) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(radius):
        row[-1 - k] = row[reflected(-1 - k, width)]
        row[width + k] = row[reflected(width + k, width)]


cdef inline void widen(const uint8_t* source, float* target, Py_ssize_t width, float gain) noexcept nogil:
    """Bytes times `gain`. It touches exactly `width` items, so `source` needs no padding."""
    cdef Py_ssize_t x
    for x in range(width):
        target[x] = source[x] * gain


cdef inline void gaussian_taps(float* taps, Py_ssize_t radius, double sigma) noexcept nogil:
    """The centre and one side, taps[0] to taps[radius], of a Gaussian that sums to 1."""
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(-radius, radius + 1):
        total += exp(-k * k / (2 * sigma * sigma))
    for k in range(radius + 1):
        taps[k] = <float>(exp(-k * k / (2 * sigma * sigma)) / total)


cdef inline vfloat filtered(
    const float* centre, Py_ssize_t step, const float* taps, Py_ssize_t radius
) noexcept nogil:
    """One vector of a symmetric filter over samples `step` floats apart."""
    cdef vfloat total = vload(centre) * vsplat(taps[0])
    cdef Py_ssize_t k
    for k in range(1, radius + 1):
        total = total + (vload(centre - k * step) + vload(centre + k * step)) * vsplat(taps[k])
    return total


cdef inline void filter_along(
    const float* source, float* target, Py_ssize_t width, const float* taps, Py_ssize_t radius
) noexcept nogil:
    """A symmetric filter along a row whose margins are filled. `target` is another row."""
    cdef Py_ssize_t x = 0
    while x < width:
        vstore(target + x, filtered(source + x, 1, taps, radius))
        x += LANES


cdef inline void filter_across(
    const float** rows, float* target, Py_ssize_t width, const float* taps, Py_ssize_t radius
) noexcept nogil:
    """A symmetric filter across rows[0] to rows[2 * radius], which may be rows of an image or of a ring."""
    cdef Py_ssize_t k, x = 0
    cdef vfloat total
    while x < width:
        total = vload(rows[radius] + x) * vsplat(taps[0])
        for k in range(1, radius + 1):
            total = total + (vload(rows[radius - k] + x) + vload(rows[radius + k] + x)) * vsplat(taps[k])
        vstore(target + x, total)
        x += LANES


cdef inline void linear_positions(
    int32_t* index, float* share, Py_ssize_t n_target, Py_ssize_t n_source
) noexcept nogil:
    """Fills `padded(n_target)` entries for a bilinear resize, with pixel centres aligned.

    Sample i lies `share[i]` of the way from `index[i]` to the next. Halving is the case n_source / 2.
    """
    cdef double position
    cdef Py_ssize_t i
    for i in range(padded(n_target)):
        position = min(max((i + 0.5) * n_source / n_target - 0.5, 0.0), n_source - 1.0)
        index[i] = <int32_t>position
        share[i] = <float>(position - index[i])


cdef inline void resize_along(
    const float* source, float* target, Py_ssize_t width, const int32_t* index, const float* share
) noexcept nogil:
    """`width` samples at `linear_positions`. The 32 floats after `source` must be readable and finite."""
    cdef Py_ssize_t x = 0
    cdef vfloat left, right
    while x < width:
        if index[x + LANES - 1] - index[x] < LANES:
            left, right = vpick_close(source, index + x), vpick_close(source + 1, index + x)
        elif index[x + LANES - 1] - index[x] < 2 * LANES:
            left, right = vpick_near(source, index + x), vpick_near(source + 1, index + x)
        else:
            left, right = vpick(source, index + x), vpick(source + 1, index + x)
        vstore(target + x, left + (right - left) * vload(share + x))
        x += LANES


cdef inline void blend_rows(
    const float* first, const float* second, float* target, Py_ssize_t width, float share, float gain
) noexcept nogil:
    """`gain` times the row that lies `share` of the way from `first` to `second`."""
    cdef vfloat near = vsplat((1 - share) * gain), far = vsplat(share * gain)
    cdef Py_ssize_t x = 0
    while x < width:
        vstore(target + x, vload(first + x) * near + vload(second + x) * far)
        x += LANES


cdef inline vfloat difference(const float* centre, Py_ssize_t step) noexcept nogil:
    """One vector of unhalved central differences."""
    return vload(centre + step) - vload(centre - step)


cdef inline vfloat sobel_x(const float* above, const float* row, const float* below) noexcept nogil:
    """One vector of the unscaled 3x3 Sobel derivative: 8 on a slope of 1."""
    return difference(above, 1) + difference(below, 1) + difference(row, 1) * vsplat(2)


cdef inline vfloat sobel_y(const float* above, const float* below) noexcept nogil:
    cdef vfloat sides = (vload(below - 1) - vload(above - 1)) + (vload(below + 1) - vload(above + 1))
    return sides + (vload(below) - vload(above)) * vsplat(2)


cdef inline vfloat octant_angle(vfloat x, vfloat y) noexcept nogil:
    """The angle from (x, y) to the nearest axis, in units of 45 degrees, to within 0.01 degrees."""
    cdef vfloat t = vmin(vabs(x), vabs(y)) / vmax(vmax(vabs(x), vabs(y)), vsplat(1e-30))
    cdef vfloat s = t * t
    return t * (vsplat(1.27216) + s * (vsplat(-0.40850) + s * (vsplat(0.18510) - s * vsplat(0.04876))))


cdef inline inlined octant_votes(
    vfloat x, vfloat y, vfloat angle, vfloat weight, vfloat* votes
) noexcept nogil:
    """Shares `weight` linearly between the two of eight bins nearest to (x, y), given its `octant_angle`.

    votes[k] is the bin centred k * 45 degrees from +x towards +y.
    """
    cdef vfloat diagonal = weight * vmin(angle, vsplat(1))
    cdef vint left = vless(x, vsplat(0)), up = vless(y, vsplat(0))
    cdef vfloat vertical = vkeep(vless(vabs(x), vabs(y)), weight - diagonal)
    cdef vfloat horizontal = (weight - diagonal) - vertical
    cdef vfloat rising = vkeep(up, diagonal)
    cdef vfloat falling = diagonal - rising
    votes[4] = vkeep(left, horizontal)
    votes[0] = horizontal - votes[4]
    votes[6] = vkeep(up, vertical)
    votes[2] = vertical - votes[6]
    votes[3] = vkeep(left, falling)
    votes[1] = falling - votes[3]
    votes[5] = vkeep(left, rising)
    votes[7] = rising - votes[5]


cdef inline vfloat direction(vfloat x, vfloat y) noexcept nogil:
    """atan2(y, x) in units of 45 degrees, from 0 to 8."""
    cdef vfloat angle = octant_angle(x, y)
    angle = vwhere(vless(vabs(x), vabs(y)), vsplat(2) - angle, angle)
    angle = vwhere(vless(x, vsplat(0)), vsplat(4) - angle, angle)
    return vwhere(vless(y, vsplat(0)), vsplat(8) - angle, angle)


cdef inline vfloat magnitude(vfloat x, vfloat y) noexcept nogil:
    return vsqrt(x * x + y * y)
