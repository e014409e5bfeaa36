# The latest frames and their flow at every level, in 16 bits, kept until it is known which patches matter.
# A frame's smaller levels are quick to make again, so all frames share one set of grey planes.

cdef enum:
    GRAY, FLOW_X, FLOW_Y, KINDS

# Flow is stored in steps of 1/32767 of its peak. Wilder values are failures, and must not coarsen the rest.
cdef float MAX_STORED_FLOW = 128


cdef inline void load_row(const int16_t* source, float* target, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t x = 0
    while x < width:
        vstore(target + x, vload_shorts(source + x))
        x += LANES


cdef inline void reflect_ends(int16_t* row, Py_ssize_t width) noexcept nogil:
    (row - 1)[0], row[width] = row[1], row[width - 2]


cdef float peak_flow(const Plane* flow) noexcept nogil:
    cdef vfloat u = vsplat(0), v = vsplat(0)
    cdef float peaks[4]
    cdef const float* row
    cdef Py_ssize_t x, y
    for y in range(flow.height):
        row, x = row_of(flow, y), 0
        while x < flow.width:
            # The last vector steps back, so that it holds no padding.
            x = min(x, flow.width - LANES)
            u, v = vmax(u, vabs(vload(row + x))), vmax(v, vabs(vload(row + flow.stride + x)))
            x += LANES
    vmax_four(peaks, u, v, u, v)
    return max(peaks[0], peaks[1])


@cython.final
cdef class History:
    cdef Pyramid pyramid
    cdef Py_ssize_t depth
    cdef uint8_t* grays  # One frame more than there is flow.
    cdef ShortPlane* planes
    cdef Axis shrink_x[MAX_LEVELS]
    cdef Axis shrink_y[MAX_LEVELS]
    cdef float* blended
    cdef float* resized

    def __init__(self, Pyramid pyramid, Py_ssize_t depth):
        cdef Level* level
        cdef ShortPlane gray
        cdef Py_ssize_t i, frame, kind
        self.pyramid, self.depth = pyramid, depth
        self.planes = <ShortPlane*>pyramid.zeros(depth * pyramid.count * KINDS * sizeof(ShortPlane))
        self.grays = <uint8_t*>pyramid.zeros((depth + 1) * pyramid.levels[0].height * pyramid.levels[0].width)
        self.blended = pyramid.floats(pyramid.levels[0].stride)
        self.resized = pyramid.floats(pyramid.levels[0].stride)
        for i in range(pyramid.count):
            level = &pyramid.levels[i]
            gray = self.new_plane(level.height, level.stride)
            for frame in range(depth):
                self.at(frame, i)[<int>GRAY] = gray
                # Flow is most of the memory, so its rows have only their two reflected ends to spare.
                for kind in range(FLOW_X, KINDS):
                    self.at(frame, i)[kind] = self.new_plane(level.height, level.width + 2)
            if i:
                self.shrink_x[i] = pyramid.axis(level.width, (level - 1).width)
                self.shrink_y[i] = pyramid.axis(level.height, (level - 1).height)

    cdef ShortPlane new_plane(self, Py_ssize_t height, Py_ssize_t stride) except *:
        return ShortPlane(<int16_t*>self.pyramid.zeros(height * stride * sizeof(int16_t)), stride, 1)

    cdef inline ShortPlane* at(self, Py_ssize_t frame, Py_ssize_t level) noexcept nogil:
        return self.planes + (frame % self.depth * self.pyramid.count + level) * KINDS

    cdef void store_gray(self, Py_ssize_t frame, const uint8_t* gray) noexcept nogil:
        cdef Py_ssize_t size = self.pyramid.levels[0].height * self.pyramid.levels[0].width
        memcpy(self.grays + frame % (self.depth + 1) * size, gray, size)

    cdef void load_gray(self, Py_ssize_t frame, Py_ssize_t n_levels) noexcept nogil:
        """Fills the grey planes. Each is resized from the one before, and rounded to whole grey values."""
        cdef Level level = self.pyramid.levels[0]
        cdef const uint8_t* gray = self.grays + frame % (self.depth + 1) * level.height * level.width
        cdef int16_t* row
        cdef Py_ssize_t i, x, y
        for y in range(level.height):
            row = self.at(frame, 0)[<int>GRAY].data + y * level.stride
            for x in range(level.width):
                row[x] = gray[y * level.width + x]
            reflect_ends(row, level.width)
        for i in range(1, n_levels):
            self.shrink(i, self.at(frame, i - 1)[<int>GRAY].data, self.at(frame, i)[<int>GRAY].data)

    cdef void shrink(self, Py_ssize_t i, const int16_t* source, int16_t* target) noexcept nogil:
        cdef Level fine = self.pyramid.levels[i - 1], level = self.pyramid.levels[i]
        cdef float* blended = self.blended
        cdef float* resized = self.resized
        cdef const int16_t* top
        cdef const int16_t* bottom
        cdef vfloat share, upper
        cdef Py_ssize_t x, y
        for y in range(level.height):
            top = source + self.shrink_y[i].index[y] * fine.stride
            bottom = source + min(self.shrink_y[i].index[y] + 1, fine.height - 1) * fine.stride
            share, x = vsplat(self.shrink_y[i].share[y]), 0
            while x < fine.width:
                upper = vload_shorts(top + x)
                vstore(blended + x, upper + (vload_shorts(bottom + x) - upper) * share)
                x += LANES
            resize_along(blended, resized, level.width, self.shrink_x[i].index, self.shrink_x[i].share)
            x = 0
            while x < level.width:
                vstore_shorts(target + y * level.stride + x, vnearest(vload(resized + x)))
                x += LANES
            reflect_ends(target + y * level.stride, level.width)

    cdef void store_flow(self, Py_ssize_t frame, Py_ssize_t level, const Plane* flow) noexcept nogil:
        cdef ShortPlane* planes = self.at(frame, level) + <int>FLOW_X
        cdef float unit = min(max(peak_flow(flow), <float>1), MAX_STORED_FLOW) / 32767
        cdef vfloat gain = vsplat(1 / unit), limit = vsplat(32767)
        cdef const float* source
        cdef int16_t* target
        cdef Py_ssize_t channel, x, y, width = flow.width
        planes[0].unit = planes[1].unit = unit
        for y in range(flow.height):
            for channel in range(2):
                source = row_of(flow, y) + channel * flow.stride
                target = planes[channel].data + y * planes.stride
                x = 0
                while x < width:
                    vstore_shorts(target + x, vnearest(vmin(vmax(vload(source + x) * gain, -limit), limit)))
                    x += LANES
                reflect_ends(target, width)
