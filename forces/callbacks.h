/* forces/callbacks.h: the forces that a program's own functions give. They are called on the host before each sum. */
#pragma once

#include "forces/force_sum.h"

typedef struct {
    /* Fills the loads for the present positions. After a failure it returns false, and leaves the last ones. NULL if
     * there are no functions. */
    bool (*call)(void *context);
    void *context;
    double cutoff;   /* the longest of the pairs that they read */
    bool is_outside; /* one does not conserve momentum */
} carom_callback_set;

/* What each particle gets of the totals, in the scene's units. */
typedef struct {
    double energy, virial[6];
} carom_callback_shares;

typedef struct {
    bool is_used;
    carom_callback_shares *shares;
    double *forces; /* a number for each dimension, by row */
    int *rows;      /* by id; NULL if none can be absorbed, so that the ids are the rows */
    int dimensions;
    double per_force, per_energy;
} carom_callbacks;

static inline bool callbacks_act(const carom_callbacks *f) { return f->is_used; }

CAROM_INLINE void sum_callbacks(const carom_callbacks *f, carom_force_target *on) {
    if (on->is_absorbed) return;
    const uint32_t id = on->now->particles.id[on->i];
    const double *force = f->forces + (size_t)f->dimensions * (f->rows ? (size_t)f->rows[id] : id);
    carom_force_sum *net = on->net;
    net->force = vec3_of_dvec(dvec_scale(dvec_of(force[0], force[1], f->dimensions == 3 ? force[2] : 0), f->per_force));
    net->energy = (real)(2 * f->per_energy * f->shares->energy);
    for (int k = 0; k < 6; k++) net->virial[k] = (real)(2 * f->per_energy * f->shares->virial[k]);
}
