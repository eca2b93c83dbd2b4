/* state/state.h: what changes in a run, and is not one engine's own. Engines, outputs and drawing share it. */
#pragma once

#include "core/device/tally.h"
#include "engine/arrival.h"
#include "engine/field_lines.h"
#include "formula/kernel.h"
#include "model/init/insertion.h"
#include "state/callbacks.h"

typedef enum { RUN_GOING, RUN_FINISHED, RUN_STOPPED, RUN_FAILED } carom_outcome;

/* Something that was done to the run by hand. */
typedef struct {
    double time, until;
    const char *what;
    size_t room; /* in that text, if it may be written over */
} carom_change;

/* Of the last two rows of an output. */
typedef struct {
    carom_mark last, before;
} carom_marks;

struct carom_state {
    const carom_model *model;
    carom_device *device;
    carom_arena arena;
    carom_kernels kernels;     /* that have been compiled for the run */
    carom_part *engines;       /* the `self` of each that a stage uses */
    const carom_part *running; /* that of the last stage to begin, or else of the first */
    carom_outcome outcome;
    carom_error failure; /* if the outcome is RUN_FAILED */
    int stage;           /* the present one */
    bool stage_has_begun;
    carom_moment start, now;     /* the former of the present stage */
    carom_stage_record *records; /* one for each stage */
    double *row;                 /* the columns as last measured, and room for two more */
    double kinetic_pressure[6];  /* as last measured */
    carom_marks *marks;          /* for each output, for `until`, and for samples */
    DYNARRAY(carom_change) changes;

    /* An engine sets these while it holds particles, fields or members, with the `self` that they take. */
    const carom_particle_access *particles;
    const carom_field_access *fields;
    /* Lends them on the device, until the engine is next used. */
    carom_status (*view_members)(void *self, carom_member_view *view, carom_error *err);
    /* Gives a variable of all members finite values from the host. CAROM_BAD_INPUT leaves all as it was. */
    carom_status (*write_members)(void *self, int quantity, const double *values, carom_error *err);
    /* Passes on the photons that walls have received, to the outputs that list or count them. */
    carom_status (*take_arrivals)(void *taker, carom_arrivals arrivals, carom_error *err);
    /* So many lines of a magnetic field, and its coils, until the next call. Its `self` is the fields' owner. */
    carom_status (*trace_lines)(void *self, int count, const carom_field_lines **lines, carom_error *err);
    void *arrival_taker;
    void *particle_owner, *field_owner, *member_owner;

    /* The particles' own, whichever engine holds them. */
    carom_frame frame;                  /* they are here while none does; then it is room for reading */
    size_t first_count, particle_count; /* at the start of the run; and there or where it was resumed */
    double last_first_id;               /* the largest id at the start, if files gave them */
    carom_tallies tallies;
    carom_insertion *insertions; /* one for each source */
    int restarts;                /* of an engine within a stage; it keeps their random numbers apart */
    carom_stage_time stage_time; /* of the last stage to begin */
    carom_callback_round callbacks;

    carom_array rows, scan_scratch, gathered; /* room for reading and writing arrays */
    carom_tensor_intake intake;
};

/* Fills a zeroed state, with zeroed memory for each engine. Destroy it after a failure too. */
carom_status carom_state_create(carom_state *state, const carom_model *model, carom_device *dev, carom_error *err);
void carom_state_destroy(carom_state *state);
/* Makes the present stage's engine the running one. */
carom_status carom_state_choose_engine(carom_state *state, carom_error *err);
/* Fills the row, with means over time since one of the marks, which then moves if `moves_mark`. */
carom_status carom_state_measure(carom_state *state, int marks, bool moves_mark, carom_error *err);
/* The same for a program, which writes no rows: the means run from its last sample, if that is after the mark. */
carom_status carom_state_sample(carom_state *state, int marks, carom_error *err);
/* After a jump of the state: the means of the next sample run from here. */
carom_status carom_state_restart_samples(carom_state *state, carom_error *err);
/* Starts every mean over time afresh. */
carom_status carom_state_restart_means(carom_state *state, carom_error *err);
void carom_state_archive_marks(carom_state *state, int marks, carom_archive *archive);
/* Brings `frame` up to date. */
carom_status carom_state_fetch(carom_state *state, carom_error *err);
/* Of all ranks. The frame must be up to date. */
carom_status carom_state_hash(carom_state *state, uint64_t *hash, carom_error *err);

/* For `carom check`: begins the line of a stage. */
void carom_stage_describe_length(const carom_stage *stage, FILE *stream);
/* Begins the line that tells of the end of a stage. `count` is of `noun`. */
void carom_stage_report_speed(const carom_stage *stage, const carom_stage_record *record, double count,
                              const char *noun, FILE *stream);

static inline const carom_stage *present_stage(const carom_state *state) { return &state->model->stages[state->stage]; }
static inline carom_stage_record *present_record(const carom_state *state) { return &state->records[state->stage]; }
static inline int state_tally_length(const carom_state *state) {
    return tally_length(state->model->walls.count, state->model->type_count);
}
/* Its place in the row. A column that the run lacks may be written too, to no effect. */
static inline double *state_column(const carom_state *state, int wall, int key) {
    return &state->row[carom_column_index(&state->model->columns, wall, key)];
}
