/* grid/runtime/wave_function.h: what the two energies do to a wave function, in the space where each is diagonal. */
#pragma once

#include "grid/runtime/example_potential.h"
#include "grid/runtime/job.h"

enum { FUNCTIONS = SLOTS / 2 };

typedef struct __attribute__((aligned(2 * sizeof(scalar)))) {
    scalar real, imaginary;
} complex_cell;

typedef struct {
    size_t row; /* the index of its first cell */
    int at[3];
} piece;

CAROM_INLINE number coordinate_of(piece p, int axis) {
    number at = N(p.at[axis]);
    for (int lane = 1; lane < LANES && axis == 0; lane++) LANE(at, lane) += (scalar)lane;
    return at;
}

/* From the middle of the box. */
CAROM_INLINE number offset_of(const carom_grid_job *grid, piece p, int axis) {
    return (coordinate_of(p, axis) - (scalar)(grid->size[axis] - 1) / 2) * (scalar)grid->spacing;
}

/* In the order of a transform. */
CAROM_INLINE number wavenumber_of(const carom_split_job *job, piece p, int axis) {
    const number at = coordinate_of(p, axis);
    const scalar size = (scalar)job->grid.size[axis];
    return pick(2 * at < size, at, at - size) * (scalar)job->wavenumbers[axis];
}

/* In a turning frame the energy is p^2 / 2m - Omega (x p_y - y p_x). Each part of that angular momentum is diagonal
 * after a transform along the axis of its momentum alone (Bao and Wang, J. Comput. Phys. 217, 612, 2006). */
CAROM_INLINE number turning_of(const carom_grid_job *grid, piece p, int axis, number wavenumber) {
    return DIMENSIONS > 1 && axis < 2 ? (axis == 0 ? -wavenumber : wavenumber) * offset_of(grid, p, !axis) : N(0);
}

CAROM_INLINE void find_potentials(const carom_split_job *job, piece p, const number *y, number frequencies[FUNCTIONS]) {
    const carom_grid_job *grid = &job->grid;
    const scalar t[2] = {(scalar)(grid->start + grid->since), (scalar)grid->since};
    number place[3];
    UNROLLED
    for (int axis = 0; axis < DIMENSIONS; axis++) place[axis] = (scalar)job->middle[axis] + offset_of(grid, p, axis);
    potentials(y, place, t, CONSTANTS_OF(grid), frequencies);
}

/* Lets a frequency act for a time. */
CAROM_INLINE void evolve(number frequency, double time, double scale, number *real_part, number *imaginary_part) {
    number cosine, sine;
#if IS_IMAGINARY
    sine = N(0);
    cosine = number_exp(frequency * (scalar)-time);
#elif defined(__CUDACC__)
    SCALAR_FUNCTION(sincospi)(frequency * (scalar)(time * (-1 / CAROM_PI)), &sine, &cosine);
#else
    cosine = number_cos(frequency * (scalar)-time);
    sine = number_sin(frequency * (scalar)-time);
#endif
    const number a = *real_part * (scalar)scale, b = *imaginary_part * (scalar)scale;
    *real_part = number_fma(a, cosine, -b * sine);
    *imaginary_part = number_fma(a, sine, b * cosine);
}
