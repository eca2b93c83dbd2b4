/* The tables by which the CPU gathers the populations of a tile of slots. */
#include "core/dynarray.h"
#include "lattice/sparse/storage.h"

#include <stdlib.h>

typedef struct {
    const carom_cells *held;
    const carom_cell *places;
    const uint32_t *flags;
    uint16_t *ring_places; /* for each slot, its place in the present tile's rows if it is in its ring; else 0 */
    DYNARRAY(uint32_t) rings;
    bool has_failed;
} planner;

static int place_in_tile(planner *p, uint32_t first, uint32_t end, size_t ring_start, uint32_t slot) {
    if (slot >= first && slot < end) return (int)(slot - first);
    if (p->ring_places[slot] == 0) {
        p->ring_places[slot] = (uint16_t)(TILE_SLOTS + p->rings.count - ring_start);
        p->has_failed |= !APPEND(p->rings, slot);
    }
    return p->ring_places[slot];
}

/* A slot that is left bounces everything, which keeps its numbers finite. */
static void plan_tile(planner *p, uint32_t first, uint32_t end, uint16_t *sources) {
    const int moving = directions_in(p->held->dimensions) - 1;
    const size_t ring_start = p->rings.count;
    for (uint32_t slot = first; slot < end; slot++)
        for (int i = 1; i <= moving; i++) {
            const int out = direction_opposite(i);
            const bool bounces = p->flags[slot] & (SLOT_IS_LEFT | 1U << i);
            const uint32_t source =
                bounces ? slot : sparse_slot(p->held, cell_beside(p->held->size, p->places[slot], out));
            const int row = (bounces ? out : i) % 2 == 0, place = (int)(slot - first);
            sources[(place / GROUP * moving + i - 1) * GROUP + place % GROUP] =
                (uint16_t)(row * TILE_ROW + place_in_tile(p, first, end, ring_start, source));
        }
    for (size_t k = ring_start; k < p->rings.count; k++) p->ring_places[p->rings.items[k]] = 0;
}

carom_status carom_sparse_plan_tiles(carom_sparse *s, carom_device *dev, const uint32_t *flags, carom_error *err) {
    const uint32_t begin = s->host_cells.slot_begin, end = s->host_cells.slot_end;
    const size_t moving = (size_t)directions_in(s->host_cells.dimensions) - 1;
    TRY(carom_array_reserve(dev, (end - begin) * moving * sizeof(uint16_t), &s->sources, err));
    TRY(carom_array_reserve(dev, ((end - begin) / TILE_SLOTS + 2) * sizeof(size_t), &s->ring_starts, err));
    planner p = {.held = &s->host_cells,
                 .places = s->host_places.data,
                 .flags = flags,
                 .ring_places = calloc(s->count, sizeof *p.ring_places)};
    if (!p.ring_places) return carom_out_of_memory(err);
    size_t *ring_start = s->ring_starts.data;
    for (uint32_t first = begin; first < end; first += TILE_SLOTS) {
        plan_tile(&p, first, end - first < TILE_SLOTS ? end : first + TILE_SLOTS,
                  (uint16_t *)s->sources.data + (first - begin) * moving);
        *++ring_start = p.rings.count;
    }
    const carom_status status =
        p.has_failed ? carom_out_of_memory(err)
                     : carom_array_upload(dev, &s->rings, p.rings.items, p.rings.count * sizeof *p.rings.items, err);
    free(p.ring_places);
    free(p.rings.items);
    s->step.rings = s->rings.data;
    s->step.ring_starts = s->ring_starts.data;
    s->step.sources = s->sources.data;
    return status;
}
