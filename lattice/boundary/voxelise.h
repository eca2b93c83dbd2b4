/* lattice/boundary/voxelise.h: the walls as the cells see them, on the host: which cells are solid, and which links are
 * cut. Its cells are those that the rank holds, and are numbered as grid_held has them. Its totals are of all ranks.
 */
#pragma once

#include "core/grid/grid.h"
#include "geometry/csg/build.h"
#include "lattice/step.h"

typedef struct {
    carom_surface_kind kind;
    bool moves, turns;        /* one that turns also moves */
    bool is_reversed;         /* an inflow, by a steady factor */
    bool is_unsteady;         /* an inflow whose profile changes in time */
    bool is_developed;        /* an inflow with the developed profile, of this `rate` */
    bool has_flux;            /* of a scalar, which is for each area of its true surface */
    bool conducts;            /* some scalar, in all stages or none */
    bool is_wetted_by_two;    /* phases, so that its normal is needed */
    double wetting, entering; /* as `cosine` and `entering` in carom_wall_phases */
    double rate;
    int face;      /* as in carom_wall */
    int face_wall; /* as `face` in carom_wall_drive */
} carom_lbm_surface;

/* Apart from the values of an inflow. */
static inline bool surfaces_link_differently(carom_lbm_surface a, carom_lbm_surface b) {
    return a.kind != b.kind || a.moves != b.moves || a.turns != b.turns || a.has_flux != b.has_flux;
}

typedef struct {
    const carom_grid *layout;
    carom_wall_set walls; /* the faces come first, and then the ports */
    const carom_lbm_surface *surfaces;
    /* The velocity that an inflow gives at a point. One thread calls it. */
    carom_status (*inflow)(const void *context, int wall, const double point[3], double velocity[3], carom_error *err);
    const void *context;
    carom_ranks *ranks;
} carom_voxels_def;

/* What the links of one wall add up to. */
typedef struct {
    size_t links, straight_links; /* the latter lie along an axis: at a face, one for each cell of fluid */
    double inflow_rate;           /* volume per time, inwards */
    double sealed_inflow_rate;    /* the part of that which enters sealed pockets */
} carom_wall_extent;

typedef struct {
    uint8_t *kinds;   /* a carom_cell_kind for each cell; NULL without walls */
    uint16_t *solids; /* for each cell, 1 more than the last wall that holds it; NULL unless one conducts */
    const carom_lbm_surface *surfaces;
    size_t stored_cells; /* those of the rank's that sparse storage would hold */
    carom_boundary_cell *cells;
    carom_link *links;
    carom_patch *patches;
    size_t cell_count, link_count, patch_count;
    size_t own_first, own_end; /* the others are in the halos */
    size_t fluid_cells, cells_at_solids, cells_at_open_faces;
    bool has_cells;
    bool looks_back;   /* some link reads the two cells behind it */
    bool has_memories; /* some link needs one */
    carom_wall_extent *extents;
    int faces[3]; /* as in carom_boundaries */
} carom_voxels;

/* Fills a zeroed voxelisation, which the caller destroys after a failure too. */
carom_status carom_voxels_create(const carom_voxels_def *def, const carom_csg *csg, int threads, carom_voxels *voxels,
                                 carom_error *err);
/* How many of its cells lie in the held layers below one. */
size_t carom_voxels_cells_below(const carom_voxels *o, const carom_grid *layout, int layer);
/* The listed cell at a place among those that are held, or NULL. */
const carom_boundary_cell *carom_voxels_find(const carom_voxels *o, carom_cell at);
/* For a cell of the whole that is held. */
static inline bool voxels_is_solid(const carom_voxels *voxels, const carom_grid *layout, size_t index) {
    return voxels->kinds && voxels->kinds[grid_held_index(layout, index)] == CELL_SOLID;
}
/* For an index among the cells that are held: the wall of a solid cell that conducts, or -1. */
static inline int voxels_conductor(const carom_voxels *o, size_t held) {
    return o->solids && o->solids[held] > 0 && o->surfaces[o->solids[held] - 1].conducts ? o->solids[held] - 1 : -1;
}

static inline bool voxels_stores(const carom_voxels *o, size_t held) {
    return !o->kinds || o->kinds[held] != CELL_SOLID || voxels_conductor(o, held) >= 0;
}

/* For a listed cell, or the end of the list. */
static inline size_t voxels_links_before(const carom_voxels *o, size_t cell) {
    return cell < o->cell_count ? o->cells[cell].first_link : o->link_count;
}

/* The link on which a listed cell meets a wall when it looks in a direction, or NULL. */
static inline const carom_link *voxels_link_toward(const carom_voxels *o, const carom_boundary_cell *cell, int i) {
    const int back = direction_opposite(i);
    if (!(cell->cut >> back & 1)) return NULL;
    const carom_link *link = o->links + cell->first_link;
    while (link->direction != back) link++;
    return link;
}

/* The share of the way out along a link at which it meets a solid. */
static inline double link_fraction(const carom_link *link) {
    return (1 - (double)link->value) / (2 + 2 * (double)link->value);
}

/* Counts the fluid in each of the rank's own layers, into an entry for each layer of the whole. */
carom_status carom_count_fluid(const carom_grid *layout, const carom_csg *csg, int threads, uint64_t *layers,
                               carom_error *err);
void carom_voxels_destroy(carom_voxels *voxels);
