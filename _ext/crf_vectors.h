/* Vector helpers for the CRF: doubles, as wide in bytes as the floats of simd.h, and sums across lanes. */
#ifndef WEAKLABEL_CRF_VECTORS_H
#define WEAKLABEL_CRF_VECTORS_H

#include "simd.h"

#define DLANES (LANES / 2)

typedef double vdouble __attribute__((vector_size(8 * DLANES), aligned(8), may_alias));
typedef uint64_t vlong __attribute__((vector_size(8 * DLANES), aligned(8)));

static inline vdouble dsplat(double x) { return x - (vdouble){0}; }

static inline vdouble dmax(vdouble a, vdouble b) {
    vlong larger = (vlong)(a > b);
    return (vdouble)((larger & (vlong)a) | (~larger & (vlong)b));
}

static inline double dsum(vdouble a) {
    double total = 0;
    for (int i = 0; i < DLANES; i++) total += a[i];
    return total;
}

static inline float vtotal(vfloat a) {
#if defined(__AVX512F__)
    return _mm512_reduce_add_ps(a);
#else
    float __attribute__((vector_size(16))) sum = {a[0], a[1], a[2], a[3]};
    for (int i = 4; i < LANES; i += 4) sum += (__typeof__(sum)){a[i], a[i + 1], a[i + 2], a[i + 3]};
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
#endif
}

/* exp(x) for x <= 0, to 1e-14; zero below -700. */
static inline vdouble dexp(vdouble x) {
    const double rounder = 0x1.8p52;
    vlong in_range = (vlong)(x > -700.0);
    x = (vdouble)(in_range & (vlong)x);
    vdouble shifted = x * 1.4426950408889634 + rounder, power = shifted - rounder;
    vdouble rest = x - power * 0.6931471803691238 - power * 1.9082149292705877e-10;
    vdouble series = dsplat(1.0 / 39916800);
    double coefficient = 1.0 / 39916800;
    for (int k = 11; k > 0; k--) series = series * rest + (coefficient *= k);
    return (vdouble)(in_range & ((vlong)series + ((vlong)shifted << 52)));
}

#endif
