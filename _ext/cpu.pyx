"""Which instruction sets this CPU and its operating system can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl"))
    """
    bint HAS_AVX2
    bint HAS_AVX512


def instruction_sets():
    """Their names, slowest first."""
    names = ["baseline"]
    if HAS_AVX2:
        names.append("avx2")
        if HAS_AVX512:
            names.append("avx512")
    return names
