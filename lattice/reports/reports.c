#include "lattice/reports/reports.h"

#include "lattice/reports/section.h"
#include "lattice/reports/wall_report.h"

/* An output uses one of the two, which is made when it is first written. */
struct carom_lbm_report {
    carom_section_sum section;
    carom_wall_report walls;
};

static carom_status ready_reports(carom_lbm_case *flow, carom_error *err) {
    if (!flow->reports) TRY_TAKE(&flow->state->arena, flow->reports, flow->model->output_count, err);
    return CAROM_OK;
}

carom_status carom_lbm_report_flux(void *self, int output, const carom_cross_section *section, carom_section_flux *flux,
                                   carom_error *err) {
    carom_lbm_case *flow = self;
    TRY(ready_reports(flow, err));
    carom_section_sum *sum = &flow->reports[output].section;
    if (!sum->weights) TRY(carom_section_sum_create(sum, flow->fluid, &flow->solid, &flow->voxels, section, err));
    return carom_section_sum_take(sum, flow->fluid, flux, err);
}

carom_status carom_lbm_report_surface(void *self, int output, const bool *walls, carom_wall_surface *surface,
                                      carom_error *err) {
    carom_lbm_case *flow = self;
    TRY(ready_reports(flow, err));
    carom_wall_report *report = &flow->reports[output].walls;
    TRY(carom_wall_report_update(report, flow, walls, err));
    *surface = report->surface;
    return CAROM_OK;
}

void carom_lbm_case_destroy_reports(carom_lbm_case *flow) {
    for (int k = 0; flow->reports && k < flow->model->output_count; k++) {
        carom_section_sum_destroy(&flow->reports[k].section);
        carom_wall_report_destroy(&flow->reports[k].walls);
    }
}
