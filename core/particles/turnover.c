#include "core/particles/turnover.h"

#include "core/device/scan.h"
#include "core/particles/particles_internal.h"
#include "core/particles/types.h"

#include <stdlib.h>

enum { FLAGS, LEAVERS, SCAN, POPULATION, STORAGE, WORK_ARRAYS };

static void run_pass(carom_device *dev, const carom_turnover *t, bool copies) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_turnover_pass_gpu(dev, t, copies);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (t->from.count > 10000)
    for (int i = 0; i < t->from.count; i++) turn_over(t, copies, i);
}

static int by_id(const void *a, const void *b) {
    const uint32_t first = ((const carom_leaver *)a)->id, second = ((const carom_leaver *)b)->id;
    return (first > second) - (first < second);
}

/* Only the leavers come to the host. It takes the rank's own off the count of `to`. */
static carom_status list_leavers(carom_device *dev, carom_turnover *t, carom_removed *removed,
                                 carom_array work[WORK_ARRAYS], carom_error *err) {
    const size_t count = (size_t)t->from.count;
    TRY(carom_array_create(dev, CAROM_DEVICE, (2 * count + 1) * sizeof(int), &work[FLAGS], err));
    TRY(carom_array_create(dev, CAROM_DEVICE, count * sizeof(carom_leaver), &work[LEAVERS], err));
    TRY(carom_array_create(dev, CAROM_DEVICE, carom_scan_scratch_bytes(dev, t->from.count), &work[SCAN], err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(int64_t[CAROM_MAX_TYPES]), &work[POPULATION], err));
    t->stays = work[FLAGS].data;
    t->places = t->stays + count;
    t->leaver_count = t->places + count;
    t->leavers = work[LEAVERS].data;
    t->population = work[POPULATION].data;
    run_pass(dev, t, false);
    carom_scan(dev, t->stays, t->places, t->from.count, work[SCAN].data);
    int own;
    TRY(carom_download(dev, &own, t->leaver_count, sizeof own, err));
    size_t bytes = (size_t)own * sizeof(carom_leaver);
    removed->items = malloc(bytes + 1);
    if (!removed->items) return carom_out_of_memory(err);
    TRY(carom_download(dev, removed->items, t->leavers, bytes, err));
    TRY(carom_allgatherv(dev->ranks, (void **)&removed->items, &bytes, err));
    removed->count = bytes / sizeof(carom_leaver);
    if (removed->count > 0) qsort(removed->items, removed->count, sizeof(carom_leaver), by_id);
    TRY(carom_array_upload(dev, &removed->on_device, removed->items, bytes, err));
    t->leavers = removed->on_device.data;
    t->removed = (int)removed->count;
    t->to.count -= own;
    t->to.total -= t->removed;
    return CAROM_OK;
}

/* The first rank takes the newcomers, until they next migrate. */
static carom_status insert_remove(carom_device *dev, carom_particle_changes change, carom_turnover *t,
                                  carom_array work[WORK_ARRAYS], carom_error *err) {
    if (change.dropped_tag != (coord)-1) TRY(list_leavers(dev, t, change.removed, work, err));
    const carom_frame none = {.attributes = change.newcomers->attributes, .before = change.newcomers->count};
    const int kept = t->to.count, first_id = t->to.total;
    TRY(carom_particles_describe(dev->ranks, ranks_is_first(dev->ranks) ? change.newcomers : &none, &t->to, err));
    TRY(carom_particles_allocate(dev, CAROM_DEVICE, &t->to, &work[STORAGE], err));
#define NARROW(name, ...) \
    if (!t->to.name) t->from.name = NULL;
    CAROM_PARTICLE_ARRAYS(NARROW)
#undef NARROW
    run_pass(dev, t, true);
    if (t->removed > 0) {
        TRY(carom_download(dev, change.population, t->population, work[POPULATION].width, err));
        TRY(carom_allreduce_sum_int(dev->ranks, change.population, CAROM_MAX_TYPES, err));
    }
    const carom_particles added = carom_particles_from(t->to, kept, t->to.count - kept);
    return carom_particles_upload(dev, change.newcomers, (size_t)first_id, added, err);
}

carom_status carom_particles_insert_remove(carom_device *dev, carom_particle_changes change, carom_particles *p,
                                           carom_array *storage, carom_error *err) {
    carom_turnover t = {.from = *p, .to = *p, .dropped_tag = change.dropped_tag};
    t.to.has = change.extras;
    carom_array work[WORK_ARRAYS] = {0};
    const carom_status status = insert_remove(dev, change, &t, work, err);
    if (status == CAROM_OK) {
        const carom_array old = *storage;
        *storage = work[STORAGE];
        work[STORAGE] = old;
        *p = t.to;
    }
    for (int k = 0; k < WORK_ARRAYS; k++) carom_array_destroy(&work[k]);
    return status;
}

void carom_removed_destroy(carom_removed *removed) {
    free(removed->items);
    carom_array_destroy(&removed->on_device);
}
