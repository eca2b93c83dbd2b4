/* simulation/simulation.h: a model being run on a device. Other files may read the members. */
#pragma once

#include "output/outputs.h"
#include "output/summary.h"
#include "simulation/read_model.h"

/* Times are by the host's clock. */
typedef struct {
    bool keeps_own;
    int stage; /* of the run's own last checkpoint, or -1 */
    double period, began_at, written_at;
    double saving_seconds; /* of the last one */
    double seconds_at_stage_ends;
} carom_checkpointing;

/* What the stages have taken since they were last changed by hand, and before that. */
typedef struct {
    carom_arena present, before;
    int stage; /* from 1: the one that was under way at the last change; or 0 */
} carom_revisions;

struct carom_simulation {
    carom_device device;
    carom_warnings warnings;
    carom_model model;
    carom_state state;
    carom_outputs outputs;
    carom_checkpointing checkpoints;
    carom_revisions revisions;
    double start_shift;           /* by which changes of dt have moved the start of the stage */
    bool has_ended_early;         /* the stage, by `until` or a jam */
    int64_t position;             /* in it: steps, or without those, whole hundredths of the stage */
    double patience;              /* seconds after which a stage without steps returns, wherever it is */
    double pause;                 /* the simulated time at which a run returns, after one step at least */
    double last_time, last_pause; /* that a call asked for, and aimed at */
    int64_t steps_left;           /* of those that the last call asked for */
    int64_t slice;                /* the steps between two calls of a watcher */
    bool owes_outputs;            /* a callback failed at the present step, before they were written */
    bool was_resumed;
    bool resumes_callbacks; /* the program can add those of a checkpoint again */
    char *description;      /* the last that carom_simulation_describe gave */
    int planned_warnings;   /* those from before the run */
};

/* Why `auto` leaves a GPU unused, or NULL. */
const char *carom_model_prefers_cpu(const carom_model *model);
/* Checks the scene and makes the first frame, on the host alone. On failure *simulation is NULL. */
carom_status carom_simulation_prepare(const carom_scene *scene, const char *device, int threads,
                                      carom_simulation **simulation, carom_error *err);

/* The same for one of some ranks, which may be NULL. All must then make the same calls on it. */
carom_status carom_simulation_prepare_among(carom_ranks *ranks, const carom_scene *scene, const char *device,
                                            int threads, carom_simulation **simulation, carom_error *err);

/* What the functions of carom.h do, without their care for the caller's locale and GPU. */
carom_status carom_simulation_run(carom_simulation *sim, int64_t steps, carom_error *err);
carom_status carom_simulation_run_watched(carom_simulation *sim, int64_t steps, double time, carom_watcher *watch,
                                          void *context, carom_error *err);
/* Begins the first stage, unless it has begun; and repeats any failure. */
carom_status carom_simulation_ready(carom_simulation *sim, carom_error *err);
/* The same for the present stage. */
carom_status carom_simulation_enter_stage(carom_simulation *sim, carom_error *err);
bool carom_simulation_is_at_pause(const carom_simulation *sim);
/* Brings the state's row up to date. Its means over time run from the last row of the first thermo output. */
carom_status carom_simulation_thermo(carom_simulation *sim, carom_error *err);
/* The same, but from the last such call if that came later. */
carom_status carom_simulation_sample_thermo(carom_simulation *sim, carom_error *err);
/* Brings the state's frame up to date. */
carom_status carom_simulation_fetch(carom_simulation *sim, carom_error *err);
/* Ends a run before its time, with its outputs and summary written. */
carom_status carom_simulation_halt(carom_simulation *sim, carom_error *err);
/* Ends the run unless the status is CAROM_OK. The failure is described in the state, and every later call repeats
 * it.
 */
carom_status carom_simulation_settle(carom_simulation *sim, carom_status status, carom_error *err);
