/* lattice/reports/wall_report.h: the pressure and shear stress on a mesh of the walls. */
#pragma once

#include "lattice/case/case.h"
#include "lattice/reports/wall_probes.h"

typedef struct {
    carom_wall_motion *motions;
    carom_wall_contour mesh;
    carom_wall_probes probes;
    carom_wall_surface surface; /* empty on all ranks but the first */
    carom_arena arena;
} carom_wall_report;

/* For the walls as the present stage has them; `walls` is as in carom_field_access. Fills a zeroed report; destroy it
 * after a failure too. */
carom_status carom_wall_report_create(carom_wall_report *report, const carom_lbm_case *flow, const bool *walls,
                                      carom_error *err);
/* Gives the surface its present values. */
carom_status carom_wall_report_update(carom_wall_report *report, const carom_lbm_case *flow, carom_error *err);
void carom_wall_report_destroy(carom_wall_report *report); /* leaves a zeroed one */
