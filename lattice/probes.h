/* lattice/probes.h: the fluid's velocity and pressure at fixed points, or their means over faces of the box. */
#pragma once

#include "core/dynarray.h"
#include "geometry/probe_stencil.h"
#include "lattice/lbm.h"

enum { PROBE_VALUES = 4 }; /* without the scalars */

typedef struct {
    size_t count, scalars;
    bool are_means; /* of which several ranks may have a part */
    size_t *ends;   /* of each point's cells */
    DYNARRAY(size_t) cells;
    DYNARRAY(double) weights;
    double *values; /* as last read */
    carom_array listed, samples;
} carom_probes;

/* As geometry/probe_stencil.h says. A point inside a solid reads 0, but for the scalars that it conducts.
 * Fills zeroed probes, which the caller destroys after a failure too. */
carom_status carom_probes_create(carom_probes *probes, const carom_lbm *fluid, const carom_csg *solid,
                                 const carom_voxels *voxels, const double *points, size_t count, carom_error *err);
/* The same, with a point for each wall: the mean over the fluid at a face or a port, which is extrapolated from two
 * layers of cells. A wall that is not `wanted` reads 0. */
carom_status carom_probes_create_at_faces(carom_probes *probes, const carom_lbm *fluid, const carom_voxels *voxels,
                                          carom_wall_set walls, const bool *wanted, carom_error *err);
/* Fetches what carom_probes_value needs. */
carom_status carom_probes_read(carom_probes *probes, carom_lbm *fluid, carom_error *err);
/* The velocity, the pressure, and the scalars. */
void carom_probes_value(const carom_probes *probes, size_t point, double *values);
void carom_probes_destroy(carom_probes *probes);
