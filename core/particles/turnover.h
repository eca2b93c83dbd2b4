/* core/particles/turnover.h: dropping particles and adding others, on the device. Ids keep their order, and run from 0
 * with no gap. */
#pragma once

#include "core/particles/particles.h"

typedef struct {
    uint32_t id;
    double mass;
} carom_leaver;

/* Those that have gone, of all ranks, in the order of their ids. */
typedef struct {
    carom_leaver *items;
    size_t count;
    carom_array on_device; /* a copy */
} carom_removed;

typedef struct {
    carom_extras extras;
    coord dropped_tag;            /* of those that go; or -1 */
    const carom_frame *newcomers; /* it may be empty; its box is the particles'. Each rank is given all */
    carom_removed *removed;       /* a zeroed one, which is filled. Destroy it after a failure too */
    int64_t *population;          /* if any go, it gets the count of each type that stays */
} carom_particle_changes;

/* What the passes read. */
typedef struct {
    carom_particles from, to; /* `from` lacks the arrays that `to` does */
    coord dropped_tag;
    int *stays, *places; /* a flag for each particle, and its running sum; NULL if none can go */
    carom_leaver *leavers;
    int *leaver_count, removed;
    uint64_t *population;
} carom_turnover;

CAROM_BEGIN_C

carom_status carom_particles_insert_remove(carom_device *dev, carom_particle_changes change, carom_particles *p,
                                           carom_array *storage, carom_error *err);
void carom_removed_destroy(carom_removed *removed);
void carom_turnover_pass_gpu(carom_device *dev, const carom_turnover *t, bool copies);

CAROM_END_C

/* Closes the gaps that the leavers left. NO_ID for one of them. */
CAROM_INLINE uint32_t id_without(const carom_leaver *leavers, int count, uint32_t id) {
    int below = 0;
    for (int end = count; below < end;) {
        const int middle = below + (end - below) / 2;
        if (leavers[middle].id < id)
            below = middle + 1;
        else
            end = middle;
    }
    return below < count && leavers[below].id == id ? NO_ID : id - (uint32_t)below;
}

/* The first pass marks those that stay, and lists the others. The second copies. */
CAROM_INLINE void turn_over(const carom_turnover *t, bool copies, int i) {
    const carom_particles *from = &t->from, *to = &t->to;
    const coord type = from->pos[i].tag;
    if (!copies) {
        const carom_leaver leaver = {.id = from->id[i], .mass = particle_mass(from, i)};
        t->stays[i] = type != t->dropped_tag;
        if (type == t->dropped_tag) t->leavers[atomic_increment(t->leaver_count)] = leaver;
        return;
    }
    if (type == t->dropped_tag) return;
    const int place = t->places ? t->places[i] : i;
    particles_copy(to, place, from, i);
    if (to->mass) to->mass[place] = particle_mass(from, i);
    if (to->diameter) to->diameter[place] = particle_diameter(from, i);
    if (t->removed == 0) return;
    to->id[place] = id_without(t->leavers, t->removed, from->id[i]);
    atomic_add(t->population + type, 1);
}
