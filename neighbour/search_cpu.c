/* The CPU's search for neighbours. A few particles that lie close together in one row share one pool of candidates,
 * which is laid out once for vector instructions; each of them then tests the whole pool without a branch. */
#include "core/device/simd.h"
#include "neighbour/verlet_list.h"

#include <string.h>

enum { POOL = 1024 };

typedef struct {
    pos_lanes positions[POOL / LANES];
    int index[POOL + 2 * LANES];
    int count;
} pool;

CAROM_INLINE int keep_near(const carom_search *r, const pool *candidates, int i, int *near, bool tilted) {
    const carom_pos_type me = r->ref_pos[i];
    const carom_matrix to_length = search_to_length(r);
    const real reach2 = r->reach2;
    int found = 0;
    for (int k = 0, count = candidates->count; k < count; k += LANES) {
        const pos_lanes *positions = &candidates->positions[k / LANES];
        const int *index = candidates->index + k;
        int keep[LANES];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            vec3 d = matrix_apply(to_length,
                                  vec3_of(coord_difference(me.x, positions->x[lane]),
                                          coord_difference(me.y, positions->y[lane]),
                                          coord_difference(me.z, positions->z[lane])),
                                  tilted);
            keep[lane] = -((vec3_dot(d, d) < reach2) & (index[lane] != i));
        }
        found += lanes_pack(near + found, index, keep);
    }
    return found;
}

/* Adds to the rows of the particles from `first` up to `last` whatever the pool holds for them, and empties it.
 * A row that overflows goes on being counted, so that the list knows how far to grow. */
static void drain(const carom_search *r, pool *candidates, int first, int last) {
    int *padding = candidates->index + candidates->count, near[POOL + LANES];
    for (int lane = 0; lane < LANES; lane++) padding[lane] = first;
    for (int k = 0; k < candidates->count; k += LANES)
        lanes_gather(&candidates->positions[k / LANES], r->ref_pos, candidates->index + k);
    for (int i = first; i < last; i++) {
        for (int lane = 0; lane < LANES; lane++) padding[lane] = i;
        int found =
            r->metric.tilted ? keep_near(r, candidates, i, near, true) : keep_near(r, candidates, i, near, false);
        int *length = &r->rows.lengths[i];
        if (*length + found <= r->rows.capacity)
            memcpy(rows_of_cpu(&r->rows, i) + *length, near, (size_t)found * sizeof(int));
        *length += found;
    }
    candidates->count = 0;
}

static void add_run(const carom_search *r, pool *candidates, cell_list_run run, int first, int last) {
    const bool is_plain = !r->grid.hashed_starts && !run.jump;
    if (is_plain && run.count <= 2 * LANES && candidates->count + run.count <= POOL) {
        for (int k = 0; k < 2 * LANES; k++) candidates->index[candidates->count + k] = run.begin + k;
        candidates->count += run.count;
        return;
    }
    for (int k = 0; k < run.count; k++) {
        if (candidates->count == POOL) drain(r, candidates, first, last);
        int j = cell_list_run_at(run, k);
        candidates->index[candidates->count] = j;
        candidates->count += is_plain || r->ref_pos[j].tag == run.row;
    }
}

/* The keys of x that a group of particles spans. */
typedef struct {
    int first, last;
    uint32_t low, high;
} group;

static group group_from(const carom_search *r, int first, int end, uint32_t half_chord) {
    const carom_cell_list *grid = &r->grid;
    const carom_pos_type *ref_pos = r->ref_pos;
    /* A wider group shares more, but tests more in vain; and its search may not come round to where it began. */
    const int64_t room = ((int64_t)1 << 32) - 2 * (int64_t)half_chord - ((int64_t)2 << 32) / grid->cells[0];
    const uint32_t wanted = half_chord / 4 * 3;
    const uint32_t widest = grid->cells[0] == 1 ? UINT32_MAX : room > wanted ? wanted : 0;
    const uint32_t key = cell_list_key(grid, ref_pos[first].x, 0);
    group g = {.first = first, .last = first + 1, .low = key, .high = key};
    for (; g.last < end && ref_pos[g.last].tag == ref_pos[first].tag; g.last++) {
        uint32_t next = cell_list_key(grid, ref_pos[g.last].x, 0);
        uint32_t low = next < g.low ? next : g.low, high = next > g.high ? next : g.high;
        if (high - low > widest) break;
        g.low = low;
        g.high = high;
    }
    return g;
}

CAROM_INLINE void add_rows(const carom_search *r, pool *candidates, group g, uint32_t half_chord, bool of_ghosts) {
    const carom_cell_list *grid = &r->grid;
    const cell_list_place place = cell_list_locate(grid, r->ref_pos[g.first]);
    for (int dz = -grid->span_z; dz <= grid->span_z; dz++)
        for (int dy = -grid->span_y; dy <= grid->span_y; dy++) {
            cell_list_run run =
                cell_list_run_between(grid, of_ghosts ? r->ghost_starts : r->starts, cell_list_row(grid, place, dy, dz),
                                      g.low - half_chord, g.high + half_chord);
            if (of_ghosts) {
                run.begin += r->first_ghost;
                run.seam += run.seam < INT32_MAX ? r->first_ghost : 0;
            }
            add_run(r, candidates, run, g.first, g.last);
        }
}

/* Returns the length of the longest row. */
static int search_chunk(const carom_search *r, int begin, int end) {
    const carom_cell_list *grid = &r->grid;
    const uint32_t half_chord = cell_list_half_chord(grid, grid->reach2);
    pool candidates;
    candidates.count = 0;
    memset(r->rows.lengths + begin, 0, (size_t)(end - begin) * sizeof(int));
    for (int first = begin; first < end;) {
        const group g = group_from(r, first, end, half_chord);
        add_rows(r, &candidates, g, half_chord, false);
        if (r->rim && (r->rim[g.first / RIM_GROUP] || r->rim[(g.last - 1) / RIM_GROUP]))
            add_rows(r, &candidates, g, half_chord, true);
        drain(r, &candidates, g.first, g.last);
        first = g.last;
    }
    int longest = 0;
    for (int i = begin; i < end; i++) {
        int length = r->rows.lengths[i], *row = rows_of_cpu(&r->rows, i);
        if (length > longest) longest = length;
        for (int k = length; k % LIST_WORD_CPU && k < r->rows.capacity; k++) row[k] = i;
    }
    return longest;
}

void SIMD_NAME(carom_nlist_search)(carom_device *dev, const carom_search *search) {
    const int first = search->rows.first, count = search->rows.count;
#pragma omp parallel for schedule(guided) num_threads(threads_for(dev, count))
    for (int chunk = 0; chunk < chunks_of(count); chunk++)
        rows_note_length(&search->rows, search->clock, search->level,
                         search_chunk(search, first + chunk * CHUNK, first + chunk_end(chunk, count)));
}
