#include "core/particles/serials.h"

#include <stdlib.h>

carom_status carom_serials_create(carom_serials *serials, const carom_frame *frame, carom_error *err) {
    *serials = (carom_serials){.is_kept = frame->has_serials};
    if (!serials->is_kept) return CAROM_OK;
    TRY(carom_serials_insert_remove(serials, &(carom_removed){0}, frame, err));
    if (!frame->ranks) return CAROM_OK;
    size_t bytes = serials->of_id.count * sizeof *serials->of_id.items;
    TRY(carom_allgatherv(frame->ranks, (void **)&serials->of_id.items, &bytes, err));
    serials->of_id.count = serials->of_id.capacity = frame_total(frame);
    return CAROM_OK;
}

carom_status carom_serials_insert_remove(carom_serials *serials, const carom_removed *removed,
                                         const carom_frame *newcomers, carom_error *err) {
    if (!serials->is_kept) return CAROM_OK;
    size_t gone = 0;
    for (size_t id = 0; id < serials->of_id.count; id++)
        if (gone < removed->count && removed->items[gone].id == id)
            gone++;
        else
            serials->of_id.items[id - gone] = serials->of_id.items[id];
    serials->of_id.count -= gone;
    for (size_t i = 0; i < newcomers->count; i++)
        if (!APPEND(serials->of_id, newcomers->serial[i])) return carom_out_of_memory(err);
    return CAROM_OK;
}

void carom_serials_fill(const carom_serials *serials, carom_frame *frame) {
    frame->has_serials = serials->is_kept;
    for (size_t i = 0; i < frame->count && serials->is_kept; i++)
        frame->serial[i] = serials->of_id.items[frame->before + i];
}

void carom_serials_archive(carom_serials *serials, carom_archive *a, const char *name, size_t ids) {
    serials->is_kept = carom_archive_holds(a, name, serials->is_kept);
    if (!serials->is_kept) return;
    ARCHIVE_LIST(a, name, ITEM_UINT32, serials->of_id);
    carom_archive_expect(a, serials->of_id.count == ids, name);
}

void carom_serials_destroy(carom_serials *serials) {
    free(serials->of_id.items);
    *serials = (carom_serials){0};
}
