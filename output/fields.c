/* The fields in every cell, for ParaView. */
#include "output/fields.h"

static const carom_key FIELD_KEYS[] = {
    {KEY(carom_fields_settings, average, KEY_BOOLEAN),
     .doc = "Writes [time means and fluctuations](results.md#time-averages) as a stage ends. The schedule is then that "
            "of the samples, by default every 25 steps. Default: `false`."}};

static carom_status read_fields(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    carom_fields_settings *settings = output->settings;
    settings->fields = model->fields;
    settings->field_count = model->field_count;
    if (settings->average) TRY(carom_field_averages_read(model, output, err));
    for (int k = 0; k < settings->field_count; k++)
        output->host_bytes_a_cell += settings->fields[k].components * (double)sizeof(float);
    return CAROM_OK;
}

carom_status carom_fields_ready_buffer(carom_output_run *output, carom_array *buffer, carom_error *err) {
    const carom_state *state = output->state;
    const size_t bytes = grid_own_cells(&state->model->grid) * (size_t)output->def->host_bytes_a_cell;
    TRY(carom_vtk_wait(&output->file->series, err));
    return buffer->data ? CAROM_OK : carom_array_create(state->device, CAROM_MAPPED, bytes, buffer, err);
}

carom_status carom_fields_write_frame(carom_output_run *output, const carom_array *buffer, carom_array *room,
                                      carom_error *err) {
    const carom_state *state = output->state;
    const carom_grid *grid = &state->model->grid;
    const carom_fields_settings *settings = output->def->settings;
    carom_field_view view;
    state->fields->view(state->field_owner, &view);
    const uint8_t *kinds = view.host_kinds;
    if (room) TRY(field_present_kinds(&view, state->device, room, &kinds, err));
    const carom_vtk_image image = {.grid = grid,
                                   .time = state->now.time,
                                   .fields = settings->fields,
                                   .field_count = settings->field_count,
                                   .values = buffer->data,
                                   .kinds = kinds ? kinds + grid_held_index(grid, grid_own_start(grid)) : NULL,
                                   .ranks = state->device->ranks};
    return carom_vtk_write(&output->file->series, &image, err);
}

static carom_status write_present(carom_output_run *output, carom_error *err) {
    const carom_state *state = output->state;
    carom_array *buffer = output->own; /* the values, and then the kinds */
    TRY(carom_fields_ready_buffer(output, buffer, err));
    TRY(state->fields->read(state->field_owner, buffer->data, err));
    return carom_fields_write_frame(output, buffer, buffer + 1, err);
}

static void destroy(carom_output_run *output) {
    for (int k = 0; k < 2; k++) carom_array_destroy((carom_array *)output->own + k);
}

double carom_fields_seconds(const carom_output_run *output) {
    return (1 + output->def->host_bytes_a_cell) * (double)grid_cells(&output->state->model->grid) / BYTES_A_SECOND;
}

const carom_writer carom_fields_output = {.name = "fields",
                                          .form = "`NAME.pvd`",
                                          .doc = "A fluid's velocity, pressure and scalars, a grid's fields, or the "
                                                 "fluence of photons, in every cell, [for ParaView](files.md#fields).",
                                          .ending = COLLECTION_ENDING,
                                          .frame_ending = ".vti",
                                          .needs = NEEDS_FIELDS,
                                          .takes_stage = true,
                                          WRITER_KEYS(FIELD_KEYS, carom_fields_settings),
                                          .own_bytes = sizeof(carom_array[2]),
                                          .read = read_fields,
                                          .write = write_present,
                                          .end_stage = carom_output_end_own_stage,
                                          .destroy = destroy,
                                          .seconds = carom_fields_seconds};
