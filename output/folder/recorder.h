/* output/folder/recorder.h: the files of a run that is recorded. */
#pragma once

#include "io/records.h"
#include "io/vtk.h"
#include "output/folder/results_folder.h"

typedef struct carom_trajectory_queue carom_trajectory_queue;

typedef struct {
    carom_records records; /* every output has its path here, and those that grow a stream too */
    carom_gsd_progress gsd;
    carom_vtk_series series;
    uint64_t written; /* frames, pictures or checkpoints */
} carom_output_file;

typedef struct {
    const char *folder, *summary_path, *scene_path, *checkpoint_paths[OWN_CHECKPOINTS];
    carom_arena arena;
    carom_results_folder results;
    carom_node *scene;        /* as it is saved */
    carom_output_file *files; /* one for each of the model's outputs; NULL unless the recorder is open */
    int count;
    carom_trajectory_queue *trajectory_queue;
    carom_input_files inputs;
    bool is_idle; /* set first, on every rank but the first: it then knows the paths, and touches no file */
} carom_recorder;

/* Names the files, and opens the folder.  Close it after a failure too. */
carom_status carom_recorder_locate(carom_recorder *recorder, const carom_model *model, const char *folder,
                                   const carom_file_set *other_inputs, carom_error *err);
/* How far each output has come. Saving syncs them first. */
void carom_recorder_archive(carom_recorder *recorder, carom_archive *archive);
/* Once any checkpoint is loaded: as carom_results_folder_check, and that the outputs reach as far as that says. */
carom_status carom_recorder_check(carom_recorder *recorder, const carom_model *model, const char *resumed,
                                  bool replaces, carom_error *err);
/* Once the folder is cleared. */
carom_status carom_recorder_save_scene(const carom_recorder *recorder, const carom_held_file *held, carom_error *err);
/* Returns when all trajectories and fields are written. */
carom_status carom_recorder_wait(carom_recorder *recorder, carom_error *err);
void carom_recorder_close(carom_recorder *recorder); /* accepts a zeroed one, and leaves one */
void carom_recorder_print_row(FILE *stream, const double *row, int columns);
