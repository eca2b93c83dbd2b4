/* An open face holds one pressure all over, so fluid that is pulled along it spills out at one end and is drawn in at
 * the other. Between openings at different heights, that pull is what drives the flow. Otherwise it only does harm. */
#include "lattice/case/case.h"

/* The speed of that spill in a slow flow, over the pull times the square of the opening's height over the viscosity;
 * as measured in a plane channel. */
static const double SPILL = 0.02;
/* As a share of the expected speed. */
static const double MAX_SPILL = 0.01;

/* The heights along an axis, in cells, between which a face is wetted. */
static carom_status find_opening(const carom_lbm_case *flow, int face, int axis, double span[2], carom_error *err) {
    const carom_voxels *o = &flow->voxels;
    const carom_grid *layout = &flow->model->grid;
    const carom_cells held = grid_held(layout);
    const int normal = flow_axis_of_face(flow, face), side = flow_side_of_face(flow, face);
    span[0] = HUGE_VAL;
    span[1] = -HUGE_VAL;
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        const carom_cell whole = cell_in_whole(held.dimensions, &held, cell->at);
        const int at[3] = {whole.x, whole.y, whole.z};
        if (!flow_cell_is_at(flow, cell, face)) continue;
        span[0] = fmin(span[0], at[axis] + (normal == axis ? side : 0));
        span[1] = fmax(span[1], at[axis] + (normal == axis ? side : 1));
    }
    return carom_allreduce_minmax(flow->device->ranks, &span[0], &span[1], err);
}

/* The height of the tallest open face, and which that is. It is 0 if their middles are not level. */
static carom_status find_level_openings(const carom_lbm_case *flow, const carom_lbm_stage *stage, int axis,
                                        double *height, int *tallest, carom_error *err) {
    double lowest = HUGE_VAL, highest = -HUGE_VAL, span[2];
    for (int face = 0; face < flow->model->opening_count; face++) {
        if (stage->def.surfaces[face].kind != SURFACE_OPEN) continue;
        TRY(find_opening(flow, face, axis, span, err));
        if (span[0] > span[1]) continue;
        lowest = fmin(lowest, (span[0] + span[1]) / 2);
        highest = fmax(highest, (span[0] + span[1]) / 2);
        if (span[1] - span[0] > *height) *tallest = face;
        *height = fmax(*height, span[1] - span[0]);
    }
    *height *= highest - lowest > 1 ? 0 : flow->model->grid.spacing;
    return CAROM_OK;
}

static bool spills(const carom_lbm_case *flow, int index, double pull, double height) {
    const double viscosity = lbm_stage(&flow->model->stages[index])->def.viscosity;
    return fmin(SPILL * pull * height * height / viscosity, sqrt(pull * height)) >
           MAX_SPILL * flow->scales[index].expected;
}

static carom_status check_axis(const carom_lbm_case *flow, int index, int axis, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[index]);
    double height = 0;
    int face = 0;
    TRY(find_level_openings(flow, stage, axis, &height, &face, err));
    if (spills(flow, index, flow->scales[index].pulls[axis], height))
        return node_fail(err, stage->acceleration[axis].node,
                         "the open face '%s' holds one pressure at all heights, so this acceleration along it would "
                         "stir up a false flow there; make its %c component 0, as that moves no fluid of uniform "
                         "density, and only adds a hydrostatic pressure",
                         model->walls.each[face].name, "xyz"[axis]);
    for (int k = 0; k < model->grid.scalars; k++) {
        const carom_scalar_def *def = &stage->def.scalars[k];
        const double nearest = fmax(flow->scalar_spans[k][0], fmin(def->reference, flow->scalar_spans[k][1]));
        if (spills(flow, index, fabs(def->buoyancy[axis] * (nearest - def->reference)), height))
            return key_fail(err, stage->walls[face].node,
                            "'%s' never comes to its `reference`, so all the fluid is buoyed along the open face '%s', "
                            "which would stir up a false flow there; give `reference: %g`, or the value that leaves",
                            model->scalar_names[k], model->walls.each[face].name, nearest);
    }
    return CAROM_OK;
}

carom_status carom_lbm_case_check_weight(const carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    /* With two phases the weight matters, and the open faces bear it. */
    if (model->grid.has_second_phase) return CAROM_OK;
    for (int index = 0; index < model->stage_count && !model->keeps_1_0_defaults; index++)
        for (int axis = 0; axis < model->box.dimensions; axis++)
            if (!model->box.periodic[axis]) TRY(check_axis(flow, index, axis, err));
    return CAROM_OK;
}
