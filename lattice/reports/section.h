/* lattice/reports/section.h: integrals over a cross-section of the fluid, as weighted sums over cells.
 * The area is that within the true walls, and the pressure is probed there. But the flow rate is that along the
 * lattice's whole links, which is what it conserves. That counts each cell of fluid in full, however a wall cuts it. */
#pragma once

#include "engine/flow_reports.h"
#include "lattice/reports/cell_reader.h"

/* In the areas of a cell's side. */
typedef struct {
    dvec velocity; /* for the flow rate */
    double pressure;
} carom_section_weight;

/* A rank's part. */
typedef struct {
    double area;
    carom_section_weight *weights; /* of the reader's cells */
    carom_cell_reader reader;
} carom_section_sum;

/* Fills a zeroed one; destroy it after a failure too. */
carom_status carom_section_sum_create(carom_section_sum *sum, const carom_lbm *fluid, const carom_csg *solid,
                                      const carom_voxels *voxels, const carom_cross_section *section, carom_error *err);
/* Over all ranks. The area is 0 if the section has no fluid. */
carom_status carom_section_sum_take(carom_section_sum *sum, carom_lbm *fluid, carom_section_flux *flux,
                                    carom_error *err);
void carom_section_sum_destroy(carom_section_sum *sum); /* leaves a zeroed one */
