#include "output/measures/curve_file.h"

bool carom_curve_skips(const carom_output_run *output) {
    return !output->file || !record_has_advanced(present_record(output->state)) ||
           present_stage(output->state)->minimizes;
}

/* Whether all the motion that a curve covers is still to come. */
static bool awaits_motion(const carom_state *state, const carom_output *output) {
    for (int k = 0; k < state->model->stage_count; k++)
        if (output_covers(output, &state->model->stages[k]) && !stage_is_empty(&state->model->stages[k]))
            return k > state->stage;
    return false;
}

/* This is the only sample of a minimum, and of a stage that takes no step. */
carom_status carom_curve_end_stage(carom_output_run *output, bool shows_all, carom_error *err) {
    if (!output->file || output->is_current || !output_covers(output->def, present_stage(output->state)) ||
        !(output->def->stage || shows_all) || awaits_motion(output->state, output->def))
        return CAROM_OK;
    output->is_current = true;
    return output->def->writer->write(output, err);
}

carom_status carom_curve_refresh(carom_output_run *output, double *written_at, carom_error *err) {
    if (carom_host_seconds() < *written_at + SECONDS_BETWEEN_WRITES) return CAROM_OK;
    *written_at = carom_host_seconds();
    return output->def->writer->finish(output, err);
}

carom_status carom_curve_write(carom_output_run *output, carom_error *err) {
    if (!ranks_is_first(output->state->device->ranks)) return CAROM_OK;
    return carom_file_replace(output->file->records.path, output->def->writer->print_curve, output, err);
}
