/* lattice/sparse/storage.h: which cells have slots, and the tables that a step in sparse storage reads. A slot is given
 * to each cell of fluid, and of a solid that conducts. */
#pragma once

#include "core/device/archive.h"
#include "lattice/boundary/voxelise.h"
#include "lattice/sparse/step.h"

/* A zeroed one is a valid start. */
typedef struct {
    uint32_t count;         /* with the spare slots, and those that fill up groups */
    carom_cells host_cells; /* whose index lies on the host */
    /* The first slot of each layer that ranks exchange, and of the one after. Each such layer is in whole groups. */
    uint32_t *layer_starts;
    carom_array host_index, host_places, index, places, flags, first_links, bends, curved, left_cells, rings,
        ring_starts, sources, lanes;
    int left_count;
    carom_sparse_step step;
} carom_sparse;

/* About what its tables take on a device. */
double carom_sparse_bytes(const carom_grid *layout, const carom_voxels *voxels, bool is_gpu);
/* Gives the cells their slots. Destroy it after a failure too. */
carom_status carom_sparse_number(carom_sparse *sparse, carom_device *dev, const carom_grid *layout,
                                 const carom_voxels *voxels, carom_error *err);
/* Fills the tables, for any voxelisation with the same solid cells. */
carom_status carom_sparse_link(carom_sparse *sparse, carom_device *dev, const carom_voxels *voxels, carom_error *err);
/* For an array in groups, with so many words for each slot. The item has the words of the stored cells of all ranks,
 * cell by cell with x running fastest. */
void carom_sparse_archive(const carom_sparse *sparse, carom_archive *archive, const char *name, carom_item_type type,
                          const carom_array *array, int words);
void carom_sparse_destroy(carom_sparse *sparse);

/* For lattice/sparse/links.c: the CPU's tables and the GPU's, from the flags of the slots. */
carom_status carom_sparse_plan_tiles(carom_sparse *sparse, carom_device *dev, const uint32_t *flags, carom_error *err);
carom_status carom_sparse_plan_lanes(carom_sparse *sparse, carom_device *dev, const uint32_t *flags, carom_error *err);
