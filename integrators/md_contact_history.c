/* Giving a new MD engine the contact history of an earlier run. */
#include "core/arena.h"
#include "integrators/md_internal.h"
#include "neighbour/stored_history.h"

#include <stdlib.h>

static carom_status restore_walls(carom_md *md, const carom_contact_history *history, const uint32_t *ids,
                                  carom_arena *scratch, carom_error *err) {
    const carom_particles *p = &md->step.particles;
    carom_wall_springs *springs;
    TRY_TAKE(scratch, springs, p->count, err);
    for (int i = 0; i < p->count; i++) {
        const carom_wall_springs *kept = carom_contact_history_find_walls(history, ids[i]);
        if (!kept) continue;
        springs[i] = *kept;
        springs[i].holds_at = (uint32_t)md_tick(md);
    }
    carom_copy(md->device, p->wall_springs, springs, (size_t)p->count * sizeof *springs);
    return carom_device_wait(md->device, err);
}

static carom_status restore(carom_md *md, const carom_contact_history *history, carom_kept_contacts *own,
                            carom_arena *scratch, carom_error *err) {
    const carom_particles *p = &md->step.particles;
    uint32_t *ids;
    TRY_TAKE(scratch, ids, p->count, err);
    TRY(carom_download(md->device, ids, p->id, (size_t)p->count * sizeof *ids, err));
    if (p->has.wall_springs && history->walls.count > 0) TRY(restore_walls(md, history, ids, scratch, err));
    if (!p->has.contact_history || history->pairs.count == 0) return CAROM_OK;
    for (int i = 0; i < p->count; i++)
        if (!carom_contact_history_find_pairs(history, ids[i], own)) return carom_out_of_memory(err);
    TRY(carom_md_renew_list(md, md->list.def.skin, own, false, err));
    md->reviewed = md->clock->tick[0];
    return CAROM_OK;
}

carom_status carom_md_restore_history(carom_md *md, const carom_contact_history *history, carom_error *err) {
    carom_kept_contacts own = {0};
    carom_arena scratch = {0};
    md->is_observed = false;
    const carom_status status = restore(md, history, &own, &scratch, err);
    carom_arena_destroy(&scratch);
    free(own.items);
    return status;
}
