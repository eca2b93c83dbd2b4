/* forces/pair/lj.h: the Lennard-Jones potential U = 4 epsilon ((sigma / r)^12 - (sigma / r)^6), cut off and perhaps
 * shifted to U - energy_shift + force_shift r. */
#pragma once

#include "core/portable.h"

typedef struct CAROM_ALIGNED {
    real sigma2, epsilon24, cutoff2, force_shift, energy_shift;
} carom_lj;

typedef struct {
    real force_over_r; /* -U'(r) / r, so positive repels */
    real energy;
} pair_result;

/* Zero beyond the cutoff, and unless `is_pair`. `shifts_force` may be false only where force_shift is 0. */
CAROM_INLINE pair_result lj_evaluate(carom_lj lj, real r2, bool is_pair, bool shifts_force) {
    const bool acts = is_pair & (r2 < lj.cutoff2);
    const real inverse = shifts_force ? real_inverse_sqrt(r2) : real_inverse(r2), kept = acts ? inverse : 0;
    const real inverse_r2 = shifts_force ? kept * kept : kept;
    const real s2 = lj.sigma2 * inverse_r2, s6 = s2 * s2 * s2;
    pair_result result = {.force_over_r = (2 * lj.epsilon24 * s6 - lj.epsilon24) * (s6 * inverse_r2),
                          .energy = lj.epsilon24 * s6 * (s6 - 1) * (real)(1.0 / 6) - (acts ? lj.energy_shift : 0)};
    if (shifts_force) {
        result.force_over_r -= lj.force_shift * kept;
        result.energy += lj.force_shift * r2 * kept;
    }
    return result;
}
