/* forces/pair/coulomb_sum_cpu.h: the screened Coulomb force over one particle's row, LANES neighbours at a time. */
#pragma once

#include "forces/pair/pair_sum_cpu.h"

/* Pass `measures` as a constant. */
CAROM_INLINE carom_force_sum coulomb_sum_cpu(const carom_coulomb_term *term, const carom_rows *rows,
                                             carom_matrix to_length, int i, bool measures) {
    const carom_pos_type me = term->sites[i];
    const real strength = site_strength(term, me.tag);
    lane_sums sums = {0};
    for (int k = 0; k < (strength != 0 ? rows->lengths[i] : 0); k += LANES) {
        const int *entries = rows_of_cpu(rows, i) + k;
        int word[LANES];
        pos_lanes others;
        for (int lane = 0; lane < LANES; lane++)
            word[lane] = entries[lane] & term->excluded ? i : entries[lane] & rows->index_mask;
        lanes_gather(&others, term->sites, word);
#pragma GCC ivdep
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            const vec3 d = pos_separation(to_length, me, lanes_pos(&others, lane), true);
            const real product = strength * site_charge(term, others.tag[lane]);
            add_lane(&sums, lane, d, coulomb_evaluate(term, product, vec3_dot(d, d), word[lane] != i), measures);
        }
    }
    return lanes_load(&sums, measures);
}
