# Random numbers, and drawing an index in proportion to its weight, a vector of weights at a time.

from libc.stdint cimport int32_t, uint32_t, uint64_t
from simd cimport LANES, vcount_upto, vfloat, vlast, vprefix, vsplat

cdef enum:
    UNIFORMS = 64

# UNIFORMS generators (xoshiro128+, Blackman and Vigna) side by side, so that the compiler vectorises them.
cdef struct Random:
    uint32_t state[4][UNIFORMS]
    float uniform[UNIFORMS]


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """SplitMix64: neighbouring inputs give unrelated outputs."""
    x += 0x9e3779b97f4a7c15ULL
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL
    return x ^ (x >> 31)


cdef inline void seed_random(Random* random, uint64_t seed) noexcept nogil:
    cdef Py_ssize_t part, i
    for part in range(4):
        for i in range(UNIFORMS):
            random.state[part][i] = <uint32_t>mix(mix(seed) + part * UNIFORMS + i)


cdef inline void refill(Random* random) noexcept nogil:
    """Fresh numbers in [0, 1) in all of `random.uniform`."""
    cdef Py_ssize_t i
    cdef uint32_t a, b, c, d
    for i in range(UNIFORMS):
        a, b, c, d = random.state[0][i], random.state[1][i], random.state[2][i], random.state[3][i]
        random.uniform[i] = <float><int32_t>((a + d) >> 8) * <float>(1.0 / 16777216)
        c ^= a
        d ^= b
        random.state[0][i] = a ^ d
        random.state[1][i] = b ^ c
        random.state[2][i] = c ^ (b << 9)
        random.state[3][i] = (d << 11) | (d >> 21)


cdef inline Py_ssize_t pick_lane(vfloat lane_sums, float u) noexcept nogil:
    """A lane, in proportion to its sum. Rounding picks an empty one about once in ten million draws."""
    cdef vfloat prefix = vprefix(lane_sums)
    return vcount_upto(prefix, vsplat(u * vlast(prefix))) & (LANES - 1)


cdef inline void pick_in_lanes(
    const float* running, Py_ssize_t width, Py_ssize_t n, Py_ssize_t* lanes, const float* u
) noexcept nogil:
    """Turn each of `n` lanes into an index in that lane, by bisections that step together so that none waits.

    `running` has a row for each, whose item k is the sum of weights k, k - LANES, k - 2 LANES, ...
    """
    cdef float targets[UNIFORMS]
    cdef size_t half, rows = <size_t>width // LANES
    cdef Py_ssize_t j
    for j in range(n):
        targets[j] = u[j] * running[(j + 1) * width - LANES + lanes[j]]
    while rows > 1:
        half = rows // 2
        for j in range(n):
            lanes[j] += half * LANES * (running[j * width + lanes[j] + (half - 1) * LANES] <= targets[j])
        rows -= half


cdef inline Py_ssize_t pick_in_lane(
    const float* running, Py_ssize_t width, Py_ssize_t lane, float u
) noexcept nogil:
    pick_in_lanes(running, width, 1, &lane, &u)
    return lane
