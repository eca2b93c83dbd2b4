/* lattice/outline.h: the walls as the cells see them, on the host: which cells are solid, and which links are cut. */
#pragma once

#include "lattice/solid.h"
#include "lattice/step.h"

typedef struct {
    carom_surface_kind kind;
    bool moves, turns; /* one that turns also moves */
} carom_fluid_surface;

typedef struct {
    const carom_fluid_layout *layout;
    carom_wall_set walls; /* the faces come first */
    const carom_fluid_surface *surfaces;
    /* The velocity that an inflow gives at a point. One thread calls it. */
    carom_status (*inflow)(const void *context, int wall, const double point[3], double velocity[3], carom_error *err);
    const void *context;
} carom_outline_def;

/* What the links of one wall add up to. */
typedef struct {
    size_t links;
    double inflow_rate; /* volume per time, inwards */
} carom_wall_extent;

typedef struct {
    uint8_t *kinds; /* a carom_cell_kind for each cell; NULL without walls */
    carom_boundary_cell *cells;
    carom_link *links;
    carom_patch *patches;
    size_t cell_count, link_count, patch_count;
    size_t fluid_cells, cells_at_solids, cells_at_open_faces;
    bool has_memories; /* some link needs one */
    carom_wall_extent *extents;
    int faces[3]; /* as in carom_boundaries */
} carom_outline;

/* Fills a zeroed outline, which the caller destroys after a failure too. */
carom_status carom_outline_create(const carom_outline_def *def, const carom_solid *solid, int threads,
                                  carom_outline *outline, carom_error *err);
void carom_outline_destroy(carom_outline *outline);
