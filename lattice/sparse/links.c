/* What the slots know of the walls. */
#include "core/arena.h"
#include "lattice/sparse/storage.h"

static uint32_t flags_at_wall(const carom_voxels *o, const carom_boundary_cell *cell) {
    const carom_link *links = o->links + cell->first_link;
    uint32_t flags = cell->cut | (links->is_sealed ? SLOT_IS_SEALED : 0);
    bool meets_face = false;
    for (const carom_link *link = links; link < links + count_bits(cell->cut); link++) {
        const carom_lbm_surface surface = o->surfaces[link->wall];
        if (surface.kind != SURFACE_NO_SLIP || surface.moves) return SLOT_IS_LEFT;
        meets_face |= link->patch == NO_PATCH;
        flags |= link->value != 0 ? SLOT_IS_CURVED : 0;
    }
    return meets_face && flags & SLOT_IS_CURVED ? SLOT_IS_LEFT : flags;
}

static void find_bends(const carom_cells *held, const carom_voxels *o, const carom_boundary_cell *cell,
                       carom_bend *bends) {
    for (uint32_t link = cell->first_link; link < cell->first_link + (uint32_t)count_bits(cell->cut); link++) {
        carom_cell at = cell->at;
        for (int k = 0; k < 3 && o->links[link].has_room;
             k++, at = cell_beside(held->size, at, o->links[link].direction))
            bends[link].slots[k] = sparse_slot(held, at);
    }
}

static carom_status link_curved(carom_sparse *s, carom_device *dev, const carom_voxels *o, const uint32_t *flags,
                                carom_arena *scratch, carom_error *err) {
    uint32_t *first_links;
    carom_bend *bends;
    carom_curved_link *curved;
    TRY_TAKE(scratch, curved, o->link_count, err);
    TRY_TAKE(scratch, first_links, s->count, err);
    TRY_TAKE(scratch, bends, o->link_count, err);
#pragma omp parallel for schedule(static) num_threads(dev->threads)
    for (size_t k = o->own_first; k < o->own_end; k++) {
        const uint32_t slot = sparse_slot(&s->host_cells, o->cells[k].at);
        first_links[slot] = o->cells[k].first_link;
        if (flags[slot] & SLOT_IS_CURVED) find_bends(&s->host_cells, o, &o->cells[k], bends);
    }
    TRY(carom_array_upload(dev, &s->first_links, first_links, s->count * sizeof *first_links, err));
    TRY(carom_array_upload(dev, &s->bends, bends, o->link_count * sizeof *bends, err));
    for (size_t link = 0; link < o->link_count; link++) curved[link].share = (real)o->links[link].value;
    TRY(carom_array_upload(dev, &s->curved, curved, o->link_count * sizeof *curved, err));
    s->step.first_links = s->first_links.data;
    s->step.bends = s->bends.data;
    s->step.curved = s->curved.data;
    s->step.first_bend = (uint32_t)voxels_links_before(o, o->own_first);
    s->step.end_bend = (uint32_t)voxels_links_before(o, o->own_end);
    return CAROM_OK;
}

static carom_status link_slots(carom_sparse *s, carom_device *dev, const carom_voxels *o, carom_arena *scratch,
                               carom_error *err) {
    const carom_cell *places = s->host_places.data;
    uint32_t *flags, seen = 0;
    carom_boundary_cell *left;
    TRY_TAKE(scratch, flags, s->count, err);
    TRY_TAKE(scratch, left, o->cell_count, err);
    for (uint32_t slot = 0; slot < s->count; slot++)
        if (places[slot].x < 0 || (o->kinds && o->kinds[cell_index(s->host_cells.size, places[slot])] == CELL_SOLID))
            flags[slot] = SLOT_IS_LEFT;
    s->left_count = 0;
    for (size_t k = o->own_first; k < o->own_end; k++) {
        const uint32_t own = flags[sparse_slot(&s->host_cells, o->cells[k].at)] = flags_at_wall(o, &o->cells[k]);
        if (own & SLOT_IS_LEFT) left[s->left_count++] = o->cells[k];
        seen |= own;
    }
    if (!dev->is_gpu) TRY(carom_array_upload(dev, &s->flags, flags, s->count * sizeof *flags, err));
    TRY(carom_array_upload(dev, &s->left_cells, left, (size_t)s->left_count * sizeof *left, err));
    s->step = (carom_sparse_step){.places = s->step.places, .flags = s->flags.data};
    if (seen & SLOT_IS_CURVED) TRY(link_curved(s, dev, o, flags, scratch, err));
    return (dev->is_gpu ? carom_sparse_plan_lanes : carom_sparse_plan_tiles)(s, dev, flags, err);
}

carom_status carom_sparse_link(carom_sparse *s, carom_device *dev, const carom_voxels *voxels, carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = link_slots(s, dev, voxels, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}
