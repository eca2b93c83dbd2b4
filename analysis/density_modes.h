/* analysis/density_modes.h: the sum of exp(i q . r) over the particles of a type, for many wave vectors.
 * A phase is a wrapping sum of whole waves times 32-bit fractions of the box, so it is exact at any q and in any tilt.
 * Its cosine and sine are rounded to MODE_BITS and added as integers, so the order of the particles cannot matter. */
#pragma once

#include "analysis/wave_vectors.h"
#include "core/device/device.h"
#include "core/particles/types.h"
#include "engine/particle_view.h"

#include <string.h>

/* The sum of a tile fits 32 bits. */
enum { MODE_BITS = 22, MODE_TILE = 256 };

typedef struct CAROM_ALIGNED {
    uint32_t x, y, z;
} carom_turns;

typedef struct {
    carom_particle_view particles;
    int type, vector_count;
    const carom_wave_vector *vectors;
    carom_turns *sites; /* room for all the particles; those of the type come first, in any order */
    int *site_count;    /* these two are 0 at first */
    int64_t *sums;      /* the real and the imaginary part for each vector */
} carom_density_modes;

CAROM_BEGIN_C
void carom_density_modes_sum(carom_device *dev, const carom_density_modes *m);
void carom_density_modes_sum_gpu(carom_device *dev, const carom_density_modes *m);
CAROM_END_C

CAROM_INLINE uint32_t turns_of(double fraction) { return (uint32_t)llrint(fraction * 0x1p32); }

CAROM_INLINE void modes_place(const carom_density_modes *m, int i) {
    const carom_particle_sample seen = particle_view_sample(&m->particles, (size_t)i);
    if (seen.is_absorbed || !type_is_among(m->type, seen.type)) return;
    const dvec f = dmatrix_apply(m->particles.pbc.to_edges, dvec_sub(seen.position, m->particles.origin));
    const carom_turns site = {turns_of(f.x), turns_of(f.y), turns_of(f.z)};
    m->sites[atomic_increment(m->site_count)] = site;
}

#ifdef __CUDACC__
/* One instruction each, and good to 2^-21 within half a turn of 0. */
CAROM_INLINE float cosine_of_turn(uint32_t phase) {
    return __cosf((float)(int32_t)phase * (float)(CAROM_PI * 0x1p-31));
}
CAROM_INLINE float sine_of_turn(uint32_t phase) { return __sinf((float)(int32_t)phase * (float)(CAROM_PI * 0x1p-31)); }
#else
/* As the sine of an angle within a quarter turn, whose series is good to 6e-8. Unlike cosf, it fills vector lanes. */
CAROM_INLINE float cosine_of_turn(uint32_t phase) {
    const float x = (0x1p30F - fabsf((float)(int32_t)phase)) * (float)(CAROM_PI * 0x1p-31), s = x * x;
    return x +
           x * s * (-1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040 + s * (1.0F / 362880 + s * (-1 / 39916800.0F)))));
}
CAROM_INLINE float sine_of_turn(uint32_t phase) { return cosine_of_turn(phase - (1U << 30)); }
#endif

/* Floats from 2 to 4 lie 2^-22 apart, so adding 3 rounds to fixed point, and spares a slow conversion. */
CAROM_INLINE int32_t mode_counts(float value) {
    const float shifted = value + 3;
    int32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return bits - 0x40400000;
}

/* For at most MODE_TILE sites. */
CAROM_INLINE void modes_add_tile(carom_wave_vector q, const uint32_t *x, const uint32_t *y, const uint32_t *z,
                                 int count, int64_t sums[2]) {
    int32_t cosines = 0, sines = 0;
#ifdef __CUDACC__
#pragma unroll 8
#endif
    for (int k = 0; k < count; k++) {
        const uint32_t phase = (uint32_t)q.waves[0] * x[k] + (uint32_t)q.waves[1] * y[k] + (uint32_t)q.waves[2] * z[k];
        cosines += mode_counts(cosine_of_turn(phase));
        sines += mode_counts(sine_of_turn(phase));
    }
    sums[0] += cosines;
    sums[1] += sines;
}

/* A tile's coordinates lie apart, so that several are loaded at once. */
typedef struct CAROM_ALIGNED {
    uint32_t x[MODE_TILE], y[MODE_TILE], z[MODE_TILE];
} carom_mode_tile;

CAROM_INLINE void mode_tile_set(carom_mode_tile *tile, int k, carom_turns site) {
    tile->x[k] = site.x;
    tile->y[k] = site.y;
    tile->z[k] = site.z;
}
