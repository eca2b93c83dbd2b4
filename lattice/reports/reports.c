#include "lattice/reports/reports.h"

#include "lattice/reports/section.h"
#include "lattice/reports/wall_report.h"

/* An output uses one of the two, which is made when it is first written. */
typedef struct carom_lbm_report {
    carom_section_sum section;
    carom_wall_report walls;
    bool is_made;
    carom_lbm_surface *surfaces; /* for which it is */
} report;

static void clear(report *r) {
    carom_section_sum_destroy(&r->section);
    carom_wall_report_destroy(&r->walls);
    r->is_made = false;
}

/* A stage may change what a wall does, and with that the links that are its own. The report must then be made anew. */
static carom_status find_report(carom_lbm_case *flow, int output, report **found, carom_error *err) {
    if (!flow->reports) TRY_TAKE(&flow->state->arena, flow->reports, flow->model->output_count, err);
    report *r = *found = &flow->reports[output];
    if (!r->surfaces) TRY_TAKE(&flow->state->arena, r->surfaces, flow->model->walls.count, err);
    for (int k = 0; k < flow->model->walls.count; k++) {
        const carom_lbm_surface then = r->surfaces[k], now = lbm_stage(flow->stage)->def.surfaces[k];
        if (then.kind != now.kind || then.moves != now.moves || then.turns != now.turns) clear(r);
        r->surfaces[k] = now;
    }
    return CAROM_OK;
}

carom_status carom_lbm_report_flux(void *self, int output, const carom_cross_section *section, carom_section_flux *flux,
                                   carom_error *err) {
    carom_lbm_case *flow = self;
    report *r;
    TRY(find_report(flow, output, &r, err));
    if (!r->is_made) TRY(carom_section_sum_create(&r->section, flow->fluid, &flow->solid, &flow->voxels, section, err));
    r->is_made = true;
    return carom_section_sum_take(&r->section, flow->fluid, flux, err);
}

carom_status carom_lbm_report_surface(void *self, int output, const bool *walls, carom_wall_surface *surface,
                                      carom_error *err) {
    carom_lbm_case *flow = self;
    report *r;
    TRY(find_report(flow, output, &r, err));
    if (!r->is_made) TRY(carom_wall_report_create(&r->walls, flow, walls, err));
    r->is_made = true;
    *surface = r->walls.surface;
    return carom_wall_report_update(&r->walls, flow, err);
}

void carom_lbm_case_destroy_reports(carom_lbm_case *flow) {
    for (int k = 0; flow->reports && k < flow->model->output_count; k++) clear(&flow->reports[k]);
}
