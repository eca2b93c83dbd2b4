#include "state/stored_fields.h"

#include "geometry/probe_stencil.h"
#include "model/view_choices.h"

#include <stdlib.h>

typedef struct carom_stored_probes {
    size_t *ends; /* of each point's cells */
    DYNARRAY(size_t) cells;
    DYNARRAY(double) weights;
    double *values; /* of all fields at each point, as last read */
    carom_array listed, samples;
} probe_set;

void carom_stored_fields_copy(carom_state *state, const carom_stored_field *field, carom_number_type type, void *to) {
    const carom_grid *grid = &state->model->grid;
    carom_stored_field_read(state->device, &(carom_stored_reading){.field = *field,
                                                                   .first = grid_held_index(grid, grid_own_start(grid)),
                                                                   .count = grid_own_cells(grid),
                                                                   .to = {.data = to, .type = type}});
}

/* The values may lie where no kernel reaches them. */
carom_status carom_stored_fields_read(void *self, float *values, carom_error *err) {
    carom_state *state = ((carom_stored_fields *)self)->state;
    const size_t cells = grid_own_cells(&state->model->grid);
    carom_field_view view;
    state->fields->view(self, &view);
    if (state->device->is_gpu) TRY(carom_array_reserve(state->device, cells * sizeof *values, &state->gathered, err));
    for (int k = 0; k < state->model->field_count; k++, values += cells) {
        carom_stored_fields_copy(state, &view.stored[k], CAROM_FLOAT32,
                                 state->device->is_gpu ? state->gathered.data : values);
        if (state->device->is_gpu) carom_copy(state->device, values, state->gathered.data, cells * sizeof *values);
    }
    return carom_device_wait(state->device, err);
}

static carom_status find_cells(const carom_stored_fields *fields, const carom_output *output, const uint8_t *kinds,
                               probe_set *p, carom_error *err) {
    carom_state *state = fields->state;
    TRY_TAKE(&state->arena, p->ends, output->point_count, err);
    TRY_TAKE(&state->arena, p->values, output->point_count * (size_t)state->model->field_count, err);
    for (size_t k = 0; k < output->point_count; k++) {
        carom_probe_stencil s;
        carom_probe_stencil_find(&state->model->grid, fields->solid, kinds, output->points + 3 * k, &s);
        for (int c = 0; c < s.count; c++)
            if (!APPEND(p->cells, s.cells[c]) || !APPEND(p->weights, s.weights[c])) return carom_out_of_memory(err);
        p->ends[k] = p->cells.count;
    }
    TRY(carom_array_upload(state->device, &p->listed, p->cells.items, p->cells.count * sizeof(size_t), err));
    return carom_array_create(state->device, CAROM_MAPPED,
                              (p->cells.count + 1) * (size_t)state->model->field_count * sizeof(double), &p->samples,
                              err);
}

/* A phase is interpolated on one branch. */
static double interpolate(const probe_set *p, size_t point, const double *samples, bool is_phase) {
    const size_t first = point > 0 ? p->ends[point - 1] : 0;
    double sum = 0;
    for (size_t c = first; c < p->ends[point]; c++)
        sum += p->weights.items[c] *
               (is_phase ? samples[first] + remainder(samples[c] - samples[first], 2 * CAROM_PI) : samples[c]);
    return is_phase ? remainder(sum, 2 * CAROM_PI) : sum;
}

carom_status carom_stored_fields_probe(void *self, int output, carom_error *err) {
    carom_stored_fields *fields = self;
    carom_state *state = fields->state;
    const carom_output *def = &state->model->outputs[output];
    const size_t count = (size_t)state->model->field_count;
    carom_field_view view;
    state->fields->view(self, &view);
    if (!fields->probes) TRY_TAKE(&state->arena, fields->probes, state->model->output_count, err);
    probe_set *p = &fields->probes[output];
    if (!p->ends) TRY(find_cells(fields, def, view.host_kinds, p, err));
    double *samples = p->samples.data;
    for (size_t k = 0; k < count; k++)
        carom_stored_field_read(state->device, &(carom_stored_reading){.field = view.stored[k],
                                                                       .cells = p->listed.data,
                                                                       .count = p->cells.count,
                                                                       .to = {.data = samples + k * p->cells.count,
                                                                              .type = CAROM_FLOAT64}});
    TRY(carom_device_wait(state->device, err));
    for (size_t point = 0; point < def->point_count; point++)
        for (size_t k = 0; k < count; k++)
            p->values[point * count + k] =
                interpolate(p, point, samples + k * p->cells.count, view.stored[k].form == STORED_PHASE);
    /* One rank has each point, and the others have no bit set. */
    return carom_allreduce_sum_int(state->device->ranks, p->values, def->point_count * count, err);
}

void carom_stored_fields_probed(void *self, int output, size_t point, double *values) {
    const carom_stored_fields *fields = self;
    const size_t count = (size_t)fields->state->model->field_count;
    memcpy(values, fields->probes[output].values + point * count, count * sizeof *values);
}

void carom_stored_fields_choose_view(void *self, carom_view *view) {
    const carom_model *model = ((carom_stored_fields *)self)->state->model;
    const carom_box *box = &model->box;
    view_choose(&view->color, COLOR_SCALAR);
    view_choose(&view->camera.up, 2);
    view_choose(&view->slice.is_shown, true);
    view_choose(&view->slice.axis, 1);
    view_choose(&view->streamlines.is_shown, false);
    view->vortices.is_shown = false;
    if (!view->slice.has_position)
        view->slice.position = box->origin[view->slice.axis] + box->size[view->slice.axis] / 2;
    view_choose_pace(view, box, model_duration(model), 0, false);
}

void carom_stored_fields_destroy(carom_stored_fields *fields) {
    for (int k = 0; fields->probes && k < fields->state->model->output_count; k++) {
        probe_set *p = &fields->probes[k];
        free(p->cells.items);
        free(p->weights.items);
        carom_array_destroy(&p->listed);
        carom_array_destroy(&p->samples);
    }
}
