/* integrators/fire.h: minimising the energy by FIRE (Bitzek et al., Phys. Rev. Lett. 97, 170201).
 * Every particle has a mass of 1 in the kernels' units, and the step finds its own length. */
#pragma once

#include "core/portable.h"

/* No particle moves further in a step, in the kernels' unit of length. */
#define FIRE_LONGEST_MOVE 0.05

/* The state; a zeroed one is a valid start. */
typedef struct {
    double dt, longest_dt, mixing;
    double least_force2; /* since the particles were last stopped */
    int64_t downhill;    /* steps since then */
    real keep, steer;    /* the next velocity is the first times this one, plus the second times the force */
} carom_fire;

typedef struct {
    double power, velocity2, force2;
    double unsettled; /* the particles whose force is above the tolerance */
} fire_sums;

CAROM_INLINE void fire_update(carom_fire *f, fire_sums sums) {
    enum { PATIENCE = 5 };
    const double first_mixing = 0.1;
    if (f->dt == 0) f->dt = 0.01, f->longest_dt = 1e12;
    if (sums.power > 0) {
        f->least_force2 = fmin(f->least_force2, sums.force2), f->longest_dt *= 1.002;
        if (++f->downhill > PATIENCE) f->dt = fmin(fmin(1.1 * f->dt, f->longest_dt), 1e12), f->mixing *= 0.99;
        f->keep = (real)(1 - f->mixing), f->steer = (real)(f->mixing * sqrt(sums.velocity2 / sums.force2) + f->dt);
    } else {
        /* Passing the bottom leaves the forces small. If they have grown, the step was too long to be stable. */
        if (sums.velocity2 > 0 && sums.force2 > 4 * f->least_force2) f->longest_dt = 0.8 * f->dt;
        if (sums.velocity2 > 0) f->dt = fmax(f->dt / 2, 1e-15);
        f->mixing = first_mixing, f->downhill = 0, f->least_force2 = sums.force2;
        f->keep = 0, f->steer = (real)f->dt;
    }
    if (sums.unsettled == 0) f->keep = f->steer = 0;
}
