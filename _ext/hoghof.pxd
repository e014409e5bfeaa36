"""The HOG/HOF descriptor of a space-time patch (Laptev, Marszałek, Schmid and Rozenfeld, 2008).

A patch is 3 x 3 x 2 cells, ordered x, y, time. HOG adds each smoothed gradient's length to the nearest of
four unsigned directions. HOF counts 5 x 5 blocks by their Lucas-Kanade flow: still, or one of four quadrants.
A sample that straddles two cells is shared by area.
"""

from gradients3d cimport Gradients, Image, gradient_row
from image cimport difference, magnitude, vcount_from, vkeep, vload_shorts, vsum_four
from libc.math cimport ceil, floor
from libc.stdint cimport int16_t, uint8_t
from simd cimport LANES, vabs, vfloat, vless, vload, vmax, vmin, vsplat, vstore, vwhere


cdef enum:
    SIDE = 3
    STEPS = 2
    HOG_BINS = 4
    HOF_BINS = 5
    BLOCK = 5


cdef struct Motions:
    # A ring of frames of HOF bins, one a block. Frame t is the motion from picture t to the next.
    uint8_t* bins
    Py_ssize_t width, height, depth, count


cdef struct Span:
    # A cell's extent along one axis, where sample i covers i to i + 1, and the samples that it touches.
    float low, high
    Py_ssize_t first, stop


cdef inline uint8_t* motion_row(const Motions* ring, Py_ssize_t t, Py_ssize_t y) noexcept nogil:
    return ring.bins + (t % ring.depth * ring.height + y) * ring.width


cdef inline vfloat block_sum(const float* first) noexcept nogil:
    return (vload(first) + vload(first + 1)) + (vload(first + 2) + vload(first + 3)) + vload(first + 4)


cdef inline vfloat flow_bin(const float* sums, Py_ssize_t step) noexcept nogil:
    """The HOF bin of the blocks that start at each lane, from rows of column sums `step` apart."""
    cdef vfloat xx = block_sum(sums), xy = block_sum(sums + step), yy = block_sum(sums + 2 * step)
    cdef vfloat xt = block_sum(sums + 3 * step), yt = block_sum(sums + 4 * step)
    # Damping makes a flat block still, and gives a straight edge its flow across itself.
    cdef vfloat damping = (xx + yy) * vsplat(1e-3) + vsplat(1e-5)
    xx, yy = xx + damping, yy + damping
    cdef vfloat u = xy * yt - yy * xt, v = xy * xt - xx * yt, slowest = (xx * yy - xy * xy) * vsplat(0.4)
    cdef vfloat left = vkeep(vless(u, vsplat(0)), vsplat(1))
    cdef vfloat quadrant = vwhere(vless(v, vsplat(0)), vsplat(4) - left, vsplat(1) + left)
    return vkeep(vless(slowest * slowest, u * u + v * v), quadrant)


cdef inline void add_motion(Motions* ring, const Image* old, const Image* new, float* sums) noexcept nogil:
    """Append the flow between two pictures whose margins are filled. `sums` is six rows of scratch."""
    cdef Py_ssize_t block, x, y, at, up, down, step = new.stride
    cdef vfloat gx, gy, gt, xx, xy, yy, xt, yt
    cdef const float* a = old.pixels
    cdef const float* b = new.pixels
    cdef uint8_t* target
    for block in range(ring.height):
        for x from 0 <= x < ring.width * BLOCK by LANES:
            xx = xy = yy = xt = yt = vsplat(0)
            for y in range(block * BLOCK, block * BLOCK + BLOCK):
                at = y * step + x
                up, down = at - (step if y else 0), at + (step if y + 1 < new.height else 0)
                gx = (difference(a + at, 1) + difference(b + at, 1)) * vsplat(0.25)
                gy = ((vload(a + down) - vload(a + up)) + (vload(b + down) - vload(b + up))) * vsplat(0.25)
                gt = vload(b + at) - vload(a + at)
                xx, xy, yy, xt, yt = xx + gx * gx, xy + gx * gy, yy + gy * gy, xt + gx * gt, yt + gy * gt
            vstore(sums + x, xx)
            vstore(sums + step + x, xy)
            vstore(sums + 2 * step + x, yy)
            vstore(sums + 3 * step + x, xt)
            vstore(sums + 4 * step + x, yt)
        for x from 0 <= x < ring.width * BLOCK by LANES:
            vstore(sums + 5 * step + x, flow_bin(sums + x, step))
        target = motion_row(ring, ring.count, block)
        for x in range(ring.width):
            target[x] = <uint8_t>sums[5 * step + x * BLOCK]
    ring.count += 1


cdef inline void cut(Span* cells, int n, double centre, double reach, Py_ssize_t limit) noexcept nogil:
    """Divide centre - reach to centre + reach into n cells, and clip them to the samples that exist."""
    cdef int k
    for k in range(n):
        cells[k].low = min(max(centre + reach * (2.0 * k / n - 1), 0.0), <double>limit)
        cells[k].high = min(max(centre + reach * (2.0 * (k + 1) / n - 1), 0.0), <double>limit)
        cells[k].first, cells[k].stop = <Py_ssize_t>floor(cells[k].low), <Py_ssize_t>ceil(cells[k].high)


cdef inline float share(const Span* cell, Py_ssize_t i) noexcept nogil:
    return min(cell.high, <float>(i + 1)) - max(cell.low, <float>i)


cdef inline void normalise(float* cells, int n_bins) noexcept nogil:
    cdef int cell, k
    cdef float total
    for cell in range(SIDE * SIDE * STEPS):
        total = 1e-20
        for k in range(n_bins):
            total += cells[cell * n_bins + k]
        for k in range(n_bins):
            cells[cell * n_bins + k] /= total


cdef inline void add_directions(
    const Gradients* ring, const Span* frames, const Span* rows, Py_ssize_t x, vfloat* bins
) noexcept nogil:
    """The four bins of one vector of columns, over some frames and rows."""
    cdef vfloat across = vsplat(0), down = vsplat(0), falling = vsplat(0), rising = vsplat(0)
    cdef vfloat gx, gy, length, flat, steep, slope, tangent = vsplat(0.41421356)  # tan 22.5 degrees
    cdef const int16_t* row
    cdef Py_ssize_t t, y
    for t in range(frames.first, frames.stop):
        row = gradient_row(ring, t, rows.first) + x
        for y in range(rows.first, rows.stop):
            gx, gy = vload_shorts(row), vload_shorts(row + ring.stride)
            length = magnitude(gx, gy) * vsplat(share(frames, t) * share(rows, y))
            flat = vkeep(vless(vabs(gy), vabs(gx) * tangent), length)
            steep = vkeep(vless(vabs(gx), vabs(gy) * tangent), length)
            length = length - flat - steep
            slope = vkeep(vless(gx * gy, vsplat(0)), length)
            across, down = across + flat, down + steep
            falling, rising = falling + (length - slope), rising + slope
            row += 3 * ring.stride
    bins[0], bins[1], bins[2], bins[3] = across, falling, down, rising


cdef inline void describe_gradients(
    const Gradients* ring, double x, double y, double t, double reach, double duration, float* hog
) noexcept nogil:
    """Fill the zeroed `hog` for the patch within `reach` pixels and `duration` frames of a voxel."""
    cdef Span columns[SIDE]
    cdef Span rows[SIDE]
    cdef Span frames[STEPS]
    cdef vfloat bins[HOG_BINS]
    cdef float sums[HOG_BINS]
    cdef vfloat at, part
    cdef Py_ssize_t first, i, j, k, b
    cut(columns, SIDE, x / 2 + 0.5, reach / 2, ring.width)
    cut(rows, SIDE, y / 2 + 0.5, reach / 2, ring.height)
    cut(frames, STEPS, t + 0.5, duration, ring.count)
    for k in range(STEPS):
        for j in range(SIDE):
            for first from columns[0].first <= first < columns[SIDE - 1].stop by LANES:
                add_directions(ring, &frames[k], &rows[j], first, bins)
                at = vcount_from(first)
                for i in range(SIDE):
                    part = vmin(vsplat(columns[i].high), at + vsplat(1)) - vmax(vsplat(columns[i].low), at)
                    part = vmax(part, vsplat(0))
                    vsum_four(sums, bins[0] * part, bins[1] * part, bins[2] * part, bins[3] * part)
                    for b in range(HOG_BINS):
                        hog[((i * SIDE + j) * STEPS + k) * HOG_BINS + b] += sums[b]
    normalise(hog, HOG_BINS)


cdef inline void describe_motions(
    const Motions* ring, double x, double y, double t, double reach, double duration, float* hof
) noexcept nogil:
    """Fill the zeroed `hof`, likewise."""
    cdef Span columns[SIDE]
    cdef Span rows[SIDE]
    cdef Span frames[STEPS]
    cdef Py_ssize_t i, j, k, frame, row, column
    cdef const uint8_t* bins
    cdef float weight
    cut(columns, SIDE, (x + 0.5) / <double>BLOCK, reach / <double>BLOCK, ring.width)
    cut(rows, SIDE, (y + 0.5) / <double>BLOCK, reach / <double>BLOCK, ring.height)
    cut(frames, STEPS, t + 0.5, duration, ring.count)
    for k in range(STEPS):
        for frame in range(frames[k].first, frames[k].stop):
            for j in range(SIDE):
                for row in range(rows[j].first, rows[j].stop):
                    bins = motion_row(ring, frame, row)
                    weight = share(&frames[k], frame) * share(&rows[j], row)
                    for i in range(SIDE):
                        for column in range(columns[i].first, columns[i].stop):
                            hof[((i * SIDE + j) * STEPS + k) * HOF_BINS + bins[column]] += (
                                weight * share(&columns[i], column)
                            )
    normalise(hof, HOF_BINS)
