/* core/totals.h: what an engine says of its particles as a whole, in the scene's units. */
#pragma once

/* Tensors run xx, yy, zz, xy, xz, yz. */
typedef struct {
    double particles, degrees; /* of freedom */
    double potential_energy, kinetic_energy, momentum[3], pressure[6];
    double filled_volume;
    double fixed_energy; /* the part of the kinetic energy that fixed particles have */
    double rotational_energy, angular_momentum[3];
    const double *wall_loads; /* NULL, or for each wall the present force and torque of what it holds back */
} carom_totals;
