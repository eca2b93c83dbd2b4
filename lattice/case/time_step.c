/* The time step at which the lattice's fluid, which is soft, follows its openings as a liquid would.
 * It lags by the time that sound takes to cross the box, which goes as the step, and by the time that the box takes to
 * fill to a new pressure, which goes as its square. */
#include "lattice/case/case.h"

/* In radians, behind a pulsating drive. The swing of a channel's drop in pressure is then within 2% of Womersley's. */
static const double MAX_PHASE_LAG = 0.06;
/* The same behind a wall that sways in the fluid, and does not fill the box. Its added mass is then within 3%. */
static const double MAX_SWAY_LAG = 0.5;
/* A flow has started after half as many crossings and fillings as these, and so is right in a stage's second half. */
static const double CROSSINGS_IN_STAGE = 6, FILLINGS_IN_STAGE = 10;
/* A difference of pressure that is switched on sets off a speed of 0.58 cells a step for each unit of density. */
static const double MAX_DENSITY_DROP = 0.5;
/* The share by which the fluid's mass may change under what it carries, which is then late by no more than that. */
static const double MAX_COMPRESSION = 0.015;

/* The step at which so many crossings and fillings take a time. */
static double step_for(const carom_lbm_case *flow, int index, double crossings, double fillings, double time) {
    const carom_passage *passage = &flow->passages[index];
    const double per_sound_speed = 1 / (SOUND_SPEED * flow->model->grid.spacing);
    const double linear = crossings * fmax(passage->length, flow->scales[index].length) * per_sound_speed;
    const double square =
        fillings * passage->filling * lbm_stage(&flow->model->stages[index])->def.viscosity * pow(per_sound_speed, 2);
    return 2 * time / (linear + sqrt(linear * linear + 4 * square * time));
}

double carom_lbm_case_pulsating_step(const carom_lbm_case *flow, int index) {
    const carom_flow_scales *scales = &flow->scales[index];
    if (lbm_stage(&flow->model->stages[index])->has_true_sound) return HUGE_VAL;
    return fmin(scales->pace > 0 ? step_for(flow, index, 1, 1, MAX_PHASE_LAG / scales->pace) : HUGE_VAL,
                scales->sway > 0 ? step_for(flow, index, 1, 0, MAX_SWAY_LAG / scales->sway) : HUGE_VAL);
}

/* Whether a stage goes on with the openings and the pressures that the one before it ended with. */
static bool keeps_drive(const carom_lbm_case *flow, int index) {
    const carom_flow_scales *now = &flow->scales[index], *before = now - 1;
    const carom_lbm_def *def = &lbm_stage(&flow->model->stages[index])->def;
    const carom_lbm_def *earlier = &lbm_stage(&flow->model->stages[index - 1])->def;
    bool keeps = def->viscosity == earlier->viscosity && now->acceleration == before->acceleration;
    for (int face = 0; face < flow->model->opening_count; face++) {
        const double last = before->openings[face].last;
        keeps &= def->surfaces[face].kind == earlier->surfaces[face].kind;
        keeps &= fabs(now->openings[face].first - last) <= 0.01 * fabs(last);
    }
    return keeps;
}

/* A stage that is given in steps has no time to keep to, and so is left alone. */
static double starting_step(const carom_lbm_case *flow, int index, double time_since_change) {
    const carom_stage *stage = &flow->model->stages[index];
    const bool is_started = flow->scales[index].drives_openings && carom_node_get(stage->node, "time");
    if (!is_started || stage->steps == 0 || isinf(time_since_change)) return HUGE_VAL;
    return step_for(flow, index, CROSSINGS_IN_STAGE, FILLINGS_IN_STAGE, time_since_change);
}

bool carom_lbm_case_carries_while_filling(const carom_lbm_case *flow, int index) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[index]);
    bool fills = index == 0 || !keeps_drive(flow, index);
    for (int face = 0; face < model->opening_count; face++)
        fills |= formulas_vary(&stage->walls[face].level, 1) || stage->def.surfaces[face].is_unsteady;
    fills |= flow->part_count > 0 && flow->scales[index].drives_openings;
    return fills && model->stages[index].steady == 0 && (model->grid.scalars > 0 || model_has_particles(model));
}

/* The box stores what flows in while it fills. In a channel that takes π²/8 of the time of the slowest mode. */
static double mean_viscous_pressure(const carom_lbm_case *flow, int index) {
    const double volume = grid_cell_volume(&flow->model->grid) * (double)flow->voxels.fluid_cells;
    return CAROM_PI * CAROM_PI / 8 * flow->passages[index].filling *
           lbm_stage(&flow->model->stages[index])->def.viscosity * (flow->scales[index].throughput / volume);
}

static double carrying_step(const carom_lbm_case *flow, int index) {
    const carom_grid *layout = &flow->model->grid;
    if (layout->has_second_phase) return carom_lbm_case_two_phase_step(flow, index, mean_viscous_pressure(flow, index));
    if (!carom_node_get(flow->model->stages[index].node, "time") || !carom_lbm_case_carries_while_filling(flow, index))
        return HUGE_VAL;
    const double mean_pressure =
        mean_viscous_pressure(flow, index) + flow->scales[index].drop / (2 * flow->settings->density);
    return SOUND_SPEED * layout->spacing * sqrt(MAX_COMPRESSION / mean_pressure);
}

/* The largest change of an open face's pressure with which a stage begins. */
static double pressure_jump(const carom_lbm_case *flow, int index) {
    const carom_model *model = flow->model;
    const carom_formula *given = &lbm_settings(model)->initial[INITIAL_PRESSURE].formula;
    if (index == 0 && initial_field_varies(&lbm_settings(model)->initial[INITIAL_PRESSURE])) return 0;
    /* A start beyond the back pressure is most likely an absolute pressure, which gets a warning and no costly step. */
    const double back = carom_lbm_case_default_pressure(flow);
    const double initial = given->node ? fmax(fmin(0, back), fmin(given->constant, fmax(0, back))) : back;
    double jump = 0;
    for (int face = 0; face < model->opening_count; face++) {
        if (lbm_stage(&model->stages[index])->def.surfaces[face].kind != SURFACE_OPEN) continue;
        double before = index == 0 ? initial : carom_lbm_case_back_pressure(flow, index - 1, true);
        if (index > 0 && lbm_stage(&model->stages[index - 1])->def.surfaces[face].kind == SURFACE_OPEN)
            before = flow->scales[index - 1].openings[face].last;
        jump = fmax(jump, fabs(flow->scales[index].openings[face].first - before));
    }
    return jump;
}

/* For a `speed` that is lower than the scene shows it to be. */
static double stable_step(const carom_lbm_case *flow, int index) {
    const carom_grid *layout = &flow->model->grid;
    const carom_flow_scales *scales = &flow->scales[index];
    if (!scales->is_certain) return HUGE_VAL;
    const bool is_outrun =
        scales->imposed > lbm_stage(&flow->model->stages[index])->speed * (1 + 1e-6) &&
        scales->imposed * lbm_stage(&flow->model->stages[index])->usual_dt > MAX_LATTICE_SPEED * layout->spacing;
    const double drop = fmax(scales->drop, pressure_jump(flow, index));
    return fmin(is_outrun ? USUAL_LATTICE_SPEED * layout->spacing / scales->imposed : HUGE_VAL,
                layout->spacing * sqrt(MAX_DENSITY_DROP * flow->settings->density / (3 * drop)));
}

/* For a viscosity that varies, where it is highest. */
static double viscous_step(const carom_lbm_case *flow, int index) {
    return (MAX_ACCURATE_RELAXATION_TIME - 0.5) / 3 * pow(flow->model->grid.spacing, 2) /
           flow->scales[index].viscosities[1];
}

/* Whether a stage would get another step, were this the longest that it may have. */
static bool changes_step(const carom_stage *stage, double longest) {
    return !lbm_stage(stage)->def.is_frozen && fmin(longest, lbm_stage(stage)->usual_dt) != stage->dt;
}

static double two_digits_of(double step) {
    const double unit = pow(10, floor(log10(step)) - 1);
    return floor(step / unit) * unit;
}

static void find_steps(const carom_lbm_case *flow, double *longest_steps) {
    const carom_model *model = flow->model;
    double time_since_change = 0;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_stage *stage = &model->stages[k];
        if (k > 0 && !keeps_drive(flow, k)) time_since_change = 0;
        time_since_change += stage->steady > 0 ? HUGE_VAL : stage->duration;
        double step = fmin(stable_step(flow, k), starting_step(flow, k, time_since_change));
        step = fmin(step, fmin(carrying_step(flow, k), viscous_step(flow, k)));
        if (stage->steady == 0) step = fmin(step, carom_lbm_case_pulsating_step(flow, k));
        const bool is_needed = lbm_stage(stage)->speed > 0 && !model->keeps_1_0_defaults &&
                               !lbm_stage(stage)->def.is_frozen && step < lbm_stage(stage)->usual_dt;
        longest_steps[k] = is_needed ? two_digits_of(step) : HUGE_VAL;
    }
}

static carom_status read_stages_again(carom_lbm_case *flow, carom_model *model, carom_error *err) {
    TRY(carom_model_read_stages(model, model->run, err));
    return carom_lbm_case_survey(flow, err);
}

carom_status carom_lbm_case_find_scales(carom_lbm_case *flow, carom_model *model, carom_error *err) {
    double *steps;
    TRY_TAKE(&flow->state->arena, steps, model->stage_count, err);
    TRY(carom_lbm_case_survey(flow, err));
    find_steps(flow, steps);
    bool are_new = false;
    for (int k = 0; k < model->stage_count; k++) are_new |= changes_step(&model->stages[k], steps[k]);
    lbm_settings(model)->longest_steps = steps;
    return are_new ? read_stages_again(flow, model, err) : CAROM_OK;
}

/* The step depends on the length of a stage, which may have been changed for the resume. */
void carom_lbm_case_archive_steps(carom_lbm_case *flow, carom_model *model, carom_archive *a) {
    const int index = flow->state->stage;
    if (!carom_archive_holds(a, "fluid.longest_steps", true)) return;
    ARCHIVE_SOME(a, "fluid.longest_steps", lbm_settings(model)->longest_steps, index + 1);
    bool are_new = false;
    for (int k = 0; k <= index; k++) {
        carom_archive_expect(a, lbm_settings(model)->longest_steps[k] > 0, "time step");
        are_new |= changes_step(&model->stages[k], lbm_settings(model)->longest_steps[k]);
    }
    if (!are_new || a->status != CAROM_OK) return;
    const int warnings = model->warnings->count;
    carom_error err;
    carom_archive_keep_error(a, read_stages_again(flow, model, &err), &err);
    model->warnings->count = warnings;
}
