/* lattice/boundary/ports.h: which wall has each cell's square of a face of the box. It is the last port that holds the
 * middle of the square, or else the face itself. */
#pragma once

#include "geometry/csg/block_traversal.h"
#include "geometry/sdf/walls.h"

/* `face` is the number of a wall that is a face, and `at` is a cell of the whole beside it. */
int carom_wall_at_face(const carom_grid *layout, carom_wall_set walls, int face, carom_cell at);
/* For a face or a port: a block of the cells beside its face, which holds all that are its own. It may be empty. */
carom_cell_block carom_opening_block(const carom_grid *layout, const carom_wall *wall);
/* For a face or a port: whether a cell of the whole is one of those. */
bool carom_opening_has(const carom_grid *layout, carom_wall_set walls, int wall, carom_cell at);

/* The middle of a cell's square of a face, which is numbered as in carom_wall. */
static inline void face_square_middle(const carom_grid *layout, int face, carom_cell at, double point[3]) {
    grid_point(layout, at.x, at.y, at.z, point);
    point[face / 2] += (face % 2 - 0.5) * layout->spacing;
}
