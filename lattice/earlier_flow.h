/* lattice/earlier_flow.h: the fields of a flow in a checkpoint, on the host, from which a run on any grid can start. */
#pragma once

#include "lattice/lbm.h"

enum { SCALAR_NAME_BYTES = 65 };

typedef struct {
    carom_grid grid;
    char scalar_names[MAX_SCALARS][SCALAR_NAME_BYTES];
    /* Each is an index as sparse storage has one, with the cells in the order of the whole: those of fluid, and those
     * that have scalars. */
    carom_slot_word *fluid, *stored;
    float *values; /* for each of the latter: the velocity, the pressure and the scalars */
} carom_earlier_flow;

/* Adds to a checkpoint what another run needs to make sense of the fluid's arrays. */
void carom_lbm_archive_grid(const carom_lbm *fluid, const carom_voxels *voxels, const char *const *scalar_names,
                            carom_archive *archive);
/* Fills a zeroed one, which the caller destroys after a failure too. */
carom_status carom_earlier_flow_load(const char *path, carom_earlier_flow *flow, carom_error *err);
/* One of its values, by trilinear interpolation. Where it had only solid nearby, that is the value of the last cell
 * before the point that had one. */
double carom_earlier_flow_at(const carom_earlier_flow *flow, int value, const double point[3]);
void carom_earlier_flow_destroy(carom_earlier_flow *flow);
