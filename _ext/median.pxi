# A 5x5 median by merging networks (Batcher's odd-even merge). Two output rows share four input rows, so the
# merge of those is done once; the compiler drops every comparison whose result is not needed.

cdef inline inlined order(vfloat* v, int i, int j) noexcept nogil:
    v[i], v[j] = vmin(v[i], v[j]), vmax(v[i], v[j])


cdef inline inlined sort_five(const float* centre, vfloat* v) noexcept nogil:
    cdef int i
    for i in range(5):
        v[i] = vload(centre + i - 2)
    order(v, 0, 3)
    order(v, 1, 4)
    order(v, 0, 2)
    order(v, 1, 3)
    order(v, 0, 1)
    order(v, 2, 4)
    order(v, 1, 2)
    order(v, 3, 4)
    order(v, 2, 3)


cdef inline inlined interleave(const vfloat* even, const vfloat* odd, vfloat* merged, int n) noexcept nogil:
    """Finishes merging two sorted runs of `n`, given the merges of their even and of their odd items."""
    cdef int i
    merged[0] = even[0]
    for i in range(n - 1):
        merged[2 * i + 1], merged[2 * i + 2] = vmin(odd[i], even[i + 1]), vmax(odd[i], even[i + 1])
    merged[2 * n - 1] = even[n] if n & 1 else odd[n - 1]


cdef inline inlined merge_ones(const vfloat* a, const vfloat* b, vfloat* merged) noexcept nogil:
    merged[0], merged[1] = vmin(a[0], b[0]), vmax(a[0], b[0])


cdef inline inlined merge_twos(const vfloat* a, const vfloat* b, int step, vfloat* merged) noexcept nogil:
    cdef vfloat even[2]
    cdef vfloat odd[2]
    merge_ones(a, b, even)
    merge_ones(a + step, b + step, odd)
    interleave(even, odd, merged, 2)


cdef inline inlined merge_threes(const vfloat* a, const vfloat* b, int step, vfloat* merged) noexcept nogil:
    cdef vfloat even[4]
    cdef vfloat odd[2]
    merge_twos(a, b, 2 * step, even)
    merge_ones(a + step, b + step, odd)
    interleave(even, odd, merged, 3)


cdef inline inlined merge_fives(const vfloat* a, const vfloat* b, int step, vfloat* merged) noexcept nogil:
    cdef vfloat even[6]
    cdef vfloat odd[4]
    merge_threes(a, b, 2 * step, even)
    merge_twos(a + step, b + step, 2 * step, odd)
    interleave(even, odd, merged, 5)


cdef inline vfloat middle(const vfloat* twenty, const vfloat* five) noexcept nogil:
    """The median of two sorted runs."""
    cdef vfloat least = twenty[12]
    cdef int i
    for i in range(5):
        least = vmin(least, vmax(twenty[11 - i], five[i]))
    return least


cdef void median_strip(const float* source, float* target, Py_ssize_t height, Py_ssize_t step) noexcept nogil:
    """Filters a strip one vector wide, whose rows are `step` apart and have their margins filled."""
    cdef vfloat rows[6][5]  # Sorted rows y - 2 to y + 3.
    cdef vfloat upper[10]
    cdef vfloat lower[10]
    cdef vfloat even[10]
    cdef vfloat odd[10]
    cdef vfloat core[20]
    cdef Py_ssize_t i, y = 0
    for i in range(3):
        sort_five(source, rows[i])
    sort_five(source + clamped(1, height) * step, rows[3])
    merge_fives(rows[1], rows[2], 1, upper)
    while y < height:
        sort_five(source + min(y + 2, height - 1) * step, rows[4])
        merge_fives(rows[3], rows[4], 1, lower)
        merge_fives(upper, lower, 2, even)
        merge_fives(&upper[1], &lower[1], 2, odd)
        interleave(even, odd, core, 10)
        vstore(target + y * step, middle(core, rows[0]))
        sort_five(source + min(y + 3, height - 1) * step, rows[5])
        if y + 1 < height:
            vstore(target + (y + 1) * step, middle(core, rows[5]))
        for i in range(5):
            rows[0][i], rows[2][i], rows[3][i] = rows[2][i], rows[4][i], rows[5][i]
        for i in range(10):
            upper[i] = lower[i]
        y += 2
