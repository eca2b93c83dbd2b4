/* simulation/simulation.h: a plan being run on a device. Other files may read the members. */
#pragma once

#include "analysis/average.h"
#include "analysis/thermo.h"
#include "simulation/initial.h"
#include "simulation/recorder.h"

typedef enum { RUN_GOING, RUN_FINISHED, RUN_STOPPED, RUN_FAILED } carom_outcome;

/* What a stage has done so far. */
typedef struct {
    int64_t steps;
    double wall_seconds;
    carom_average averages[THERMO_COLUMNS];
} carom_stage_record;

struct carom_simulation {
    carom_device device;
    carom_plan plan;
    carom_frame frame; /* the initial state until the stepper has it; then room for reading */
    size_t particles;
    carom_stepper *stepper;
    carom_recorder recorder;
    carom_outcome outcome;
    carom_error failure; /* if the outcome is RUN_FAILED */
    int stage;           /* the present one */
    bool stage_has_begun;
    bool has_written;            /* the outputs at the start of the run */
    carom_moment start;          /* of the present stage */
    carom_stage_record *records; /* one for each stage */
    int64_t *written_at;         /* for each output, the step that it last took, or -1 if the state has changed since */
};

/* carom_simulation_create in two parts. The first checks the scene and makes the first frame, on the host alone;
 * on failure *simulation is NULL. The second hands that frame to the device. */
carom_status carom_simulation_prepare(const carom_scene *scene, const char *device, int threads,
                                      carom_simulation **simulation, carom_error *err);
carom_status carom_simulation_load(carom_simulation *sim, carom_error *err);

/* What the functions of carom.h do, without their care for the caller's locale and GPU. */
carom_status carom_simulation_run(carom_simulation *sim, int64_t steps, carom_error *err);
carom_status carom_simulation_thermo(carom_simulation *sim, double row[THERMO_COLUMNS], carom_error *err);
/* Brings sim->frame up to date. */
carom_status carom_simulation_fetch(carom_simulation *sim, carom_error *err);
/* Ends a run before its time, with its outputs and summary written. */
carom_status carom_simulation_stop(carom_simulation *sim, carom_error *err);

/* Writes summary.json. `state_hash` is NULL if there is no sound final state. */
carom_status carom_summary_write(const carom_simulation *sim, const uint64_t *state_hash, carom_error *err);
