/* neighbour/finish_rows.h: what a particle's row needs once the search within its own level is done: the neighbours of
 * other sizes, ghosts, a closer look at unequal diameters, exclusions, and the springs of its contacts. */
#pragma once

#include "neighbour/contact_history.h"

/* On a GPU they would cost the search its registers. */
#ifdef __CUDACC__
#include "core/device/reduce.cuh"
enum { SEARCH_TAKES_GHOSTS = false };
#else
enum { SEARCH_TAKES_GHOSTS = true };
#endif

CAROM_INLINE real ref_pos_distance2(const carom_rebuild *r, carom_pos_type me, carom_pos_type other) {
    const vec3 d = pos_separation(rebuild_metric(r).to_length, me, other, true);
    return vec3_dot(d, d);
}

CAROM_INLINE bool diameters_reach(const carom_rebuild *r, int i, int j, real distance2) {
    const double *diameter = r->particles.diameter;
    const real reach = real_max(r->common_reach, (real)(diameter[i] + diameter[j]) * r->reach_per_diameter + r->skin);
    return distance2 < reach * reach;
}

/* These return the row's new length. One that overflows goes on being counted. */
CAROM_INLINE int drop_out_of_reach(const carom_rebuild *r, const carom_rows *rows, int i, int length) {
    const carom_pos_type me = pos_load(r->particles.ref_pos + i);
    int kept = 0;
    for (int k = 0; k < length; k++) {
        const int j = rows->entries[rows_index(rows, i, k)];
        if (diameters_reach(r, i, j, ref_pos_distance2(r, me, pos_load(r->particles.ref_pos + j))))
            rows->entries[rows_index(rows, i, kept++)] = j;
    }
    return kept;
}

/* One row's search among the particles of another level, or among ghosts. */
typedef struct {
    const carom_rows *rows;
    int i;
    carom_pos_type me;
    bool by_warp; /* a GPU's warp shares it, with a row of cells for each lane; pass it as a constant */
} row_search;

/* Only counts them unless it `writes`. */
CAROM_INLINE int add_run(const carom_rebuild *r, const row_search *s, cell_list_run run, int first, real reach,
                         int length, bool writes) {
    for (int k = 0; k < run.count; k++) {
        const int j = first + cell_list_run_at(run, k);
        const carom_pos_type candidate = pos_load(r->particles.ref_pos + j);
        const real distance2 = ref_pos_distance2(r, s->me, candidate);
        if (!(distance2 < reach * reach) || candidate.tag != run.row) continue;
        if (r->grading.by_diameter && !diameters_reach(r, s->i, j, distance2)) continue;
        if (writes && length < s->rows->capacity) s->rows->entries[rows_index(s->rows, s->i, length)] = j;
        length++;
    }
    return length;
}

CAROM_INLINE int add_other_level(const carom_rebuild *r, const row_search *s, int length, const carom_level *other,
                                 real reach, bool of_ghosts) {
    const int *starts = (of_ghosts ? r->ghost_starts : r->sort.starts) + other->first_cell;
    const int first = of_ghosts ? r->particles.count : 0;
    const cell_list_window window = cell_list_window_around(&other->grid, s->me, (float)reach);
    const int cell_rows = window.rows_y * window.rows_z;
    for (int row = 0; row < cell_rows && !s->by_warp; row++)
        length = add_run(r, s, cell_list_window_run(&other->grid, starts, &window, row), first, reach, length, true);
#ifdef __CUDACC__
    const int lane = (int)threadIdx.x % WARP;
    for (int row = lane; row - lane < cell_rows && s->by_warp; row += WARP) {
        cell_list_run run = {};
        if (row < cell_rows) run = cell_list_window_run(&other->grid, starts, &window, row);
        const int found = add_run(r, s, run, first, reach, 0, false), through_mine = running_sum_over_warp(found);
        if (found > 0) add_run(r, s, run, first, reach, length + through_mine - found, true);
        length += __shfl_sync(WHOLE_WARP, through_mine, WARP - 1);
    }
#endif
    return length;
}

/* A set of places, of which it keeps only the low bits, and so may hold others too. */
CAROM_INLINE uint64_t place_bit(int place) { return (uint64_t)1 << (place & 63); }

/* That of the partners and fellow members of a particle. Among ranks, a member that is not here adds some other place.
 */
CAROM_INLINE uint64_t excluded_places(const carom_rebuild *r, uint32_t id, int body) {
    const carom_exclusions *e = &r->exclusions;
    uint64_t places = 0;
    for (uint32_t at = e->starts ? e->starts[id] : 0; e->starts && at < e->starts[id + 1]; at++)
        places |= place_bit(r->places[e->partners[at] & ENTRY_INDEX]);
    if (body < 0) return places;
    const carom_body_shape *shape = &e->bodies.shapes[body];
    if (shape->count > 64) return UINT64_MAX;
    for (uint32_t k = shape->first; k < shape->first + shape->count; k++)
        if (e->bodies.members[k].id != id) places |= place_bit(r->places[e->bodies.members[k].id]);
    return places;
}

CAROM_INLINE int marked_entry(const carom_rebuild *r, int i, uint32_t id, int body, int j) {
    const carom_exclusions *e = &r->exclusions;
    const uint32_t other = r->particles.id[j];
    if (body >= 0 && e->bodies.body_of[other] == body) return i;
    for (uint32_t at = e->starts ? e->starts[id] : 0; e->starts && at < e->starts[id + 1]; at++) {
        const int partner = e->partners[at];
        if ((uint32_t)(partner & ENTRY_INDEX) == other) return partner & e->removed ? i : j | (partner & e->marked);
    }
    return j;
}

typedef struct CAROM_ALIGNED {
    int entries[LIST_WORD_GPU];
} entry_quartet;

CAROM_INLINE void mark_exclusions(const carom_rebuild *r, const carom_rows *rows, int i, int length) {
    const uint32_t id = r->particles.id[i];
    const int body = r->exclusions.bodies.count > 0 ? r->exclusions.bodies.body_of[id] : NO_BODY;
    const uint64_t places = excluded_places(r, id, body);
    for (int k = 0; k < length && places; k += LIST_WORD_GPU) {
        int *entries = &rows->entries[rows_index(rows, i, k)];
        const entry_quartet word = *(const entry_quartet *)entries;
        UNROLLED
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            const int entry = word.entries[q],
                      marked = places & place_bit(entry) ? marked_entry(r, i, id, body, entry) : entry;
            if (marked != entry) entries[q] = marked;
        }
    }
}

/* Under `by_warp`, the whole warp calls it. */
CAROM_INLINE void complete_row(const carom_rebuild *r, int level, int i, bool has_ghosts, bool by_warp) {
    const carom_level *own = &r->level[level];
    const carom_rows *rows = &own->rows;
    const row_search s = {.rows = rows, .i = i, .me = pos_load(r->particles.ref_pos + i), .by_warp = by_warp};
    bool leads = true;
#ifdef __CUDACC__
    leads = !by_warp || threadIdx.x % WARP == 0;
#endif
    int length = rows->lengths[i];
    if (leads && r->grading.by_diameter && length <= rows->capacity) length = drop_out_of_reach(r, rows, i, length);
#ifdef __CUDACC__
    if (by_warp) {
        __syncwarp();
        length = __shfl_sync(WHOLE_WARP, length, 0);
    }
#endif
    for (int other = 0; other < r->levels; other++)
        if (other != level) length = add_other_level(r, &s, length, &r->level[other], own->reach[other], false);
    for (int other = 0; other < r->levels && has_ghosts && r->rim[i / RIM_GROUP]; other++)
        if (other != level || !SEARCH_TAKES_GHOSTS)
            length = add_other_level(r, &s, length, &r->level[other], own->reach[other], true);
#ifdef __CUDACC__
    if (by_warp) __syncwarp();
#endif
    if (!leads) return;
    rows->lengths[i] = length;
    rows_note_length(rows, r->clock, level, length);
    if (length > rows->capacity) return;
    for (int k = length; k % LIST_WORD; k++) rows->entries[rows_index(rows, i, k)] = i;
    if (r->exclusions.starts || r->exclusions.bodies.count > 0) mark_exclusions(r, rows, i, length);
    if (r->saved_history) restore_springs(r, rows, i, length);
}
