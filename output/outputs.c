#include "output/outputs.h"

#define EACH_OUTPUT(all) for (carom_output_run *o = (all)->each; o < (all)->each + (all)->count; o++)

static carom_status take_arrivals(void *taker, carom_arrivals arrivals, carom_error *err) {
    carom_outputs *outputs = taker;
    EACH_OUTPUT (outputs)
        if (o->file && o->def->writer->take_arrivals && output_covers(o->def, present_stage(o->state)))
            TRY(o->def->writer->take_arrivals(o, arrivals, err));
    return CAROM_OK;
}

carom_status carom_outputs_create(carom_outputs *outputs, carom_state *state, carom_error *err) {
    outputs->state = state;
    state->take_arrivals = take_arrivals;
    state->arrival_taker = outputs;
    TRY_TAKE(&state->arena, outputs->each, state->model->output_count, err);
    for (int k = 0; k < state->model->output_count; k++) {
        const carom_output *def = &state->model->outputs[k];
        void *own = carom_arena_take(&state->arena, 1, def->writer->own_bytes + 1);
        if (!own) return carom_out_of_memory(err);
        outputs->each[outputs->count++] =
            (carom_output_run){.def = def, .index = k, .state = state, .all = outputs, .own = own};
    }
    return CAROM_OK;
}

/* Closing the recorder waits for the threads that read the writers' buffers. */
void carom_outputs_destroy(carom_outputs *outputs) {
    carom_image_writer_destroy(outputs->image_writer);
    carom_recorder_close(&outputs->recorder);
    carom_workspace_destroy(&outputs->workspace);
    EACH_OUTPUT (outputs)
        if (o->def->writer->destroy) o->def->writer->destroy(o);
}

void carom_outputs_attach(carom_outputs *outputs) {
    EACH_OUTPUT (outputs) o->file = outputs->recorder.files ? &outputs->recorder.files[o->index] : NULL;
}

carom_status carom_outputs_open(carom_outputs *outputs, carom_error *err) {
    TRY(carom_recorder_save_scene(&outputs->recorder, outputs->state->model->inputs.held, err));
    EACH_OUTPUT (outputs) {
        carom_records *records = &o->file->records;
        if (writer_grows(o->def->writer, o->def->file))
            TRY(carom_records_open(records, records->path, records->committed, err));
        if (writer_lists_frames(o->def->writer, o->def->file))
            TRY(carom_vtk_open(&o->file->series, records->path, o->def->writer->frame_ending, err));
        if (o->def->writer->open) TRY(o->def->writer->open(o, err));
    }
    return CAROM_OK;
}

carom_status carom_outputs_write(carom_outputs *outputs, int index, carom_error *err) {
    carom_output_run *o = &outputs->each[index];
    const carom_writer *writer = o->def->writer;
    if (o->is_current || !output_covers(o->def, present_stage(o->state)) ||
        (writer->skips ? writer->skips(o) : !o->file))
        return CAROM_OK;
    outputs->has_results |= outputs->has_written;
    o->is_current = true;
    return writer->write(o, err);
}

carom_status carom_outputs_write_all(carom_outputs *outputs, carom_error *err) {
    for (int k = 0; k < outputs->count; k++) TRY(carom_outputs_write(outputs, k, err));
    return CAROM_OK;
}

void carom_outputs_outdate(carom_outputs *outputs) {
    EACH_OUTPUT (outputs) o->is_current = false;
}

carom_status carom_outputs_begin_stage(carom_outputs *outputs, carom_error *err) {
    EACH_OUTPUT (outputs)
        if (o->def->stage) TRY(carom_outputs_write(outputs, o->index, err));
    return CAROM_OK;
}

carom_status carom_output_end_own_stage(carom_output_run *output, bool shows_all, carom_error *err) {
    (void)shows_all;
    return output->def->stage ? carom_outputs_write(output->all, output->index, err) : CAROM_OK;
}

carom_status carom_outputs_end_stage(carom_outputs *outputs, bool shows_all, carom_error *err) {
    if (shows_all) TRY(carom_outputs_write_all(outputs, err));
    EACH_OUTPUT (outputs)
        if (o->def->writer->end_stage) TRY(o->def->writer->end_stage(o, shows_all, err));
    return CAROM_OK;
}

carom_status carom_outputs_finish(carom_outputs *outputs, carom_error *err) {
    const carom_status status = carom_recorder_wait(&outputs->recorder, err);
    EACH_OUTPUT (outputs)
        if (o->file && o->def->writer->finish) TRY(o->def->writer->finish(o, status == CAROM_OK ? err : NULL));
    return status;
}

void carom_outputs_archive(carom_outputs *outputs, carom_archive *a) {
    EACH_OUTPUT (outputs) {
        char name[64];
        ARCHIVE(a, carom_item_name(name, "outputs", o->index, "is_current"), o->is_current);
        if (o->def->writer->archive) o->def->writer->archive(o, a);
    }
    carom_recorder_archive(&outputs->recorder, a);
    if (outputs->image_writer) carom_image_writer_archive(outputs->image_writer, a);
}
