/* core/particles/totals.h: what an engine says of its particles as a whole, in the scene's units. */
#pragma once

/* Tensors run xx, yy, zz, xy, xz, yz. */
enum { WALL_LOAD_SUMS = 6 }; /* a force and a torque */

typedef struct {
    double particles, degrees; /* of freedom */
    double potential_energy, kinetic_energy, momentum[3], pressure[6];
    double filled_volume, strain;
    double fixed_energy; /* the part of the kinetic energy that fixed particles have */
    double drift_energy; /* the part that is in the motion of the centre of mass, if that is set apart; else 0 */
    double rotational_energy, angular_momentum[3];
    /* Of rigid bodies: the degrees of freedom and the energy of their turning, and the part of that which is in spins.
     */
    double body_rotations, body_turning, body_spin;
    const double *wall_loads; /* NULL, or for each wall the present force and torque of what it holds back */
} carom_totals;

/* Where momentum is conserved, the motion of the centre of mass is neither heat nor pressure: both are then the same in
 * any frame that moves steadily. */
static inline void totals_set_drift_apart(carom_totals *totals, double mass, double volume) {
    if (!(mass > 0)) return;
    const int first[6] = {0, 1, 2, 0, 0, 1};
    const int second[6] = {0, 1, 2, 1, 2, 2};
    for (int k = 0; k < 6; k++) {
        const double flux = totals->momentum[first[k]] / mass * totals->momentum[second[k]];
        totals->pressure[k] -= flux / volume;
        if (k < 3) totals->drift_energy += flux / 2;
    }
}
