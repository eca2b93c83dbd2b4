/* lattice/reports/wall_report.h: the pressure and shear stress on a mesh of the walls. */
#pragma once

#include "lattice/case/case.h"
#include "lattice/reports/wall_probes.h"

typedef struct {
    carom_lbm_surface *surfaces; /* for which it was made; NULL until then */
    carom_wall_motion *motions;
    carom_wall_contour mesh;
    carom_wall_probes probes;
    carom_wall_surface surface;
    carom_arena arena;
} carom_wall_report;

/* Brings `surface` up to date, which is empty on all ranks but the first. `walls` is as in carom_field_access. A zeroed
 * report is a valid start. */
carom_status carom_wall_report_update(carom_wall_report *report, const carom_lbm_case *flow, const bool *walls,
                                      carom_error *err);
void carom_wall_report_destroy(carom_wall_report *report); /* leaves a zeroed one */
