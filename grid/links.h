/* grid/links.h: which cells are solid, and where walls cut the links between the others. */
#pragma once

#include "geometry/csg/build.h"
#include "grid/system.h"

/* A zeroed one has no walls. */
typedef struct {
    carom_csg solid;
    uint8_t *kinds;    /* on the host, a carom_cell_kind for each cell that is held; NULL if walls are faces alone */
    size_t open_cells; /* of all ranks */
    carom_array chunks, wall_cells, packed_kinds;
} carom_grid_links;

/* Fills zeroed links. Destroy them after a failure too. */
carom_status carom_grid_links_create(carom_grid_links *links, const carom_model *model, carom_device *dev,
                                     carom_error *err);
void carom_grid_links_destroy(carom_grid_links *links);
