/* The table that gives each of a GPU's threads its cell. */
#include "core/dynarray.h"
#include "lattice/sparse/storage.h"

#include <stdlib.h>

typedef DYNARRAY(carom_sparse_lane) lane_list;

/* Whether any population reaches a cell that moves that way along x. */
static bool pulls_along(int dimensions, uint32_t flags, int sense) {
    uint32_t directions = 0;
    for (int i = 1; i < directions_in(dimensions); i++) directions |= (uint32_t)(direction_along(i, 0) == sense) << i;
    return directions & ~flags;
}

static bool ends_with(const lane_list *list, carom_cell at) {
    if (list->count % LANES_IN_WARP == 0) return false;
    const carom_cell last = list->items[list->count - 1].at;
    return last.x == at.x && last.y == at.y && last.z == at.z;
}

static bool add_idle(lane_list *list, carom_cell at) {
    return APPEND(*list, ((carom_sparse_lane){.at = at, .flags = SLOT_IS_LEFT}));
}

static bool fill_warp(lane_list *list) {
    while (list->count % LANES_IN_WARP > 0)
        if (!add_idle(list, list->items[list->count - 1].at)) return false;
    return true;
}

static bool add_cell(lane_list *list, const carom_cells *held, carom_sparse_lane lane) {
    const carom_cell before = cell_along(held->size, lane.at, 0, -1), after = cell_along(held->size, lane.at, 0, 1);
    const bool needs_before = pulls_along(held->dimensions, lane.flags, 1);
    const bool needs_after = pulls_along(held->dimensions, lane.flags, -1);
    /* It takes over the lane that it was given for the sake of the cell before. That never ends a warp, so there is
     * room for one more. */
    if (ends_with(list, lane.at)) list->count--;
    const size_t wanted = 1 + (size_t)needs_after + (size_t)(needs_before && !ends_with(list, before));
    if (list->count % LANES_IN_WARP + wanted > LANES_IN_WARP && !fill_warp(list)) return false;
    if (needs_before && !ends_with(list, before) && !add_idle(list, before)) return false;
    return APPEND(*list, lane) && (!needs_after || add_idle(list, after));
}

carom_status carom_sparse_plan_lanes(carom_sparse *s, carom_device *dev, const uint32_t *flags, carom_error *err) {
    const carom_cell *places = s->host_places.data;
    lane_list list = {0};
    bool has_room = true;
    for (uint32_t slot = s->host_cells.slot_begin; slot < s->host_cells.slot_end && has_room; slot++)
        if (!(flags[slot] & SLOT_IS_LEFT))
            has_room = add_cell(&list, &s->host_cells, (carom_sparse_lane){.at = places[slot], .flags = flags[slot]});
    const carom_status status = has_room && fill_warp(&list) ? carom_array_upload(dev, &s->lanes, list.items,
                                                                                  list.count * sizeof *list.items, err)
                                                             : carom_out_of_memory(err);
    free(list.items);
    s->step.lanes = s->lanes.data;
    s->step.lane_count = list.count;
    return status;
}
