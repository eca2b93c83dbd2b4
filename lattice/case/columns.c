#include "lattice/case/case.h"

static const char *const OF_SCALARS[] = {"total", "min", "max"};
static const char *const OF_SECOND[] = {"volume",     "center_x",   "center_y",  "center_z",
                                        "velocity_x", "velocity_y", "velocity_z"};

/* The wall that is the low face of an axis, if that and the high one each have a pressure; or else -1. An inflow would
 * force fluid into every pore at its face, and add the loss of that to the sample's. */
static int through_faces(const carom_model *model, const carom_lbm_stage *stage, int axis) {
    for (int face = 0; face < model->face_count; face += 2)
        if (model->walls.each[face].face == 2 * axis && stage->def.surfaces[face].kind == SURFACE_OPEN &&
            stage->def.surfaces[face + 1].kind == SURFACE_OPEN)
            return face;
    return -1;
}

bool carom_lbm_has_permeability(const carom_model *model) {
    bool is_driven = false, is_plain = model->walls.count > model->opening_count && !model->grid.has_second_phase;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_lbm_stage *stage = lbm_stage(&model->stages[k]);
        int openings = 0, ways = 0;
        for (int wall = 0; wall < model->opening_count; wall++)
            openings += surface_is_opening(stage->def.surfaces[wall].kind);
        for (int axis = 0; axis < model->box.dimensions; axis++) {
            ways += through_faces(model, stage, axis) >= 0;
            is_driven |= ways > 0 || (model->box.periodic[axis] && stage->acceleration[axis].node);
        }
        for (int wall = 0; wall < model->walls.count; wall++) is_plain &= !carom_model_wall_moves(model, wall);
        is_plain &= !stage->viscosity.tree && !stage->def.acceleration_field && ways <= 1 && openings == 2 * ways;
    }
    return is_driven && is_plain;
}

/* By Darcy's law, along the mean driving force. */
static double permeability(const carom_lbm_case *flow, const double *pressures) {
    const carom_model *model = flow->model;
    const carom_lbm_def *def = &flow->fluid->def;
    double work = 0, square = 0;
    for (int axis = 0; axis < model->box.dimensions; axis++) {
        const int face = through_faces(model, lbm_stage(flow->stage), axis);
        if (face < 0 && !model->box.periodic[axis]) continue;
        const double pull =
            flow->fluid->acceleration[axis] +
            (face < 0 ? 0 : (pressures[face] - pressures[face + 1]) / (def->density * model->box.size[axis]));
        work += pull * flow->values[FLUID_fluid_momentum_x + axis];
        square += pull * pull;
    }
    return square > 0 ? def->viscosity * work / (square * def->density * carom_box_volume(&model->box)) : 0;
}

static void declare_wall(const carom_model *model, int wall, carom_column_list *columns) {
    bool has_flow = false;
    unsigned held = 0;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_lbm_stage *stage = lbm_stage(&model->stages[k]);
        has_flow |= surface_is_opening(stage->def.surfaces[wall].kind);
        for (int scalar = 0; scalar < model->grid.scalars; scalar++)
            held |= (unsigned)wall_holds_scalar(&stage->walls[wall], scalar) << scalar;
    }
    const char *name = model->walls.each[wall].name;
    carom_column_declare_vector(columns, (carom_column){.wall = wall, .key = WALL_FORCE}, name);
    if (carom_model_wall_turns(model, wall) ||
        (wall >= model->opening_count && !carom_shape_is_half_space(&model->walls.each[wall].shape)))
        carom_column_declare_vector(columns, (carom_column){.wall = wall, .key = WALL_TORQUE}, name);
    if (has_flow) {
        carom_column_declare(columns, (carom_column){.wall = wall, .key = WALL_FLOW_RATE}, "%s.flow_rate", name);
        carom_column_declare(columns, (carom_column){.wall = wall, .key = WALL_PRESSURE}, "%s.pressure", name);
    }
    for (int k = 0; k < model->grid.scalars; k++)
        if (has_flow || held >> k & 1)
            carom_column_declare(columns, (carom_column){.wall = wall, .key = WALL_FLUX + k}, "%s.%s_flux", name,
                                 model->scalar_names[k]);
}

void carom_lbm_declare_columns(const carom_model *model, carom_column_list *columns) {
#define NAME(name, doc) #name,
    static const char *const NAMES[] = {CAROM_FLUID_COLUMNS(NAME)};
    columns->headline = NAMES[FLUID_fluid_kinetic_energy];
    for (int k = 0; k < FLUID_COLUMNS; k++)
        carom_column_declare(columns, (carom_column){.wall = OF_NO_WALL, .key = FIRST_ENGINE_COLUMN + k}, "%s",
                             NAMES[k]);
    for (int wall = 0; wall < model->walls.count; wall++) declare_wall(model, wall, columns);
    if (model->keeps_1_0_defaults) return;
    if (carom_lbm_has_permeability(model))
        carom_column_declare(columns,
                             (carom_column){.wall = OF_NO_WALL, .key = FIRST_ENGINE_COLUMN + FLUID_PERMEABILITY},
                             "permeability");
    for (int k = 0; k < FIRST_SCALAR_COLUMN - SECOND_VOLUME && model->grid.has_second_phase; k++)
        carom_column_declare(columns,
                             (carom_column){.wall = OF_NO_WALL, .key = FIRST_ENGINE_COLUMN + SECOND_VOLUME + k},
                             "second.%s", OF_SECOND[k]);
    for (int k = 0; k < 3 * grid_solutes(&model->grid); k++)
        carom_column_declare(columns,
                             (carom_column){.wall = OF_NO_WALL, .key = FIRST_ENGINE_COLUMN + FIRST_SCALAR_COLUMN + k},
                             "%s.%s", model->scalar_names[k / 3], OF_SCALARS[k % 3]);
}

static carom_status probe_openings(carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    bool *passes;
    TRY_TAKE(&flow->state->arena, passes, model->walls.count, err);
    for (int k = 0; k < model->stage_count; k++)
        for (int wall = 0; wall < model->opening_count; wall++)
            passes[wall] |= surface_is_opening(lbm_stage(&model->stages[k])->def.surfaces[wall].kind);
    return carom_probes_create_at_faces(&flow->faces, flow->fluid, &flow->voxels, model->walls, passes, err);
}

static carom_status observe_openings(carom_lbm_case *flow, double *pressures, carom_error *err) {
    const carom_model *model = flow->model;
    bool any_passes = false;
    for (int k = 0; k < model->stage_count; k++)
        for (int wall = 0; wall < model->opening_count; wall++)
            any_passes |= surface_is_opening(lbm_stage(&model->stages[k])->def.surfaces[wall].kind);
    if (!any_passes) return CAROM_OK;
    if (!flow->faces.ends) TRY(probe_openings(flow, err));
    TRY(carom_probes_read(&flow->faces, flow->fluid, err));
    for (int wall = 0; wall < model->opening_count; wall++) {
        double means[PROBE_VALUES + MAX_SCALARS];
        carom_probes_value(&flow->faces, (size_t)wall, means);
        pressures[wall] = means[PROBE_VALUES - 1];
        if (wall < model->face_count || flow->fluid->def.surfaces[wall].kind != SURFACE_OPEN) continue;
        /* The pressure is singular at a port's rim, so the cells cannot be extrapolated to it. */
        const carom_lbm_forcing forcing = carom_lbm_case_forcing(flow);
        carom_wall_motion given;
        TRY(forcing.wall(forcing.context, (double)flow->fluid->step, wall, &given, err));
        pressures[wall] = given.level;
    }
    return CAROM_OK;
}

static carom_status observe_scalars(carom_lbm_case *flow, carom_error *err) {
    for (int k = 0; k < grid_solutes(&flow->model->grid); k++) {
        carom_scalar_totals *totals = &flow->scalar_totals[k];
        TRY(carom_lbm_total_scalar(flow->fluid, k, totals, err));
        const bool is_lost = !isfinite(totals->amount) || fmax(-totals->low, totals->high) > 0.99 * LARGEST_FLUID_VALUE;
        if (is_lost && flow->fluid->def.scalars[k].is_unbounded)
            return carom_fail(err, CAROM_RUN_FAILED,
                              "'%s' has grown without bound, or is not a number, by time %g; see that its `source` and "
                              "its walls' values stay finite, as with max(%s, 0) under a root, or shorten `dt`",
                              flow->model->scalar_names[k], flow->state->now.time, flow->model->scalar_names[k]);
        totals->low += flow->fluid->scalars[k].offset;
        totals->high += flow->fluid->scalars[k].offset;
    }
    return CAROM_OK;
}

carom_status carom_lbm_case_observe(carom_lbm_case *flow, carom_error *err) {
    carom_lbm_totals totals;
    TRY(carom_lbm_total(flow->fluid, &totals, err));
    const carom_grid *layout = &flow->fluid->layout;
    flow->swelling = totals.mass / (flow->settings->density * grid_cell_volume(layout) * totals.cells) - 1;
    if (layout->has_second_phase) {
        const double *volumes = flow->phase_totals.volumes;
        TRY(carom_phases_total(flow->fluid, &flow->phase_totals, err));
        totals.mass = flow->settings->density * volumes[0] + flow->settings->second_density * volumes[1];
    }
    if (flow->correct_totals) TRY(flow->correct_totals(flow, &totals, err));
    double *values = flow->values;
    values[FLUID_fluid_mass] = totals.mass;
    values[FLUID_fluid_kinetic_energy] = totals.kinetic_energy;
    for (int k = 0; k < 3; k++) values[FLUID_fluid_momentum_x + k] = totals.momentum[k];
    values[FLUID_fluid_max_speed] = totals.max_speed;
    TRY(observe_scalars(flow, err));
    TRY(carom_lbm_loads(flow->fluid, carom_lbm_case_forcing(flow), values + FLUID_COLUMNS, err));
    const int loads = flow->model->walls.count * (LOADS + layout->scalars);
    return observe_openings(flow, values + FLUID_COLUMNS + loads, err);
}

static void fill_second_columns(const carom_lbm_case *flow) {
    *state_column(flow->state, OF_NO_WALL, FIRST_ENGINE_COLUMN + SECOND_VOLUME) = flow->phase_totals.volumes[1];
    for (int k = 0; k < 3; k++) {
        *state_column(flow->state, OF_NO_WALL, FIRST_ENGINE_COLUMN + SECOND_CENTER + k) = flow->phase_totals.center[k];
        *state_column(flow->state, OF_NO_WALL, FIRST_ENGINE_COLUMN + SECOND_VELOCITY + k) =
            flow->phase_totals.velocity[k];
    }
}

carom_status carom_lbm_case_fill_columns(void *self, const carom_mark *since, carom_error *err) {
    (void)since;
    carom_lbm_case *flow = self;
    const carom_state *state = flow->state;
    TRY(carom_lbm_case_observe(flow, err));
    const int walls = flow->model->walls.count, scalars = flow->model->grid.scalars;
    const double *loads = flow->values + FLUID_COLUMNS;
    const double *fluxes = loads + (size_t)walls * LOADS;
    const double *pressures = fluxes + (size_t)walls * (size_t)scalars;
    for (int k = 0; k < FLUID_COLUMNS; k++) *state_column(state, OF_NO_WALL, FIRST_ENGINE_COLUMN + k) = flow->values[k];
    *state_column(state, OF_NO_WALL, FIRST_ENGINE_COLUMN + FLUID_PERMEABILITY) = permeability(flow, pressures);
    if (flow->model->grid.has_second_phase) fill_second_columns(flow);
    for (int k = 0; k < 3 * grid_solutes(&flow->model->grid); k++) {
        const carom_scalar_totals *of = &flow->scalar_totals[k / 3];
        *state_column(state, OF_NO_WALL, FIRST_ENGINE_COLUMN + FIRST_SCALAR_COLUMN + k) =
            (const double[]){of->amount, of->low, of->high}[k % 3];
    }
    for (int wall = 0; wall < walls; wall++) {
        /* Any particles have given their share already. */
        for (int k = 0; k < LOAD_FLOW; k++) {
            double *load = state_column(state, wall, WALL_FORCE + k);
            *load = state->particles ? *load + loads[wall * LOADS + k] : loads[wall * LOADS + k];
        }
        *state_column(state, wall, WALL_FLOW_RATE) = loads[wall * LOADS + LOAD_FLOW];
        *state_column(state, wall, WALL_PRESSURE) = pressures[wall];
        for (int k = 0; k < scalars; k++) *state_column(state, wall, WALL_FLUX + k) = fluxes[wall * scalars + k];
    }
    return CAROM_OK;
}
