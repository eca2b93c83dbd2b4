/* core/random.h: Philox4x32-10 (Salmon et al., SC11), from cuRAND on the GPU and Random123 on the host; they give the
 * same bits. A draw is a pure function of seed, purpose, step, id and its number, so no order of work can change it. */
#pragma once

#include "core/portable.h"

#ifdef __CUDACC__
#include <curand_philox4x32_x.h>
#else
#include <Random123/philox.h>
#endif

/* The values are part of every seeded result: append only. */
typedef enum {
    RANDOM_POSITION,
    RANDOM_TYPE,
    RANDOM_DIAMETER,
    RANDOM_VELOCITY,
    RANDOM_REDRAWN_VELOCITY,
    RANDOM_LANGEVIN,
    RANDOM_BUSSI,
    RANDOM_WAIT,
    RANDOM_REBOUND,
    RANDOM_DPD,
    RANDOM_BROWNIAN,
    RANDOM_PISTON,
    RANDOM_FLUID,
    RANDOM_DRAG,
    RANDOM_TRACER,
    RANDOM_SPHERE,
    RANDOM_FORMULA,
    RANDOM_FORCE,
    RANDOM_GRID,
    RANDOM_PHOTON,
    RANDOM_BODY,
    RANDOM_ORIENTATION,
    RANDOM_TURN,
} carom_purpose;

typedef struct {
    uint32_t counter[4], key[2];
} carom_random;

typedef struct {
    uint32_t word[4];
} random_bits;

CAROM_INLINE carom_random random_stream(uint64_t seed, carom_purpose purpose, int64_t step, uint32_t id) {
    carom_random stream = {.counter = {id, (uint32_t)purpose << 24, (uint32_t)step, (uint32_t)((uint64_t)step >> 32)},
                           .key = {(uint32_t)seed, (uint32_t)(seed >> 32)}};
    return stream;
}

/* The same for either order of the two ids. It holds one draw, as the step's high bits take the place of the count. */
CAROM_INLINE carom_random random_pair_stream(uint64_t seed, carom_purpose purpose, int64_t step, uint32_t id,
                                             uint32_t other) {
    carom_random stream = random_stream(seed, purpose, step, id < other ? id : other);
    stream.counter[1] |= stream.counter[3];
    stream.counter[3] = id < other ? other : id;
    return stream;
}

/* A stream holds 2^24 draws. */
CAROM_INLINE random_bits random_draw(carom_random *stream) {
    const uint32_t *c = stream->counter, *k = stream->key;
#ifdef __CUDACC__
    uint4 out = curand_Philox4x32_10(make_uint4(c[0], c[1], c[2], c[3]), make_uint2(k[0], k[1]));
    random_bits bits = {.word = {out.x, out.y, out.z, out.w}};
#else
    philox4x32_ctr_t out =
        philox4x32(((philox4x32_ctr_t){{c[0], c[1], c[2], c[3]}}), ((philox4x32_key_t){{k[0], k[1]}}));
    random_bits bits = {.word = {out.v[0], out.v[1], out.v[2], out.v[3]}};
#endif
    stream->counter[1]++;
    return bits;
}

/* In (0, 1), both ends left out. */
CAROM_INLINE double random_uniform(uint32_t word) { return (word + 0.5) * 0x1p-32; }

/* Box-Muller: two standard normal numbers from two words. */
CAROM_INLINE void random_normal_pair(uint32_t first, uint32_t second, real *a, real *b) {
    real radius = real_sqrt(-2 * REAL_FUNCTION(log)(((real)first + (real)0.5) * (real)0x1p-32));
    real angle = (real)(int32_t)second * (real)(CAROM_PI * 0x1p-31);
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
    /* Within (-pi, pi) the hardware's forms are good to 4e-7. */
    *a = radius * __cosf(angle);
    *b = radius * __sinf(angle);
#else
    *a = radius * REAL_FUNCTION(cos)(angle);
    *b = radius * REAL_FUNCTION(sin)(angle);
#endif
}

CAROM_INLINE vec3 random_normal_vector(carom_random *stream, int dimensions) {
    random_bits bits = random_draw(stream);
    vec3 v = {0, 0, 0};
    real spare;
    random_normal_pair(bits.word[0], bits.word[1], &v.x, &v.y);
    if (dimensions == 3) random_normal_pair(bits.word[2], bits.word[3], &v.z, &spare);
    return v;
}

/* The sum of the squares of `degrees` standard normal numbers, by Marsaglia and Tsang, ACM TOMS 26, 363 (2000). */
CAROM_INLINE double random_chi_squared(carom_random *stream, double degrees) {
    if (degrees < 2) {
        double x = random_normal_vector(stream, 2).x;
        return degrees * x * x;
    }
    const double d = degrees / 2 - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        random_bits bits = random_draw(stream);
        real normal, spare;
        random_normal_pair(bits.word[0], bits.word[1], &normal, &spare);
        double x = normal, root = 1 + c * x, v = root * root * root;
        if (v > 0 && log(random_uniform(bits.word[2])) < x * x / 2 + d * (1 - v + log(v))) return 2 * d * v;
    }
}
