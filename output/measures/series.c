#include "output/measures/series.h"

carom_status carom_outputs_gather(carom_output_run *output, carom_view_need need, carom_error *err) {
    carom_state *state = output->state;
    carom_particle_view view;
    TRY(state->particles->view(state->particle_owner, need, &view, err));
    if (need != NEEDS_LOADS) view.loads = NULL;
    return carom_workspace_gather(&output->all->workspace, state->device, &view, &state->frame.box, err);
}

void carom_output_count_workspace(const carom_model *model, carom_output *output) {
    const double bytes = carom_workspace_bytes(model->census.count);
    for (const carom_output *earlier = model->outputs; earlier < output; earlier++)
        if (earlier->device_bytes == bytes) return;
    output->device_bytes = bytes;
}

carom_status carom_series_write_heading(carom_output_run *output, const char *names, carom_error *err) {
    carom_records *records = &output->file->records;
    if (records->committed > 0) return CAROM_OK;
    fprintf(records->stream, "step,time,%s\n", names);
    return carom_records_commit(records, err);
}

carom_status carom_series_write_row(carom_output_run *output, const double *values, int count, carom_error *err) {
    carom_records *records = &output->file->records;
    if (!records->stream) return CAROM_OK;
    double row[2 + MAX_SERIES_COLUMNS] = {(double)output->state->now.step, output->state->now.time};
    memcpy(row + 2, values, (size_t)count * sizeof *values);
    carom_recorder_print_row(records->stream, row, 2 + count);
    return carom_records_commit(records, err);
}

/* Only the file holds them. */
bool carom_series_print(FILE *stream, const void *output) {
    const carom_output_file *file = ((const carom_output_run *)output)->file;
    FILE *rows = file ? fopen(file->records.path, "re") : NULL;
    if (!rows) return true;
    for (char row[512]; fgets(row, sizeof row, rows);)
        if (strchr(row, ',')) fputs(strchr(row, ',') + 1, stream);
    fclose(rows);
    return !ferror(stream);
}

carom_status carom_output_check_cutoff(const carom_model *model, const carom_output *output, double cutoff,
                                       carom_error *err) {
    const double half = carom_box_narrowest_period(&model->box) / 2;
    if (cutoff <= half * (1 + 1e-9)) return CAROM_OK;
    return node_fail(err, carom_node_get(output->node, "cutoff"),
                     "the cutoff is %g, over half the box's width; give %g or less", cutoff, half);
}
