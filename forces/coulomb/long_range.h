/* forces/coulomb/long_range.h: adding the long-range part of the Coulomb sum, which passes of its own have worked out
 * (forces/coulomb/ewald.h), to a particle's load. */
#pragma once

#include "forces/force_sum.h"
#include "forces/pair/coulomb.h"

typedef struct {
    bool acts;
} carom_long_range_set;

typedef struct CAROM_ALIGNED {
    vec3 force;
    real energy;
} carom_long_range_load;

/* Over all particles: the force, the squares of the charges, and twice the virial. */
enum { TOTAL_FORCE = 0, TOTAL_CHARGE2 = 3, TOTAL_VIRIAL, LONG_RANGE_TOTALS = TOTAL_VIRIAL + 6 };

typedef struct {
    bool is_used;
    carom_coulomb_term term;
    const carom_long_range_load *loads;
    const double *totals;
} carom_long_ranges;

static inline bool long_ranges_act(const carom_long_ranges *f) { return f->is_used; }

/* The mesh's errors leave a net force, which is taken back so that momentum is conserved. That and the virial are
 * shared by the squares of the charges. */
CAROM_INLINE void add_long_range(const carom_long_ranges *f, carom_force_target *on) {
    if (!f->is_used || on->is_absorbed) return;
    const real charge = coulomb_charge(&f->term, &on->now->particles, on->i);
    if (charge == 0) return;
    const real share = charge * charge / (real)f->totals[TOTAL_CHARGE2];
    const carom_long_range_load load = f->loads[on->i];
    carom_force_sum *net = on->net;
    net->force =
        vec3_add_scaled(net->force, vec3_add_scaled(load.force, vec3_from(f->totals + TOTAL_FORCE, 1), -share), 1);
    if (!on->measures) return;
    net->energy += load.energy;
    for (int k = 0; k < 6; k++) net->virial[k] += share * (real)f->totals[TOTAL_VIRIAL + k];
}
