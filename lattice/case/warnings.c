/* Warnings about a flow that its cells, its time step or its storage will not do justice to. */
#include "lattice/case/case.h"

/* In relaxation times and cells. docs/fluid.md gives the errors at each. */
static const double MIN_SLOW_TAU = 0.65, MIN_ACROSS = 8, MAX_CELL_REYNOLDS = 30;
/* `half` has noise of a few counts. Adding less than this share to a number rounds away 1% of it or more. */
static const double MIN_COUNTS = 300, MIN_SHARE = 50 * (double)REAL_EPSILON;

double carom_lbm_case_obstacle_width(const carom_lbm_case *flow, int wall) {
    return carom_shape_width(&flow->model->walls.each[wall].shape);
}

double carom_lbm_case_spacing_within(const carom_lbm_case *flow, double limit) {
    const carom_grid *layout = &flow->model->grid;
    int common = layout->size[0];
    for (int k = 1; k < layout->box.dimensions; k++)
        for (int other = layout->size[k]; other > 0;) {
            const int rest = common % other;
            common = other;
            other = rest;
        }
    const double longest = common * layout->spacing;
    return longest / ceil(longest / limit * (1 - 1e-12));
}

static void advise_on_walls(const carom_lbm_case *flow) {
    const carom_model *model = flow->model;
    const double spacing = model->grid.spacing;
    for (int k = 0; k < 3; k++) {
        const int face = flow->voxels.faces[k], cells = model->grid.size[k];
        const carom_lbm_surface *surfaces = lbm_stage(&model->stages[0])->def.surfaces;
        if (face >= 0 && cells < MIN_ACROSS / 2 && surfaces[face].kind == SURFACE_NO_SLIP &&
            surfaces[face + 1].kind == SURFACE_NO_SLIP)
            carom_model_warn(model, lbm_settings(model)->node->place,
                             "the walls across %c are only %d cell%s apart; use more cells, or make that axis periodic",
                             "xyz"[k], cells, cells > 1 ? "s" : "");
    }
    for (int wall = 0; wall < model->walls.count; wall++) {
        const carom_node *node = lbm_stage(&model->stages[0])->walls[wall].node;
        const double width = carom_lbm_case_obstacle_width(flow, wall);
        if (node && flow->voxels.extents[wall].links == 0 && !flow->voxels.solids &&
            !flow->still_walls.each[wall].is_left_out)
            carom_model_warn(
                model, node->key_place,
                "'%s' touches no fluid; see that it lies in the box, in the same units, and is not covered "
                "by another wall",
                node->key);
        else if (node && !model->walls.each[wall].shape.is_hollow && width < MIN_ACROSS * spacing * (1 - 1e-9))
            carom_model_warn(
                model, node->key_place,
                "'%s' is only %.3g cells across, so its force may be out by several percent; use a spacing "
                "of %.8g or less",
                node->key, width / spacing, carom_lbm_case_spacing_within(flow, width / MIN_ACROSS));
    }
}

static bool has_sticky_wall(const carom_model *model, const carom_lbm_stage *stage) {
    for (int wall = 0; wall < model->walls.count; wall++)
        if (stage->def.surfaces[wall].kind == SURFACE_NO_SLIP) return true;
    return false;
}

static void warn_if_too_fast(const carom_model *model, const carom_lbm_stage *stage, double speed, const char *tense) {
    const double spacing = model->grid.spacing, lattice_speed = speed * stage->def.dt / spacing;
    if (lattice_speed > MAX_LATTICE_SPEED)
        carom_model_warn(model, stage->pace->place,
                         "the flow %s %.3g, a Mach number of %.2g, at which it is wrongly compressible and may go "
                         "unstable; give `speed: %.3g`, or a `dt` of %.3g or less",
                         tense, speed, lattice_speed / SOUND_SPEED, speed, USUAL_LATTICE_SPEED * spacing / speed);
}

static void warn_if_unresolved(const carom_lbm_case *flow, int index, double speed) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[index]);
    const carom_flow_scales *scales = &flow->scales[index];
    const double counts = speed / stage->def.range * HALF_RANGE, push = scales->acceleration * stage->def.dt;
    if (model->grid.is_half && counts < MIN_COUNTS && scales->imposed + scales->driven > 0)
        carom_model_warn(
            model, carom_node_get(lbm_settings(model)->node, "storage")->place,
            "the flow is too slow for `half`: its top speed of %.2g is only %.0f times what that resolves; "
            "use `storage: float`, or give a `speed` near the true one",
            speed, counts);
    if (model->grid.is_half && push > 0 && push < MIN_SHARE * speed)
        carom_model_warn(model, stage->acceleration[0].node->place,
                         "the acceleration adds only %.1g of the flow's speed in a step, too little for `half` to "
                         "resolve; use `storage: float`",
                         push / speed);
}

/* As a share of the density at rest. */
static double density_of_pressure(const carom_model *model, const carom_lbm_stage *stage, double pressure) {
    return pressure / lbm_settings(model)->density * 3 * pow(stage->def.dt / model->grid.spacing, 2);
}

static void advise_on_stage(const carom_lbm_case *flow, int index) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[index]);
    const carom_grid *layout = &model->grid;
    const carom_flow_scales *scales = &flow->scales[index];
    const double dx = layout->spacing, dt = stage->def.dt, tau = fluid_relaxation_time(layout, &stage->def);
    const double best_dt = dt * (BEST_RELAXATION_TIME - 0.5) / (tau - 0.5);
    const double cell_reynolds = scales->expected * dx / stage->def.viscosity;
    const double prompt_dt = 2 * carom_lbm_case_pulsating_step(flow, index);
    const bool is_slow =
        scales->expected * best_dt / dx <= USUAL_LATTICE_SPEED && has_sticky_wall(model, stage) && best_dt <= prompt_dt;
    const double steady = model->stages[index].steady;
    if (dt > prompt_dt && steady == 0)
        carom_model_warn(
            model, stage->pace->place,
            "a wall, an inflow or a pressure pulsates too fast for this time step, at which the fluid is soft and "
            "lags behind it; give a `dt` of %.2g or less, or give `speed` in its place",
            prompt_dt / 2);
    warn_if_too_fast(model, stage, scales->imposed, "reaches");
    if (stage->speed == 0 && (tau > MAX_ACCURATE_RELAXATION_TIME || (is_slow && tau < MIN_SLOW_TAU)))
        carom_model_warn(
            model, stage->pace->place,
            "the relaxation time is %.4g, far from %g, which misplaces the walls of a slow flow; give a `dt` "
            "of %.4g, or give `speed` in place of this",
            tau, BEST_RELAXATION_TIME, best_dt);
    if (cell_reynolds > MAX_CELL_REYNOLDS && stage->def.smagorinsky == 0 && (scales->imposed > 0 || stage->speed > 0))
        carom_model_warn(
            model, carom_node_get(lbm_settings(model)->node, "kinematic_viscosity")->place,
            "the Reynolds number of a cell is %.3g, so the smallest eddies are not resolved and the run may "
            "go unstable; use a spacing of %.8g or less, or add `smagorinsky: 0.15`",
            cell_reynolds, carom_lbm_case_spacing_within(flow, dx * MAX_CELL_REYNOLDS / cell_reynolds));
    if (density_of_pressure(model, stage, scales->pressure - scales->offset) > 1)
        carom_model_warn(model, stage->pace->place,
                         "pressures reach %.3g, which would more than double the density at this time step; give them "
                         "relative to the fluid at rest, or shorten the step",
                         scales->pressure);
    if (layout->is_half && steady > 0 && steady * scales->expected < 4 * stage->def.range / HALF_RANGE)
        carom_model_warn(model, carom_node_get(model->stages[index].node, "until")->place,
                         "the noise of `half` keeps the velocity from settling so closely; use `storage: float`");
    if (model->stages[index].steps > 0)
        warn_if_unresolved(flow, index, fmax(scales->imposed, fmin(scales->driven, scales->expected)));
}

/* The middle of a line may well cross an obstacle. */
static bool lies_in_conductor(const carom_lbm_case *flow, const double point[3]) {
    const carom_model *model = flow->model;
    for (int wall = model->opening_count; wall < model->walls.count; wall++)
        if (flow->voxels.surfaces[wall].conducts &&
            carom_shape_contains(&model->walls.each[wall].shape, &model->box, point))
            return true;
    return false;
}

/* Fluid would pass round a sample that is smaller than the box. One that is larger one way and smaller another has most
 * likely been given its axes in the wrong order. */
static void advise_on_sample(const carom_lbm_case *flow, const carom_wall *sample) {
    const carom_box *box = &flow->model->box;
    double low[3], high[3];
    carom_shape filled = sample->shape;
    filled.is_hollow = false;
    carom_shape_bounds(&filled, low, high);
    for (int axis = 0; axis < box->dimensions; axis++) {
        if (high[axis] - low[axis] > box->size[axis] - flow->model->grid.spacing / 2) continue;
        carom_model_warn(flow->model,
                         lbm_stage(flow->model->stages)->walls[sample - flow->model->walls.each].node->key_place,
                         "the image of '%s' is %g long along %c, and the box %g, so `permeability` is not that of the "
                         "sample; give the box the image's size, with x first",
                         sample->name, high[axis] - low[axis], "xyz"[axis], box->size[axis]);
        return;
    }
}

static void advise_on_probe(const carom_lbm_case *flow, const carom_output *probe) {
    const size_t stride = carom_node_get(probe->node, "line") ? probe->point_count - 1 : 1;
    for (size_t k = 0; k < probe->point_count; k += stride) {
        const double *point = probe->points + 3 * k;
        if (!carom_probe_is_buried(&flow->model->grid, &flow->solid, point) || lies_in_conductor(flow, point)) continue;
        carom_model_warn(
            flow->model, probe->node->place,
            "point %zu of the probe, counting from 0, lies inside a wall, and so reads 0; move it into the "
            "fluid",
            k);
        return;
    }
}

carom_status carom_lbm_case_check_pressures(const carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    for (int k = 0; k < model->stage_count && !model->keeps_1_0_defaults; k++) {
        const carom_lbm_stage *stage = lbm_stage(&model->stages[k]);
        const carom_flow_scales *scales = &flow->scales[k];
        if (density_of_pressure(model, stage, scales->offset) <= 1) continue;
        int face = 0;
        while (stage->def.surfaces[face].kind != SURFACE_OPEN) face++;
        return node_fail(err, stage->walls[face].level.node,
                         "every open face is at least %g from 0, which would more than double the density; give "
                         "pressures relative to the fluid at rest, with 0 at an outlet",
                         scales->offset);
    }
    return CAROM_OK;
}

void carom_lbm_case_advise_on_stages(const carom_lbm_case *flow, int first) {
    for (int k = first; k < flow->model->stage_count; k++)
        if (!lbm_stage(&flow->model->stages[k])->def.is_frozen) advise_on_stage(flow, k);
}

void carom_lbm_case_advise(const carom_lbm_case *flow) {
    advise_on_walls(flow);
    carom_lbm_case_warn_of_bypass(flow);
    for (const carom_wall *wall = flow->model->walls.each; wall < flow->model->walls.each + flow->model->walls.count;
         wall++)
        if (wall->shape.image && carom_lbm_has_permeability(flow->model)) advise_on_sample(flow, wall);
    for (int k = 0; k < flow->model->output_count && flow->model->walls.count > flow->model->opening_count; k++)
        if (flow->model->outputs[k].points) advise_on_probe(flow, &flow->model->outputs[k]);
    carom_lbm_case_advise_on_stages(flow, 0);
}

/* The lattice's fluid is far softer than a liquid. */
static void warn_if_compressed(const carom_lbm_case *flow, int index) {
    static const double MAX_STORED_FLOW = 0.02, MAX_STORED_MASS = 0.05;
    const carom_model *model = flow->model;
    const carom_stage *stage = &model->stages[index];
    const carom_grid *layout = &model->grid;
    double out = 0, in = 0;
    for (int wall = 0; wall < model->walls.count; wall++) {
        const double rate = flow->values[FLUID_COLUMNS + wall * LOADS + LOAD_FLOW];
        if (surface_is_opening(lbm_stage(stage)->def.surfaces[wall].kind) || flow->still_walls.each[wall].is_left_out) {
            out += fmax(0, rate);
            in += fmax(0, -rate);
        }
    }
    const double cell = grid_cell_volume(layout), stored = fabs(in - out);
    const double open_cells = fmax(1, (double)flow->voxels.cells_at_open_faces);
    const double noise = 1e-3 * flow->scales[index].expected * open_cells * cell / layout->spacing +
                         5 * fluid_thermal_speed(layout, &lbm_stage(stage)->def) * sqrt(open_cells) * cell / stage->dt;
    /* A steady flow does not feel how soft the fluid is, and nor does one whose step was chosen for its time,
     * unless it carries something. */
    const bool has_chosen_step = lbm_stage(stage)->speed > 0 && carom_node_get(stage->node, "time") &&
                                 flow->scales[index].drives_openings && !model->keeps_1_0_defaults &&
                                 !carom_lbm_case_carries_while_filling(flow, index);
    const double of_back_pressure =
        density_of_pressure(model, lbm_stage(stage), carom_lbm_case_back_pressure(flow, index, true));
    const double swelling = stage->steady > 0 || has_chosen_step ? 0 : flow->swelling - of_back_pressure;
    if (lbm_stage(stage)->has_true_sound) return;
    if (flow->part_count > 0 && fabs(flow->swelling - of_back_pressure) > 4 * MAX_STORED_MASS)
        carom_model_warn(model, stage->node->place,
                         "the moving walls have changed the fluid's mean density by %.2g%%, which a liquid would not "
                         "allow; see that they shut none in, and that a piston is long enough to stay in its bore",
                         100 * flow->swelling);
    else if (!lbm_stage(stage)->def.absorbs_sound && stored > MAX_STORED_FLOW * fmax(in, out) && stored > noise)
        carom_model_warn(
            model, stage->node->place,
            "as '%s' ends, %.3g flows in and %.3g out, and the difference compresses the fluid; see that no "
            "wall blocks the way, and run for longer or give a `dt` well under %.3g",
            stage->name, in, out, stage->dt);
    else if (fabs(swelling) > MAX_STORED_MASS)
        carom_model_warn(
            model, stage->node->place,
            "the pressure has changed the fluid's mass by %.2g%%, which spoils all but a steady flow; give "
            "a `dt` of %.3g or less",
            100 * swelling, stage->dt * sqrt(0.01 / fabs(swelling)));
}

static void warn_if_unsteady(const carom_lbm_case *flow, const carom_stage *stage) {
    if (stage->steady == 0 || flow->distance < stage->steady) return;
    if (isinf(flow->distance))
        carom_model_warn(
            flow->model, stage->node->place,
            "'%s' ended before the flow was steady, with a change that was not yet dying away; lengthen it",
            stage->name);
    else
        carom_model_warn(flow->model, stage->node->place,
                         "'%s' ended before the flow was steady, at an estimated distance of %.2g; lengthen it, or "
                         "loosen `steady`",
                         stage->name, flow->distance);
}

/* The passes were chosen for the values that the scene gives, which reactions may leave far behind. */
static void warn_if_reactions_outrun(const carom_lbm_case *flow, const carom_stage *stage) {
    const carom_grid *layout = &flow->model->grid;
    double spans[MAX_SCALARS][2];
    for (int k = 0; k < layout->scalars; k++) {
        spans[k][0] = flow->scalar_totals[k].low;
        spans[k][1] = flow->scalar_totals[k].high;
    }
    const double rate = carom_lbm_case_reaction_rate(flow, stage, flow->start.time, (const carom_scalar_span *)spans);
    if (rate > 0 &&
        rate * stage->dt > 5 * MAX_REACTED * scalar_passes(layout, lbm_stage(stage)->def.scalars, 0, stage->dt))
        carom_model_warn(
            flow->model, stage->node->place,
            "as '%s' ends, the reactions may be too fast for the time step; give the fluid a `dt` of %.2g or less",
            stage->name, MAX_REACTED / rate);
}

void carom_lbm_case_review(const carom_lbm_case *flow, int index) {
    const double speed = flow->values[FLUID_fluid_max_speed];
    const carom_lbm_stage *stage = lbm_stage(&flow->model->stages[index]);
    /* A drop that breaks or merges sways the outflow, so two phases are judged by their densities. */
    if (!stage->def.is_frozen && !flow->model->grid.has_second_phase) warn_if_compressed(flow, index);
    if (flow->model->grid.has_second_phase) carom_lbm_case_review_phases(flow, index);
    warn_if_reactions_outrun(flow, &flow->model->stages[index]);
    if (flow->scales[index].imposed * stage->def.dt <= MAX_LATTICE_SPEED * flow->model->grid.spacing)
        warn_if_too_fast(flow->model, stage, speed, "reached");
    warn_if_unresolved(flow, index, speed);
    warn_if_unsteady(flow, &flow->model->stages[index]);
}
