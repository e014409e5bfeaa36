# Seeding points on texture, following them through the flow, and judging the finished tracks.

cdef enum:
    # A track's summary. Positions and lengths are in pixels of the full frame.
    LEVEL, MEAN_X, MEAN_Y, SPREAD_X, SPREAD_Y, PATH_LENGTH, MOTION_X, MOTION_Y, SUMMARY

cdef enum:
    AGES = 128


cdef struct Point:
    float x, y
    float step_x, step_y  # The step that led here, without the camera's part if that is being removed.
    uint32_t link  # Its age, plus AGES times its index among the previous frame's points.


cdef struct Ending:
    Py_ssize_t level, index
    float summary[<int>SUMMARY]


cdef inline Py_ssize_t age(const Point* point) noexcept nogil:
    return point.link % <uint32_t>AGES


cdef inline Py_ssize_t parent(const Point* point) noexcept nogil:
    return point.link // <uint32_t>AGES


cdef inline Py_ssize_t nearest(float x) noexcept nogil:
    """Halves go to the even neighbour."""
    return <Py_ssize_t>((x + <float>12582912) - <float>12582912)


cdef void tensor_row(
    const float* above, const float* row, const float* below, Level level, float* tensor
) noexcept nogil:
    cdef Py_ssize_t x = 0
    cdef vfloat gx, gy
    while x < level.width:
        gx, gy = sobel_x(above + x, row + x, below + x), sobel_y(above + x, below + x)
        vstore(tensor + x, gx * gx)
        vstore(tensor + level.stride + x, gx * gy)
        vstore(tensor + 2 * level.stride + x, gy * gy)
        x += LANES


cdef inline vfloat three_along(const float* centre) noexcept nogil:
    return vload(centre - 1) + vload(centre) + vload(centre + 1)


cdef float corner_strengths(
    const int16_t* gray, Level level, Py_ssize_t spacing, float* scratch, float* strengths
) noexcept nogil:
    """Twice the structure tensor's smaller eigenvalue, on the seeds' rows. Returns the image's peak."""
    cdef Py_ssize_t k, x, y, stride = level.stride, width = level.width, height = level.height
    cdef Py_ssize_t n_grays = 0, n_tensors = 0, seed_row = spacing // 2
    cdef float* grays = scratch  # Rings of four rows.
    cdef float* tensors = scratch + 4 * stride
    cdef float* sums = scratch + 16 * stride
    cdef float* unwanted = scratch + 19 * stride
    cdef float* target
    cdef const float* rows[3]
    cdef float peaks[4]
    cdef vfloat xx, xy, yy, strength, peak = vsplat(0)
    for y in range(height):
        while n_tensors < min(y + 2, height):
            while n_grays < min(n_tensors + 3, height):
                target = grays + (n_grays & 3) * stride
                load_row(gray + n_grays * stride, target, width)
                (target - 1)[0], target[width] = gray[n_grays * stride - 1], gray[n_grays * stride + width]
                n_grays += 1
            for k in range(3):
                rows[k] = grays + (reflected(n_tensors + k - 1, height) & 3) * stride
            tensor_row(rows[0], rows[1], rows[2], level, tensors + (n_tensors & 3) * 3 * stride)
            n_tensors += 1
        for k in range(3):
            rows[k] = tensors + (reflected(y + k - 1, height) & 3) * 3 * stride
        x = 0
        while x < 2 * stride + width:
            vstore(sums + x, vload(rows[0] + x) + vload(rows[1] + x) + vload(rows[2] + x))
            x += LANES
        for k in range(3):
            pad_reflect(sums + k * stride, width, 1)
        target, x = unwanted, 0
        if y == seed_row:
            target = strengths
            strengths += stride
            seed_row += spacing
        while x < width:
            xx, yy = three_along(sums + x), three_along(sums + 2 * stride + x)
            xy = three_along(sums + stride + x)
            strength = xx + yy - magnitude(xx - yy, xy + xy)
            vstore(target + x, strength)
            peak = vmax(peak, vkeep(vless(vcount_from(x), vsplat(width)), strength))
            x += LANES
    vmax_four(peaks, peak, peak, peak, peak)
    return peaks[0]


@cython.final
cdef class Tracks:
    """The latest frames' live points, oldest track first, each linked to where it was a frame before."""

    cdef Pyramid pyramid
    cdef Py_ssize_t length, spacing
    cdef bint stabilized
    cdef Growing* frames
    cdef Growing endings
    cdef Point* path
    cdef uint8_t* occupied
    cdef int32_t* cell_of
    cdef float* scratch
    cdef float* strengths

    def __init__(self, Pyramid pyramid, Py_ssize_t length, Py_ssize_t spacing, bint stabilized):
        cdef Level* full = &pyramid.levels[0]
        cdef Py_ssize_t i, side = max(full.width, full.height)
        self.pyramid, self.length, self.spacing, self.stabilized = pyramid, length, spacing, stabilized
        self.path = <Point*>pyramid.zeros((length + 1) * sizeof(Point))
        self.occupied = <uint8_t*>pyramid.zeros((full.height // spacing + 1) * (full.width // spacing + 1))
        self.scratch = pyramid.floats(20 * full.stride)
        self.strengths = pyramid.floats((full.height // spacing + 1) * full.stride)
        self.cell_of = <int32_t*>pyramid.zeros(side * sizeof(int32_t))
        for i in range(side):
            self.cell_of[i] = i // spacing
        self.frames = new_lists((length + 1) * MAX_LEVELS)

    def __dealloc__(self):
        free_lists(self.frames, (self.length + 1) * MAX_LEVELS)
        free(self.endings.data)

    cdef inline Growing* at(self, Py_ssize_t frame, Py_ssize_t level) noexcept nogil:
        return self.frames + frame % (self.length + 1) * MAX_LEVELS + level

    cdef int follow(self, Py_ssize_t frame, Py_ssize_t level, const Plane* flow) except -1 nogil:
        """Moves the previous frame's unfinished tracks into this frame."""
        cdef Growing* before = self.at(frame - 1, level)
        cdef Growing* after = self.at(frame, level)
        reserve(after, before.count, sizeof(Point))
        cdef const Point* old = <Point*>before.data
        cdef Point* moved = <Point*>after.data
        cdef Py_ssize_t i, count = 0
        cdef const float* step
        cdef float x, y, width = flow.width, height = flow.height
        for i in range(before.count):
            if age(old + i) < self.length:
                step = flow_at(flow, &old[i])
                x, y = old[i].x + step[0], old[i].y + step[flow.stride]
                if 0 < x < width and 0 < y < height:
                    moved[count] = Point(x, y, step[0], step[flow.stride], i * AGES + age(old + i) + 1)
                    count += 1
        after.count = count
        return 0

    cdef void replace_steps(self, Py_ssize_t frame, Py_ssize_t level, const Plane* flow) noexcept nogil:
        cdef const Point* old = <Point*>self.at(frame - 1, level).data
        cdef Point* points = <Point*>self.at(frame, level).data
        cdef const float* step
        cdef Py_ssize_t i
        for i in range(self.at(frame, level).count):
            step = flow_at(flow, &old[parent(points + i)])
            points[i].step_x, points[i].step_y = step[0], step[flow.stride]

    cdef int seed(self, Py_ssize_t frame, Py_ssize_t level, const int16_t* gray) except -1 nogil:
        """Starts a track in the middle of each textured cell that no unfinished track is in."""
        cdef Level size = self.pyramid.levels[level]
        cdef Py_ssize_t i, x, y, spacing = self.spacing
        cdef Py_ssize_t columns = size.width // spacing, rows = size.height // spacing
        cdef Growing* live = self.at(frame, level)
        cdef Py_ssize_t count = live.count
        cdef uint8_t* occupied = self.occupied
        cdef const int32_t* cell_of = self.cell_of
        cdef const float* strengths
        cdef Point* points = <Point*>live.data
        cdef float threshold = 0.001 * corner_strengths(gray, size, spacing, self.scratch, self.strengths)
        memset(occupied, 0, (rows + 1) * (columns + 1))
        for i in range(count):
            if age(points + i) < self.length:
                occupied[cell_of[<int>points[i].y] * (columns + 1) + cell_of[<int>points[i].x]] = 1
        for y in range(rows):
            reserve(live, count + columns, sizeof(Point))
            points = <Point*>live.data
            strengths = self.strengths + y * size.stride + spacing // 2
            for x in range(columns):
                # Written always and kept sometimes, since a branch here cannot be predicted.
                points[count] = Point(x * spacing + spacing // 2, y * spacing + spacing // 2, 0, 0, 0)
                count += (strengths[x * spacing] > threshold) & (occupied[y * (columns + 1) + x] == 0)
        if count > UINT32_MAX // <uint32_t>AGES:
            raise MemoryError("too many tracks; raise the stride")
        live.count = count
        return 0

    cdef const Point* trace(self, Py_ssize_t frame, Py_ssize_t level, Py_ssize_t index) noexcept nogil:
        """The points of a track that ends in `frame`, valid until the next call."""
        cdef Py_ssize_t k, slot = frame % (self.length + 1)
        for k in range(self.length, -1, -1):
            self.path[k] = (<Point*>self.frames[slot * MAX_LEVELS + level].data)[index]
            index = parent(self.path + k)
            slot = slot - 1 if slot else self.length
        return self.path

    cdef int judge(self, Py_ssize_t frame) except -1 nogil:
        """Lists in `endings` the tracks that end in this frame and are worth describing."""
        cdef Growing* live
        cdef Ending* ending
        cdef Py_ssize_t i, level
        self.endings.count = 0
        for level in range(self.pyramid.count):
            live = self.at(frame, level)
            for i in range(live.count):
                if age(<Point*>live.data + i) < self.length:
                    break
                reserve(&self.endings, self.endings.count + 1, sizeof(Ending))
                ending = <Ending*>self.endings.data + self.endings.count
                ending.level, ending.index = level, i
                self.endings.count += self.summarize(self.trace(frame, level, i), level, ending.summary)
        return 0

    cdef bint summarize(self, const Point* path, Py_ssize_t level, float* summary) noexcept nogil:
        """False for a track that stays put, wanders wildly, jumps, or only follows the camera."""
        cdef float scale = self.pyramid.levels[level].scale
        cdef Py_ssize_t k, n = self.length + 1
        cdef float x = 0, y = 0, xx = 0, yy = 0, dx, dy, step, total = 0, longest = 0, longest_own = 0
        for k in range(1, n):
            dx, dy = path[k].x - path[0].x, path[k].y - path[0].y
            x, y, xx, yy = x + dx, y + dy, xx + dx * dx, yy + dy * dy
        x, y = x / n, y / n
        summary[<int>LEVEL] = level
        summary[<int>MEAN_X], summary[<int>MEAN_Y] = (path[0].x + x) * scale, (path[0].y + y) * scale
        summary[<int>SPREAD_X] = sqrtf(max(xx / n - x * x, <float>0)) * scale
        summary[<int>SPREAD_Y] = sqrtf(max(yy / n - y * y, <float>0)) * scale
        if not sqrtf(3) <= max(summary[<int>SPREAD_X], summary[<int>SPREAD_Y]) <= 50:
            return False
        x = y = 0
        for k in range(1, n):
            step = norm(path[k].x - path[k - 1].x, path[k].y - path[k - 1].y) * scale
            total, longest = total + step, max(longest, step)
            longest_own = max(longest_own, norm(path[k].step_x, path[k].step_y) * scale)
            x, y = x + path[k].step_x, y + path[k].step_y
        summary[<int>PATH_LENGTH] = total
        summary[<int>MOTION_X], summary[<int>MOTION_Y] = x * scale / self.length, y * scale / self.length
        return not (longest > 20 and longest > 0.7 * total) and (longest_own > 1 or not self.stabilized)


cdef inline float norm(float x, float y) noexcept nogil:
    return sqrtf(x * x + y * y)


cdef inline const float* flow_at(const Plane* flow, const Point* point) noexcept nogil:
    return row_of(flow, min(nearest(point.y), flow.height - 1)) + min(nearest(point.x), flow.width - 1)
