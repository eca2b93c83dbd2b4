/* lattice/reports/wall_probes.h: the flow at each vertex of a mesh of the walls.
 * A stencil reaches further than a halo. So the first rank has the mesh and all stencils, and the others send it their
 * cells' values; which also makes the result the same for any number of ranks. */
#pragma once

#include "lattice/reports/cell_reader.h"
#include "lattice/reports/contour.h"

typedef struct {
    uint32_t cell; /* among those that are gathered */
    float value_factor, slope_factor;
} carom_wall_term;

typedef struct {
    size_t first_term, end_term;
    /* The sum of the slope's factors, and that of their products with the cells' arms. These give what the wall's own
     * motion adds to the slope. */
    double slope_sum;
    dvec slope_moment;
} carom_wall_probe;

typedef struct {
    carom_wall_probe *each;
    carom_wall_term *terms;
    carom_cell_reader reader;
    float *values; /* of each cell of all ranks in turn, as last fetched */
} carom_wall_probes;

/* The mesh is empty on all ranks but the first. Fills zeroed probes; destroy them after a failure too. */
carom_status carom_wall_probes_create(carom_wall_probes *probes, const carom_lbm *fluid,
                                      const carom_crossings *crossings, const carom_wall_contour *mesh,
                                      carom_error *err);
carom_status carom_wall_probes_fetch(carom_wall_probes *probes, carom_lbm *fluid, carom_error *err);
/* One of a cell's values, extrapolated to a vertex. */
double carom_wall_probe_value(const carom_wall_probes *probes, size_t vertex, int value);
/* The derivative along the normal of the velocity, relative to that of the wall as a rigid body. */
dvec carom_wall_probe_slope(const carom_wall_probes *probes, size_t vertex, const carom_wall_motion *motion,
                            double spacing);
void carom_wall_probes_destroy(carom_wall_probes *probes);
