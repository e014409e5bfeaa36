"""Tables of floats as text, digit for digit as printf's %.Nf gives them, but without its cost."""

from libc.math cimport fabs, signbit
from libc.stdint cimport uint8_t, uint32_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy

import numpy as np

cdef enum:
    WIDEST = 56  # The largest float with its sign, 8 decimals and a separator.

cdef char QUADS[10000][4]
cdef double[9] POWERS = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8]
cdef int quad, place
for quad in range(10000):
    for place in range(4):
        QUADS[quad][place] = 48 + quad // <int>POWERS[3 - place] % 10


cdef inline double rounded(double x) noexcept nogil:
    """Halves go to the even neighbour: the sum has no room for a fraction."""
    return (x + 4503599627370496.0) - 4503599627370496.0


cdef inline char* put_number(char* text, double value, int decimals) noexcept nogil:
    # A float times a power of ten up to 1e8 is exact in a double, so this rounds once.
    cdef double size = fabs(value), scaled = rounded(size * POWERS[decimals])
    cdef uint32_t whole, fraction
    cdef int digits
    if not size < 9999:
        return text + snprintf(text, WIDEST, "%.*f", decimals, value)
    whole = <uint32_t>size
    scaled -= whole * POWERS[decimals]
    if scaled == POWERS[decimals]:
        whole, scaled = whole + 1, 0
    fraction = <uint32_t>(scaled * POWERS[8 - decimals])
    text[0] = c"-"
    text += signbit(value) != 0
    if whole < 10:
        text[0] = 48 + whole
        text += 1
    else:
        digits = 2 + (whole >= 100) + (whole >= 1000)
        memcpy(text, &QUADS[whole][4 - digits], digits)
        text += digits
    text[0] = c"."
    memcpy(text + 1, QUADS[fraction // 10000], 4)
    memcpy(text + 5, QUADS[fraction % 10000], 4)
    return text + decimals + (decimals > 0)


def format_rows(const float[:, ::1] rows, const uint8_t[::1] decimals, char separator, bint terminated):
    """The rows as lines, in a byte array. With `terminated`, the last column has a separator too."""
    buffer = np.empty(rows.shape[0] * (rows.shape[1] * WIDEST + 1) + 1, np.uint8)
    cdef uint8_t[::1] view = buffer
    cdef char* start = <char*>&view[0]
    cdef char* text = start
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(rows.shape[0]):
            for j in range(rows.shape[1]):
                text = put_number(text, rows[i, j], decimals[j])
                text[0] = separator
                text += 1
            text -= not terminated
            text[0] = c"\n"
            text += 1
    return buffer[: text - start]
