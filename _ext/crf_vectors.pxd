from simd cimport vfloat


cdef extern from "crf_vectors.h" nogil:
    ctypedef double vdouble
    enum: DLANES

    vdouble dsplat(double x)
    vdouble dmax(vdouble a, vdouble b)
    vdouble dexp(vdouble x)
    double dsum(vdouble a)
    float vtotal(vfloat a)
