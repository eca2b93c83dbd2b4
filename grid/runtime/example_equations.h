/* grid/runtime/example_equations.h: the form of what grid/source.c writes in its place. Here du/dt = k laplacian(u) in
 * a plane, between walls without flux. */
#pragma once

#define DIMENSIONS 2
#define SLOTS 1
#define IS_COMPLEX 0
#define HAS_WALLS 1
#define PLANES 1
#define DEPTH 1
#define FIRST_WALL_LEVEL 1 /* before it, cells at walls are like any others */
#define RESULTS 1
#define SUMS 1                   /* of the results of a measurement; it finds the largest values of the others */
#define EACH_LEVEL(X) X(0, 0, 1) /* with its first plane, and their number */

#define TILE_X 64
#define TILE_Y 64
#define TILE_Z 1
#define HALO 3
#define THREADS 512
#define SCRATCH_BYTES 131072
#define IS_IN_SHARED_MEMORY 1

#define METHOD_RK3
#define IS_CHECKED 1
#define IS_FUSED 1
#define SKIPS 1

#include "grid/runtime/cell.h"

CAROM_INLINE void CELL_FORMULAS(in_bulk) {
    if (level == 0) out[0] = c->y[0];
    if (level == 1) out[0] = constants[0] * (near(c, 12) + near(c, 14) + near(c, 10) + near(c, 16) - 4 * near(c, 13));
}

CAROM_INLINE void CELL_FORMULAS(at_wall) {
    static const int NEIGHBOURS[] = {12, 14, 10, 16};
    out[0] = level == 0 ? c->y[0] : N(0);
    for (int k = 0; k < 4 && level == 1; k++)
        out[0] += constants[0] *
                  number_select(c->links[k * LINK_NUMBERS + LINK_WALL], N(0), near(c, NEIGHBOURS[k]) - near(c, 13));
}
