/* geometry/csg/build.h: a scene's walls as one CSG tree, with every copy and periodic image in its place. */
#pragma once

#include "core/grid/grid.h"
#include "geometry/csg/tree.h"
#include "geometry/sdf/walls.h"

typedef struct {
    carom_csg_primitive *primitives;
    size_t primitive_count;
    carom_csg_tree whole; /* it holds the box, and twice the resolution around it */
} carom_csg;

/* In units of the resolution: the skin that a fluid's walls have. */
#define FLUID_SKIN 1e-5

/* Takes the walls from `first` on, and borrows their meshes. A wall for which `turns` holds does so about the centre of
 * each of its shapes; the others have one pivot for each copy. `skin` is half the thickness of a shell, and the least
 * of a block, in units of the resolution. Destroy the result after a failure too. */
carom_status carom_csg_create(const carom_box *box, double resolution, carom_wall_set walls, int first,
                              const bool *turns, double skin, carom_csg *csg, carom_error *err);
/* Makes each entry of the tree, and so of its prunings, a single triangle. */
carom_status carom_csg_list_triangles(carom_csg *csg, carom_error *err);
void carom_csg_destroy(carom_csg *csg); /* accepts a zeroed one */
