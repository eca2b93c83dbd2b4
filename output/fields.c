/* The fields in every cell, for ParaView. */
#include "output/outputs.h"

static size_t bytes_a_cell(const carom_model *model) {
    size_t bytes = 0;
    for (int k = 0; k < model->field_count; k++) bytes += (size_t)model->fields[k].components * sizeof(float);
    return bytes;
}

static carom_status count_buffer(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    (void)err;
    output->host_bytes_a_cell = (double)bytes_a_cell(model);
    return CAROM_OK;
}

static carom_status open_series(carom_output_run *output, carom_error *err) {
    return carom_vtk_open(&output->file->series, output->file->records.path, err);
}

static carom_status write_frame(carom_output_run *output, carom_error *err) {
    const carom_state *state = output->state;
    const carom_grid *grid = &state->model->grid;
    carom_array *buffer = output->own;
    TRY(carom_vtk_wait(&output->file->series, err));
    if (!buffer->data)
        TRY(carom_array_create(state->device, CAROM_PINNED, grid_own_cells(grid) * bytes_a_cell(state->model), buffer,
                               err));
    TRY(state->fields->read(state->field_owner, buffer->data, err));
    carom_field_view view;
    state->fields->view(state->field_owner, &view);
    const carom_vtk_image image = {
        .grid = grid,
        .time = state->now.time,
        .fields = state->model->fields,
        .field_count = state->model->field_count,
        .values = buffer->data,
        .kinds = view.host_kinds ? view.host_kinds + grid_held_index(grid, grid_own_start(grid)) : NULL,
        .ranks = state->device->ranks};
    return carom_vtk_write(&output->file->series, &image, err);
}

static void destroy(carom_output_run *output) { carom_array_destroy(output->own); }

static double seconds(const carom_output_run *output) {
    return (1 + output->def->host_bytes_a_cell) * (double)grid_cells(&output->state->model->grid) / BYTES_A_SECOND;
}

const carom_writer carom_fields_output = {.name = "fields",
                                          .form = "`NAME.pvd`",
                                          .doc = "A fluid's velocity, pressure and scalars, a grid's fields, or the "
                                                 "fluence of photons, in every cell, [for ParaView](files.md#fields).",
                                          .ending = ".pvd",
                                          .needs = NEEDS_FIELDS,
                                          .own_bytes = sizeof(carom_array),
                                          .read = count_buffer,
                                          .open = open_series,
                                          .write = write_frame,
                                          .destroy = destroy,
                                          .seconds = seconds};
