/* lattice/phases/phases.h: a fluid's second phase. Its fraction is the fluid's last scalar, and is read and drawn as
 * one. The functions are for a fluid that has it, and work in the scene's units. */
#pragma once

#include "core/device/archive.h"
#include "lattice/boundary/voxelise.h"

typedef struct carom_lbm carom_lbm;

typedef struct {
    double density, viscosity, tension; /* the viscosity is kinematic */
    double speed;                       /* the highest at which the interface is expected to move */
} carom_second_phase;

typedef struct {
    carom_array amounts, logits, interfaces, walls, sums;
} carom_phases;

typedef struct {
    double volumes[2]; /* of each phase, at its density at rest */
    double room;       /* that the second takes up, compressed as it is */
    double center[3], velocity[3];
    double interface_center[3], curvature; /* means over the interface; 0 without one */
    bool has_interface;
} carom_phase_totals;

/* Gives the share of each of a run of cells that the second phase fills. */
typedef carom_status (*carom_phase_source)(void *context, size_t first, size_t count, float *fractions,
                                           carom_error *err);

/* A pressure for a fluid at rest: `base` at the point, `jump` more in the second phase, and each cell's own density
 * times gravity for the way from there. */
typedef struct {
    double point[3], gravity[3], base, jump;
} carom_resting_pressure;

static inline size_t phases_bytes_a_cell(void) {
    return sizeof(carom_scalar_cell) + sizeof(carom_phase_amounts) + sizeof(real) + sizeof(carom_interface);
}

carom_status carom_phases_create(carom_lbm *fluid, carom_error *err);
/* After the fluid's `def` or its voxelisation has changed. */
carom_status carom_phases_configure(carom_lbm *fluid, const carom_voxels *voxels, carom_error *err);
/* Fills the cells, and gives the interface its profile. Each phase keeps the volume that it is given. */
carom_status carom_phases_fill(carom_lbm *fluid, carom_phase_source source, void *context, carom_error *err);
/* After loading, or configuring; the fluid's halos too. */
void carom_phases_find_interface(carom_lbm *fluid);
void carom_phases_add_pressure(carom_lbm *fluid, carom_resting_pressure pressure);
/* Before the first step, with the halos and the present drives in place: brings the pressure to that of an
 * incompressible fluid that is just let go. It spoils the velocity. */
void carom_phases_settle_pressure(carom_lbm *fluid);
carom_status carom_phases_total(carom_lbm *fluid, carom_phase_totals *totals, carom_error *err);
void carom_phases_archive(carom_lbm *fluid, carom_archive *archive);
void carom_phases_destroy(carom_phases *phases);
