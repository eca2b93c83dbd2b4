/* neighbour/pair_list.h: the pairs within a cutoff as flat arrays, from a valid Verlet list that reaches so far. Each
 * is listed from both sides, in the order of its first particle. */
#pragma once

#include "neighbour/verlet_list.h"

/* A zeroed one is a valid start. */
typedef struct {
    int count;
    carom_array firsts, seconds; /* of int64_t */
    carom_array separations;     /* from the first to the second's nearest image: a double for each dimension */
    carom_array lengths, starts, scan_scratch;
} carom_pair_list;

typedef struct {
    carom_particles particles; /* at the present step */
    carom_matrix to_length;
    double unit, cutoff;
    int dimensions;
    coord absorbed_tag;
    const int *indices; /* by id, the number under which a particle is listed; NULL if that is its id */
    int index_count;
    /* The rest is set for each pass. One without `starts` counts the pairs. */
    carom_rows rows;
    int *lengths;
    const int *starts;
    int64_t *firsts, *seconds;
    double *separations;
} carom_pair_search;

CAROM_BEGIN_C
carom_status carom_pair_list_fill(carom_pair_list *pairs, const carom_nlist *list, carom_pair_search search,
                                  carom_error *err);
void carom_pair_list_destroy(carom_pair_list *pairs);
void carom_pair_search_gpu(carom_device *dev, const carom_pair_search *search);
CAROM_END_C

CAROM_INLINE int listed_index(const carom_pair_search *s, int i) {
    const uint32_t id = s->particles.id[i];
    return s->indices ? s->indices[id] : (int)id;
}

CAROM_INLINE void search_pairs(const carom_pair_search *s, int i) {
    const carom_pos_type own = s->particles.pos[i];
    if (own.tag == s->absorbed_tag) return;
    const int first = listed_index(s, i);
    int found = 0;
    for (int k = 0; k < s->rows.lengths[i]; k++) {
        const int j = s->rows.entries[rows_index(&s->rows, i, k)] & s->rows.index_mask;
        const carom_pos_type other = s->particles.pos[j];
        const dvec d = dvec_scale(dvec_of_vec3(pos_separation(s->to_length, other, own, true)), s->unit);
        if (j == i || other.tag == s->absorbed_tag || !(dvec_dot(d, d) < s->cutoff * s->cutoff)) continue;
        found++;
        if (!s->starts) continue;
        const size_t at = (size_t)(s->starts[first] + found - 1);
        s->firsts[at] = first;
        s->seconds[at] = listed_index(s, j);
        for (int axis = 0; axis < s->dimensions; axis++)
            s->separations[at * (size_t)s->dimensions + (size_t)axis] = dvec_along(d, axis);
    }
    if (!s->starts) s->lengths[first] = found;
}
