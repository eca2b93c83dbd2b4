/* How fast a flow will be, as far as its scene tells. */
#include "core/vector.h"
#include "lattice/case/case.h"

enum { TIME_SAMPLES = 256 };
/* `half` holds this many times the expected speed. */
static const double HEADROOM = 4;

static double top_turning_speed(const carom_lbm_case *flow, int wall, const double spin[3]) {
    const carom_voxels *o = &flow->voxels;
    const carom_grid *layout = &flow->model->grid;
    if (vector_length(spin) == 0) return 0;
    if (wall < flow->model->opening_count)
        return vector_length(spin) * fmax(layout->box.size[0], layout->box.size[1]) / 2;
    double top = 0;
    for (const carom_boundary_cell *cell = o->cells; cell < o->cells + o->cell_count; cell++)
        for (int k = 0; k < __builtin_popcount(cell->cut); k++) {
            const carom_link link = o->links[cell->first_link + (size_t)k];
            if (link.wall != wall) continue;
            const vec3 v = vec3_cross(vec3_from(spin, layout->spacing), o->patches[cell->first_patch + link.patch].arm);
            top = fmax(top, (double)vec3_dot(v, v));
        }
    carom_allreduce_max(flow->device->ranks, &top, 1, NULL);
    return sqrt(top);
}

/* When a stage begins, if all before it run to their ends. */
typedef struct {
    double time;
    bool is_certain;
} stage_start;

static void sample_time(const carom_stage *stage, stage_start start, int sample, double times[2]) {
    times[1] = stage->duration * sample / TIME_SAMPLES;
    times[0] = start.time + times[1];
}

/* A fault at a time that the run may never reach is left for the run to find. */
static bool is_certain(const carom_stage *stage, stage_start start, int sample) {
    return start.is_certain && (sample == 0 || !stage_may_end_early(stage));
}

static double pace_to_and_fro(const carom_formula motion[3], const carom_stage *stage, stage_start start) {
    double pace = 0;
    for (int k = 0; k < 3; k++)
        if (formulas_vary(&motion[k], 1) && carom_level_pulsates(signal_of(&motion[k]), stage, start.time))
            pace = fmax(pace, carom_level_pace(signal_of(&motion[k]), stage, start.time));
    return pace;
}

/* To the open faces a piston is an inflow, as wide as the wider face along its way. */
static void survey_moving_wall(const carom_lbm_case *flow, const carom_stage *stage, stage_start start, int wall,
                               double speed, carom_flow_scales *scales) {
    const carom_wall_formulas *formulas = &lbm_stage(stage)->walls[wall];
    const double pace = pace_to_and_fro(formulas->displacement, stage, start);
    scales->sway = fmax(scales->sway, fmax(pace, pace_to_and_fro(formulas->spin, stage, start)));
    if (flow->voxels.cells_at_open_faces == 0 || !carom_lbm_case_part_pumps(flow, stage, wall)) return;
    double area = 0;
    for (int face = 0; face < flow->model->face_count; face++)
        if (formulas_vary(&formulas->displacement[flow_axis_of_face(flow, face)], 1))
            area = fmax(area, flow_opening_area(flow, face));
    scales->drives_openings = true;
    scales->throughput += speed * area;
    scales->pace = fmax(scales->pace, pace);
}

/* The lowest and the highest pressure of the open faces go into `span`. */
static carom_status survey_wall(const carom_lbm_case *flow, const carom_stage *stage, stage_start start, int wall,
                                carom_flow_scales *scales, double span[2], carom_error *err) {
    const carom_surface_kind kind = lbm_stage(stage)->def.surfaces[wall].kind;
    double top_level = 0, sliding = 0, top_spin[3] = {0};
    carom_inflow_scales inflow = {0};
    if (kind == SURFACE_INFLOW) TRY(carom_lbm_case_survey_inflow(flow, stage, start.time, wall, &inflow, err));
    for (int sample = 0; sample <= TIME_SAMPLES; sample++) {
        double times[2];
        carom_wall_motion motion;
        sample_time(stage, start, sample, times);
        const carom_status status =
            carom_lbm_wall_motion(lbm_stage(stage), flow->model->walls, wall, times, &motion, err);
        if (status != CAROM_OK && is_certain(stage, start, sample)) return status;
        if (status != CAROM_OK) continue;
        sliding = fmax(sliding, vector_length(motion.velocity) + inflow.top * fabs(motion.level));
        if (vector_length(motion.spin) > vector_length(top_spin)) memcpy(top_spin, motion.spin, sizeof top_spin);
        if (kind == SURFACE_OPEN) {
            span[0] = fmin(span[0], motion.level);
            span[1] = fmax(span[1], motion.level);
        }
        if (!surface_is_opening(kind)) continue;
        top_level = fmax(top_level, fabs(motion.level));
        scales->openings[wall].last = motion.level * (kind == SURFACE_INFLOW ? inflow.last : 1);
        if (sample == 0) scales->openings[wall].first = motion.level * (kind == SURFACE_INFLOW ? inflow.first : 1);
    }
    const carom_wall_formulas *formulas = &lbm_stage(stage)->walls[wall];
    if (!flow->model->keeps_1_0_defaults) {
        const carom_pulses pulses = carom_level_pulses(signal_of(&formulas->level), stage, start.time);
        top_level = fmax(top_level, fmax(-pulses.low, pulses.high));
        scales->pace = fmax(scales->pace, pulses.pace);
        if (kind == SURFACE_OPEN) {
            span[0] = fmin(span[0], pulses.low);
            span[1] = fmax(span[1], pulses.high);
        }
    }
    const bool sweeps = flow->still_walls.each[wall].is_left_out;
    const double speed = fmax(sliding, inflow.top * top_level) + (sweeps ? carom_lbm_case_part_speed(flow, stage, wall)
                                                                         : top_turning_speed(flow, wall, top_spin));
    if (sweeps) survey_moving_wall(flow, stage, start, wall, speed, scales);
    scales->throughput += inflow.rate * top_level;
    scales->pace =
        fmax(fmax(scales->pace, inflow.pace), carom_level_pace(signal_of(&formulas->level), stage, start.time));
    scales->imposed = fmax(scales->imposed, speed);
    scales->is_driven |= speed > 0;
    scales->drives_openings |= kind == SURFACE_INFLOW && speed > 0;
    if (wall_formulas_vary(formulas) || formulas_vary(&formulas->level, 1))
        scales->is_certain &= is_certain(stage, start, TIME_SAMPLES);
    return CAROM_OK;
}

static bool has_face_of_kind(const carom_lbm_case *flow, const carom_stage *stage, int axis, carom_surface_kind kind) {
    bool has = false;
    for (int wall = 0; wall < flow->model->opening_count; wall++)
        has |= flow_axis_of_face(flow, wall) == axis && lbm_stage(stage)->def.surfaces[wall].kind == kind;
    return has;
}

/* Along a closed axis an acceleration only piles up pressure. */
static carom_status survey_acceleration(const carom_lbm_case *flow, const carom_stage *stage, stage_start start,
                                        carom_flow_scales *scales, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    for (int sample = 0; sample <= TIME_SAMPLES; sample++) {
        double times[2], g[3];
        sample_time(stage, start, sample, times);
        const carom_status status = carom_lbm_acceleration(lbm_stage(stage), times, g, err);
        if (status != CAROM_OK && is_certain(stage, start, sample)) return status;
        for (int k = 0; k < 3 && status == CAROM_OK; k++) {
            scales->pulls[k] = fmax(scales->pulls[k], fabs(g[k]));
            if (flow->model->walls.count > 0)
                scales->pressure = fmax(scales->pressure, flow->settings->density * fabs(g[k]) * layout->box.size[k]);
            if (!layout->box.periodic[k] && !has_face_of_kind(flow, stage, k, SURFACE_OPEN)) g[k] = 0;
        }
        if (status == CAROM_OK) scales->acceleration = fmax(scales->acceleration, vector_length(g));
    }
    return CAROM_OK;
}

/* Of the box, taken for a channel. */
static void channel_sides(const carom_lbm_case *flow, const carom_stage *stage, double *width, double *length) {
    const carom_box *box = &flow->model->box;
    *width = *length = fmax(box->size[0], fmax(box->size[1], box->dimensions == 3 ? box->size[2] : 0));
    for (int k = 0; k < box->dimensions; k++)
        if (has_face_of_kind(flow, stage, k, SURFACE_NO_SLIP)) *width = fmin(*width, box->size[k]);
}

/* The pressure over the density that an inflow of some speed may need, were each slice across its way a bundle of
 * channels with the slice's area and the perimeter of its walls. */
static carom_status viscous_loss(const carom_lbm_case *flow, const carom_lbm_def *def, int face, double speed,
                                 double *loss, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const carom_voxels *o = &flow->voxels;
    const int axis = flow_axis_of_face(flow, face), *size = layout->size;
    struct {
        double area, perimeter;
    } *slices;
    TRY_TAKE(&flow->state->arena, slices, size[axis], err);
    const carom_cells held = grid_held(layout);
    const int along = grid_axis(layout);
    const uint8_t *kind = o->kinds + grid_held_index(layout, grid_own_start(layout));
    int at[3], low[3] = {0}, end[3] = {size[0], size[1], size[2]};
    low[along] = layout->slab.below;
    end[along] -= layout->slab.above;
    for (at[2] = low[2]; at[2] < end[2]; at[2]++)
        for (at[1] = low[1]; at[1] < end[1]; at[1]++)
            for (at[0] = 0; at[0] < end[0]; at[0]++) slices[at[axis]].area += *kind++ != CELL_SOLID;
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++)
        for (int k = 0; k < __builtin_popcount(cell->cut); k++) {
            const carom_link link = o->links[cell->first_link + (size_t)k];
            const carom_cell whole = cell_in_whole(held.dimensions, &held, cell->at);
            const vec3 c = direction_vector(link.direction);
            slices[(const int[]){whole.x, whole.y, whole.z}[axis]].perimeter +=
                def->surfaces[link.wall].kind == SURFACE_NO_SLIP && vec3_dot(c, c) == 1 &&
                direction_along(link.direction, axis) == 0;
        }
    TRY(carom_allreduce_sum(flow->device->ranks, (double *)slices, 2 * (size_t)size[axis], err));
    const double rate = speed * (double)o->extents[face].straight_links;
    for (int k = 0; k < size[axis]; k++)
        if (slices[k].area > 0)
            *loss +=
                3 * def->viscosity * rate * pow(slices[k].perimeter, 2) / (pow(slices[k].area, 3) * layout->spacing);
    return CAROM_OK;
}

/* A pack rises through the box, unless viscosity holds it back first. */
static void survey_buoyancy(const carom_lbm_case *flow, const carom_lbm_def *def, double response,
                            carom_flow_scales *scales) {
    const carom_grid *layout = &flow->model->grid;
    for (int k = 0; k < layout->scalars; k++) {
        const double *span = flow->scalar_spans[k], lift = vector_length(def->scalars[k].buoyancy);
        const double contrast = lift * (span[1] - span[0]);
        const double excess =
            fmax(fabs(span[0] - def->scalars[k].reference), fabs(span[1] - def->scalars[k].reference));
        scales->is_driven |= contrast > 0;
        if (contrast > 0)
            scales->driven = fmax(scales->driven, fmin(sqrt(contrast * scales->length), contrast * response));
        scales->pressure = fmax(scales->pressure, flow->settings->density * lift * excess * scales->length);
    }
}

/* Faces that absorb sound at each point give a flow through them more inertia. So with a true speed of sound they do it
 * only if the drive is sound itself, or is steady inflows, which inertia cannot change. */
static bool is_acoustic(const carom_lbm_case *flow, const carom_stage *stage, stage_start start,
                        const carom_flow_scales *scales) {
    if (!lbm_stage(stage)->has_true_sound || flow->model->keeps_1_0_defaults) return lbm_stage(stage)->has_true_sound;
    const double crossing = scales->length * stage->dt / (SOUND_SPEED * flow->model->grid.spacing);
    bool has_steady_inflows = scales->drop == 0 && scales->acceleration == 0;
    for (int face = 0; face < flow->model->opening_count; face++) {
        const carom_formula *level = &lbm_stage(stage)->walls[face].level;
        if (carom_level_is_sound(level, stage, start.time, crossing)) return true;
        has_steady_inflows &= !formulas_vary(level, 1) && !lbm_stage(stage)->def.surfaces[face].is_unsteady;
    }
    return has_steady_inflows;
}

static carom_status survey_stage(const carom_lbm_case *flow, carom_stage *stage, stage_start start,
                                 carom_flow_scales *scales, double *range, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    carom_lbm_def *def = &lbm_stage(stage)->def;
    double span[2] = {HUGE_VAL, -HUGE_VAL};
    bool has_inflow = false;
    scales->is_certain = true;
    TRY_TAKE(&flow->state->arena, scales->openings, flow->model->opening_count, err);
    for (int wall = 0; wall < flow->model->walls.count; wall++) {
        if (lbm_stage(stage)->walls[wall].node) TRY(survey_wall(flow, stage, start, wall, scales, span, err));
        has_inflow |= def->surfaces[wall].kind == SURFACE_INFLOW || scales->drives_openings;
    }
    const double drop = fmax(0, span[1] - span[0]), sound = SOUND_SPEED * layout->spacing / def->dt;
    if (span[0] <= span[1]) scales->pressure = fmax(scales->pressure, fmax(-span[0], span[1]));
    if (span[0] <= span[1]) scales->offset = fmax(0, fmax(span[0], -span[1]));
    scales->drop = drop;
    const double given_pressure = scales->pressure;
    TRY(survey_acceleration(flow, stage, start, scales, err));
    TRY(carom_lbm_case_survey_formulas(flow, stage, start.time, scales, err));
    channel_sides(flow, stage, &scales->width, &scales->length);
    const double response =
        flow->model->walls.count > 0 ? scales->width * scales->width / (8 * def->viscosity) : HUGE_VAL;
    scales->driven = (scales->acceleration + drop / (flow->settings->density * scales->length)) *
                     fmin(response, start.time + stage->duration);
    if (drop == 0) scales->driven = fmax(scales->driven, given_pressure / (flow->settings->density * sound));
    survey_buoyancy(flow, def, response, scales);
    scales->expected = fmax(scales->imposed, lbm_stage(stage)->speed > 0 ? lbm_stage(stage)->speed : scales->driven);
    if (layout->has_second_phase) def->second.speed = carom_lbm_case_interface_speed(flow, def, scales->expected);
    scales->is_driven |= drop > 0 || scales->acceleration > 0;
    scales->drives_openings |= span[0] <= span[1] && (drop > 0 || scales->acceleration > 0);
    def->absorbs_sound =
        is_acoustic(flow, stage, start, scales) || (!has_inflow && drop == 0 && scales->acceleration == 0);
    double loss = 0;
    for (int face = 0; face < flow->model->opening_count && layout->is_half; face++)
        if (def->surfaces[face].kind == SURFACE_INFLOW) TRY(viscous_loss(flow, def, face, scales->imposed, &loss, err));
    /* A count of density stands for a pressure as a count of momentum stands for a speed. */
    *range = fmax(HEADROOM * fmin(scales->expected, FLUID_SPEED_LIMIT * layout->spacing / def->dt),
                  2 * (scales->pressure / flow->settings->density + loss) * 3 * def->dt / layout->spacing);
    return CAROM_OK;
}

static carom_status check_stays_frozen(const carom_lbm_case *flow, const carom_stage *stage, stage_start start,
                                       carom_error *err) {
    if (carom_flow_drives_change(flow->model, stage, flow->scalar_spans, start.time, 0) < 1e-3) return CAROM_OK;
    return key_fail(
        err, carom_node_get(lbm_stage(stage)->node, "frozen"),
        "what drives the flow still changes in '%s', so it cannot be frozen; let that settle first, or remove this",
        stage->name);
}

carom_status carom_lbm_case_survey(carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    TRY_TAKE(&flow->state->arena, flow->scales, model->stage_count, err);
    TRY(carom_lbm_case_survey_start(flow, &flow->scales[0].imposed, &flow->scales[0].pressure, err));
    TRY(carom_lbm_case_survey_scalars(flow, err));
    stage_start start = {.time = 0, .is_certain = true};
    double widest = 0;
    for (int k = 0; k < model->stage_count; k++) {
        carom_stage *stage = &model->stages[k];
        double range;
        TRY(survey_stage(flow, stage, start, &flow->scales[k], &range, err));
        /* A stage must still hold the flow that it inherits. */
        carom_lbm_def *def = &lbm_stage(stage)->def;
        const double longer = k > 0 ? fmax(1, def->dt / lbm_stage(stage - 1)->def.dt) : 1;
        widest = fmax(widest * longer, range);
        def->range = widest > 0 ? widest : HEADROOM * USUAL_LATTICE_SPEED * model->grid.spacing / def->dt;
        if (def->is_frozen) TRY(check_stays_frozen(flow, stage, start, err));
        start =
            (stage_start){.time = start.time + stage->duration, .is_certain = is_certain(stage, start, TIME_SAMPLES)};
    }
    return CAROM_OK;
}
