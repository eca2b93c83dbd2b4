/* core/grid/halo.h: slab decomposition of a grid among ranks, and the halo exchange between neighbouring slabs. */
#pragma once

#include "core/grid/grid.h"
#include "core/mpi/exchange.h"

CAROM_BEGIN_C

/* In layers beside a rank's own: those that are exchanged, and those for which it has memory. */
typedef struct {
    int read, held;
} carom_halo_depth;

/* Whether a grid has layers enough for so many ranks. If so, the second gives it its rank's slab. */
bool carom_grid_can_divide(const carom_grid *grid, int ranks, carom_halo_depth depth);
void carom_grid_divide(carom_grid *grid, const carom_ranks *ranks, carom_halo_depth depth);
/* Moves the ends of the slabs of a divided grid, so that they have about the same share of the layers' `work`. */
void carom_grid_balance(carom_grid *grid, const carom_ranks *ranks, carom_halo_depth depth, const uint64_t *work);

typedef struct {
    const carom_grid *grid;
    carom_exchange exchange; /* end and destroy it through this */
    carom_message messages[4];
} carom_halo;

/* For arrays of at most so many bytes a layer. It borrows the grid, and does nothing for a rank alone. */
carom_status carom_halo_create(carom_halo *halo, carom_device *dev, const carom_grid *grid, size_t layer_bytes,
                               carom_error *err);
/* Begins to pass so many bytes to and from the neighbours below and above. */
void carom_halo_begin_exchange(carom_halo *halo, void *const out[2], void *const in[2], size_t bytes);
/* The same for so many layers at each end of an array that has all the layers that are held. */
void carom_halo_send(carom_halo *halo, void *layers, size_t layer_bytes, int depth);
/* The same where the layers differ in size: each begins at one of `starts`, which count items of so many bytes. */
void carom_halo_send_uneven(carom_halo *halo, void *items, size_t item_bytes, const uint32_t *starts, int depth);
/* Brings the halos of an array of equal layers up to date. */
void carom_halo_refresh(carom_halo *halo, void *layers, size_t layer_bytes);

CAROM_END_C
