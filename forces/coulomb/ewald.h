/* forces/coulomb/ewald.h: the long-range part of the Coulomb sum, on one device: by a mesh, or over all pairs where no
 * axis is periodic. Among ranks, each spreads its own charges, and all transform the sum. */
#pragma once

#include "core/device/fft.h"
#include "forces/coulomb/choice.h"
#include "forces/coulomb/mesh.h"

/* A zeroed one is a valid start. */
typedef struct {
    carom_ewald_choice choice;
    carom_mesh_job job; /* its caller keeps the members up to `term` up to date */
    carom_fft fft;
    carom_array sites, loads, partials, totals, counts, values, tables, tiles, staging;
} carom_ewald;

static inline bool coulomb_is_direct(const carom_box *box) {
    return !box->periodic[0] && !box->periodic[1] && !box->periodic[2];
}

/* Surveys the charges, and completes the definition for them. Unless it `keeps_choice`, it chooses anew where the last
 * choice no longer suits. */
carom_status carom_ewald_review(carom_ewald *ewald, carom_device *dev, const carom_particles *particles,
                                coord absorbed_tag, const carom_box *box, carom_ewald_request request,
                                bool keeps_choice, carom_coulomb_def *def, carom_error *err);
/* Makes the mesh for that choice, in kernels whose length is `unit`. */
carom_status carom_ewald_fit_box(carom_ewald *ewald, carom_device *dev, const carom_box *box, double unit,
                                 double charge_unit, carom_error *err);
carom_status carom_ewald_fit_count(carom_ewald *ewald, carom_device *dev, const carom_particles *particles,
                                   carom_error *err);
/* Queues the passes that fill the job's loads and totals. */
void carom_ewald_sum(carom_ewald *ewald, carom_device *dev);
void carom_ewald_destroy(carom_ewald *ewald);
