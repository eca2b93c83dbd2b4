/* ensemble/run.h: the members of one rank, on its device. Ranks have consecutive shares. */
#pragma once

#include "analysis/moments.h"
#include "ensemble/system.h"
#include "state/state.h"

enum { COUNT_STEPS, COUNT_STOPPED, COUNT_FAILED };

typedef struct {
    carom_state *state;
    const carom_system *system; /* that the members follow */
    carom_kernel kernel;
    carom_member_job job; /* its `target` is where the members are */
    int32_t count;
    size_t threads;
    carom_array table, records, steps, tally, axis_counts, axis_values, constants, links, rows, lu_steps, workspace;
    carom_array listed, flags, scan_scratch, partials;
    int32_t ended_since_listing;

    /* Of all ranks: the steps in this stage, the members that have ended in the run, and the first of those. */
    uint64_t work, ended[MEMBER_STATUSES], first[MEMBER_STATUSES];
    uint64_t told[MEMBER_STATUSES]; /* of those, in warnings */
    /* The run loop may be ahead of the members, by less than a slice: few launches are faster than many. */
    double wanted, slice;
} carom_ensemble_run;

static inline int64_t ensemble_running(const carom_ensemble_run *run) {
    int64_t running = run->state->model->members.count;
    for (int status = 0; status < MEMBER_STATUSES; status++) running -= (int64_t)run->ended[status];
    return running;
}
static inline uint64_t ensemble_failed(const carom_ensemble_run *run) {
    return run->ended[MEMBER_BLEW_UP] + run->ended[MEMBER_OUT_OF_STEPS];
}

/* run.c. As in carom_engine. */
carom_memory_estimate carom_ensemble_memory(const void *self);
carom_status carom_ensemble_begin_stage(void *self, carom_error *err);
carom_status carom_ensemble_reconfigure(void *self, carom_error *err);
carom_status carom_ensemble_advance(void *self, carom_progress *progress, carom_error *err);
void carom_ensemble_archive(void *self, carom_archive *archive);
carom_status carom_ensemble_hash(void *self, uint64_t *hash, carom_error *err);
void carom_ensemble_destroy(void *self);
/* Brings the members up to the present first. */
carom_status carom_ensemble_view(void *self, carom_member_view *view, carom_error *err);
/* As `write_members` in carom_state. Members that have ended keep their values. */
carom_status carom_ensemble_write(void *self, int quantity, const double *values, carom_error *err);

/* failures.c. The first explains a fault, on the rank that has the member; the second warns of new failures, and
 * fails if no member is left. */
carom_status carom_ensemble_explain_fault(const carom_ensemble_run *run, uint64_t first, carom_error *err);
carom_status carom_ensemble_tell_failures(void *self, carom_error *err);
