/* lattice/reports/wall_stencil.h: the cells and factors that give a field, and the velocity's slope, at a vertex of a
 * wall. They come from quadratics that are fitted to the cells which the vertex can see, so none lies behind a wall,
 * however thin that is. */
#pragma once

#include "lattice/reports/contour.h"

/* On each side of a vertex's corner. */
enum { STENCIL_REACH = 4, MAX_STENCIL_CELLS = 8 * STENCIL_REACH * STENCIL_REACH * STENCIL_REACH };

typedef struct {
    int count;
    carom_cell cells[MAX_STENCIL_CELLS]; /* of fluid; they may lie beyond periodic faces */
    double value_factors[MAX_STENCIL_CELLS];
    /* For the change in a cell along the normal, of a velocity that is relative to the wall's. */
    double slope_factors[MAX_STENCIL_CELLS];
} carom_wall_stencil;

/* The first finds its cells, of which there is at least one, and the second then their factors. */
void carom_wall_stencil_find(carom_wall_stencil *stencil, const carom_crossings *crossings,
                             const carom_wall_vertex *vertex);
void carom_wall_stencil_fit(carom_wall_stencil *stencil, const carom_crossings *crossings,
                            const carom_wall_vertex *vertex);
