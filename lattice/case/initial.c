/* The fluid's initial state, from the scene's formulas and arrays. */
#include "core/vector.h"
#include "lattice/case/case.h"

typedef struct {
    const carom_lbm_case *flow;
    double max_velocity, max_pressure;
    double gradient[3], surface[3]; /* of the hydrostatic pressure, and a point at which that is 0 */
    double back_pressure;
} filling;

/* A solid cell is at rest, so a formula need not hold there. */
static void evaluate(const filling *f, carom_cell at, double point[3], double values[INITIAL_FIELDS]) {
    const carom_grid *layout = &f->flow->model->grid;
    const size_t index = cell_index(layout->size, at);
    const bool is_solid = voxels_is_solid(&f->flow->voxels, layout, index);
    grid_point(layout, at.x, at.y, at.z, point);
    for (int k = 0; k < INITIAL_FIELDS; k++)
        values[k] = is_solid ? 0 : carom_initial_field_at(f->flow->model, &f->flow->settings->initial[k], index, point);
    if (!is_solid) values[INITIAL_PRESSURE] += f->back_pressure;
    for (int k = 0; k < 3 && !is_solid; k++) values[INITIAL_PRESSURE] += f->gradient[k] * (point[k] - f->surface[k]);
}

/* The first field that is out of bounds, or INITIAL_FIELDS. */
static int first_excess(const filling *f, const double values[INITIAL_FIELDS]) {
    int k = 0;
    while (k < INITIAL_FIELDS && fabs(values[k]) <= (k == INITIAL_PRESSURE ? f->max_pressure : f->max_velocity)) k++;
    return k;
}

static carom_status check_cell(const filling *f, size_t index, double values[INITIAL_FIELDS], carom_error *err) {
    const carom_lbm_settings *fluid = f->flow->settings;
    double point[3];
    evaluate(f, cell_at_index(f->flow->model->grid.size, index), point, values);
    const int k = first_excess(f, values);
    if (k == INITIAL_FIELDS) return CAROM_OK;
    const carom_node *given = fluid->initial[k].formula.node ? fluid->initial[k].formula.node : fluid->node;
    return node_fail(err, given, "the initial %s comes to %g at (%g, %g, %g); %s",
                     k == INITIAL_PRESSURE ? "pressure" : "velocity", values[k], point[0], point[1], point[2],
                     isfinite(values[k])
                         ? "that is more than the fluid holds, so raise `speed`, or use `storage: float`"
                         : "keep it finite");
}

carom_status carom_lbm_case_survey_start(const carom_lbm_case *flow, double *speed, double *pressure,
                                         carom_error *err) {
    enum { MAX_SAMPLES = 1 << 20 };
    const size_t cells = grid_cells(&flow->model->grid), stride = (cells + MAX_SAMPLES - 1) / MAX_SAMPLES;
    const filling f = {.flow = flow, .max_velocity = LARGEST_FLUID_VALUE, .max_pressure = LARGEST_FLUID_VALUE};
    *speed = *pressure = 0;
    for (size_t first = 0; first + stride <= cells; first += stride) {
        double values[INITIAL_FIELDS];
        const size_t index = first + hash_mix(first) % stride;
        if (!grid_owns(&flow->model->grid, index)) continue;
        TRY(check_cell(&f, index, values, err));
        *speed = fmax(*speed, vector_length(values));
        *pressure = fmax(*pressure, fabs(values[INITIAL_PRESSURE]));
    }
    TRY(carom_allreduce_max(flow->device->ranks, speed, 1, err));
    return carom_allreduce_max(flow->device->ranks, pressure, 1, err);
}

static carom_status give_cells(void *context, size_t first, size_t count, float *velocity, float *pressure,
                               carom_error *err) {
    const filling *f = context;
    uint64_t first_bad = UINT64_MAX;
#pragma omp parallel for schedule(static) num_threads(f->flow->device->threads) reduction(min : first_bad)
    for (size_t k = 0; k < count; k++) {
        double point[3], values[INITIAL_FIELDS];
        evaluate(f, cell_at_index(f->flow->model->grid.size, first + k), point, values);
        if (first_excess(f, values) < INITIAL_FIELDS) {
            if (first + k < first_bad) first_bad = first + k;
            continue;
        }
        for (size_t axis = 0; axis < 3; axis++) velocity[3 * k + axis] = (float)values[axis];
        pressure[k] = (float)values[INITIAL_PRESSURE];
    }
    double values[INITIAL_FIELDS];
    return first_bad == UINT64_MAX ? CAROM_OK : check_cell(f, first_bad, values, err);
}

/* A liquid bears its weight at once, where the lattice's soft fluid would fall and ring. Nothing is borne along a
 * periodic axis, or along one from which the fluid can spill through an open face. */
static void find_hydrostatic_pressure(const carom_lbm_case *flow, const double acceleration[3], filling *f) {
    const carom_model *model = flow->model;
    int open_faces = 0, open = 0;
    for (int face = 0; face < model->opening_count; face++) {
        if (lbm_stage(flow->stage)->def.surfaces[face].kind != SURFACE_OPEN) continue;
        open_faces++;
        open = face;
    }
    for (int k = 0; k < 3 && open_faces < 2; k++) {
        if (flow->voxels.faces[k] < 0 || (open_faces > 0 && flow_axis_of_face(flow, open) != k)) continue;
        const double height = open_faces > 0 ? flow_side_of_face(flow, open) : 0.5;
        f->gradient[k] = lbm_settings(model)->density * acceleration[k];
        f->surface[k] = model->box.origin[k] + height * model->box.size[k];
    }
}

double carom_lbm_case_back_pressure(const carom_lbm_case *flow, int index, bool at_end) {
    const carom_flow_scales *scales = &flow->scales[index];
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (int face = 0; face < flow->model->opening_count; face++) {
        if (lbm_stage(&flow->model->stages[index])->def.surfaces[face].kind != SURFACE_OPEN) continue;
        const double pressure = at_end ? scales->openings[face].last : scales->openings[face].first;
        low = fmin(low, pressure);
        high = fmax(high, pressure);
    }
    return low <= high ? fmax(low, fmin(0, high)) : 0;
}

/* A liquid takes on its back pressure at once. With a true speed of sound, the wave that brings it may be meant. */
double carom_lbm_case_default_pressure(const carom_lbm_case *flow) {
    return lbm_stage(&flow->model->stages[0])->has_true_sound ? 0 : carom_lbm_case_back_pressure(flow, 0, false);
}

static carom_status give_rest(void *context, size_t first, size_t count, float *velocity, float *pressure,
                              carom_error *err) {
    (void)context;
    (void)first;
    (void)err;
    memset(velocity, 0, 3 * count * sizeof *velocity);
    memset(pressure, 0, count * sizeof *pressure);
    return CAROM_OK;
}

/* The open faces have the back pressure, and no wall moves. */
static carom_status hold_wall_still(const void *flow, double step, int wall, carom_wall_motion *motion,
                                    carom_error *err) {
    (void)step;
    (void)err;
    const bool is_open = ((const carom_lbm_case *)flow)->fluid->def.surfaces[wall].kind == SURFACE_OPEN;
    *motion = (carom_wall_motion){.level = is_open ? carom_lbm_case_default_pressure(flow) : 0};
    return CAROM_OK;
}

static carom_status fill_two_phases(carom_lbm_case *flow, carom_lbm_forcing driver, filling *f, bool rests,
                                    carom_error *err) {
    carom_lbm *fluid = flow->fluid;
    double borne[3];
    TRY(driver.acceleration(driver.context, 0, borne, err));
    for (int k = 0; k < 3; k++) {
        /* Between open faces above and below, the fluid falls. */
        const int face = flow->voxels.faces[k];
        const carom_lbm_surface *surfaces = fluid->def.surfaces;
        if (face < 0 || (surfaces[face].kind == SURFACE_OPEN && surfaces[face + 1].kind == SURFACE_OPEN)) borne[k] = 0;
        f->gradient[k] = 0;
    }
    TRY(carom_lbm_case_fill_second(flow, err));
    TRY(carom_lbm_fill(fluid, driver, give_cells, f, err));
    if (!rests) return CAROM_OK;
    TRY(carom_lbm_case_rest_phases(flow, borne, err));
    if (vector_length(borne) == 0 || fluid->def.density == fluid->def.second.density) return CAROM_OK;
    driver.wall = hold_wall_still;
    TRY(carom_lbm_set(fluid, true, give_rest, NULL, err));
    TRY(carom_lbm_drive_present(fluid, driver, err));
    TRY(carom_lbm_refresh_halos(fluid, err));
    carom_phases_settle_pressure(fluid);
    return carom_lbm_set(fluid, true, give_cells, f, err);
}

carom_status carom_lbm_case_fill(carom_lbm_case *flow, carom_lbm_forcing driver, carom_error *err) {
    const carom_lbm_settings *settings = flow->settings;
    /* The second moments, which go as the square of the velocity, must fit too. */
    const double counts = flow->model->grid.is_half ? 0.9 * HALF_RANGE : 1e6;
    filling f = {.flow = flow,
                 .max_velocity = counts * fluid_velocity_unit(flow->fluid),
                 .max_pressure = counts * fluid_pressure_unit(flow->fluid)};
    double acceleration[3];
    TRY(driver.acceleration(driver.context, 0, acceleration, err));
    const bool rests = !settings->initial[INITIAL_PRESSURE].formula.node && !flow->model->keeps_1_0_defaults;
    if (rests) {
        find_hydrostatic_pressure(flow, acceleration, &f);
        f.back_pressure = carom_lbm_case_default_pressure(flow);
    }
    return flow->model->grid.has_second_phase ? fill_two_phases(flow, driver, &f, rests, err)
                                              : carom_lbm_fill(flow->fluid, driver, give_cells, &f, err);
}
