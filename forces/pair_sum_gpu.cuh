/* forces/pair_sum_gpu.cuh: the sum over one particle's row, shared by a team of neighbouring threads.
 * Teams of more than one keep the GPU busy when the particles are few. */
#pragma once

#include "core/launch.cuh"
#include "forces/pairs.h"
#include "neighbour/list.h"

typedef struct {
    int i;      /* the particle; the last one again in teams beyond the end */
    int member; /* from 0 */
    int size;   /* a power of two, at most a warp */
    bool leads; /* member 0 of a team that has a particle of its own */
} team;

CAROM_INLINE team team_of_thread(int particles, int size_log2) {
    const int i = thread_index() >> size_log2, size = 1 << size_log2, member = (int)threadIdx.x & (size - 1);
    team t = {max(0, min(i, particles - 1)), member, size, member == 0 && i < particles};
    return t;
}

template <carom_pair_kind KIND, bool MEASURES>
CAROM_INLINE void add_pair(pair_sum *sum, const carom_pairs *pairs, const carom_lj *terms, vec3 d, coord other_type,
                           bool is_pair) {
    const real r2 = vec3_dot(d, d);
    pair_result pair =
        lj_evaluate(KIND == PAIRS_TABLE ? terms[other_type] : pairs->only, r2, is_pair, KIND != PAIRS_PLAIN);
    sum->force = vec3_add_scaled(sum->force, d, pair.force_over_r);
    if (!MEASURES) return;
    const vec3 f = vec3_scale(d, pair.force_over_r);
    sum->energy += pair.energy;
    sum->virial[0] += d.x * f.x, sum->virial[1] += d.y * f.y, sum->virial[2] += d.z * f.z;
    sum->virial[3] += d.x * f.y, sum->virial[4] += d.x * f.z, sum->virial[5] += d.y * f.z;
}

CAROM_INLINE void add_from_teammate(real *value, int offset) { *value += __shfl_xor_sync(WHOLE_WARP, *value, offset); }

/* The whole warp must call it. Without MEASURES only the force is summed. */
template <carom_pair_kind KIND, bool MEASURES>
CAROM_INLINE pair_sum pair_sum_gpu(const carom_pairs *pairs, const carom_rows *rows, carom_matrix to_length,
                                   const carom_site *sites, carom_site me, team t) {
    pair_sum sum = {};
    const int words = (rows->lengths[t.i] + LIST_WORD_GPU - 1) / LIST_WORD_GPU;
    const size_t stride = rows->stride * (size_t)t.size;
    for (int layer = 0; layer < (KIND == PAIRS_TABLE ? pairs->layers : 1); layer++) {
        const carom_lj *terms = &pairs->terms[(size_t)(layer * pairs->types + (int)me.tag) * pairs->types];
        const int4 *word = (const int4 *)rows->entries + rows->stride * (size_t)t.member + t.i;
        /* Each word is fetched a turn ahead, and marked as read once, so that it does not evict the sites. */
        int4 ahead = t.member < words ? __ldcs(word) : int4{};
        for (int k = t.member; k < words; k += t.size) {
            const int others[LIST_WORD_GPU] = {ahead.x, ahead.y, ahead.z, ahead.w};
            word += stride;
            if (k + t.size < words) ahead = __ldcs(word);
            carom_site other[LIST_WORD_GPU];
#pragma unroll
            for (int q = 0; q < LIST_WORD_GPU; q++) other[q] = site_load(sites + others[q]);
#pragma unroll
            for (int q = 0; q < LIST_WORD_GPU; q++) {
                const vec3 d = site_separation(to_length, me, other[q], KIND != PAIRS_PLAIN);
                add_pair<KIND, MEASURES>(&sum, pairs, terms, d, other[q].tag, others[q] != t.i);
            }
        }
    }
    for (int offset = 1; offset < t.size; offset *= 2) {
        add_from_teammate(&sum.force.x, offset), add_from_teammate(&sum.force.y, offset);
        add_from_teammate(&sum.force.z, offset);
        if (!MEASURES) continue;
        add_from_teammate(&sum.energy, offset);
#pragma unroll
        for (int k = 0; k < 6; k++) add_from_teammate(&sum.virial[k], offset);
    }
    return sum;
}
