/* lattice/increment.h: the step of a flow in `float` that changes by less than rounding.
 *
 * The plain step sums whole populations, and so rounds a cell's mass and momentum by the same amount at every step once
 * the flow has nearly settled. That acts as a force, which viscosity must then carry: the flow stalls short of its
 * steady state. This step sums the differences between what arrives and what the cell sent. Those are exact, or nearly,
 * so only their sum is rounded, and that at random and without bias. It expands each cell twice, and is slower. */
#pragma once

#include "lattice/step.h"

/* Makes what has arrived the gain over what the cell sent. */
CAROM_INLINE void subtract_sent(int d, const real sent[DIRECTIONS], real arrived[DIRECTIONS]) {
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) arrived[i] -= sent[i];
}

/* The same for a cell that is stored at `from`, whose moments it also gives. */
CAROM_INLINE void subtract_own(int d, const char *from, real before[MOMENTS], real arrived[DIRECTIONS]) {
    real sent[DIRECTIONS];
    load_cell(d, false, from, before);
    expand(d, 1, before, sent);
    subtract_sent(d, sent, arrived);
}

CAROM_INLINE real add_without_bias(real value, real gain, float dither) {
    const float last_place = float_of_bits(bits_of_float((float)value) & 0x7f800000U) * (float)REAL_EPSILON;
    return value + (gain + (real)(dither * last_place));
}

/* As finish_cell, for a cell whose moments were `before`, and gain those in `m`. */
CAROM_INLINE bool finish_increment(int d, carom_viscosity_model model, carom_collision rule, carom_step_drive drive,
                                   carom_cell at, const real before[MOMENTS], real m[MOMENTS], char *to) {
    const float dither = dither_of(drive.dither_key, at);
    const real mass = m[RHO];
    const vec3 momentum = vec3_add_scaled(momentum_of(d, m), drive.acceleration, 1);
    UNROLLED
    for (int k = 0; k < moments_in(d); k++) m[k] += before[k];
    rule.unit = 1;
    const bool is_sound = collide(d, model, rule, drive.acceleration, m);
    m[RHO] = add_without_bias(before[RHO], mass, dither);
    UNROLLED
    for (int axis = 0; axis < d; axis++)
        m[momentum_along(axis)] = add_without_bias(before[momentum_along(axis)], vec3_along(momentum, axis), dither);
    store_cell(d, false, to, m, 0);
    return is_sound;
}
