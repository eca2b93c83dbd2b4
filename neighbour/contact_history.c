/* The springs of contacts, on their way between the list and the host. */
#include "neighbour/contact_history.h"

#include "core/arena.h"
#include "core/device/simd.h"

void carom_nlist_save_history_cpu(carom_device *dev, const carom_rebuild *r) {
    for (int level = 0; level < r->levels; level++) {
        const carom_rows rows = r->level[level].rows;
#pragma omp parallel for schedule(static) num_threads(threads_for(dev, rows.count))
        for (int i = rows.first; i < rows.first + rows.count; i++) save_contact_history(r, &rows, i);
    }
}

void carom_nlist_save_history(carom_nlist *list) {
    if (!list->rebuild.saved_history) return;
    const carom_rows *last = &list->rebuild.level[list->rebuild.levels - 1].rows;
    list->saved_contacts = last->entries_before + last->stride * (size_t)last->capacity;
#ifdef CAROM_WITH_CUDA
    if (list->device->is_gpu) {
        carom_nlist_save_history_gpu(list->device, &list->rebuild, false);
        return;
    }
#endif
    carom_nlist_save_history_cpu(list->device, &list->rebuild);
}

void carom_nlist_renumber_history(carom_nlist *list, carom_particles p, const carom_removed *removed) {
    carom_rebuild *r = &list->rebuild;
    const int each = list->def.springs_each;
    r->particles = p;
    if (!r->saved_history || !p.saved_history || removed->count == 0) return;
#ifdef CAROM_WITH_CUDA
    if (list->device->is_gpu) {
        carom_nlist_renumber_history_gpu(list->device, r, each, removed);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(threads_for(list->device, p.count))
    for (int i = 0; i < p.count; i++) renumber_partners(r, each, removed->items, (int)removed->count, i);
}

static carom_status read_contacts(carom_nlist *list, carom_arena *scratch, carom_kept_contacts *kept,
                                  carom_error *err) {
    const carom_particles *p = &list->rebuild.particles;
    const size_t count = (size_t)p->count, each = (size_t)list->def.springs_each;
    uint64_t *contact_history;
    uint32_t *ids;
    carom_spring *springs;
    TRY_TAKE(scratch, contact_history, count, err);
    TRY_TAKE(scratch, ids, count, err);
    const size_t room = list->saved_history.width / sizeof *springs;
    TRY_TAKE(scratch, springs, room, err);
    carom_copy(list->device, contact_history, p->saved_history, count * sizeof *contact_history);
    carom_copy(list->device, ids, p->id, count * sizeof *ids);
    carom_copy(list->device, springs, list->saved_history.data, room * sizeof *springs);
    TRY(carom_device_wait(list->device, err));
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < (size_t)saved_history_count(contact_history[i]); k++) {
            const carom_spring *own = springs + (saved_history_first(contact_history[i]) + k) * each;
            carom_kept_contact contact = {.id = ids[i], .partner = own->mark};
            for (size_t s = 0; s < each; s++) {
                contact.springs[s][0] = own[s].x;
                contact.springs[s][1] = own[s].y;
                contact.springs[s][2] = own[s].z;
            }
            if (contact.partner != NO_ID && !APPEND(*kept, contact)) return carom_out_of_memory(err);
        }
    return CAROM_OK;
}

carom_status carom_nlist_read_contacts(carom_nlist *list, carom_kept_contacts *kept, carom_error *err) {
    if (!list->rebuild.saved_history || !list->rebuild.particles.saved_history) return CAROM_OK;
    carom_arena scratch = {0};
    const carom_status status = read_contacts(list, &scratch, kept, err);
    carom_arena_destroy(&scratch);
    return status;
}

static carom_status write_contacts(carom_nlist *list, carom_arena *scratch, const carom_kept_contacts *kept,
                                   carom_error *err) {
    const carom_particles *p = &list->rebuild.particles;
    const size_t count = (size_t)p->count, each = (size_t)list->def.springs_each;
    uint64_t *contact_history;
    uint32_t *ids;
    carom_spring *springs;
    TRY_TAKE(scratch, contact_history, count, err);
    TRY_TAKE(scratch, ids, count, err);
    TRY_TAKE(scratch, springs, kept->count * each, err);
    for (size_t k = 0; k < kept->count; k++) {
        const carom_kept_contact *contact = &kept->items[k];
        for (size_t s = 0; s < each; s++)
            springs[k * each + s] = (carom_spring){.x = contact->springs[s][0],
                                                   .y = contact->springs[s][1],
                                                   .z = contact->springs[s][2],
                                                   .mark = contact->partner};
    }
    TRY(carom_download(list->device, ids, p->id, count * sizeof *ids, err));
    list->saved_contacts = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t first = list->saved_contacts;
        while (list->saved_contacts < kept->count && kept->items[list->saved_contacts].id == ids[i])
            list->saved_contacts++;
        contact_history[i] = saved_history_of(first, (int)(list->saved_contacts - first));
    }
    if (list->saved_contacts < kept->count) return carom_fail(err, CAROM_BAD_INPUT, "it has a contact of no particle");
    carom_copy(list->device, p->saved_history, contact_history, count * sizeof *contact_history);
    TRY(carom_array_upload(list->device, &list->saved_history, springs, kept->count * each * sizeof *springs, err));
    list->rebuild.saved_history = list->saved_history.data;
    return CAROM_OK;
}

carom_status carom_nlist_write_contacts(carom_nlist *list, const carom_kept_contacts *kept, carom_error *err) {
    if (!list->rebuild.saved_history) return CAROM_OK;
    carom_arena scratch = {0};
    const carom_status status = write_contacts(list, &scratch, kept, err);
    carom_arena_destroy(&scratch);
    return status;
}
