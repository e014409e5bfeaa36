# HOG, HOF and MBH of many patches of one image.
#
# A sweep down the image keeps a running total of each bin in each column, only where some patch lies. A
# patch reads its columns' totals as the sweep crosses its cells' edges, and a cell is the difference of two
# readings. So a pixel is binned once however many patches cover it, and no integral image is stored.

cdef enum:
    HOG, HOF, MBH_X, MBH_Y, BLOCKS

cdef enum:
    ROWS_AHEAD = 4  # The history has long left the cache.

cdef float STILL_FLOW = 0.4
cdef float BIN_FLOOR = 0.05


cdef struct Patch:
    int32_t left, top
    int32_t next_in_row  # Patches with the same top form a list, which ends at -1.
    int32_t time_cell
    float* histograms  # The track's four blocks.


cdef struct Columns:
    # Where the vectors of a row that some patch covers begin.
    int32_t* starts
    Py_ssize_t count


cdef struct Vote:
    vfloat x, y, weight, angle


cdef inline Py_ssize_t bins_of(int block) noexcept nogil:
    return 9 if block == HOF else 8


# Binning takes two passes over a row's covered vectors: in one, the chain of dependent steps stalls the CPU.

cdef inline inlined note_vote(vfloat x, vfloat y, vfloat weight, Vote* vote) noexcept nogil:
    vote.x, vote.y, vote.weight, vote.angle = x, y, weight, octant_angle(x, y)


cdef void note_gradients(
    const ShortPlane* image, const Level* level, Py_ssize_t y, Columns columns, Vote* votes
) noexcept nogil:
    cdef const int16_t* row = image.data + y * image.stride
    cdef const int16_t* above = image.data + reflected(y - 1, level.height) * image.stride
    cdef const int16_t* below = image.data + reflected(y + 1, level.height) * image.stride
    cdef vfloat gx, gy, unit = vsplat(image.unit)
    cdef Py_ssize_t i, x, ahead = ROWS_AHEAD * image.stride
    for i in range(columns.count):
        x = columns.starts[i]
        prefetch(row + x + ahead)
        gx = vload_shorts(row + x + 1) - vload_shorts(row + x - 1)
        gy = vload_shorts(below + x) - vload_shorts(above + x)
        note_vote(gx, gy, magnitude(gx, gy) * unit, votes + i)


cdef void note_flow(
    const ShortPlane* flow, const Level* level, Py_ssize_t y, Columns columns, Vote* votes, float* stills
) noexcept nogil:
    cdef const int16_t* us = flow[0].data + y * flow.stride
    cdef const int16_t* vs = flow[1].data + y * flow.stride
    cdef vfloat u, v, speed, unit = vsplat(flow.unit), still = vsplat(STILL_FLOW)
    cdef vint moving
    cdef Py_ssize_t i, x, ahead = ROWS_AHEAD * flow.stride
    for i in range(columns.count):
        x = columns.starts[i]
        prefetch(us + x + ahead)
        prefetch(vs + x + ahead)
        u, v = vload_shorts(us + x), vload_shorts(vs + x)
        speed = magnitude(u, v) * unit
        moving = vless(still, speed)
        note_vote(u, v, vkeep(moving, speed), votes + i)
        vstore(stills + x, vload(stills + x) + vwhere(moving, vsplat(0), vsplat(1)))


cdef void add_votes(const Vote* votes, Columns columns, float* totals, Py_ssize_t stride) noexcept nogil:
    cdef vfloat shares[8]
    cdef Py_ssize_t i, k
    cdef float* at
    cdef const Vote* vote
    for i in range(columns.count):
        vote, at = votes + i, totals + columns.starts[i]
        octant_votes(vote.x, vote.y, vote.angle, vote.weight, shares)
        for k in range(8):
            vstore(at + k * stride, vload(at + k * stride) + shares[k])


cdef inline vfloat first_lanes(Py_ssize_t count, vfloat v) noexcept nogil:
    return vkeep(vless(vcount_from(0), vsplat(count)), v)


cdef inline inlined read_totals(
    const float* totals, Py_ssize_t stride, Py_ssize_t width, Py_ssize_t bins, float* reading
) noexcept nogil:
    """Each bin's sum over `width` columns."""
    cdef vfloat sums[9]
    cdef float last[4]
    cdef Py_ssize_t k, x = LANES
    cdef vfloat wanted = first_lanes(width, vsplat(1))
    for k in range(9):
        sums[k] = vload(totals + k * stride) * wanted
    while x < width:
        wanted = first_lanes(width - x, vsplat(1))
        for k in range(9):
            sums[k] = sums[k] + vload(totals + k * stride + x) * wanted
        x += LANES
    vsum_four(reading, sums[0], sums[1], sums[2], sums[3])
    vsum_four(reading + 4, sums[4], sums[5], sums[6], sums[7])
    if bins == 9:
        vsum_four(last, sums[8], sums[8], sums[8], sums[8])
        reading[8] = last[0]


@cython.final
cdef class Histograms:
    cdef Py_ssize_t patch_size, cells, time_cells
    cdef float frame_weight
    cdef Growing patches
    cdef Growing readings
    cdef int32_t* first_in_row
    cdef int32_t* covered
    cdef Columns* columns
    cdef Vote* votes
    cdef float* totals
    cdef float* histogram

    def __init__(self, Pyramid pyramid, patch_size, cells, time_cells, frames):
        """`frames` are averaged into each of the `time_cells`."""
        cdef Level* full = &pyramid.levels[0]
        self.patch_size, self.cells, self.time_cells = patch_size, cells, time_cells
        self.frame_weight = 1.0 / frames
        self.first_in_row = <int32_t*>pyramid.zeros((full.height + 1) * sizeof(int32_t))
        self.covered = <int32_t*>pyramid.zeros((full.height + 1) * (full.stride // LANES) * sizeof(int32_t))
        self.columns = <Columns*>pyramid.zeros(full.height * sizeof(Columns))
        self.votes = <Vote*>pyramid.floats(4 * full.stride)
        self.totals = pyramid.floats(9 * full.stride)
        self.histogram = pyramid.floats(9 * cells * cells)

    def __dealloc__(self):
        free(self.patches.data)
        free(self.readings.data)

    cdef int request(
        self, const Level* level, float x, float y, Py_ssize_t time_cell, float* histograms
    ) except -1 nogil:
        """Asks the next `describe` to add the patch around (x, y) to a track's histograms."""
        reserve(&self.patches, self.patches.count + 1, sizeof(Patch))
        (<Patch*>self.patches.data)[self.patches.count] = Patch(
            clamped(nearest(x) - self.patch_size // 2, level.width - self.patch_size + 1),
            clamped(nearest(y) - self.patch_size // 2, level.height - self.patch_size + 1),
            -1,
            time_cell,
            histograms,
        )
        self.patches.count += 1
        return 0

    cdef int describe(self, Level level, const ShortPlane* planes) except -1 nogil:
        cdef Py_ssize_t i, size, start = 0, cells = self.cells
        cdef Patch* patches = <Patch*>self.patches.data
        cdef int block
        if self.patches.count == 0:
            return 0
        reserve(&self.readings, self.patches.count * cells * (cells + 1) * 9, sizeof(float))
        self.locate(level)
        for block in range(BLOCKS):
            self.sweep(level, planes, block)
            size = cells * cells * bins_of(block)
            for i in range(self.patches.count):
                self.normalize(
                    <float*>self.readings.data + i * cells * (cells + 1) * bins_of(block),
                    bins_of(block),
                    patches[i].histograms + start + patches[i].time_cell * size,
                )
            start += self.time_cells * size
        self.patches.count = 0
        return 0

    cdef void locate(self, Level level) noexcept nogil:
        """Fills `first_in_row`, and `columns` by way of a count of the patches on each vector."""
        cdef Py_ssize_t i, k, y, count, depth, vectors = level.stride // LANES
        cdef Py_ssize_t side = self.patch_size // self.cells * self.cells
        cdef int32_t* covered = self.covered
        cdef Patch* patch
        memset(self.first_in_row, -1, (level.height + 1) * sizeof(int32_t))
        memset(covered, 0, (level.height + 1) * vectors * sizeof(int32_t))
        for i in range(self.patches.count):
            patch = <Patch*>self.patches.data + i
            patch.next_in_row = self.first_in_row[patch.top]
            self.first_in_row[patch.top] = i
            for k in range(patch.left // LANES, (patch.left + side - 1) // LANES + 1):
                covered[patch.top * vectors + k] += 1
                covered[(patch.top + side) * vectors + k] -= 1
        for y in range(level.height):
            count = 0
            for k in range(vectors):
                depth = covered[k]
                covered[vectors + k] += depth
                covered[count] = k * LANES  # The row's counts are spent, so its list takes their place.
                count += depth > 0
            self.columns[y] = Columns(covered, count)
            covered += vectors

    cdef void sweep(self, Level level, const ShortPlane* planes, int block) noexcept nogil:
        """Fills `readings`, indexed by patch, cell column, edge and bin."""
        cdef Py_ssize_t i, y, edge, column, cells = self.cells, bins = bins_of(block)
        cdef Py_ssize_t side = self.patch_size // cells
        cdef const Patch* patches = <Patch*>self.patches.data
        cdef float* readings = <float*>self.readings.data
        cdef float* totals = self.totals
        cdef const ShortPlane* image = planes
        image += GRAY if block == HOG else FLOW_Y if block == MBH_Y else FLOW_X
        memset(totals, 0, 9 * level.stride * sizeof(float))
        for y in range(level.height + 1):
            for edge in range(cells + 1):
                i = self.first_in_row[y - edge * side] if y >= edge * side else -1
                while i >= 0:
                    for column in range(cells):
                        read_totals(
                            totals + patches[i].left + column * side,
                            level.stride,
                            side,
                            bins,
                            readings + ((i * cells + column) * (cells + 1) + edge) * bins,
                        )
                    i = patches[i].next_in_row
            if y == level.height:
                break
            if block == HOF:
                note_flow(image, &level, y, self.columns[y], self.votes, totals + 8 * level.stride)
            else:
                note_gradients(image, &level, y, self.columns[y], self.votes)
            add_votes(self.votes, self.columns[y], totals, level.stride)

    cdef inline void normalize(self, const float* readings, Py_ssize_t bins, float* target) noexcept nogil:
        """Adds the square root of one frame's L1-normalised histogram to `target`."""
        cdef Py_ssize_t column, k, run = self.cells * bins, size = self.cells * run
        cdef float* histogram = self.histogram
        cdef vfloat counts, gain, total = vsplat(0)
        cdef float sums[4]
        for column in range(self.cells):
            k = 0
            while k < run:
                counts = vload(readings + bins + k) - vload(readings + k)
                counts = first_lanes(run - k, counts + vsplat(BIN_FLOOR))
                vstore(histogram + column * run + k, counts)
                total = total + counts
                k += LANES
            readings += run + bins
        vsum_four(sums, total, total, total, total)
        gain, k = vsplat(self.frame_weight * self.frame_weight / sums[0]), 0
        while k < size:
            vstore(target + k, vload(target + k) + vsqrt(first_lanes(size - k, vload(histogram + k)) * gain))
            k += LANES
