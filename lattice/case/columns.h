/* lattice/case/columns.h: the thermo columns of a fluid. */
#pragma once

/* They follow those of any particles. Their keys count from FIRST_ENGINE_COLUMN. */
#define CAROM_FLUID_COLUMNS(X)                                                                                   \
    X(fluid_mass, "Of the cells that are not solid, less what resolved spheres displace; per unit depth in two " \
                  "dimensions, as are all the fluid's totals.")                                                  \
    X(fluid_kinetic_energy, "The total.")                                                                        \
    X(fluid_momentum_x, "The total. Over the density and the box's volume, it is the superficial velocity.")     \
    X(fluid_momentum_y, "")                                                                                      \
    X(fluid_momentum_z, "")                                                                                      \
    X(fluid_max_speed, "Of any cell.")

#define ENUMERATE(name, doc) FLUID_##name,
enum { CAROM_FLUID_COLUMNS(ENUMERATE) FLUID_COLUMNS };
#undef ENUMERATE

/* Those that only some scenes have. Each scalar has three. */
enum {
    FLUID_PERMEABILITY = FLUID_COLUMNS,
    SECOND_VOLUME,
    SECOND_CENTER,
    SECOND_VELOCITY = SECOND_CENTER + 3,
    FIRST_SCALAR_COLUMN = SECOND_VELOCITY + 3
};
