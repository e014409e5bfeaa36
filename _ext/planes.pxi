# Padded images, the memory behind them, and the geometry of a pyramid.

cdef enum:
    MAX_LEVELS = 16
    # Floats either side of an allocation, so that whole-vector reads near its ends stay inside it.
    MARGIN = 64


cdef struct Plane:
    # Each row's channels follow one another, `stride` apart, with 8 spare items either side.
    float* data
    Py_ssize_t width, height, channels, stride


cdef struct ShortPlane:
    # One channel in fixed point: a stored 1 stands for `unit`.
    int16_t* data
    Py_ssize_t stride
    float unit


cdef struct Axis:
    int32_t* index
    float* share


cdef struct Level:
    Py_ssize_t width, height, stride
    float scale


cdef struct Growing:
    void* data
    Py_ssize_t count, capacity


cdef inline float* row_of(const Plane* plane, Py_ssize_t y) noexcept nogil:
    return plane.data + y * plane.channels * plane.stride


cdef int reserve(Growing* items, Py_ssize_t count, Py_ssize_t item_size) except -1 nogil:
    cdef void* data
    if count > items.capacity:
        data = realloc(items.data, (count + count // 8) * item_size + MARGIN * sizeof(float))
        if data == NULL:
            raise MemoryError
        items.data, items.capacity = data, count + count // 8
    return 0


@cython.final
cdef class Pyramid:
    """The sizes of the scales, and the owner of all fixed-size memory."""

    cdef Level levels[MAX_LEVELS]
    cdef Py_ssize_t count
    cdef list blocks

    def __init__(self, sizes):
        self.blocks = []
        self.count = len(sizes)
        for i, (width, height) in enumerate(sizes):
            # An odd number of cache lines spreads a column's rows over the cache.
            self.levels[i] = Level(width, height, (padded(width) + 16) | 16, 2 ** (i / 2.0))

    cdef void* zeros(self, Py_ssize_t size) except NULL:
        cdef uint8_t[::1] block = np.zeros(size + 2 * MARGIN * sizeof(float) + 64, np.uint8)
        self.blocks.append(block)
        return <void*>((<size_t>&block[MARGIN * sizeof(float)] + 63) & ~<size_t>63)

    cdef float* floats(self, Py_ssize_t count) except NULL:
        return <float*>self.zeros(count * sizeof(float))

    cdef Plane plane(self, Py_ssize_t level, Py_ssize_t channels) except *:
        cdef Level* size = &self.levels[level]
        cdef float* data = self.floats(size.height * channels * size.stride)
        return Plane(data, size.width, size.height, channels, size.stride)

    cdef Axis axis(self, Py_ssize_t n_target, Py_ssize_t n_source) except *:
        cdef Axis axis
        axis.index = <int32_t*>self.zeros(padded(n_target) * sizeof(int32_t))
        axis.share = self.floats(padded(n_target))
        linear_positions(axis.index, axis.share, n_target, n_source)
        return axis


cdef Growing* new_lists(Py_ssize_t count) except NULL:
    cdef Growing* lists = <Growing*>calloc(count, sizeof(Growing))
    if lists == NULL:
        raise MemoryError
    return lists


cdef void free_lists(Growing* lists, Py_ssize_t count) noexcept:
    if lists != NULL:
        for i in range(count):
            free(lists[i].data)
        free(lists)
