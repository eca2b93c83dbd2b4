/* lattice/scalars/scalars.h: the heat and the solutes that a fluid carries. lattice/lbm.h has the functions. */
#pragma once

#include "core/device/array.h"
#include "lattice/scalars/scalar_walls.h"

typedef struct {
    carom_array cells[2], account, faces, face_diffusivities, sources;
    carom_array earlier; /* see lattice/lbm_settling.c */
    bool is_phase;       /* it has one buffer, and takes no passes: see lattice/phases/phases.h */
    int face_count;
    int passes;       /* in a step. The values are in the buffer of the parity of the step times this */
    double lead;      /* the time that a step takes it on, over the fluid's step */
    double low, high; /* of the stored values, at the start and at the walls */
    double offset;
    double largest_flux;
} carom_scalar;

/* A pass may spend so much of a cell's value on diffusion, and so much on reactions. The rest is for advection. */
#define MAX_DIFFUSED (0.375 + 1e-9)
#define MAX_REACTED 0.1

/* The longest that a pass may be. */
static inline double scalar_longest_pass(const carom_grid *layout, const carom_scalar_def *def) {
    return fmin(MAX_DIFFUSED * layout->spacing * layout->spacing /
                    (2 * layout->box.dimensions * def->highest_diffusivity),
                MAX_REACTED / def->reaction_rate);
}

static inline bool scalars_react(const carom_grid *layout, const carom_scalar_def *defs) {
    bool react = false;
    for (int k = 0; k < layout->scalars; k++) react |= defs[k].source != NULL;
    return react;
}

/* The same for one of a fluid's scalars. If any has a source, all take their passes together. */
static inline double scalar_shared_pass(const carom_grid *layout, const carom_scalar_def *defs, int scalar) {
    double longest = HUGE_VAL;
    for (int k = 0; k < layout->scalars; k++)
        if (k == scalar || scalars_react(layout, defs)) longest = fmin(longest, scalar_longest_pass(layout, &defs[k]));
    return longest;
}

static inline double scalar_passes(const carom_grid *layout, const carom_scalar_def *defs, int scalar, double dt) {
    return fmax(1, ceil(dt / scalar_shared_pass(layout, defs, scalar)));
}
