/* integrators/methods/barostat.h: a box that changes, as the scene says or under a piston.
 * Positions are fractions of the box, so only a factor on each axis changes on the device. When that leaves the range
 * for which the lists were made, the clock pauses, and the host makes them anew for the box as it is. */
#pragma once

#include "core/particles/step_control.h"
#include "core/periodic.h"
#include "integrators/methods/thermostat.h"

enum { AXIS_AT_REST = -1 };

typedef struct {
    bool has_piston, follows_setpoints;
    int group[3]; /* axes with the same number move together */
    double tau, dt;
    double decay;         /* of the piston's speed in a step */
    double volume;        /* of the box that the lists were made for */
    double tail_pressure; /* times the square of the volume */
    double virial_unit;   /* of the sums */
    double min_stretch;   /* and its inverse is the most */
    bool is_thermal;      /* the piston is held at the set point's temperature */
} carom_barostat;

/* The state. */
typedef struct {
    double stretch[3];
    double rate[3]; /* of the logarithm of each side */
    double mass;    /* of the piston, for each axis; 0 until its first step */
    vec3 midway;    /* the stretch half way through this step's drift */
    vec3 per_midway;
    vec3 damping; /* a factor, less 1, on the velocities before that drift and again after it */
} carom_cell_state;

/* Per axis: twice the kinetic energy, about the centre of mass where that keeps its velocity, and the virial. */
typedef struct {
    double kinetic[3], virial[3];
} piston_sums;

/* Martyna, Tobias and Klein, J. Chem. Phys. 101, 4177, with friction and noise on the piston, which make it sample the
 * volume whatever the system (Quigley and Probert, J. Chem. Phys. 120, 11432). */
CAROM_INLINE void piston_kick(const carom_barostat *b, const carom_thermostat *t, const carom_setpoint *setpoint,
                              int64_t step, const piston_sums *sums, carom_cell_state *cell) {
    const double volume = b->volume * setpoint->volume_share * cell->stretch[0] * cell->stretch[1] * cell->stretch[2];
    const double kinetic = sums->kinetic[0] + sums->kinetic[1] + sums->kinetic[2], d = t->dimensions;
    const double temperature = b->is_thermal ? setpoint->temperature : 0;
    if (cell->mass == 0)
        cell->mass = b->tau * b->tau *
                     fmax(fmax((t->degrees / d + 1) * temperature, kinetic / d), fabs(setpoint->pressure) * volume);
    if (cell->mass == 0) return;
    const double common =
        b->tail_pressure / volume - setpoint->pressure * volume + (t->degrees > 0 ? kinetic / t->degrees : 0);
    const double decay = b->decay;
    carom_random stream = random_stream(t->seed, RANDOM_PISTON, step, 0);
    const dvec noise = dvec_of_vec3(random_normal_vector(&stream, 3));
    for (int axis = 0; axis < 3; axis++) {
        if (b->group[axis] == AXIS_AT_REST) continue;
        if (axis > 0 && b->group[axis] == b->group[axis - 1]) {
            cell->rate[axis] = cell->rate[axis - 1];
            continue;
        }
        double push = 0, mass = 0;
        for (int k = 0; k < 3; k++)
            if (b->group[k] == b->group[axis]) {
                push += sums->kinetic[k] + sums->virial[k] + common;
                mass += cell->mass;
            }
        const double half_kick = b->dt / 2 * push / mass, spread = sqrt((1 - decay * decay) * temperature / mass);
        cell->rate[axis] =
            (cell->rate[axis] + half_kick) * decay + spread * dvec_along(noise, b->group[axis]) + half_kick;
    }
}

/* The friction that the piston puts on every degree of freedom. */
CAROM_INLINE double cell_shared_rate(const carom_cell_state *cell, const carom_thermostat *t) {
    return t->degrees > 0 ? (cell->rate[0] + cell->rate[1] + cell->rate[2]) / t->degrees : 0;
}

/* Takes the box through the step that is about to be drifted. */
CAROM_INLINE void cell_advance(const carom_barostat *b, const carom_thermostat *t, const carom_setpoint *setpoint,
                               carom_clock *clock, int64_t step, carom_cell_state *cell) {
    const double shared = cell_shared_rate(cell, t);
    double midway[3], damping[3];
    for (int k = 0; k < 3; k++) {
        const bool is_given = b->follows_setpoints && (!b->has_piston || b->group[k] == AXIS_AT_REST);
        const double next = is_given ? setpoint->stretch[k] : cell->stretch[k] * step_exp(cell->rate[k] * b->dt);
        midway[k] = sqrt(cell->stretch[k] * next);
        damping[k] = step_expm1(-(cell->rate[k] + shared) * b->dt / 2);
        cell->stretch[k] = next;
        if (!(next >= b->min_stretch && next * b->min_stretch <= 1)) clock_stamp(&clock->paused_at, step + 1);
    }
    cell->midway = vec3_from(midway, 1);
    cell->per_midway = vec3_of(1 / cell->midway.x, 1 / cell->midway.y, 1 / cell->midway.z);
    cell->damping = vec3_from(damping, 1);
}
