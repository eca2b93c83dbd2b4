/* lattice/reports/crossings.h: where walls cross the links along the axes, with their normals there. Every rank has
 * those of the whole. Lengths are in cells. */
#pragma once

#include "lattice/boundary/voxelise.h"
#include "lattice/reports/cell_set.h"

typedef struct {
    size_t cell; /* of fluid, in the whole */
    int side;    /* twice the axis, and one more toward its high end */
    int wall;
    bool bounces;    /* as link_bounces says */
    double fraction; /* of the way out from the cell's centre */
    dvec normal;     /* into the fluid */
    dvec arm;        /* from the point about which the wall turns, if it does, to the cell's centre */
} carom_crossing;

typedef struct {
    const carom_grid *layout;
    const carom_csg *solid;
    const carom_lbm_surface *surfaces;
    int wall_count;
    carom_device *device;
} carom_crossings_def;

typedef struct {
    carom_crossings_def def;
    carom_crossing *each; /* in the order of their cells */
    size_t count;
    carom_cell_set cells;
    size_t *firsts;   /* of each of those, and the end */
    int *precedences; /* of the walls, for casting rays */
} carom_crossings;

/* Those of one cell. */
typedef struct {
    const carom_crossing *first, *end;
} carom_crossing_range;

/* Fills zeroed ones, which borrow all that the definition names. Destroy them after a failure too. */
carom_status carom_crossings_create(carom_crossings *crossings, const carom_crossings_def *def,
                                    const carom_voxels *voxels, carom_error *err);
/* A cell may lie beyond a periodic face; beyond another it has none. */
carom_crossing_range carom_crossings_of(const carom_crossings *crossings, carom_cell at);
/* The index in the whole of a cell that lies in the box, or beyond periodic faces; else SIZE_MAX. */
size_t carom_periodic_cell_index(const carom_grid *layout, carom_cell at);
void carom_crossings_destroy(carom_crossings *crossings);

/* NULL if the link on that side is whole. It then leads from fluid to fluid. */
static inline const carom_crossing *crossing_on_side(carom_crossing_range range, int side) {
    while (range.first < range.end && range.first->side != side) range.first++;
    return range.first < range.end ? range.first : NULL;
}

static inline dvec side_vector(int side) {
    const double sign = side % 2 ? 1 : -1;
    return dvec_of(side / 2 == 0 ? sign : 0, side / 2 == 1 ? sign : 0, side / 2 == 2 ? sign : 0);
}

static inline dvec cell_center(carom_cell at) { return dvec_of(at.x, at.y, at.z); }

static inline dvec crossing_place(const carom_crossing *crossing, carom_cell at) {
    return dvec_add_scaled(cell_center(at), side_vector(crossing->side), crossing->fraction);
}
