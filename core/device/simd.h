/* core/device/simd.h: what the CPU's kernels need beyond plain loops. A file that uses the vector functions is compiled
 * twice, for the baseline instruction set and for AVX2, and names what it exports through SIMD_NAME. */
#pragma once

#include "core/device/device.h"
#include "core/particles/coordinates.h"

#include <string.h>

#ifdef CAROM_AVX2_VARIANT
#define SIMD_NAME(name) name##_avx2
#else
#define SIMD_NAME(name) name##_baseline
#endif

enum { LANES = 8 };
/* Threads take particles in chunks of this many. Sums are made chunk by chunk, so they do not depend on the threads. */
enum { CHUNK = 128 };

static inline int chunks_of(int particles) { return (particles + CHUNK - 1) / CHUNK; }

static inline int chunk_end(int chunk, int particles) {
    return particles - chunk * CHUNK < CHUNK ? particles : (chunk + 1) * CHUNK;
}

static inline int threads_for(const carom_device *dev, int particles) {
    int useful = particles / (2 * CHUNK) + 1;
    return dev->threads < useful ? dev->threads : useful;
}

typedef struct __attribute__((aligned(32))) {
    coord x[LANES], y[LANES], z[LANES], tag[LANES];
} pos_lanes;

CAROM_INLINE carom_pos_type lanes_pos(const pos_lanes *lanes, int lane) {
    return (carom_pos_type){lanes->x[lane], lanes->y[lane], lanes->z[lane], lanes->tag[lane]};
}

/* lanes_gather_quartets takes four numbers from each of the records `at`, which are `stride` bytes apart, and makes of
 * them four rows of LANES. lanes_store_quartets turns such rows back into records, one after another. */
#if defined(__AVX2__) && !defined(CAROM_DOUBLE)
#include <immintrin.h>

CAROM_INLINE __m256i load_two_quartets(const char *low, const char *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

/* Within each half. */
CAROM_INLINE void transpose_quartets(__m256i to[4], __m256i a, __m256i b, __m256i c, __m256i d) {
    __m256i ab_xy = _mm256_unpacklo_epi32(a, b), cd_xy = _mm256_unpacklo_epi32(c, d);
    __m256i ab_zt = _mm256_unpackhi_epi32(a, b), cd_zt = _mm256_unpackhi_epi32(c, d);
    _mm256_storeu_si256(to, _mm256_unpacklo_epi64(ab_xy, cd_xy));
    _mm256_storeu_si256(to + 1, _mm256_unpackhi_epi64(ab_xy, cd_xy));
    _mm256_storeu_si256(to + 2, _mm256_unpacklo_epi64(ab_zt, cd_zt));
    _mm256_storeu_si256(to + 3, _mm256_unpackhi_epi64(ab_zt, cd_zt));
}

/* Whole quartets and a transpose: several times as fast as the gather instruction. */
CAROM_INLINE void lanes_gather_quartets(void *lanes, const void *records, size_t stride, const int *at) {
    const char *from = records;
    const uint32_t *j = (const uint32_t *)at;
    __m256i a = load_two_quartets(from + j[0] * stride, from + j[4] * stride);
    __m256i b = load_two_quartets(from + j[1] * stride, from + j[5] * stride);
    __m256i c = load_two_quartets(from + j[2] * stride, from + j[6] * stride);
    __m256i d = load_two_quartets(from + j[3] * stride, from + j[7] * stride);
    transpose_quartets(lanes, a, b, c, d);
}

CAROM_INLINE void lanes_store_quartets(void *records, const void *lanes) {
    const __m256i *rows = lanes;
    __m256i pairs[4];
    transpose_quartets(pairs, rows[0], rows[1], rows[2], rows[3]);
    for (int k = 0; k < 4; k++) _mm256_storeu2_m128i((__m128i *)records + k + 4, (__m128i *)records + k, pairs[k]);
}

/* One store, since a vector that is loaded from several recent stores waits for them all to reach the cache. */
CAROM_INLINE void lanes_gather_scaled(real *lanes, const double *values, const int *at, double scale) {
    const __m256d factor = _mm256_set1_pd(scale);
    const __m256d low = _mm256_setr_pd(values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
    const __m256d high = _mm256_setr_pd(values[at[4]], values[at[5]], values[at[6]], values[at[7]]);
    _mm256_storeu_ps(lanes, _mm256_setr_m128(_mm256_cvtpd_ps(_mm256_mul_pd(low, factor)),
                                             _mm256_cvtpd_ps(_mm256_mul_pd(high, factor))));
}

/* Entry m lists the set bits of m, a byte each. */
#define SET_BIT(m, bit) (((m) >> (bit) & 1) * ((uint64_t)(bit) << 8 * __builtin_popcount((m) & ((1 << (bit)) - 1))))
#define SET_BITS(m) \
    (SET_BIT(m, 1) | SET_BIT(m, 2) | SET_BIT(m, 3) | SET_BIT(m, 4) | SET_BIT(m, 5) | SET_BIT(m, 6) | SET_BIT(m, 7))
#define SET_BITS_4(m) SET_BITS(m), SET_BITS((m) + 1), SET_BITS((m) + 2), SET_BITS((m) + 3)
#define SET_BITS_16(m) SET_BITS_4(m), SET_BITS_4((m) + 4), SET_BITS_4((m) + 8), SET_BITS_4((m) + 12)
#define SET_BITS_64(m) SET_BITS_16(m), SET_BITS_16((m) + 16), SET_BITS_16((m) + 32), SET_BITS_16((m) + 48)
static const uint64_t SET_BITS_OF[256] = {SET_BITS_64(0), SET_BITS_64(64), SET_BITS_64(128), SET_BITS_64(192)};

/* Packs the values whose `keep` is -1 (not 0) into `out`, and returns how many. It may write all LANES places. */
CAROM_INLINE int lanes_pack(int *out, const int *values, const int *keep) {
    unsigned mask = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_loadu_si256((const __m256i *)keep)));
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&SET_BITS_OF[mask]));
    _mm256_storeu_si256((__m256i *)out,
                        _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)values), order));
    return __builtin_popcount(mask);
}

#else

CAROM_INLINE void lanes_gather_quartets(void *lanes, const void *records, size_t stride, const int *at) {
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t k = 0; k < 4; k++)
            memcpy((real *)lanes + k * LANES + lane,
                   (const char *)records + (size_t)at[lane] * stride + k * sizeof(real), sizeof(real));
}

CAROM_INLINE void lanes_store_quartets(void *records, const void *lanes) {
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t k = 0; k < 4; k++)
            memcpy((real *)records + 4 * lane + k, (const real *)lanes + k * LANES + lane, sizeof(real));
}

CAROM_INLINE void lanes_gather_scaled(real *lanes, const double *values, const int *at, double scale) {
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = (real)(values[at[lane]] * scale);
}

CAROM_INLINE int lanes_pack(int *out, const int *values, const int *keep) {
    int count = 0;
    for (int lane = 0; lane < LANES; lane++) {
        out[count] = values[lane];
        count -= keep[lane];
    }
    return count;
}

#endif

CAROM_INLINE void lanes_gather(pos_lanes *lanes, const carom_pos_type *sites, const int *at) {
    lanes_gather_quartets(lanes, sites, sizeof *sites, at);
}

typedef struct __attribute__((aligned(32))) {
    real x[LANES], y[LANES], z[LANES];
    coord mark[LANES];
} vector_lanes;

/* For motions and springs, which are laid out alike. */
CAROM_INLINE void gather_vectors(vector_lanes *lanes, const void *from, const int *at) {
    lanes_gather_quartets(lanes, from, sizeof(carom_vel4), at);
}

CAROM_INLINE vec3 lanes_vector(const vector_lanes *l, int lane, real scale) {
    return vec3_of(l->x[lane] * scale, l->y[lane] * scale, l->z[lane] * scale);
}

CAROM_INLINE void lanes_put(vector_lanes *l, int lane, vec3 v) {
    l->x[lane] = v.x;
    l->y[lane] = v.y;
    l->z[lane] = v.z;
}
