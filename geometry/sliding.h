/* geometry/sliding.h: whether a motion of a wall's surface leaves the surface where it is, on the host.
 * It is judged from samples of the part that is exposed: within the box, and not buried in any wall. */
#pragma once

#include "geometry/sdf/walls.h"

typedef struct {
    dvec velocity, spin;
    bool is_wetted; /* a fluid has even the cuts of a shape turn about their own centres; particles do not */
    /* Whether a belt is allowed its ends: the motion then need lie only in the greater part of the surface. */
    bool may_have_ends;
    bool is_strict; /* a fine mesh must be as much nearer to round as its facets allow */
} carom_sliding;

typedef struct {
    bool is_crossed;
    double at[3]; /* a point where the motion crosses the surface */
} carom_crossing;

carom_status carom_wall_find_crossing(carom_wall_set walls, int wall, const carom_box *box, carom_sliding motion,
                                      carom_crossing *crossing, carom_error *err);
