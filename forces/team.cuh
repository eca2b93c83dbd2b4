/* forces/team.cuh: neighbouring threads that share one particle's row.
 * Teams of more than one keep the GPU busy when the particles are few, or their rows long. */
#pragma once

#include "core/device/launch.cuh"
#include "forces/force_sum.h"
#include "neighbour/rows.h"

typedef struct {
    int i;      /* the particle; the last one again in teams beyond the end */
    int member; /* from 0 */
    int size;   /* a power of two, at most a warp */
    bool leads; /* member 0 of a team that has a particle of its own */
} team;

CAROM_INLINE team team_of_thread(const carom_rows *rows, int size_log2, int thread) {
    const int k = thread >> size_log2, size = 1 << size_log2, member = (int)threadIdx.x & (size - 1);
    team t = {.i = rows->first + max(0, min(k, rows->count - 1)),
              .member = member,
              .size = size,
              .leads = member == 0 && k < rows->count};
    return t;
}

/* Four entries of a row, each with its position. */
typedef struct {
    int entries[LIST_WORD_GPU];
    carom_pos_type others[LIST_WORD_GPU];
} row_quartet;

/* Shows `visit` this member's share of the words. Unless MARKED, no entry has a mark. */
template <bool MARKED, bool KEEPS_ORDER, typename Visitor>
CAROM_INLINE void team_visit_row(const carom_rows *rows, const carom_pos_type *sites, team t, Visitor visit) {
    const int words = (rows->lengths[t.i] + LIST_WORD_GPU - 1) / LIST_WORD_GPU;
    const size_t stride = rows->stride * (size_t)t.size;
    const int4 *word = (const int4 *)rows->entries + rows->stride * (size_t)t.member + (t.i - rows->first);
    /* Each word is fetched a turn ahead, and marked as read once, so that it does not evict the sites. */
    int4 ahead = t.member * LIST_WORD_GPU < rows->capacity ? __ldcs(word) : int4{};
    for (int k = t.member; k < words; k += t.size) {
        row_quartet quartet = {{ahead.x, ahead.y, ahead.z, ahead.w}, {}};
        word += stride;
        if (k + t.size < words) ahead = __ldcs(word);
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++)
            quartet.others[q] = pos_load(sites + (MARKED ? quartet.entries[q] & rows->index_mask : quartet.entries[q]));
        /* Without this barrier, a compiler that is short of registers puts each load off until its value is needed. */
        if (KEEPS_ORDER) __syncwarp(__activemask());
        visit(quartet);
    }
}

/* Shows `visit` the index, in the rows, of each entry of this member's that `chooses` takes. Those are found first,
 * sixteen words at a time, so that the threads of a warp all have one to work on. */
template <typename Test, typename Visitor>
CAROM_INLINE void team_visit_chosen(const carom_rows *rows, team t, Test chooses, Visitor visit) {
    const bool is_real = thread_index() / t.size < rows->count;
    const int words = is_real ? (rows->lengths[t.i] + LIST_WORD_GPU - 1) / LIST_WORD_GPU : 0;
    for (int first = t.member; first < words; first += 64 / LIST_WORD_GPU * t.size) {
        uint64_t chosen = 0;
        for (int bit = 0, k = first; bit < 64 && k < words; bit += LIST_WORD_GPU, k += t.size) {
            const int4 word = __ldg((const int4 *)&rows->entries[rows_index_gpu(rows, t.i, k * LIST_WORD_GPU)]);
            const unsigned four = chooses(word.x) | chooses(word.y) << 1 | chooses(word.z) << 2 | chooses(word.w) << 3;
            chosen |= (uint64_t)four << bit;
        }
        for (; chosen; chosen &= chosen - 1) {
            const int bit = __ffsll((long long)chosen) - 1;
            visit(rows_index_gpu(rows, t.i,
                                 (first + bit / LIST_WORD_GPU * t.size) * LIST_WORD_GPU + bit % LIST_WORD_GPU));
        }
    }
}

/* What a sum gives beside the force. A piston needs the diagonal of the virial. */
typedef enum { FORCE_ALONE, WITH_PRESSURE, ALL_MEASURES } measure_set;

CAROM_INLINE void add_from_teammate(real *value, int offset) { *value += __shfl_xor_sync(WHOLE_WARP, *value, offset); }

/* The whole warp must call it. */
template <measure_set MEASURED, bool TURNS> CAROM_INLINE void team_total(carom_force_sum *sum, team t) {
    for (int offset = 1; offset < t.size; offset *= 2) {
        add_from_teammate(&sum->force.x, offset);
        add_from_teammate(&sum->force.y, offset);
        add_from_teammate(&sum->force.z, offset);
        if (TURNS) {
            add_from_teammate(&sum->torque.x, offset);
            add_from_teammate(&sum->torque.y, offset);
            add_from_teammate(&sum->torque.z, offset);
        }
        if (MEASURED == ALL_MEASURES) add_from_teammate(&sum->energy, offset);
#pragma unroll
        for (int k = 0; k < (MEASURED == ALL_MEASURES ? 6 : MEASURED == WITH_PRESSURE ? 3 : 0); k++)
            add_from_teammate(&sum->virial[k], offset);
    }
}
