/* neighbour/contact_history.h: taking one particle's springs out of its row, and putting them into its next. */
#pragma once

#include "neighbour/verlet_list.h"

/* A particle's `saved_history` holds its number of contacts in the low bits, and above them where the first lies. */
enum { SAVED_HISTORY_COUNT_BITS = 24 };

CAROM_INLINE uint64_t saved_history_of(size_t first, int count) {
    return (uint64_t)first << SAVED_HISTORY_COUNT_BITS | (uint64_t)count;
}
CAROM_INLINE int saved_history_count(uint64_t saved_history) {
    return (int)(saved_history & ((1U << SAVED_HISTORY_COUNT_BITS) - 1));
}
CAROM_INLINE size_t saved_history_first(uint64_t saved_history) {
    return (size_t)(saved_history >> SAVED_HISTORY_COUNT_BITS);
}

CAROM_INLINE void save_contact_history(const carom_rebuild *r, const carom_rows *rows, int i) {
    const coord now = (coord)r->clock->tick[0].step;
    const size_t first = rows->entries_before + rows_index_cpu(rows, i, 0), each = (size_t)rows->springs_each;
    int count = 0;
    for (int k = 0; k < rows->lengths[i]; k++) {
        const size_t index = rows_index(rows, i, k);
        const carom_spring *own = rows_springs(rows, index);
        carom_spring spring = *own;
        if (spring.mark != now) continue;
        carom_spring *kept = r->saved_history + (first + (size_t)count++) * each;
        spring.mark = r->particles.id[rows->entries[index] & rows->index_mask];
        kept[0] = spring;
        if (each > 1) kept[1] = own[1];
    }
    r->particles.saved_history[i] = saved_history_of(first, count);
}

CAROM_INLINE void restore_springs(const carom_rebuild *r, const carom_rows *rows, int i, int length) {
    const coord now = (coord)r->clock->tick[0].step;
    const size_t each = (size_t)rows->springs_each, count = (size_t)saved_history_count(r->particles.saved_history[i]);
    const carom_spring *kept = r->saved_history + saved_history_first(r->particles.saved_history[i]) * each;
    for (int k = 0; k < length; k++) {
        const size_t index = rows_index(rows, i, k);
        const coord partner = r->particles.id[rows->entries[index] & rows->index_mask];
        size_t found = 0;
        while (found < count && kept[found * each].mark != partner) found++;
        carom_spring *own = rows_springs(rows, index), spring = {.x = 0, .y = 0, .z = 0, .mark = now - 1};
        if (found < count) {
            spring = kept[found * each];
            spring.mark = now;
        }
        own[0] = spring;
        if (found < count && each > 1) own[1] = kept[found * each + 1];
    }
}

/* A partner that has gone gets NO_ID, and so is never found again. */
CAROM_INLINE void renumber_partners(const carom_rebuild *r, int each, const carom_leaver *leavers, int removed, int i) {
    const uint64_t saved = r->particles.saved_history[i];
    for (size_t k = 0; k < (size_t)saved_history_count(saved); k++) {
        carom_spring *spring = r->saved_history + (saved_history_first(saved) + k) * (size_t)each;
        spring->mark = id_without(leavers, removed, (uint32_t)spring->mark);
    }
}
