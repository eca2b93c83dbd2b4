/* simulation/checkpoint.h: recording a run, so that it can go on with the same bits after any interruption.
 * docs/results.md gives the format. */
#pragma once

#include "simulation/simulation.h"

typedef struct {
    bool overwrites, resumes;
    bool skips_checkpoints;             /* but for those that the scene names */
    const carom_file_set *other_inputs; /* of runs that go with it; or NULL */
} carom_recording;

/* Of a run or a sweep with these options, which have a folder. The first rank makes any that it takes as free. */
carom_status carom_folder_choose(const carom_options *options, char folder[PATH_MAX], carom_error *err);
/* Chooses the folder of a simulation that has not begun, and opens it. */
carom_status carom_simulation_record_as(carom_simulation *sim, const carom_options *options, carom_error *err);
/* Whether --resume would go on with a run that release 1.0 began. The scene must be told before it is read. */
bool carom_folder_keeps_1_0_defaults(const char *folder);
/* Opens the folder of a simulation that has not begun. After a failure to resume, it can only be destroyed. */
carom_status carom_simulation_open_results(carom_simulation *sim, const char *folder, carom_recording recording,
                                           carom_error *err);

typedef struct {
    bool ends_stage;
    bool shows_all; /* every named checkpoint is due */
    bool is_last;
} carom_occasion;

/* Call it between advances, when the stage has begun. It writes the named checkpoints that are due, and the run's own
 * if its time has come. */
carom_status carom_checkpoints_write_due(carom_simulation *sim, carom_occasion occasion, carom_error *err);
/* About how long the run would take to stop. */
double carom_simulation_stopping_seconds(const carom_simulation *sim);

/* What those call. */
carom_status carom_checkpoints_begin(carom_simulation *sim, bool keeps_own, carom_error *err);
/* To save, the outputs must be written and the frame fetched. A file that is at `path` already moves
 * to `earlier_path`, unless that is NULL. */
carom_status carom_checkpoint_save(carom_simulation *sim, const char *path, const char *earlier_path, carom_error *err);
carom_status carom_checkpoint_load(carom_simulation *sim, const char *path, carom_error *err);
carom_status carom_checkpoint_read_defaults(const char *path, bool *keeps_1_0_defaults, carom_error *err);
/* Whether the scene and its inputs could go on from it. */
bool carom_checkpoint_fits(carom_simulation *sim, const char *path);
