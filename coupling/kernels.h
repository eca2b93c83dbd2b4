/* coupling/kernels.h: what the kernels that couple particles to a fluid read. Every pointer is to device memory. */
#pragma once

#include "coupling/interpolate.h"
#include "integrators/solvent.h"

typedef enum { COUPLING_TRACER, COUPLING_POINT, COUPLING_RESOLVED } carom_coupling_method;

/* A point's share in one of the cells around it. Those whose cells have the same low bits form a chain. */
typedef struct CAROM_ALIGNED {
    uint64_t cell; /* its index */
    real weight;   /* if 0, it is in no chain */
    int next;      /* one more than its place; 0 at the end */
} carom_deposit;

/* What an observation adds to the fluid's own totals, in the scene's units. */
enum { OWED_MOMENTUM, OWED_MASS = 3, OWED_ENERGY, OWED_SUMS };

typedef struct {
    carom_coupling_method method;
    carom_solvent_call call;
    carom_substep at;
    carom_interpolator interpolator;
    carom_fluid_state later; /* at the end of the fluid's step; for tracers */
    uint64_t seed;
    int substeps;
    /* In the scene's units. */
    double spacing, dt, velocity_unit, cell_mass;
    double diffusivity;
    real thermal_speed;           /* of a cell */
    double per_force, per_torque; /* to the units of the particles' kernels */
    real viscosity;               /* in cells and steps */
    int observed_halves;
    real friction;    /* the drag times the particles' step, over the mass of a cell */
    const int *order; /* in which to take the particles, or NULL */
    int *claims;      /* for each cell, the sphere that it belongs to; 0 between steps */
    int index_bits;   /* the low ones of a sphere's claim */
    carom_deposit *deposits;
    carom_vel4 *impulses;    /* of the points on the fluid, in cells and steps */
    int *chains, chain_mask; /* their first deposits, as `next` names them; paying empties them */
    /* Among ranks, what points give the halos below and above, and then what the neighbours have given theirs. */
    vec3 *spills;
    int halo;
    size_t halo_cells;
    double *partials, *owed;
} carom_coupling_args;

CAROM_BEGIN_C
void carom_coupling_kernel_cpu(carom_device *dev, const carom_coupling_args *x, const carom_md_step *c);
void carom_coupling_kernel_gpu(carom_device *dev, const carom_coupling_args *x, const carom_md_step *c);
/* Adds what the neighbour on one side has spilt to the cells. */
void carom_take_spills_cpu(carom_device *dev, const carom_coupling_args *x, int side);
void carom_take_spills_gpu(carom_device *dev, const carom_coupling_args *x, int side);
CAROM_END_C

CAROM_INLINE int particle_in_turn(const carom_coupling_args *x, int turn) { return x->order ? x->order[turn] : turn; }

CAROM_INLINE dvec particle_point(const carom_coupling_args *x, step_particle particle) {
    return pos_point(&x->interpolator.pbc, particle.pos, particle.vel.fine);
}

CAROM_INLINE void add_force(const carom_coupling_args *x, const carom_md_step *c, int i, dvec force) {
    const vec3 more = vec3_of_dvec(dvec_scale(force, x->per_force));
    c->kicks[i] = vel4_of(vec3_add_scaled(vel4_xyz(c->kicks[i]), more, 1), 0);
}

/* At the step itself, by the forces that have been summed. */
CAROM_INLINE vec3 present_velocity(const carom_coupling_args *x, const carom_md_step *c, int i,
                                   step_particle particle) {
    return step_close(c, FORM_GENERAL, x->at.tick, i, particle, vel4_xyz(c->kicks[i]));
}

CAROM_INLINE void add_velocity(carom_vel4 *vel, dvec change) {
    *vel = vel4_of(vec3_add_scaled(vel4_xyz(*vel), vec3_of_dvec(change), 1), vel->fine);
}

CAROM_INLINE void owe_momentum(double owed[OWED_SUMS], dvec momentum) {
    owed[OWED_MOMENTUM] += momentum.x;
    owed[OWED_MOMENTUM + 1] += momentum.y;
    owed[OWED_MOMENTUM + 2] += momentum.z;
}

CAROM_INLINE float exchange_dither(const carom_coupling_args *x, carom_cell at) {
    return dither_of((uint32_t)x->at.tick * 0x2545f491U + 0x7f4a7c15U, at);
}
