from libc.stdint cimport int32_t


cdef extern from "simd.h" nogil:
    # Declared as scalars so that Cython passes + - * / through. Wrap constants in vsplat; never compare.
    ctypedef float vfloat
    ctypedef int32_t vint
    enum: LANES

    vfloat vload(const float* source)
    void vstore(float* target, vfloat v)
    vfloat vsplat(float x)
    vint vless(vfloat a, vfloat b)
    vfloat vwhere(vint mask, vfloat yes, vfloat no)
    vfloat vmin(vfloat a, vfloat b)
    vfloat vmax(vfloat a, vfloat b)
    vfloat vsqrt(vfloat a)
    vfloat vload_counts(const int32_t* source)
    vfloat vprefix(vfloat v)
    int vcount_upto(vfloat a, vfloat b)
    float vlast(vfloat v)
    float vlane_product(vfloat v)
    vfloat vexp_clamped(vfloat x)
    vfloat vabs(vfloat a)
    bint vany(vint mask)
