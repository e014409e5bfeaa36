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

/* Not memcpy: for AVX2, GCC 12 moves that as two halves through the stack, ten times slower. */
static inline vfloat vload(const float *from) { return *(const vfloat *)from; }
static inline void vstore(float *to, vfloat v) { *(vfloat *)to = v; }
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

static inline vfloat vload_counts(const int32_t *from) { return __builtin_convertvector(*(const vint *)from, vfloat); }

/* vprefix: lane i becomes the sum of lanes 0 to i. vcount_upto: how many lanes of a are at most b's. */
#if defined(__AVX512F__)
#define SHIFTED(v, n) (vfloat)_mm512_alignr_epi32((__m512i)v, _mm512_setzero_si512(), 16 - n)
static inline vfloat vprefix(vfloat v) {
    v += SHIFTED(v, 1);
    v += SHIFTED(v, 2);
    v += SHIFTED(v, 4);
    return v + SHIFTED(v, 8);
}
static inline int vcount_upto(vfloat a, vfloat b) { return __builtin_popcount(_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ)); }
#elif defined(__AVX2__)
static inline vfloat vprefix(vfloat v) {
    v += (vfloat)_mm256_slli_si256((__m256i)v, 4);
    v += (vfloat)_mm256_slli_si256((__m256i)v, 8);
    return v + (vfloat)_mm256_permute_ps(_mm256_permute2f128_ps(v, v, 0x08), 0xff);
}
static inline int vcount_upto(vfloat a, vfloat b) { return __builtin_popcount(_mm256_movemask_ps((vfloat)(a <= b))); }
#else
static inline vfloat vprefix(vfloat v) {
    v += (vfloat){0, v[0], v[1], v[2]};
    return v + (vfloat){0, 0, v[0], v[1]};
}
static inline int vcount_upto(vfloat a, vfloat b) { vint m = a <= b; return -(m[0] + m[1] + m[2] + m[3]); }
#endif

static inline float vlast(vfloat v) { return v[LANES - 1]; }
static inline float vlane_product(vfloat v) {
    float product = 1;
    for (int i = 0; i < LANES; i += 4) product *= (v[i] * v[i + 1]) * (v[i + 2] * v[i + 3]);
    return product;
}

/* e^x to about 2e-7, with x clamped to [-80, 80]. */
static inline vfloat vexp_clamped(vfloat x) {
    x = vmin(vmax(x, vsplat(-80)), vsplat(80));
    vint biased = __builtin_convertvector(x * 1.44269504f + 127.5f, vint);
    vfloat n = __builtin_convertvector(biased - 127, vfloat);
    vfloat r = x - n * 0.693359375f + n * 2.12194440e-4f;
    vfloat tail = 1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720)));
    return (1 + r * (1 + r * (0.5f + r * tail))) * (vfloat)(biased << 23);
}

static inline vfloat vabs(vfloat a) { return (vfloat)((vint)a & 0x7fffffff); }

static inline int vany(vint mask) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(X86)
    return X86(movemask_ps)((vfloat)mask) != 0;
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

#endif
