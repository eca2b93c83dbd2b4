/* neighbour/search_gpu.cuh: the GPU's search for neighbours, in two arrangements that write the same rows.
 * GENERAL kernels also serve tilted boxes and sparse grids. A row that overflows goes on being counted, so that the
 * list knows how far to grow. */
#pragma once

#include "core/device/reduce.cuh"
#include "neighbour/verlet_list.h"

static inline __host__ __device__ bool search_is_general(const carom_search *r) {
    return r->metric.tilted || r->grid.hashed_starts;
}

/* One particle's search. */
typedef struct {
    carom_pos_type pos;
    carom_matrix to_length;
} searcher;

template <bool GENERAL> CAROM_INLINE searcher searcher_of(const carom_search *r, int i) {
    return {pos_load(r->ref_pos + i), GENERAL ? search_to_length(r) : r->metric.to_length};
}

template <bool GENERAL>
CAROM_INLINE bool is_near(const carom_search *r, const searcher &me, carom_pos_type other, uint32_t row) {
    vec3 d = pos_separation(me.to_length, me.pos, other, GENERAL);
    return (vec3_dot(d, d) < r->reach2) & (!GENERAL || other.tag == row);
}

template <bool GENERAL>
CAROM_INLINE cell_list_run run_near(const carom_search *r, const searcher &me, cell_list_place place, int dy, int dz) {
    if (GENERAL && r->grid.keys_along_x > 0)
        return cell_list_run_sheared(&r->grid, r->starts, place, dy, dz, (float)(me.to_length.xy / me.to_length.yy));
    return cell_list_run_near(&r->grid, r->starts, place, dy, dz);
}

enum { NEAR_ROWS = 25 };

/* Opposite rows follow each other: a particle that gets more from one gets less from the other, so the threads of a
 * warp keep in step. */
CAROM_INLINE int2 near_row(int turn) {
    const int side = turn % 2 ? -1 : 1, pair = turn / 2;
    return make_int2(side * (pair % 5 - 2), side * (pair / 5 - 2));
}

/* A thread's neighbours wait in a ring in shared memory until the whole warp has a word to write, so that the writes
 * coalesce. */
template <int RING> struct row_writer {
    int *ring; /* slot k is ring[k % RING * BLOCK] */
    int i, found, written;
};

template <int RING> CAROM_INLINE int *ring_slot(const row_writer<RING> *w, int k) {
    const int slot = (k & (RING - 1)) * BLOCK;
    return w->ring + slot;
}

template <int RING> CAROM_INLINE void write_word(const carom_rows *rows, row_writer<RING> *w) {
    const int (*slots)[BLOCK] = (const int (*)[BLOCK])ring_slot(w, w->written);
    const int4 word = make_int4(*slots[0], *slots[1], *slots[2], *slots[3]);
    if (w->written < rows->capacity) *(int4 *)&rows->entries[rows_index_gpu(rows, w->i, w->written)] = word;
    w->written += LIST_WORD_GPU;
}

CAROM_INLINE int min_in_warp(unsigned members, int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(members, value);
#else
    for (int offset = WARP / 2; offset > 0; offset /= 2) {
        int other = __shfl_xor_sync(members, value, offset);
        if (members >> (threadIdx.x % WARP ^ offset) & 1) value = min(value, other);
    }
    return value;
#endif
}

template <bool GENERAL, int RING>
CAROM_INLINE void search_range(const carom_search *r, const searcher &me, uint32_t row, int begin, int end,
                               row_writer<RING> *w) {
    for (int j = begin; j < end; j += LIST_WORD_GPU) {
        /* Reading a few places past the end is safe, as every particle array is padded. */
        carom_pos_type others[LIST_WORD_GPU];
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++) others[q] = pos_load(r->ref_pos + j + q);
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            *ring_slot(w, w->found) = j + q;
            w->found += is_near<GENERAL>(r, me, others[q], row) & (j + q < end) & (j + q != w->i);
        }
        if (w->found - w->written > RING - LIST_WORD_GPU) write_word(&r->rows, w);
    }
}

template <bool GENERAL, int RING> GATHERING_KERNEL search_by_thread_kernel(const __grid_constant__ carom_search r) {
    __shared__ int rings[RING * BLOCK];
    await_last_kernel();
    if (!clock_wants_rebuild(r.clock, r.clock->tick[0])) return;
    const int i = r.rows.first + thread_index();
    const unsigned members = __ballot_sync(WHOLE_WARP, thread_index() < r.rows.count);
    if (thread_index() >= r.rows.count) return;
    const searcher me = searcher_of<GENERAL>(&r, i);
    const cell_list_place place = cell_list_locate(&r.grid, me.pos);
    row_writer<RING> w = {.ring = rings + threadIdx.x, .i = i, .found = 0, .written = 0};
    for (int turn = 0; turn < NEAR_ROWS; turn++) {
        const auto [dy, dz] = near_row(turn);
        if (abs(dy) > r.grid.span_y || abs(dz) > r.grid.span_z) continue;
        const cell_list_run run = run_near<GENERAL>(&r, me, place, dy, dz);
        const int end = run.begin + run.count;
        search_range<GENERAL>(&r, me, run.row, run.begin, min(end, run.seam), &w);
        if (end > run.seam) search_range<GENERAL>(&r, me, run.row, run.seam - run.jump, end - run.jump, &w);
        const int ready = min_in_warp(members, w.found);
        while (w.written + LIST_WORD_GPU <= ready) write_word(&r.rows, &w);
    }
    for (int k = w.found; k % LIST_WORD_GPU; k++) *ring_slot(&w, k) = i;
    while (w.written < w.found) write_word(&r.rows, &w);
    r.rows.lengths[i] = w.found;
    rows_note_length(&r.rows, r.clock, r.level, w.found);
}

/* A warp a particle and a lane a row of cells: each lane counts its neighbours, learns where they go, and writes them.
 */
template <bool GENERAL> CAROM_INLINE void search_by_warp(const carom_search *r, int i) {
    const int lane = (int)threadIdx.x % WARP;
    const searcher me = searcher_of<GENERAL>(r, i);
    const auto [dy, dz] = near_row(lane);
    cell_list_run run = {.begin = 0, .count = 0, .seam = INT32_MAX, .jump = 0, .row = 0};
    if (lane < NEAR_ROWS && abs(dy) <= r->grid.span_y && abs(dz) <= r->grid.span_z)
        run = run_near<GENERAL>(r, me, cell_list_locate(&r->grid, me.pos), dy, dz);
    const auto holds = [&](int k) {
        const int j = cell_list_run_at(run, k);
        return is_near<GENERAL>(r, me, pos_load(r->ref_pos + j), run.row) & (j != i);
    };

    /* The first 32 answers are remembered. Only a crowded row has more, and tests those twice. */
    const int remembered = min(run.count, 32);
    unsigned hits = 0;
#pragma unroll 4
    for (int k = 0; k < remembered; k++) hits |= (unsigned)holds(k) << k;
    int found = __popc(hits);
    for (int k = remembered; k < run.count; k++) found += holds(k);

    const int through_mine = running_sum_over_warp(found);
    const int length = __shfl_sync(WHOLE_WARP, through_mine, WARP - 1);
    if (lane == 0) {
        r->rows.lengths[i] = length;
        rows_note_length(&r->rows, r->clock, r->level, length);
    }
    if (length > r->rows.capacity) return;

    int at = through_mine - found;
    for (; hits; hits &= hits - 1)
        r->rows.entries[rows_index_gpu(&r->rows, i, at++)] = cell_list_run_at(run, __ffs((int)hits) - 1);
    for (int k = remembered; k < run.count; k++)
        if (holds(k)) r->rows.entries[rows_index_gpu(&r->rows, i, at++)] = cell_list_run_at(run, k);
    if (lane < (-length & (LIST_WORD_GPU - 1))) r->rows.entries[rows_index_gpu(&r->rows, i, length + lane)] = i;
}

template <bool GENERAL> GATHERING_KERNEL search_by_warp_kernel(const __grid_constant__ carom_search r) {
    const int k = thread_index() / WARP;
    await_last_kernel();
    if (clock_wants_rebuild(r.clock, r.clock->tick[0]) && k < r.rows.count)
        search_by_warp<GENERAL>(&r, r.rows.first + k);
}
