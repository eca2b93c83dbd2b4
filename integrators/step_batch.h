/* integrators/step_batch.h: queueing batches, each a rebuild and some steps (see core/particles/step_control.h), on
 * either back end. */
#pragma once

#include "core/device/graph.h"
#include "integrators/force_terms.h"

enum { MAX_BATCH_STEPS = 64 };

typedef struct {
    carom_graph *graph;
    bool was_wanted; /* since the arguments changed */
    bool is_current; /* it was recorded with the present arguments */
} carom_batch;

typedef struct {
    carom_batch whole[2][MAX_BATCH_STEPS / 2]; /* by whether it may rebuild, and by its pairs of steps */
    carom_batch halves[2];                     /* of a batch of one step, around the hooks that follow the forces */
    double lifetime;                           /* of recent lists, in steps */
    carom_tick seen;                           /* when `lifetime` was last brought up to date */
} carom_step_batches;

/* Queues work toward the target of the host's copy of the clock. The work may stop short of it. */
void carom_batches_queue(struct carom_md *md);
/* The parts of one step that is due, for a host that hands the clock on itself.
 * These four call no hooks. */
void carom_batches_queue_forces(carom_device *dev, const carom_md_step *step);
void carom_batches_queue_move(carom_device *dev, const carom_md_step *step);
/* Queue the sums of the present state, which must have a valid list, into memory that the device can write. The first
 * must come before the second. */
void carom_batches_observe_forces(carom_device *dev, const carom_md_step *step);
void carom_batches_observe(carom_device *dev, const carom_md_step *step, double *sums);
/* Call it whenever the list's or the step's arguments change. */
void carom_batches_forget(carom_step_batches *batches);
void carom_batches_destroy(carom_step_batches *batches);
