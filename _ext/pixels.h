/* Vector helpers for pixels: conversions, look-ups and reductions. */
#ifndef WEAKLABEL_PIXELS_H
#define WEAKLABEL_PIXELS_H

#include "simd.h"

typedef int16_t vshort __attribute__((vector_size(2 * LANES)));

static inline vfloat vload_shorts(const int16_t *from) {
#if defined(__AVX512F__)
    return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)from)));
#elif defined(__AVX2__)
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)from)));
#else
    vshort v;
    memcpy(&v, from, sizeof v);
    return __builtin_convertvector(__builtin_convertvector(v, vint), vfloat);
#endif
}

static inline void vstore_shorts(int16_t *to, vfloat whole) {
    vshort v = __builtin_convertvector(__builtin_convertvector(whole, vint), vshort);
    memcpy(to, &v, sizeof v);
}

/* For magnitudes under 2^22: the sum has no room for a fraction. */
static inline vfloat vnearest(vfloat a) { return (a + 12582912.0f) - 12582912.0f; }

static inline vfloat vkeep(vint mask, vfloat a) { return (vfloat)(mask & (vint)a); }

static inline vfloat vcount_from(float first) {
    static const float steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return first + vload(steps);
}

static inline vfloat vpick(const float *from, const int32_t *index) {
    vfloat v = {0};
    for (int i = 0; i < LANES; i++) v[i] = from[index[i]];
    return v;
}

/* vpick for indices from index[0] to under index[0] + LANES; it reads that whole window. */
static inline vfloat vpick_close(const float *from, const int32_t *index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_ps((__m512i)(*(const vint *)index - index[0]), vload(from + index[0]));
#elif defined(__AVX2__)
    return _mm256_permutevar8x32_ps(vload(from + index[0]), (__m256i)(*(const vint *)index - index[0]));
#else
    return vpick(from, index);
#endif
}

/* vpick for indices from index[0] to under index[0] + 2 * LANES; it reads that whole window. */
static inline vfloat vpick_near(const float *from, const int32_t *index) {
#if defined(__AVX2__)
    vint at = *(const vint *)index - index[0];
    vfloat low = vload(from + index[0]), high = vload(from + index[0] + LANES);
#if defined(__AVX512F__)
    return _mm512_permutex2var_ps(low, (__m512i)at, high);
#else
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, (__m256i)at),
                            _mm256_permutevar8x32_ps(high, (__m256i)at), (__m256)(at << 28));
#endif
#else
    return vpick(from, index);
#endif
}

/* vload(centre + k), for a constant k within 8 either way and an aligned centre. Wide loads that are not
   aligned often straddle two cache lines, so it is cheaper to shift a few neighbours that many k share. */
static inline __attribute__((always_inline)) vfloat vload_beside(const float *centre, int k) {
#if defined(__AVX512F__)
#define JOINED(low, by) (vfloat)_mm512_alignr_epi32((__m512i)vload(low + LANES), (__m512i)vload(low), by)
#define EITHER_WAY(n) case n: return JOINED(centre, n); case -n: return JOINED(centre - LANES, LANES - n);
    switch (k) {
        EITHER_WAY(1) EITHER_WAY(2) EITHER_WAY(3) EITHER_WAY(4)
        EITHER_WAY(5) EITHER_WAY(6) EITHER_WAY(7) EITHER_WAY(8)
    }
#elif defined(__AVX2__)
#define JOINED(by) case by: return (vfloat)_mm256_alignr_epi8((__m256i)vload(low + 4), (__m256i)vload(low), 4 * by);
    const float *low = centre + (k & ~3);
    switch (k & 3) { JOINED(1) JOINED(2) JOINED(3) }
#endif
    return vload(centre + k);
}

/* Reduces each of four vectors to one float. Together they cost little more than one alone. */
#if defined(__AVX512F__)
#define FOLD_QUARTERS(op, v) _mm_##op(_mm_##op(_mm512_castps512_ps128(v), _mm512_extractf32x4_ps(v, 1)), \
                                      _mm_##op(_mm512_extractf32x4_ps(v, 2), _mm512_extractf32x4_ps(v, 3)))
#elif defined(__AVX2__)
#define FOLD_QUARTERS(op, v) _mm_##op(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1))
#else
#define FOLD_QUARTERS(op, v) (v)
#endif

#ifdef X86
#define REDUCE_FOUR(op, scalar)                                                           \
    vfloat ab = X86(op)(X86(unpacklo_ps)(a, b), X86(unpackhi_ps)(a, b));                  \
    vfloat cd = X86(op)(X86(unpacklo_ps)(c, d), X86(unpackhi_ps)(c, d));                  \
    vfloat all = X86(op)(X86(shuffle_ps)(ab, cd, 0x44), X86(shuffle_ps)(ab, cd, 0xEE));   \
    _mm_storeu_ps(to, FOLD_QUARTERS(op, all));
#else
#define REDUCE_FOUR(op, scalar)                                                           \
    vfloat all = {a[0], b[0], c[0], d[0]};                                                \
    for (int i = 1; i < LANES; i++) all = scalar(all, (vfloat){a[i], b[i], c[i], d[i]});  \
    vstore(to, all);
static inline vfloat vplus(vfloat a, vfloat b) { return a + b; }
#endif

static inline void vsum_four(float *to, vfloat a, vfloat b, vfloat c, vfloat d) { REDUCE_FOUR(add_ps, vplus) }
static inline void vmax_four(float *to, vfloat a, vfloat b, vfloat c, vfloat d) { REDUCE_FOUR(max_ps, vmax) }

#endif
