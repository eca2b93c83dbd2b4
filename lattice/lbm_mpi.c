/* A fluid among ranks: what its slabs exchange. */
#include "lattice/lbm.h"

/* With walls, a link looks two cells back, and so does a scalar's face. A particle may stray by one, and its step and
 * its stencil reach two more. The walls of a layer can be found only if the next is held too. */
carom_halo_depth carom_lbm_halo_depth(const carom_grid *layout, bool has_walls, bool has_particles) {
    const int read = has_particles ? 3 : has_walls || layout->scalars > 0 ? 2 : 1;
    return (carom_halo_depth){.read = read, .held = read + has_walls};
}

carom_status carom_lbm_create_halo(carom_lbm *f, carom_error *err) {
    /* Scalars, the impulses of points and the interface pass too, and the last takes the most. */
    const size_t of_vectors = grid_layer_cells(&f->layout) * sizeof(carom_interface);
    const size_t widest = fluid_layer_bytes(f) > of_vectors ? fluid_layer_bytes(f) : of_vectors;
    return carom_halo_create(&f->halo, f->device, &f->layout, widest, err);
}

/* For an array with so many bytes for each slot of sparse storage, or for each layer of dense. */
static void refresh(carom_lbm *f, void *array, size_t slot_bytes, size_t layer_bytes) {
    if (f->layout.is_sparse)
        carom_halo_send_uneven(&f->halo, array, slot_bytes, f->sparse.layer_starts, f->layout.slab.halo);
    else
        carom_halo_send(&f->halo, array, layer_bytes, f->layout.slab.halo);
    carom_exchange_end(&f->halo.exchange);
}

void carom_lbm_refresh_moments(carom_lbm *f, void *moments) {
    refresh(f, moments, (size_t)fluid_words(f) * word_bytes(f->layout.is_half), fluid_layer_bytes(f));
}

void carom_lbm_refresh_cells(carom_lbm *f, void *cells, size_t bytes) {
    if (f->device->ranks) refresh(f, cells, bytes, grid_layer_cells(&f->layout) * bytes);
}

carom_status carom_lbm_refresh_halos(carom_lbm *f, carom_error *err) {
    if (!f->device->ranks) return CAROM_OK;
    TRY(carom_ranks_agree(f->device->ranks, CAROM_OK, err));
    carom_lbm_refresh_moments(f, f->moments[f->step % 2].data);
    for (int k = 0; k < f->layout.scalars; k++)
        carom_lbm_refresh_cells(f, carom_lbm_scalar(f, k).cells, sizeof(carom_scalar_cell));
    return carom_device_wait(f->device, err);
}

void carom_lbm_share_mass_balance(carom_lbm *f, int order) {
    carom_mass_balance *mass_balance = f->host_mass_balance.data;
    uint64_t *entries[] = {&mass_balance->leaked[order % MASS_BALANCE_STEPS],
                           &mass_balance->admitted[order % MASS_BALANCE_STEPS]};
    carom_download(f->device, mass_balance, f->mass_balance.data, sizeof *mass_balance, NULL);
    uint64_t sums[] = {*entries[0], *entries[1]};
    carom_allreduce_sum_int(f->device->ranks, sums, COUNT_OF(sums), NULL);
    *entries[0] = sums[0];
    *entries[1] = sums[1];
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
}

static carom_array own_part(const carom_lbm *f, const carom_array *held) {
    const size_t layers = (size_t)f->cells.size[grid_axis(&f->layout)], own = (size_t)(f->cells.end - f->cells.begin);
    carom_array part = *held;
    if (held->rows > 1) {
        part.data = (char *)held->data + (size_t)f->cells.begin * fluid_layer_bytes(f);
        part.rows = held->rows / layers * own;
    } else {
        part.data = (char *)held->data + (size_t)f->cells.begin * (held->width / layers);
        part.width = held->width / layers * own;
    }
    return part;
}

void carom_lbm_archive_cells(const carom_lbm *f, carom_archive *a, const char *name, carom_item_type type,
                             const carom_array *held, int words) {
    if (f->layout.is_sparse) {
        carom_sparse_archive(&f->sparse, a, name, type, held, words);
        return;
    }
    const carom_array own = own_part(f, held);
    carom_archive_parts(a, name, type, &own, 1);
}
