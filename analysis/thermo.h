/* analysis/thermo.h: the thermo columns. Their names and order are public: append only. */
#pragma once

#include "integrators/stepper.h"

#define CAROM_THERMO_COLUMNS(X)                                                                                        \
    X(step, "Steps since the start of the run.")                                                                       \
    X(time, "Time since the start of the run.")                                                                        \
    X(particles, "Their number, N.")                                                                                   \
    X(temperature, "Twice the kinetic energy over the degrees of freedom: d (N - 1) where momentum is conserved, and " \
                   "d N with a reflecting face or a Langevin thermostat.")                                             \
    X(kinetic_energy, "The total, not per particle; so too the other energies.")                                       \
    X(potential_energy, "With any tail correction.")                                                                   \
    X(total_energy, "Kinetic and potential. What a thermostat holds is not counted.")                                  \
    X(pressure, "The mean of the tensor's diagonal; positive in compression.")                                         \
    X(volume, "Of the box; its area in two dimensions.")                                                               \
    X(momentum_x, "The total momentum.")                                                                               \
    X(momentum_y, "")                                                                                                  \
    X(momentum_z, "Every z component is 0 in two dimensions.")                                                         \
    X(pressure_xx, "The pressure tensor: kinetic part, pair virial and any tail correction.")                          \
    X(pressure_yy, "")                                                                                                 \
    X(pressure_zz, "")                                                                                                 \
    X(pressure_xy, "")                                                                                                 \
    X(pressure_xz, "")                                                                                                 \
    X(pressure_yz, "")

enum {
#define ENUMERATE(name, doc) THERMO_##name,
    CAROM_THERMO_COLUMNS(ENUMERATE)
#undef ENUMERATE
        THERMO_COLUMNS
};

/* Ends with NULL. */
extern const char *const carom_thermo_names[THERMO_COLUMNS + 1];

carom_status carom_thermo_measure(carom_stepper *stepper, double time, double row[THERMO_COLUMNS], carom_error *err);
