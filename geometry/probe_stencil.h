/* geometry/probe_stencil.h: the cells and weights that give a field at a point.
 * It is interpolated linearly between the cells around the point. Beside a wall, where some are missing, a linear field
 * is fitted to the open cells nearby, and so holds up to the surface. */
#pragma once

#include "geometry/csg/build.h"

enum { MAX_PROBED_CELLS = 64 };

typedef struct {
    int count;
    size_t cells[MAX_PROBED_CELLS]; /* among those that the rank holds */
    double offsets[MAX_PROBED_CELLS][3], weights[MAX_PROBED_CELLS];
} carom_probe_stencil;

/* It is empty for a point inside a solid, or of another rank. `solid` and `kinds` may be NULL. */
void carom_probe_stencil_find(const carom_grid *layout, const carom_csg *solid, const uint8_t *kinds,
                              const double point[3], carom_probe_stencil *s);
bool carom_probe_is_buried(const carom_grid *layout, const carom_csg *solid, const double point[3]);
