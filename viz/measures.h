/* viz/measures.h: what a view shows of particles that they do not carry: loads, neighbours, molecules and contacts.
 * All of it stays on the device. */
#pragma once

#include "analysis/local/workspace.h"
#include "viz/drawables.h"

/* Room for those. A zeroed one is a valid start. */
typedef struct {
    carom_workspace workspace, coordination; /* the two may link particles by different cutoffs */
    carom_array contacts, molecules;
    const carom_group *molecules_from; /* the bonds that gave those */
    uint32_t bonded_ids;
} carom_measures;

/* Lends the drawables a set of colours, until the next call. All ranks call it, before they gather. A frame has no
 * state, and only molecules. */
carom_status carom_measures_take(carom_measures *room, carom_state *state, uint64_t colors, carom_drawables *drawables,
                                 carom_error *err);
void carom_measures_destroy(carom_measures *room);
