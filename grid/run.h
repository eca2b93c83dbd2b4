/* grid/run.h: a grid in a run.
 *
 * Its steps never depend on when it is looked at. If that is between two of them, a shorter step from the `committed`
 * copy of the state gives the one that is `shown`, and the run then goes on from the former. */
#pragma once

#include "core/device/fft.h"
#include "core/grid/halo.h"
#include "grid/kinetic_passes.h"
#include "grid/links.h"
#include "grid/tiling.h"
#include "state/stored_fields.h"

enum { COUNT_CELL_UPDATES, COUNT_STEPS, COUNT_REJECTED };
enum { MOST_COPIES = 3 };

/* Where the committed state is in its stage: so many steps of one length after a time. Checkpoints hold all of it. */
typedef struct {
    double since, h;
    int64_t taken;
    int64_t until_review;     /* in steps */
    double longest;           /* that the last review allows */
    double scales[MAX_SLOTS]; /* the errors that it allows */
    bool is_creeping;         /* some field changes by little more than its rounding */
    bool is_reviewed;         /* the committed state itself */
    double pending;           /* the time for which a wave function's potential has yet to act */
    double ahead;             /* the time from it to the state that is shown */
} carom_step_clock;

typedef struct {
    carom_stored_fields fields;
    carom_state *state;
    const carom_pde *pde;
    const carom_pde_system *system; /* NULL before the first stage */
    carom_grid_links links;
    carom_halo halo;
    carom_fft fft;

    carom_array copies[MOST_COPIES], sums;
    int committed, shown, earlier; /* the last is the one that was committed before */
    carom_step_clock clock;

    carom_grid_kernel stepping, observing, reviewing;
    carom_kinetic_passes passes;
    carom_array scratch, verdict, partials;
    /* A tile is woken by the stamp of the next pass, in the half for that pass. */
    carom_array stamps;
    uint32_t stamp;
    double stamped_h; /* of the last pass, if that led to the committed state; else 0 */
    carom_array results;
} carom_grid_run;

/* run.c */
carom_status carom_grid_run_prepare(void *self, carom_state *state, carom_model *model, carom_error *err);
carom_status carom_grid_run_compile(void *self, carom_model *model, carom_error *err);
carom_status carom_grid_run_begin_stage(void *self, carom_error *err);
carom_memory_estimate carom_grid_run_memory(const void *self);
void carom_grid_run_archive(void *self, carom_archive *archive);
carom_status carom_grid_run_hash(void *self, uint64_t *hash, carom_error *err);
void carom_grid_run_destroy(void *self);
/* Goes on from the state that is shown, which the caller is about to change. */
void carom_grid_run_commit(carom_grid_run *run);
void carom_grid_run_refresh(carom_grid_run *run, int copy);
/* Gives the results of a kernel of measurement for one copy, over all ranks. They stand until the next. */
carom_status carom_grid_run_measure(carom_grid_run *run, carom_grid_kernel *kernel, int copy, double time,
                                    const double **results, carom_error *err);
/* Of the passes since the last call, over all ranks. */
carom_status carom_grid_run_judge(carom_grid_run *run, carom_grid_verdict *verdict, carom_error *err);

/* access.c */
extern const carom_field_access carom_grid_fields;
carom_status carom_grid_run_paint(void *self, carom_stir brush, carom_error *err);

/* stepping.c */
carom_status carom_grid_run_advance(void *self, carom_progress *progress, carom_error *err);
/* Makes the state that is shown, as the clock says. */
carom_status carom_grid_run_show(carom_grid_run *run, carom_error *err);
/* Fails if a `dt` of the scene's is unstable for the present state. */
carom_status carom_grid_run_check_step(void *self, carom_error *err);

/* split_steps.c */
/* One step of the committed state, which leaves half its potential pending. `result` gets the copy. */
carom_status carom_split_step(carom_grid_run *run, double h, int *result, carom_error *err);
carom_status carom_split_show(carom_grid_run *run, carom_error *err);
/* Finds the longest step that keeps to the tolerance. */
carom_status carom_split_review(carom_grid_run *run, carom_error *err);
/* Gives the committed state its norms, in imaginary time. */
carom_status carom_split_normalise(carom_grid_run *run, carom_error *err);
/* Of the state that is shown, over hbar: each function's kinetic energy and angular momentum. */
carom_status carom_split_energies(carom_grid_run *run, double energies[MAX_WAVE_FUNCTIONS][2], carom_error *err);

static inline double clock_now(const carom_step_clock *c) { return c->since + (double)c->taken * c->h; }

/* Of a cell's slot in a copy, in numbers. */
static inline size_t pde_offset(const carom_pde *pde, size_t cells, int slot, size_t cell) {
    return pde->is_quantum ? (size_t)(slot - slot % 2) * cells + 2 * cell + (size_t)(slot % 2)
                           : (size_t)slot * cells + cell;
}

/* The first that is neither of two. */
static inline int other_copy(int one, int another) {
    return one != 0 && another != 0 ? 0 : one != 1 && another != 1 ? 1 : 2;
}
