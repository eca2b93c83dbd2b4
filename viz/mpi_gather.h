/* viz/mpi_gather.h: a copy, on the first rank, of what drawing reads of all ranks: where the particles are and how they
 * move, and one buffer of the fluid. It is the one thing that a rank holds of the whole system. */
#pragma once

#include "viz/drawables.h"

/* A zeroed one is a valid start. */
typedef struct {
    carom_array particles, contacts, values, kinds, own_kinds, slots, scalars[MAX_SCALARS];
} carom_gathered_copy;

/* All ranks call it, with what their runs have lent. The first one's then shows the whole. */
carom_status carom_gathered_copy_take(carom_gathered_copy *l, carom_drawables *drawables, carom_error *err);
void carom_gathered_copy_destroy(carom_gathered_copy *l);
