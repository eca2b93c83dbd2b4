/* integrators/solvent.h: a fluid around the particles, as the MD engine knows it. Each step of the fluid is several of
 * theirs, and is queued between them. */
#pragma once

#include "core/particles/decomposition.h"
#include "integrators/methods/sums.h"

typedef enum {
    SOLVENT_STEPS,
    SOLVENT_OBSERVES,
    SOLVENT_CLOSES /* the velocities that are observed will be stored, so they must take nothing from the fluid */
} carom_solvent_call;

/* One of the particles' steps. */
typedef struct {
    int64_t tick, step; /* the clock's count, and the fluid's */
    int phase;          /* within the fluid's step */
} carom_substep;

typedef struct {
    int substeps; /* 0 without a fluid */
    double gap; /* if above 0, the particles spin, have hydrodynamic states, and are listed when their surfaces are this
                   near */
    /* Among ranks: where the fluid is cut, and twice how far a particle may stray from its rank's part. */
    const carom_domain_cut *cuts;
    double leeway;
    void *context;
    /* Whenever the particles' number or their arrays may have changed. */
    carom_status (*prepare)(void *context, const carom_md_step *step, carom_error *err);
    /* Between summing the forces and moving or observing the particles. */
    void (*act)(void *context, const carom_md_step *step, carom_substep at, carom_solvent_call call);
    /* After the last move in a step of the fluid. `halt` is as in lattice/step.h. */
    void (*follow)(void *context, int64_t step, const int *halt);
} carom_solvent;

static inline carom_substep substep_after(const carom_solvent *solvent, carom_substep at) {
    const bool is_last = at.phase + 1 == solvent->substeps;
    return (carom_substep){.tick = at.tick + 1, .step = at.step + is_last, .phase = is_last ? 0 : at.phase + 1};
}
