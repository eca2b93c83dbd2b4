/* lattice/boundary/boundary_cpu.h: the CPU steps the cells at walls row by row, within the bulk's march. What streams
 * to them is then still in its cache, with its noise, and need not be worked out again. */
#pragma once

#include "core/device/simd.h"
#include "lattice/boundary/boundary.h"

/* For each direction, the populations that reach the cells of a row from `first_x` on, with their noise. */
typedef struct {
    const real *along[DIRECTIONS];
    int first_x;
} row_arrivals;

CAROM_INLINE bool is_noisy_step(bool half, const carom_lbm_step_args *step) {
    return !half && step->noise.amplitude > 0;
}

/* As WITH_VISCOSITY, for a step. */
#define WITH_COLLISION(d, half, step, function, ...)                                     \
    (!(half) && (step)->is_incremental                                                   \
         ? WITH_VISCOSITY(d, half, true, (step)->collision.model, function, __VA_ARGS__) \
         : WITH_VISCOSITY(d, half, false, (step)->collision.model, function, __VA_ARGS__))

/* Steps the listed cells from `first` up to `end`, which lie in that row, and adds to `sum` what their walls let in. */
void SIMD_NAME(carom_boundary_cpu)(const carom_lbm_step_args *step, const carom_boundaries *boundaries, int first,
                                   int end, const row_arrivals *arrivals, mass_counts *sum);
