/* How the rest of a run reads and writes the fields of a grid. */
#include "grid/run.h"

#include <stdlib.h>

enum { OF_DENSITY, OF_PHASE, OF_REAL_PART, OF_IMAGINARY_PART, SHOWN_A_WAVE_FUNCTION };

static int slot_of(const carom_pde *pde, int field) {
    return !pde->is_quantum ? field
                            : field / SHOWN_A_WAVE_FUNCTION * 2 + (field % SHOWN_A_WAVE_FUNCTION == OF_IMAGINARY_PART);
}

static char *address_of(const carom_grid_run *run, int slot, size_t cell) {
    const size_t offset = pde_offset(run->pde, grid_held_cells(&run->state->model->grid), slot, cell);
    return (char *)run->copies[run->shown].data + offset * pde_number_bytes(run->pde);
}

static void view(void *self, carom_field_view *view) {
    const carom_grid_run *run = self;
    const carom_model *model = run->state->model;
    const bool *periodic = model->box.periodic;
    *view = (carom_field_view){.cells = grid_held(&model->grid),
                               .is_periodic = {periodic[0], periodic[1], periodic[2]},
                               .scalar_count = model->field_count,
                               .host_kinds = run->links.kinds};
    view->cells.kinds = run->links.packed_kinds.data;
    for (int k = 0; k < model->field_count; k++) {
        const int part = run->pde->is_quantum ? k % SHOWN_A_WAVE_FUNCTION : OF_REAL_PART;
        view->stored[k] = (carom_stored_field){.data = address_of(run, slot_of(run->pde, k), 0),
                                               .form = part == OF_DENSITY ? STORED_DENSITY
                                                       : part == OF_PHASE ? STORED_PHASE
                                                                          : STORED_VALUE,
                                               .is_double = run->pde->is_double,
                                               .stride = run->pde->is_quantum ? 2 : 1};
    }
}

/* Some cells of a slot, on the host. A wave function has both its parts there. */
typedef struct {
    carom_array room;
    carom_tensor numbers;
    char *on_device;
    size_t stride, part;
} piece;

static carom_status fetch(carom_grid_run *run, int slot, size_t first, size_t count, piece *p, carom_error *err) {
    carom_device *dev = run->state->device;
    carom_grid_run_commit(run);
    p->stride = run->pde->is_quantum ? 2 : 1;
    p->part = (size_t)slot % p->stride;
    p->on_device = address_of(run, slot - (int)p->part, first);
    TRY(carom_array_create(dev, CAROM_HOST, count * p->stride * pde_number_bytes(run->pde), &p->room, err));
    p->numbers = (carom_tensor){.data = p->room.data, .type = run->pde->is_double ? CAROM_FLOAT64 : CAROM_FLOAT32};
    const carom_status status = carom_download(dev, p->room.data, p->on_device, p->room.width, err);
    if (status != CAROM_OK) carom_array_destroy(&p->room);
    return status;
}

static carom_status put_back(carom_grid_run *run, piece *p, carom_error *err) {
    carom_copy(run->state->device, p->on_device, p->room.data, p->room.width);
    const carom_status status = carom_device_wait(run->state->device, err);
    carom_array_destroy(&p->room);
    return status;
}

static bool is_solid(const carom_grid_run *run, size_t cell) {
    return run->links.kinds && run->links.kinds[cell] == CELL_SOLID;
}

/* The two parts of a wave function are assigned one after the other, so it is normalised by its next step. */
static carom_status write_field(void *self, int field, const double *values, carom_error *err) {
    carom_grid_run *run = self;
    const carom_model *model = run->state->model;
    const size_t cells = grid_cells(&model->grid);
    if (run->pde->is_quantum && field % SHOWN_A_WAVE_FUNCTION < OF_REAL_PART) {
        const char *name = run->pde->fields[field / SHOWN_A_WAVE_FUNCTION].name;
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' cannot be assigned; assign '%s.real' and '%s.imag'",
                          model->fields[field].name, name, name);
    }
    for (size_t k = 0; k < cells; k++)
        if (fabs(values[k]) > largest_grid_value(run->pde->is_double))
            return carom_fail(err, CAROM_BAD_INPUT, "'%s' reaches %g, and this grid holds %g; use other units",
                              model->fields[field].name, values[k], largest_grid_value(run->pde->is_double));
    piece p;
    TRY(fetch(run, slot_of(run->pde, field), 0, cells, &p, err));
    for (size_t k = 0; k < cells; k++)
        tensor_store(&p.numbers, k * p.stride + p.part, is_solid(run, k) ? 0 : values[k]);
    return put_back(run, &p, err);
}

/* The brush brings a field to the end of its span that is further from its mean, which makes a mark on any background.
 */
static carom_status choose_paint(carom_grid_run *run, int slot, double *paint, carom_error *err) {
    *paint = run->system->method == BY_NEXT;
    int field = 0;
    while (field + 1 < run->pde->field_count && run->pde->fields[field + 1].slot <= slot) field++;
    if (run->pde->is_quantum || run->system->method == BY_NEXT) return CAROM_OK;
    const double *found;
    TRY(carom_grid_run_measure(run, &run->observing, run->shown, present_record(run->state)->time, &found, err));
    const double *extremes = found + run->observing.source->sums + 2 * (ptrdiff_t)field, high = extremes[0],
                 low = -extremes[1];
    const double mean = found[pde_observables(run->pde) + field] /
                        ((double)run->links.open_cells * grid_cell_volume(&run->state->model->grid));
    *paint = high == low ? (high == 0) : mean - low > 2 * (high - mean) ? low : high;
    return CAROM_OK;
}

carom_status carom_grid_run_paint(void *self, carom_stir brush, carom_error *err) {
    carom_grid_run *run = self;
    const carom_grid *grid = &run->state->model->grid;
    const int slot = slot_of(run->pde, brush.field), axis = grid_axis(grid);
    const double middle = (dvec_along(brush.point, axis) - grid->box.origin[axis]) / grid->spacing;
    const double reach = dvec_along(brush.axis, axis) == 0 ? brush.radius / grid->spacing + 1 : HUGE_VAL;
    const size_t first = (size_t)fmax(0, middle - reach) * grid_layer_cells(grid);
    const size_t end = (size_t)fmax(0, fmin(grid_layers(grid), middle + reach)) * grid_layer_cells(grid);
    if (end <= first) return CAROM_OK;
    double paint;
    piece p;
    TRY(choose_paint(run, slot, &paint, err));
    TRY(fetch(run, slot, first, end - first, &p, err));
    for (size_t k = 0; k < (end - first) * p.stride; k++) {
        const size_t cell = first + k / p.stride;
        const carom_cell at = cell_at_index(grid->size, cell);
        double center[3];
        grid_point(grid, at.x, at.y, at.z, center);
        const double share = is_solid(run, cell) ? 0 : fmin(1, 4 * stir_share(&brush, dvec_from(center)));
        const double value = tensor_load(&p.numbers, (int64_t)k);
        if (share > 0)
            tensor_store(&p.numbers, k, run->system->method == BY_NEXT ? paint : value + share * (paint - value));
    }
    return put_back(run, &p, err);
}

static void choose_view(void *self, carom_view *view) {
    const carom_grid_run *run = self;
    for (int k = 0; k < run->state->model->field_count; k++)
        view->is_signed[k] = run->pde->is_quantum && k % SHOWN_A_WAVE_FUNCTION != OF_DENSITY;
    for (const carom_pde_field *field = run->pde->fields; field < run->pde->fields + run->pde->field_count; field++)
        if (field->kind == FIELD_OF_ACCELERATION)
            view->is_signed[field->slot] = view->is_signed[field->slot + 1] = true;
    carom_stored_fields_choose_view(self, view);
}

const carom_field_access carom_grid_fields = {.view = view,
                                              .read = carom_stored_fields_read,
                                              .write = write_field,
                                              .probe = carom_stored_fields_probe,
                                              .probed = carom_stored_fields_probed,
                                              .choose_view = choose_view};
