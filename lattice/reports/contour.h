/* lattice/reports/contour.h: a mesh of the walls, by dual contouring of their crossings.
 * Each crossing gives one polygon: the side of its cell, with the corners moved onto the wall. A corner of the cells
 * has a vertex for each wall and each body of fluid that meet there, so a thin plate has two faces. */
#pragma once

#include "core/dynarray.h"
#include "lattice/reports/crossings.h"

/* Places are in cells, and whole numbers give their centres. */
typedef struct {
    dvec place, normal;
    dvec arm;          /* from the point about which its wall turns, if that does */
    carom_cell corner; /* the highest of the cells around it */
    unsigned wet;      /* a bit for each of those, as corner_cell numbers them, that is of its body of fluid */
    int wall;
} carom_wall_vertex;

typedef struct {
    DYNARRAY(carom_wall_vertex) vertices;
    int32_t *polygons; /* as in carom_wall_surface */
    size_t polygon_count;
    int corners;
} carom_wall_contour;

/* Of the walls that are `wanted`; or without that list, of the crossings that bounce. Fills a zeroed mesh; destroy it
 * after a failure too. */
carom_status carom_wall_contour_create(carom_wall_contour *mesh, const carom_crossings *crossings, const bool *wanted,
                                       carom_error *err);
void carom_wall_contour_destroy(carom_wall_contour *mesh);

/* The bits of `k` say on which axes it is the higher of the two. */
static inline carom_cell corner_cell(int dimensions, carom_cell corner, int k) {
    return cell_of(corner.x - 1 + (k & 1), corner.y - 1 + (k >> 1 & 1), dimensions == 3 ? corner.z - 1 + (k >> 2) : 0);
}
