/* The values that a scene gives its scalars. */
#include "core/vector.h"
#include "lattice/case/case.h"

#include <stdlib.h>

static carom_status check_value(const carom_node *node, double value, const double point[3], carom_error *err) {
    if (fabs(value) <= LARGEST_FLUID_VALUE) return CAROM_OK;
    return node_fail(err, node, "'%.80s' comes to %g at (%g, %g, %g); keep it finite, and below %g",
                     node->kind == NODE_TEXT ? node->text : node->key, value, point[0], point[1], point[2],
                     LARGEST_FLUID_VALUE);
}

/* A formula need not hold in a solid that does not conduct, which gets NaN. */
static carom_status initial_value(const carom_lbm_case *flow, const carom_initial_field *field, size_t index,
                                  double *value, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const carom_cell at = cell_at_index(layout->size, index);
    double point[3];
    grid_point(layout, at.x, at.y, at.z, point);
    *value = (double)NAN;
    if (!voxels_stores(&flow->voxels, grid_held_index(layout, index))) return CAROM_OK;
    *value = carom_initial_field_at(flow->model, field, index, point);
    return check_value(field->formula.node, *value, point, err);
}

typedef struct {
    const carom_lbm_case *flow;
    const carom_lbm_stage *stage;
    double times[2];
} giving;

static carom_status give_initial(void *context, int scalar, size_t first, size_t count, double *values,
                                 carom_error *err) {
    const giving *g = context;
    const carom_initial_field *field = &g->flow->settings->initial_scalars[scalar];
    uint64_t first_bad = UINT64_MAX;
#pragma omp parallel for schedule(static) num_threads(g->flow->device->threads) reduction(min : first_bad)
    for (size_t k = 0; k < count; k++)
        if (first_bad == UINT64_MAX && initial_value(g->flow, field, first + k, values + k, NULL) != CAROM_OK)
            first_bad = first + k;
    return first_bad == UINT64_MAX ? CAROM_OK : initial_value(g->flow, field, first_bad, values, err);
}

static carom_status give_held(void *context, int scalar, int wall, const double point[3], double *value, bool *is_flux,
                              carom_error *err) {
    const giving *g = context;
    const carom_wall_formulas *formulas = &g->stage->walls[wall];
    if (!wall_holds_scalar(formulas, scalar)) return CAROM_OK;
    *is_flux = formulas->fluxes >> scalar & 1;
    *value = fluid_formula_at(&formulas->scalars[scalar], g->times, point);
    return check_value(formulas->scalars[scalar].node, *value, point, err);
}

static carom_scalar_setting setting_of(giving *g) {
    return (carom_scalar_setting){.layout = &g->flow->model->grid,
                                  .voxels = &g->flow->voxels,
                                  .walls = g->flow->model->walls,
                                  .surfaces = g->stage->def.surfaces,
                                  .scalars = g->stage->def.scalars,
                                  .threads = g->flow->device->threads,
                                  .source = {.initial = give_initial, .at_wall = give_held, .context = g}};
}

carom_status carom_lbm_case_fill_scalars(carom_lbm_case *flow, carom_error *err) {
    const carom_scalar_setting setting = setting_of(&(giving){.flow = flow, .stage = lbm_stage(flow->stage)});
    return carom_lbm_fill_scalars(flow->fluid, &setting, flow->scalar_offsets, err);
}

carom_status carom_lbm_case_hold_scalars(carom_lbm_case *flow, carom_error *err) {
    const carom_scalar_setting setting =
        setting_of(&(giving){.flow = flow, .stage = lbm_stage(flow->stage), .times = {flow->start.time}});
    return carom_lbm_hold_scalars(flow->fluid, &setting, err);
}

static void widen(double span[2], double value) {
    span[0] = fmin(span[0], value);
    span[1] = fmax(span[1], value);
}

static carom_status survey_walls_at(giving g, int scalar, double span[2], carom_error *err) {
    const carom_scalar_setting setting = setting_of(&g);
    carom_scalar_faces faces = {0};
    const carom_status status = carom_scalar_faces_find(&setting, scalar, 0, &faces, err);
    for (size_t k = 0; k < faces.count; k++)
        if (faces.items[k].conductance > 0) widen(span, (double)faces.items[k].value);
    free(faces.items);
    return status;
}

static carom_status survey_walls(const carom_lbm_case *flow, int scalar, double span[2], carom_error *err) {
    enum { TIMES = 16 };
    const carom_model *model = flow->model;
    double start = 0;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count;
         start += stage++->duration) {
        bool varies = false;
        for (const carom_wall_formulas *wall = lbm_stage(stage)->walls;
             wall < lbm_stage(stage)->walls + model->walls.count; wall++)
            varies |= wall_holds_scalar(wall, scalar) && fluid_formulas_use(&wall->scalars[scalar], 1) & USES_TIME;
        for (int sample = 0; sample < (varies ? TIMES : 1); sample++) {
            const double time = stage->duration * spread_share(sample, 0);
            TRY(survey_walls_at((giving){.flow = flow, .stage = lbm_stage(stage), .times = {start + time, time}},
                                scalar, span, err));
        }
    }
    return CAROM_OK;
}

/* Exact, as in a periodic box any error would drive a flow. It is rounded, so that the ranks' shares cannot matter. */
static carom_status initial_mean(const carom_lbm_case *flow, int scalar, double *mean, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const carom_initial_field *field = &flow->settings->initial_scalars[scalar];
    *mean = field->formula.constant;
    if (!initial_field_varies(field)) return CAROM_OK;
    const double offset = flow->scalar_offsets[scalar];
    double total = 0, value;
    for (size_t k = 0; k < grid_own_cells(layout); k++) {
        TRY(initial_value(flow, field, grid_own_start(layout) + k, &value, err));
        total += voxels_is_solid(&flow->voxels, layout, grid_own_start(layout) + k) ? 0 : value - offset;
    }
    TRY(carom_allreduce_sum(flow->device->ranks, &total, 1, err));
    const double *span = flow->scalar_spans[scalar], excess = total / (double)flow->voxels.fluid_cells;
    *mean = offset + (fabs(excess) < 1e-9 * (span[1] - span[0]) ? 0 : (double)(float)excess);
    return CAROM_OK;
}

static carom_status give_default_references(const carom_lbm_case *flow, int scalar, carom_error *err) {
    double mean = (double)NAN;
    for (int stage = 0; stage < flow->model->stage_count; stage++) {
        carom_scalar_def *def = &lbm_stage(&flow->model->stages[stage])->scalars[scalar];
        if (!isnan(def->reference)) continue;
        const bool is_buoyant = vector_length(def->buoyancy) > 0;
        if (is_buoyant && isnan(mean)) TRY(initial_mean(flow, scalar, &mean, err));
        def->reference = is_buoyant ? mean : 0;
    }
    return CAROM_OK;
}

/* An inflow that is given no value brings 0, which is taken to be meant only where the scalar starts so. */
static carom_status check_inflow(const carom_lbm_case *flow, const carom_lbm_stage *stage, int face, int scalar,
                                 double trace, carom_error *err) {
    const carom_lbm_settings *fluid = flow->settings;
    const carom_voxels *o = &flow->voxels;
    const carom_cells held = grid_held(&flow->model->grid);
    const int axis = flow_axis_of_face(flow, face), side = flow_side_of_face(flow, face);
    const int inward = (1 - 2 * side) * (stage->def.surfaces[face].is_reversed ? -1 : 1);
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        if (!flow_cell_is_at(flow, cell, face)) continue;
        const carom_cell at = cell_in_whole(held.dimensions, &held, cell->at);
        double point[3], velocity[3], value;
        face_square_middle(&flow->model->grid, 2 * axis + side, at, point);
        TRY(carom_lbm_inflow(stage, face, NULL, point, velocity, err));
        TRY(initial_value(flow, &fluid->initial_scalars[scalar], cell_index(flow->model->grid.size, at), &value, err));
        const char *name = flow->model->scalar_names[scalar];
        if ((inward * velocity[axis] > 0 || stage->def.surfaces[face].is_unsteady) && fabs(value) > trace)
            return key_fail(err, stage->walls[face].node,
                            "'%s' starts at %g beside the inflow '%s', which is given no value for it; add `scalars: "
                            "{%s: %g}` there, or `{%s: 0}` to wash it out",
                            name, value, flow->model->walls.each[face].name, name, value, name);
    }
    return CAROM_OK;
}

/* `span` is that of the initial values. */
static carom_status check_inflows(const carom_lbm_case *flow, int scalar, const double span[2], carom_error *err) {
    const carom_model *model = flow->model;
    const double largest = fmax(-span[0], span[1]);
    if (model->keeps_1_0_defaults || !(largest > 0) || flow->settings->initial_scalars[scalar].earlier) return CAROM_OK;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int face = 0; face < model->opening_count; face++)
            if (lbm_stage(stage)->def.surfaces[face].kind == SURFACE_INFLOW &&
                !wall_holds_scalar(&lbm_stage(stage)->walls[face], scalar))
                TRY(check_inflow(flow, lbm_stage(stage), face, scalar, 1e-3 * largest, err));
    return CAROM_OK;
}

carom_status carom_lbm_case_survey_scalars(carom_lbm_case *flow, carom_error *err) {
    enum { MAX_SAMPLES = 1 << 18 };
    const carom_model *model = flow->model;
    const size_t cells = grid_cells(&model->grid), stride = (cells + MAX_SAMPLES - 1) / MAX_SAMPLES;
    if (model->grid.has_second_phase) flow->scalar_spans[grid_solutes(&model->grid)][1] = 1;
    for (int k = 0; k < grid_solutes(&model->grid); k++) {
        double *span = flow->scalar_spans[k], value;
        span[0] = HUGE_VAL;
        span[1] = -HUGE_VAL;
        for (size_t first = 0; first + stride <= cells; first += stride) {
            const size_t index = first + hash_mix(first) % stride;
            if (!grid_owns(&model->grid, index)) continue;
            TRY(initial_value(flow, &lbm_settings(model)->initial_scalars[k], index, &value, err));
            widen(span, value);
        }
        TRY(carom_allreduce_minmax(flow->device->ranks, &span[0], &span[1], err));
        TRY(check_inflows(flow, k, span, err));
        TRY(survey_walls(flow, k, span, err));
        TRY(carom_allreduce_minmax(flow->device->ranks, &span[0], &span[1], err));
        if (span[0] > span[1]) span[0] = span[1] = 0;
        /* Storing from an offset keeps the digits of a small change in a large value, and costs those of a trace. */
        const double nearest = fmax(span[0], fmin(0, span[1]));
        flow->scalar_offsets[k] = fabs(nearest) > span[1] - span[0] ? nearest : 0;
        TRY(give_default_references(flow, k, err));
    }
    return CAROM_OK;
}
