/* How the rest of a run reads and writes the fluid's fields. */
#include "lattice/case/case.h"
#include "lattice/reports/reports.h"

static void view(void *self, carom_field_view *view) {
    carom_lbm_case *flow = self;
    const carom_lbm *f = flow->fluid;
    const bool *periodic = f->layout.box.periodic;
    *view = (carom_field_view){.cells = f->cells,
                               .values = f->moments[f->step % 2].data,
                               .words = words_in(f->cells.dimensions, f->cells.is_half),
                               .velocity_at = {JX, JY, JZ},
                               .pressure_at = RHO,
                               .is_periodic = {periodic[0], periodic[1], periodic[2]},
                               .velocity_offset = vec3_scale(fluid_last_kick(f), (real)-0.5),
                               .velocity_unit = (real)fluid_velocity_unit(f),
                               .pressure_unit = (real)fluid_pressure_unit(f),
                               .rate_unit = (real)(fluid_velocity_unit(f) / f->layout.spacing),
                               .second = carom_lbm_mixture(f).fractions,
                               .second_density = carom_lbm_mixture(f).density,
                               .scalar_count = f->layout.scalars,
                               .host_kinds = flow->voxels.kinds,
                               .has_moving_walls = flow->part_count > 0,
                               .scalar_spans = (const carom_scalar_span *)flow->shown_spans};
    if (!flow->model->has_viscosity_formula) {
        view->viscosity = (real)(f->def.viscosity * f->def.density);
        view->second_viscosity = (real)(f->def.second.viscosity * f->def.second.density);
    }
    for (int k = 0; k < f->layout.scalars; k++) {
        view->scalars[k] = carom_lbm_scalar(f, k);
        for (int end = 0; end < 2; end++)
            flow->shown_spans[k][end] = f->def.scalars[k].is_unbounded ? 0 : flow->scalar_spans[k][end];
    }
}

static carom_status read_cells(void *self, float *values, carom_error *err) {
    carom_lbm *fluid = ((carom_lbm_case *)self)->fluid;
    const size_t cells = grid_own_cells(&fluid->layout);
    return carom_lbm_read(fluid, NULL, cells, values, values + 3 * cells, err);
}

enum { FIELD_VELOCITY, FIELD_PRESSURE, FIRST_SCALAR };

typedef struct {
    const double *values;
    size_t each; /* of a cell */
} given_field;

static carom_status give_flow(void *context, size_t first, size_t count, float *velocity, float *pressure,
                              carom_error *err) {
    (void)err;
    const given_field *given = context;
    for (size_t k = 0; k < count; k++) {
        const double *cell = given->values + (first + k) * given->each;
        pressure[k] = (float)*cell;
        for (size_t axis = 0; axis < 3; axis++) velocity[3 * k + axis] = axis < given->each ? (float)cell[axis] : 0;
    }
    return CAROM_OK;
}

static carom_status give_scalar(void *context, int scalar, size_t first, size_t count, double *values,
                                carom_error *err) {
    (void)scalar;
    (void)err;
    memcpy(values, ((const given_field *)context)->values + first, count * sizeof *values);
    return CAROM_OK;
}

/* Beyond these the next step would fail. */
static double largest_value(const carom_lbm *f, int field) {
    const double sound = SOUND_SPEED * f->layout.spacing / f->def.dt,
                 counts = f->layout.is_half ? HALF_RANGE : HUGE_VAL;
    if (field == FIELD_VELOCITY)
        return fmin(FLUID_SPEED_LIMIT / SOUND_SPEED * sound, 0.9 * counts * fluid_velocity_unit(f));
    if (field == FIELD_PRESSURE) return fmin(f->def.density * sound * sound, 0.9 * counts * fluid_pressure_unit(f));
    return LARGEST_FLUID_VALUE;
}

static carom_status check_field(const carom_lbm_case *flow, int field, given_field given, carom_error *err) {
    const carom_grid *grid = &flow->model->grid;
    const double most = largest_value(flow->fluid, field);
    double largest = 0;
    for (size_t k = 0; k < grid_cells(grid); k++) {
        double square = 0;
        for (size_t j = k * given.each; j < (k + 1) * given.each; j++) square += given.values[j] * given.values[j];
        if (square > largest && !voxels_is_solid(&flow->voxels, grid, k)) largest = square;
    }
    largest = sqrt(largest);
    if (largest > most)
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' reaches %g, and this fluid holds %g; %s",
                          flow->model->fields[field].name, largest, most,
                          field < FIRST_SCALAR ? "give the scene a higher `speed`, or a shorter `dt`"
                                               : "use other units");
    if (field == FIELD_VELOCITY && largest * flow->fluid->def.dt > MAX_LATTICE_SPEED * grid->spacing)
        carom_model_warn(flow->model, flow->settings->node->place,
                         "a velocity that was assigned crosses over %g cells a step, at which the flow is too "
                         "compressible; give a higher `speed`, or a shorter `dt`",
                         MAX_LATTICE_SPEED);
    return CAROM_OK;
}

static carom_status write_cells(void *self, int field, const double *values, carom_error *err) {
    carom_lbm_case *flow = self;
    const carom_grid *grid = &flow->model->grid;
    given_field given = {.values = values, .each = field == FIELD_VELOCITY ? (size_t)grid->box.dimensions : 1};
    TRY(check_field(flow, field, given, err));
    if (field < FIRST_SCALAR) {
        TRY(carom_lbm_set(flow->fluid, field == FIELD_VELOCITY, give_flow, &given, err));
    } else if (field - FIRST_SCALAR == grid_solutes(grid)) {
        TRY(carom_lbm_case_set_second(flow, values, err));
    } else {
        const int k = field - FIRST_SCALAR;
        const carom_scalar_setting setting = {
            .layout = grid, .voxels = &flow->voxels, .source = {.initial = give_scalar, .context = &given}};
        TRY(carom_lbm_set_scalar(flow->fluid, k, &setting, err));
        if (flow->part_count > 0) TRY(carom_moving_walls_note_scalar(flow->fluid, k, err));
        TRY(carom_moving_walls_place(flow->fluid, carom_lbm_case_forcing(flow), err));
        const carom_scalar *scalar = &flow->fluid->scalars[k];
        flow->scalar_spans[k][0] = fmin(flow->scalar_spans[k][0], scalar->offset + scalar->low);
        flow->scalar_spans[k][1] = fmax(flow->scalar_spans[k][1], scalar->offset + scalar->high);
    }
    return flow->stage->steady > 0 ? carom_lbm_case_begin_histories(flow, err) : CAROM_OK;
}

static carom_status probe(void *self, int output, carom_error *err) {
    carom_lbm_case *flow = self;
    const carom_output *asked = &flow->model->outputs[output];
    carom_probes *probes = &flow->probes[output];
    if (!probes->ends)
        TRY(carom_probes_create(probes, flow->fluid, &flow->solid, &flow->voxels, asked->points, asked->point_count,
                                err));
    return carom_probes_read(probes, flow->fluid, err);
}

static void probed(void *self, int output, size_t point, double *values) {
    carom_probes_value(&((carom_lbm_case *)self)->probes[output], point, values);
}

const carom_field_access carom_lbm_fields = {.view = view,
                                             .read = read_cells,
                                             .write = write_cells,
                                             .probe = probe,
                                             .probed = probed,
                                             .flux = carom_lbm_report_flux,
                                             .surface = carom_lbm_report_surface,
                                             .choose_view = carom_lbm_case_choose_view};
