/* What a stage's formulas of place come to, from samples. */
#include "core/vector.h"
#include "lattice/case/case.h"

enum { POINT_SAMPLES = 1024, FACE_SAMPLES = 64, INFLOW_TIMES = 32 };

/* `fastest` gets the point of the top speed, if that is higher than it was. */
static carom_status sample_inflow(const carom_lbm_case *flow, const carom_lbm_stage *stage, int wall,
                                  const double times[2], carom_inflow_scales *scales, double fastest[3],
                                  carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const carom_cell_block block = carom_opening_block(layout, &flow->model->walls.each[wall]);
    const int axis = flow_axis_of_face(flow, wall), a = (axis + 1) % 3, b = (axis + 2) % 3;
    const int stride_a = (block.end[a] - block.low[a]) / FACE_SAMPLES + 1,
              stride_b = (block.end[b] - block.low[b]) / FACE_SAMPLES + 1;
    double rate = 0;
    int at[3] = {block.low[0], block.low[1], block.low[2]};
    for (at[a] = block.low[a]; at[a] < block.end[a]; at[a] += stride_a)
        for (at[b] = block.low[b]; at[b] < block.end[b]; at[b] += stride_b) {
            const carom_cell cell = cell_of(at[0], at[1], at[2]);
            const size_t index = cell_index(layout->size, cell);
            if (!grid_owns(layout, index) || voxels_is_solid(&flow->voxels, layout, index) ||
                !carom_opening_has(layout, flow->model->walls, wall, cell))
                continue;
            double point[3], velocity[3];
            face_square_middle(layout, flow->model->walls.each[wall].face, cell, point);
            TRY(carom_lbm_inflow(stage, wall, times, point, velocity, err));
            if (vector_length(velocity) > scales->top) memcpy(fastest, point, sizeof point);
            scales->top = fmax(scales->top, vector_length(velocity));
            rate += fabs(velocity[axis]) * stride_a * stride_b * grid_cell_volume(layout) / layout->spacing;
        }
    TRY(carom_allreduce_sum(flow->device->ranks, &rate, 1, err));
    scales->rate = fmax(scales->rate, rate);
    return CAROM_OK;
}

/* How it changes is read at its fastest point, which the ranks must agree on. */
static carom_status follow_inflow(const carom_lbm_case *flow, const carom_stage *stage, double start, int wall,
                                  carom_inflow_scales *scales, carom_error *err) {
    carom_signal signal = signal_of(&lbm_stage(stage)->walls[wall].inflow[flow_axis_of_face(flow, wall)]);
    double *point = signal.values + VARIABLE_PLACE;
    for (int sample = 0; sample < INFLOW_TIMES; sample++) {
        const double time = stage->duration * spread_share(sample, 0);
        TRY(sample_inflow(flow, lbm_stage(stage), wall, (const double[]){start + time, time}, scales, point, err));
    }
    const double own = scales->top;
    TRY(carom_allreduce_max(flow->device->ranks, &scales->top, 1, err));
    for (int k = 0; k < 3 && own < scales->top; k++) point[k] = -HUGE_VAL;
    TRY(carom_allreduce_max(flow->device->ranks, point, 3, err));
    const carom_pulses pulses = carom_level_pulses(signal, stage, start);
    scales->top = fmax(scales->top, fmax(-pulses.low, pulses.high));
    scales->pace = fmax(pulses.pace, carom_level_pace(signal, stage, start));
    scales->first = fabs(fluid_formula_at(signal.formula, (const double[]){start, 0}, point));
    scales->last =
        fabs(fluid_formula_at(signal.formula, (const double[]){start + stage->duration, stage->duration}, point));
    return CAROM_OK;
}

carom_status carom_lbm_case_survey_inflow(const carom_lbm_case *flow, const carom_stage *stage, double start, int wall,
                                          carom_inflow_scales *scales, carom_error *err) {
    const carom_lbm_surface surface = lbm_stage(stage)->def.surfaces[wall];
    double fastest[3];
    *scales = (carom_inflow_scales){0};
    if (surface.is_unsteady) return follow_inflow(flow, stage, start, wall, scales, err);
    if (surface.is_developed) {
        scales->rate = fabs(surface.rate);
        scales->top =
            (flow->model->box.dimensions == 3 ? 2 : 1.5) * scales->rate / fmax(flow_opening_area(flow, wall), DBL_MIN);
    } else {
        TRY(sample_inflow(flow, lbm_stage(stage), wall, NULL, scales, fastest, err));
        TRY(carom_allreduce_max(flow->device->ranks, &scales->top, 1, err));
    }
    scales->first = scales->last = scales->top;
    return CAROM_OK;
}

/* The products of the Jacobian's opposite entries do not depend on the scalars' units, and bound its eigenvalues
 * roughly. */
static double rate_at(const carom_model *model, const carom_scalar_def *defs, const carom_scalar_span *spans,
                      carom_signal point) {
    const int count = model->grid.scalars;
    double slopes[MAX_SCALARS][MAX_SCALARS] = {{0}}, highest = 0;
    for (int j = 0; j < count; j++) {
        carom_signal moved = point;
        const double step = 1e-3 * (spans[j][1] - spans[j][0]);
        moved.values[VARIABLE_SCALARS + j] += step;
        for (int i = 0; i < count; i++)
            if (defs[i].source)
                slopes[i][j] = (carom_formula_evaluate(defs[i].source, moved.values) -
                                carom_formula_evaluate(defs[i].source, point.values)) /
                               step;
    }
    for (int i = 0; i < count; i++) {
        double rate = 0;
        for (int j = 0; j < count; j++) rate += sqrt(fabs(slopes[i][j] * slopes[j][i]));
        if (isfinite(rate)) highest = fmax(highest, rate);
    }
    return highest;
}

double carom_lbm_case_reaction_rate(const carom_lbm_case *flow, const carom_stage *stage, double start,
                                    const carom_scalar_span *spans) {
    const carom_model *model = flow->model;
    const carom_scalar_def *defs = lbm_stage(stage)->def.scalars;
    if (!scalars_react(&model->grid, defs)) return 0;
    /* One that is 0 everywhere is most likely a product, and will come to as much as the least of the others. */
    double widened[MAX_SCALARS][2], least = HUGE_VAL, highest = 0;
    for (int k = 0; k < model->grid.scalars; k++)
        if (spans[k][1] > 0) least = fmin(least, spans[k][1]);
    for (int k = 0; k < model->grid.scalars; k++) {
        widened[k][0] = spans[k][0];
        widened[k][1] = spans[k][1] > spans[k][0] ? spans[k][1]
                                                  : spans[k][0] + (spans[k][0] != 0 ? 1e-3 * fabs(spans[k][0])
                                                                   : isinf(least)   ? 1
                                                                                    : least);
    }
    for (int sample = 0; sample < POINT_SAMPLES; sample++)
        highest =
            fmax(highest, rate_at(model, defs, (const carom_scalar_span *)widened,
                                  carom_sample_point(model, stage, start, (const carom_scalar_span *)widened, sample)));
    return highest;
}

static carom_status survey_viscosity(const carom_lbm_stage *stage, carom_signal point, carom_flow_scales *scales,
                                     carom_error *err) {
    static const double OTHER_SHEARS[] = {1e-4, 1e-2, 4};
    double viscosity;
    TRY(carom_lbm_viscosity(stage, point.values, &viscosity, err));
    scales->viscosities[0] = fmin(scales->viscosities[0], viscosity);
    scales->viscosities[1] = fmax(scales->viscosities[1], viscosity);
    for (size_t k = 0; k < COUNT_OF(OTHER_SHEARS); k++) {
        point.values[VARIABLE_SHEAR_RATE] = OTHER_SHEARS[k] * stage->shear_rate;
        TRY(carom_lbm_viscosity(stage, point.values, &viscosity, err));
    }
    return CAROM_OK;
}

carom_status carom_lbm_case_survey_formulas(const carom_lbm_case *flow, const carom_stage *stage, double start,
                                            carom_flow_scales *scales, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *own = lbm_stage(stage);
    const bool uses_place = own->def.acceleration_field || fluid_formulas_use(&own->viscosity, 1) & USES_PLACE;
    scales->viscosities[0] = scales->viscosities[1] = own->def.viscosity;
    for (int sample = 0; sample < POINT_SAMPLES && (own->viscosity.tree || own->def.acceleration_field); sample++) {
        const carom_signal point = carom_sample_point(model, stage, start, flow->scalar_spans, sample);
        /* A formula of place need not hold in a solid. */
        if (uses_place && carom_csg_tree_contains(&flow->solid.whole, point.values + VARIABLE_PLACE)) continue;
        TRY(survey_viscosity(own, point, scales, err));
        double pull[3];
        for (int k = 0; k < 3; k++) pull[k] = carom_formula_evaluate(&own->acceleration_field[k], point.values);
        if (isfinite(vector_length(pull))) scales->acceleration = fmax(scales->acceleration, vector_length(pull));
    }
    const double rate = carom_lbm_case_reaction_rate(flow, stage, start, flow->scalar_spans);
    for (int k = 0; k < model->grid.scalars; k++) own->scalars[k].reaction_rate = own->scalars[k].source ? rate : 0;
    return carom_model_check_passes(model, stage, err);
}
