/* forces/coulomb/direct.h: the Coulomb sum over all pairs, for a box with no periodic axis. */
#pragma once

#include "forces/coulomb/mesh.h"

CAROM_INLINE carom_matrix direct_to_length(const carom_mesh_job *m) {
    return matrix_stretched(m->to_length, vec3_from(m->stretch, 1));
}

/* The field and the potential of one site at another, in the units of site_charge. A site does not feel itself. */
CAROM_INLINE carom_long_range_load direct_pair(const carom_coulomb_term *term, carom_matrix to_length,
                                               carom_pos_type me, carom_pos_type other) {
    const vec3 d = pos_separation(to_length, me, other, true);
    const real r2 = vec3_dot(d, d), inverse = real_inverse_sqrt(r2), inverse_r = r2 > 0 ? inverse : 0;
    const real potential = site_charge(term, other.tag) * (real)(1 / SITE_FULL_CHARGE) * inverse_r;
    const carom_long_range_load load = {.force = vec3_scale(d, potential * inverse_r * inverse_r), .energy = potential};
    return load;
}

/* Without images, the virial is that of each force about any one point. */
CAROM_INLINE void direct_store(const carom_mesh_job *m, int i, carom_pos_type me, dvec field, double potential,
                               double totals[LONG_RANGE_TOTALS]) {
    const real charge = site_charge(&m->term, me.tag) * (real)(1 / SITE_FULL_CHARGE);
    long_range_store(m, i, charge, vec3_of_dvec(field), (real)potential, totals);
    const carom_pos_type middle = {2 * COORD_QUARTER, 2 * COORD_QUARTER, m->dimensions == 2 ? me.z : 2 * COORD_QUARTER,
                                   0};
    real virial[6] = {0, 0, 0, 0, 0, 0};
    add_dyad(virial, pos_separation(direct_to_length(m), me, middle, true), vec3_of_dvec(field),
             2 * m->term.strength * charge);
    for (int k = 0; k < 6; k++) totals[TOTAL_VIRIAL + k] += (double)virial[k];
}
