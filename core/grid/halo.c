#include "core/grid/halo.h"

/* A neighbour must own a rank's whole halo, and no rank may hold a layer twice. */
bool carom_grid_can_divide(const carom_grid *grid, int ranks, carom_halo_depth depth) {
    const int layers = grid_layers(grid);
    const bool wraps = grid->box.periodic[grid_axis(grid)];
    return ranks == 1 ||
           (layers / ranks >= depth.read && (!wraps || layers - (layers + ranks - 1) / ranks >= 2 * depth.held));
}

static void give_slab(carom_grid *grid, int below, int end, carom_halo_depth depth) {
    const bool wraps = grid->box.periodic[grid_axis(grid)];
    const int above = grid_layers(grid) - end;
    grid->slab = (carom_slab){.below = below,
                              .above = above,
                              .margin_below = wraps || below > depth.held ? depth.held : below,
                              .margin_above = wraps || above > depth.held ? depth.held : above,
                              .halo = depth.read};
}

void carom_grid_divide(carom_grid *grid, const carom_ranks *ranks, carom_halo_depth depth) {
    const size_t layers = (size_t)grid_layers(grid);
    give_slab(grid, (int)share_start(layers, ranks->count, ranks->own),
              (int)share_start(layers, ranks->count, ranks->own + 1), depth);
}

void carom_grid_balance(carom_grid *grid, const carom_ranks *ranks, carom_halo_depth depth, const uint64_t *work) {
    const int layers = grid_layers(grid);
    const int thickest = grid->box.periodic[grid_axis(grid)] ? layers - 2 * depth.held : layers;
    uint64_t total = 0, taken = 0;
    for (int layer = 0; layer < layers; layer++) total += work[layer];
    int begin = 0, end = 0;
    for (int rank = 0; rank <= ranks->own; rank++) {
        const int later = ranks->count - 1 - rank;
        begin = end;
        while (end - begin < depth.read || layers - end > (int64_t)later * thickest ||
               (end - begin < thickest && layers - end > later * depth.read &&
                taken + work[end] / 2 < share_start(total, ranks->count, rank + 1)))
            taken += work[end++];
    }
    give_slab(grid, begin, end, depth);
}

carom_status carom_halo_create(carom_halo *h, carom_device *dev, const carom_grid *grid, size_t layer_bytes,
                               carom_error *err) {
    h->grid = grid;
    if (!dev->ranks) return CAROM_OK;
    return carom_exchange_reserve(&h->exchange, dev, 4 * (size_t)grid->slab.halo * layer_bytes, err);
}

static void begin_exchange(carom_halo *h, void *const out[2], void *const in[2], const size_t out_bytes[2],
                           const size_t in_bytes[2]) {
    const carom_ranks *ranks = h->exchange.device->ranks;
    const int margins[2] = {h->grid->slab.margin_below, h->grid->slab.margin_above};
    int count = 0;
    for (int side = 0; side < 2; side++) {
        const int peer = (ranks->own + ranks->count + 2 * side - 1) % ranks->count;
        if (margins[side] == 0) continue;
        h->messages[count++] =
            (carom_message){.peer = peer, .tag = 1 - side, .data = in[side], .bytes = in_bytes[side]};
        h->messages[count++] =
            (carom_message){.peer = peer, .tag = side, .is_sent = true, .data = out[side], .bytes = out_bytes[side]};
    }
    carom_exchange_begin(&h->exchange, h->messages, count);
}

void carom_halo_begin_exchange(carom_halo *h, void *const out[2], void *const in[2], size_t bytes) {
    const size_t both[] = {bytes, bytes};
    begin_exchange(h, out, in, both, both);
}

void carom_halo_send_uneven(carom_halo *h, void *items, size_t item_bytes, const uint32_t *starts, int depth) {
    const carom_cells held = grid_held(h->grid);
    const int below = h->grid->slab.margin_below > 0 ? depth : 0, above = h->grid->slab.margin_above > 0 ? depth : 0;
    const int firsts[] = {held.begin, held.end - above, held.begin - below, held.end};
    void *at[4];
    size_t bytes[4];
    for (int k = 0; k < 4; k++) {
        at[k] = (char *)items + starts[firsts[k]] * item_bytes;
        bytes[k] = (starts[firsts[k] + (k % 2 ? above : below)] - starts[firsts[k]]) * item_bytes;
    }
    begin_exchange(h, at, at + 2, bytes, bytes + 2);
}

void carom_halo_send(carom_halo *h, void *layers, size_t layer_bytes, int depth) {
    const size_t bytes = (size_t)depth * layer_bytes;
    const size_t below = (size_t)h->grid->slab.margin_below;
    char *begin = (char *)layers + below * layer_bytes;
    char *end = begin + (size_t)grid_own_layers(h->grid) * layer_bytes;
    carom_halo_begin_exchange(h, (void *const[]){begin, end - bytes},
                              (void *const[]){below > 0 ? begin - bytes : NULL, end}, bytes);
}

void carom_halo_refresh(carom_halo *h, void *layers, size_t layer_bytes) {
    carom_halo_send(h, layers, layer_bytes, h->grid->slab.halo);
    carom_exchange_end(&h->exchange);
}
