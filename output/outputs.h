/* output/outputs.h: all the outputs of a run. */
#pragma once

#include "analysis/local/workspace.h"
#include "output/image.h"
#include "output/writer.h"

typedef struct carom_outputs {
    carom_state *state;
    carom_output_run *each; /* one for each of the model's */
    int count;
    carom_recorder recorder;
    carom_image_writer *image_writer; /* NULL unless something is drawn */
    carom_workspace workspace;        /* of those that measure particles by their neighbours */
    bool has_written;                 /* those at the start of the run */
    bool has_results;                 /* one has been written since */
} carom_outputs;

/* Fills zeroed ones, in the state's memory. Destroy them after a failure too. */
carom_status carom_outputs_create(carom_outputs *outputs, carom_state *state, carom_error *err);
void carom_outputs_destroy(carom_outputs *outputs);
/* Gives each its file of the recorder's, or none if that is closed. */
void carom_outputs_attach(carom_outputs *outputs);
/* Once the folder is cleared: opens the files, afresh or cut back to what has been loaded. */
carom_status carom_outputs_open(carom_outputs *outputs, carom_error *err);
/* Does nothing if the output is current. */
carom_status carom_outputs_write(carom_outputs *outputs, int index, carom_error *err);
carom_status carom_outputs_write_all(carom_outputs *outputs, carom_error *err);
/* Call it whenever the state changes. */
void carom_outputs_outdate(carom_outputs *outputs);
carom_status carom_outputs_begin_stage(carom_outputs *outputs, carom_error *err);
carom_status carom_outputs_end_stage(carom_outputs *outputs, bool shows_all, carom_error *err);
/* For a writer's `end_stage`: an output that is narrowed to a stage shows how that ends. */
carom_status carom_output_end_own_stage(carom_output_run *output, bool shows_all, carom_error *err);
/* Completes the files, but for pictures. */
carom_status carom_outputs_finish(carom_outputs *outputs, carom_error *err);
void carom_outputs_archive(carom_outputs *outputs, carom_archive *archive);
/* The output whose rows the summary averages. */
int carom_outputs_first_thermo(const carom_model *model);
/* Writes the present particles into a file of their own, which is none of the outputs. */
carom_status carom_trajectory_save_frame(carom_state *state, const char *path, carom_error *err);
