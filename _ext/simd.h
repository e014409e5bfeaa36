/* Vector helpers on the GCC/Clang vector extension: one source serves every instruction set. */
#ifndef WEAKLABEL_SIMD_H
#define WEAKLABEL_SIMD_H

#include <stdint.h>
#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

/* aligned(4): Cython keeps these in objects and structs that it does not align further. */
typedef float vfloat __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int32_t vint __attribute__((vector_size(4 * LANES), aligned(4)));

static inline vfloat vload(const float *from) { vfloat v; memcpy(&v, from, sizeof v); return v; }
static inline void vstore(float *to, vfloat v) { memcpy(to, &v, sizeof v); }
static inline vfloat vsplat(float x) { return x - (vfloat){0}; }
static inline vint vless(vfloat a, vfloat b) { return a < b; }

static inline vfloat vwhere(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

#if defined(__AVX512F__)
#define X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define X86(operation) _mm256_##operation
#elif defined(__x86_64__)
#define X86(operation) _mm_##operation
#endif

#ifdef X86
static inline vfloat vmin(vfloat a, vfloat b) { return X86(min_ps)(a, b); }
static inline vfloat vmax(vfloat a, vfloat b) { return X86(max_ps)(a, b); }
static inline vfloat vsqrt(vfloat a) { return X86(sqrt_ps)(a); }
#else
static inline vfloat vmin(vfloat a, vfloat b) { return vwhere(a < b, a, b); }
static inline vfloat vmax(vfloat a, vfloat b) { return vwhere(b < a, a, b); }
static inline vfloat vsqrt(vfloat a) {
    for (int i = 0; i < LANES; i++) a[i] = __builtin_sqrtf(a[i]);
    return a;
}
#endif

static inline vfloat vabs(vfloat a) { return (vfloat)((vint)a & 0x7fffffff); }

#endif
