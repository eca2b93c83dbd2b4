#include "lattice/case/case.h"

#include <stdlib.h>

static double time_of(const carom_lbm_case *flow, double step, double times[2]) {
    times[1] = (step - (double)flow->start.step) * flow->stage->dt;
    return times[0] = flow->start.time + times[1];
}

static carom_status drive_acceleration(const void *context, double step, double acceleration[3], carom_error *err) {
    const carom_lbm_case *flow = context;
    double times[2];
    time_of(flow, step, times);
    return carom_lbm_acceleration(lbm_stage(flow->stage), times, acceleration, err);
}

static carom_status drive_wall(const void *context, double step, int wall, carom_wall_motion *motion,
                               carom_error *err) {
    const carom_lbm_case *flow = context;
    double times[2];
    time_of(flow, step, times);
    return carom_lbm_wall_motion(lbm_stage(flow->stage), flow->model->walls, wall, times, motion, err);
}

static void give_times(const void *flow, double step, double times[2]) { time_of(flow, step, times); }

carom_lbm_forcing carom_lbm_case_forcing(const carom_lbm_case *flow) {
    return (carom_lbm_forcing){
        .acceleration = drive_acceleration, .wall = drive_wall, .times = give_times, .context = flow};
}

static carom_status give_inflow(const void *stage, int wall, const double point[3], double velocity[3],
                                carom_error *err) {
    return carom_lbm_inflow(stage, wall, NULL, point, velocity, err);
}

static carom_status voxelise(carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_voxels_def def = {.layout = &model->grid,
                                  .walls = model->walls,
                                  .surfaces = stage->def.surfaces,
                                  .inflow = give_inflow,
                                  .context = stage,
                                  .ranks = flow->device->ranks};
    carom_voxels_destroy(&flow->voxels);
    TRY(carom_voxels_create(&def, &flow->solid, flow->device->threads, &flow->voxels, err));
    return carom_lbm_case_check_passage(flow, stage, err);
}

carom_status carom_lbm_case_prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    carom_lbm_case *flow = state->field_owner = self;
    flow->device = state->device;
    flow->state = state;
    flow->model = model;
    flow->settings = lbm_settings(model);
    state->fields = &carom_lbm_fields;
    bool *turns;
    TRY_TAKE(&flow->state->arena, turns, model->walls.count, err);
    TRY_TAKE(&flow->state->arena, flow->values, FLUID_COLUMNS + model->walls.count * (LOADS + model->grid.scalars + 1),
             err);
    TRY_TAKE(&flow->state->arena, flow->probes, model->output_count, err);
    for (int k = 0; k < model->walls.count; k++) turns[k] = carom_model_wall_turns(model, k);
    TRY(carom_lbm_case_shape_parts(flow, model, err));
    TRY(carom_csg_create(&model->box, model->grid.spacing, flow->still_walls, model->opening_count, turns, FLUID_SKIN,
                         &flow->solid, err));
    TRY(carom_lbm_case_lay_out(flow, model, err));
    TRY(voxelise(flow, lbm_stage(&model->stages[0]), err));
    TRY(carom_lbm_case_check_memory(flow, err));
    if (model->grid.has_second_phase) TRY(carom_lbm_case_place_second(flow, err));
    TRY(carom_lbm_case_find_passages(flow, err));
    TRY(carom_lbm_case_check_pockets(flow, lbm_stage(&model->stages[0]), err));
    TRY(carom_lbm_case_find_scales(flow, model, err));
    if (model->grid.has_second_phase) TRY(carom_lbm_case_check_phases(flow, err));
    TRY(carom_lbm_case_check_part_speeds(flow, err));
    TRY(carom_lbm_case_check_percolation(flow, err));
    TRY(carom_lbm_case_check_pressures(flow, err));
    TRY(carom_lbm_case_check_weight(flow, err));
    carom_lbm_case_advise(flow);
    return CAROM_OK;
}

static const carom_lbm_stage *enter_stage(carom_lbm_case *flow) {
    flow->stage = present_stage(flow->state);
    flow->start = flow->state->start;
    return lbm_stage(flow->stage);
}

static carom_status ready_walls(carom_lbm_case *flow, carom_error *err) {
    TRY(carom_lbm_case_hold_scalars(flow, err));
    TRY(carom_lbm_compile(flow->fluid, &flow->state->kernels, &flow->voxels, err));
    TRY(carom_lbm_refresh_halos(flow->fluid, err));
    TRY(carom_moving_walls_place(flow->fluid, carom_lbm_case_forcing(flow), err));
    if (flow->model->grid.has_second_phase) carom_phases_find_interface(flow->fluid);
    free(flow->first_fractions);
    flow->first_fractions = NULL;
    return CAROM_OK;
}

/* A flow that is still filling, or that was made for other inflows, would go on losing what it carries. */
static carom_status check_frozen_balance(carom_lbm_case *flow, carom_error *err) {
    double in = 0, out = 0;
    TRY(carom_lbm_case_observe(flow, err));
    for (int wall = 0; wall < flow->model->opening_count; wall++) {
        const double rate = flow->values[FLUID_COLUMNS + wall * LOADS + LOAD_FLOW];
        if (surface_is_opening(flow->fluid->def.surfaces[wall].kind)) *(rate < 0 ? &in : &out) += fabs(rate);
    }
    const double rounding =
        1e-4 * flow->values[FLUID_fluid_max_speed] * grid_cell_volume(&flow->model->grid) / flow->model->grid.spacing;
    if (fabs(in - out) <= 0.05 * fmax(in, out) + rounding) return CAROM_OK;
    return key_fail(err, carom_node_get(lbm_stage(flow->stage)->node, "frozen"),
                    "the flow that '%s' would freeze is not steady, as %.3g flows in and %.3g out; put a stage with "
                    "`until: {steady: 1e-4}` before it",
                    flow->stage->name, in, out);
}

static carom_status check_frozen_step(const carom_lbm_case *flow, carom_error *err) {
    carom_lbm_totals totals;
    TRY(carom_lbm_total(flow->fluid, &totals, err));
    const double spacing = flow->model->grid.spacing;
    if (totals.max_speed * flow->stage->dt <= MAX_LATTICE_SPEED * spacing) return CAROM_OK;
    return node_fail(err, lbm_stage(flow->stage)->pace,
                     "the frozen flow reaches %.3g, and would carry things %.2g cells in a step of '%s'; set "
                     "`fluid.speed: %.3g` there",
                     totals.max_speed, totals.max_speed * flow->stage->dt / spacing, flow->stage->name,
                     totals.max_speed);
}

carom_status carom_lbm_case_begin_stage(void *self, carom_error *err) {
    carom_lbm_case *flow = self;
    const carom_lbm_stage *stage = enter_stage(flow);
    const bool is_new = !flow->fluid;
    if (is_new)
        TRY(carom_lbm_create(flow->device, &flow->model->grid, flow->model->walls, &flow->voxels, &flow->fluid, err));
    TRY(carom_moving_walls_set(flow->fluid, flow->parts, flow->part_count, err));
    if (stage->relinks) TRY(voxelise(flow, stage, err));
    if (stage->relinks) TRY(carom_lbm_case_check_pockets(flow, stage, err));
    if (is_new || stage->relinks) TRY(carom_lbm_set_voxels(flow->fluid, &flow->voxels, err));
    if (!is_new) carom_lbm_unsettle(flow->fluid);
    TRY(carom_lbm_configure(flow->fluid, &stage->def, &flow->voxels, err));
    if (is_new) TRY(carom_lbm_case_fill(flow, carom_lbm_case_forcing(flow), err));
    if (is_new) TRY(carom_lbm_case_fill_scalars(flow, err));
    TRY(ready_walls(flow, err));
    if (stage->def.is_frozen) TRY(check_frozen_step(flow, err));
    if (stage->def.is_frozen) TRY(check_frozen_balance(flow, err));
    return flow->stage->steady > 0 ? carom_lbm_case_begin_histories(flow, err) : CAROM_OK;
}

static carom_status load(carom_lbm_case *flow, carom_archive *archive, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = enter_stage(flow);
    int linked = flow->state->stage;
    while (linked > 0 && !model_was_changed(model) && !lbm_stage(&model->stages[linked])->relinks) linked--;
    if (linked > 0 || model_was_changed(model)) TRY(voxelise(flow, lbm_stage(&model->stages[linked]), err));
    TRY(carom_lbm_create(flow->device, &flow->model->grid, flow->model->walls, &flow->voxels, &flow->fluid, err));
    TRY(carom_moving_walls_set(flow->fluid, flow->parts, flow->part_count, err));
    TRY(carom_lbm_set_voxels(flow->fluid, &flow->voxels, err));
    flow->fluid->def = stage->def;
    carom_lbm_archive(flow->fluid, archive);
    TRY(carom_archive_status(archive, err));
    /* A longer stage may have a wider range. */
    TRY(carom_lbm_configure(flow->fluid, &stage->def, &flow->voxels, err));
    return ready_walls(flow, err);
}

void carom_lbm_case_archive(void *self, carom_archive *a) {
    carom_lbm_case *flow = self;
    carom_error err;
    if (a->is_loading)
        carom_archive_keep_error(a, load(flow, a, &err), &err);
    else
        carom_lbm_archive(flow->fluid, a);
    if (!a->is_loading) carom_lbm_archive_grid(flow->fluid, &flow->voxels, flow->model->scalar_names, a);
    if (present_stage(flow->state)->steady > 0) carom_lbm_case_archive_histories(flow, a);
}

void carom_lbm_case_describe_place(const carom_lbm_case *flow, const double point[3], char text[PLACE_TEXT]) {
    snprintf(text, PLACE_TEXT, flow->model->box.dimensions == 3 ? "(%g, %g, %g)" : "(%g, %g)", point[0], point[1],
             point[2]);
}

static carom_status describe_fault(const carom_lbm_case *flow, carom_error *err) {
    const carom_lbm *fluid = flow->fluid;
    const carom_lbm_stage *stage = lbm_stage(flow->stage);
    double point[3], times[2];
    grid_point(&fluid->layout, fluid->fault_cell.x, fluid->fault_cell.y, fluid->fault_cell.z, point);
    char place[PLACE_TEXT];
    carom_lbm_case_describe_place(flow, point, place);
    const double time = time_of(flow, (double)fluid->step, times);
    const double limit = FLUID_SPEED_LIMIT * fluid->layout.spacing / stage->def.dt;
    const char *remedy = fluid_relaxation_time(&fluid->layout, &stage->def) > 0.55 ? ""
                         : stage->def.smagorinsky > 0
                             ? "; at this Reynolds number, use more cells or a higher `smagorinsky`"
                             : "; at this Reynolds number, use more cells or `smagorinsky: 0.15`";
    if (flow->fault_advice) remedy = flow->fault_advice;
    if (fluid->layout.is_half)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "the flow outgrew `half`, or went unstable, at time %g (step %lld) at %s, where it passed a "
                          "speed of %.3g or a pressure of %.3g; use `storage: float`, or give a higher `speed`%s",
                          time, (long long)fluid->step, place, fmin(limit, stage->def.range),
                          HALF_RANGE * fluid_pressure_unit(fluid), remedy);
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the flow went unstable at time %g (step %lld) at %s, where it passed a speed of %.3g; %s to "
                      "shorten the time step, and start the flow gently%s",
                      time, (long long)fluid->step, place, limit,
                      stage->speed > 0 ? "raise `speed`" : "change `dt` or `sound_speed`", remedy);
}

carom_status carom_lbm_case_note_advance(carom_lbm_case *flow, carom_status status, carom_progress *progress,
                                         carom_error *err) {
    const carom_lbm *fluid = flow->fluid;
    const double steps = (double)(fluid->step - flow->state->now.step);
    present_record(flow->state)->counts[COUNT_CELL_UPDATES] +=
        steps * (double)(fluid->layout.is_sparse ? fluid->fluid_cells : grid_cells(&fluid->layout));
    progress->reached = (double)(fluid->step - flow->start.step);
    return status == CAROM_OK && fluid->has_fault ? describe_fault(flow, err) : status;
}

void carom_lbm_case_destroy(void *self) {
    carom_lbm_case *flow = self;
    for (int k = 0; flow->probes && k < flow->model->output_count; k++) carom_probes_destroy(&flow->probes[k]);
    carom_probes_destroy(&flow->faces);
    carom_lbm_case_destroy_reports(flow);

    free(flow->first_fractions);
    carom_lbm_destroy(flow->fluid);
    for (int k = 0; k < flow->part_count; k++) carom_distance_table_destroy(&flow->parts[k].table);
    carom_voxels_destroy(&flow->voxels);
    carom_csg_destroy(&flow->solid);
}
