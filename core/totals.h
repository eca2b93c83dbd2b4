/* core/totals.h: what an engine says of its particles as a whole, in the scene's units. */
#pragma once

/* Tensors run xx, yy, zz, xy, xz, yz. */
typedef struct {
    double particles, degrees; /* of freedom */
    double potential_energy, kinetic_energy, momentum[3], pressure[6];
    double filled_volume;
} carom_totals;
