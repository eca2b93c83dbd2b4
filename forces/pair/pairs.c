#include "forces/pair/pairs.h"

double carom_pair_cutoff(const carom_pair_def *pair) {
    return pair->potential == CAROM_WCA ? pow(2, 1.0 / 6) * pair->sigma : pair->cutoff;
}

carom_units carom_pair_scales(const carom_pair_def *p) {
    const double length = p->cutoff / 2;
    switch (p->potential) {
    case CAROM_LJ:
    case CAROM_WCA: return (carom_units){.length = p->sigma, .energy = p->epsilon};
    case CAROM_YUKAWA: return (carom_units){.length = length, .energy = fabs(p->epsilon) / length};
    case CAROM_MORSE: return (carom_units){.length = length, .energy = p->depth};
    case CAROM_DPD:
        /* Friction alone has no energy, and any will do. */
        return (carom_units){.length = p->cutoff,
                             .energy = p->a != 0 || p->gamma == 0 ? fabs(p->a) * p->cutoff
                                       : p->temperature > 0       ? p->temperature
                                                                  : p->gamma * p->cutoff};
    case CAROM_FORMULA:
    case CAROM_TABLE: break;
    }
    return (carom_units){.length = length, .energy = p->tabulated ? p->tabulated->typical : p->typical_energy};
}

void carom_pair_coefficients(const carom_pair_def *p, carom_units u, double dt, double abc[3]) {
    const double per_force = u.length / u.energy;
    switch (p->potential) {
    case CAROM_LJ:
    case CAROM_WCA:
        abc[0] = pow(p->sigma / u.length, 2);
        abc[1] = 24 * p->epsilon / u.energy;
        break;
    case CAROM_YUKAWA:
        abc[0] = p->epsilon / (u.energy * u.length);
        abc[1] = p->kappa * u.length;
        break;
    case CAROM_MORSE:
        abc[0] = p->depth / u.energy;
        abc[1] = p->alpha * u.length;
        abc[2] = p->r0 / u.length;
        break;
    case CAROM_DPD:
        abc[0] = p->a * per_force;
        abc[1] = dt > 0 ? p->gamma * per_force : 0;
        abc[2] = dt > 0 ? sqrt(2 * p->gamma * p->temperature / dt) * per_force : 0;
        break;
    case CAROM_FORMULA:
    case CAROM_TABLE: break;
    }
}

const carom_pair_def *carom_pair_between(carom_pair_set set, int potential, int a, int b) {
    if (!set.indices || (set.last_is_inert && (a == set.types - 1 || b == set.types - 1))) return NULL;
    const int entry = carom_pair_index_find(&set.indices[potential], a, b);
    return entry < 0 ? NULL : &set.entries[entry];
}

const carom_pair_def *carom_pair_acting(carom_pair_set set, int potential, int a, int b) {
    const carom_pair_def *pair = carom_pair_between(set, potential, a, b);
    return pair && carom_pair_scales(pair).energy > 0 ? pair : NULL;
}

double carom_pair_cutoff_between(carom_pair_set set, int a, int b) {
    const bool are_charged = type_set_has(&set.coulomb.charged, a) && type_set_has(&set.coulomb.charged, b);
    double longest = are_charged ? set.coulomb.cutoff : 0;
    for (int potential = 0; potential < CAROM_POTENTIALS; potential++) {
        const carom_pair_def *pair = carom_pair_acting(set, potential, a, b);
        if (pair) longest = fmax(longest, carom_pair_cutoff(pair));
    }
    return longest;
}

double carom_pair_longest_cutoff(carom_pair_set set) {
    double longest = 0;
    for (int k = 0; k < set.types * set.types; k++)
        longest = fmax(longest, carom_pair_cutoff_between(set, k / set.types, k % set.types));
    return longest;
}

carom_units carom_pair_largest_scales(carom_pair_set set) {
    carom_units largest = {0};
    for (int k = 0; k < set.types * set.types; k++)
        for (int potential = 0; potential < CAROM_POTENTIALS; potential++) {
            const carom_pair_def *pair = carom_pair_acting(set, potential, k / set.types, k % set.types);
            const carom_units own = pair ? carom_pair_scales(pair) : largest;
            largest =
                (carom_units){.length = fmax(largest.length, own.length), .energy = fmax(largest.energy, own.energy)};
        }
    return largest;
}
