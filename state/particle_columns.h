/* state/particle_columns.h: the thermo columns of particles, whichever engine moves them. */
#pragma once

#include "core/particles/totals.h"
#include "state/state.h"

#define CAROM_THERMO_COLUMNS(X)                                                                                        \
    X(step, "Steps since the start of the run.")                                                                       \
    X(time, "Time since the start of the run.")                                                                        \
    X(particles, "Their number, N.")                                                                                   \
    X(temperature, "Twice the kinetic energy over the degrees of freedom: d (N - 1) where momentum is conserved, and " \
                   "else d N. It leaves out the motion of the centre of mass where momentum is conserved, or where a " \
                   "thermostat or barostat does. Fixed particles count in neither, and a rigid body has d and those "  \
                   "of its rotation.")                                                                                 \
    X(kinetic_energy, "The total, not per particle; so too the other energies.")                                       \
    X(potential_energy,                                                                                                \
      "Of every force, with any tail correction, and of wells; that of gravity and `force` from the point 0.")         \
    X(total_energy, "Kinetic, rotational and potential. What a thermostat holds is not counted.")                      \
    X(pressure,                                                                                                        \
      "The mean of the tensor's diagonal; positive in compression. Under `events`, the mean since the last row.")      \
    X(volume, "Between the faces of the box, wherever they are displaced to; an area in two dimensions.")              \
    X(momentum_x, "The total momentum.")                                                                               \
    X(momentum_y, "")                                                                                                  \
    X(momentum_z, "Every z component is 0 in two dimensions.")                                                         \
    X(pressure_xx, "The pressure tensor: kinetic part (in the same frame as the temperature), the virial of forces "   \
                   "between particles and from walls, and any tail correction.")                                       \
    X(pressure_yy, "")                                                                                                 \
    X(pressure_zz, "")                                                                                                 \
    X(pressure_xy, "")                                                                                                 \
    X(pressure_xz, "")                                                                                                 \
    X(pressure_yz, "")

/* These follow if any stage uses `events`. */
#define CAROM_EVENT_COLUMNS(X)                                                               \
    X(packing, "The share of the volume that the particles fill.")                           \
    X(collisions, "Of pairs, since the start of the run, with those at the edges of wells.") \
    X(wall_collisions, "Since the start of the run.")

/* If any stage has contacts, these follow `packing`, or the three above. */
#define CAROM_GRAIN_COLUMNS(X)                                                            \
    X(rotational_energy, "A part of `total_energy`, but not of `kinetic_energy`.")        \
    X(angular_momentum_x, "About the point 0, with the spins, from unwrapped positions.") \
    X(angular_momentum_y, "")                                                             \
    X(angular_momentum_z, "")

/* With rigid bodies, the angular momentum and then these. */
#define CAROM_BODY_COLUMNS(X)                                                      \
    X(translational_temperature, "Of the bodies' centres, and of free particles.") \
    X(rotational_temperature, "Of the bodies' turning. `temperature` and `kinetic_energy` include that motion.")

#define CAROM_SHEAR_COLUMNS(X) X(strain, "The shear strain since the start of the run.")

/* The keys. Up to `packing`, they are also places in a row. */
#define ENUMERATE(name, doc) THERMO_##name,
enum {
    CAROM_THERMO_COLUMNS(ENUMERATE) CAROM_EVENT_COLUMNS(ENUMERATE) CAROM_GRAIN_COLUMNS(ENUMERATE)
        CAROM_BODY_COLUMNS(ENUMERATE) CAROM_SHEAR_COLUMNS(ENUMERATE)
};
#undef ENUMERATE
enum { THERMO_COLUMNS = THERMO_packing };
#define COLUMN_BIT(name, ...) | 1U << THERMO_##name
#define COLUMN_SET(list) (0 list(COLUMN_BIT))

/* Those that every run of particles has, and the walls'. */
void carom_particle_columns_declare(const carom_model *model, carom_column_list *columns);
/* Others of the above, as a set. */
void carom_particle_columns_declare_set(carom_column_list *columns, unsigned keys, const carom_engine *mean_under);
/* Fills all that the run has. `insets` are those of displaced faces. If `pressure_is_mean`, that of the totals is only
 * kinetic, and the tallies have the virial. */
void carom_particle_columns_fill(carom_state *state, const carom_totals *totals, dvec insets, bool pressure_is_mean,
                                 const carom_mark *since);
