/* analysis/local/cluster_passes.h: clusters, by a union-find that needs no lock. A root is only ever hung under a
 * lower id, so each cluster ends under its lowest, in whatever order its links are found. */
#pragma once

#include "analysis/local/sorting_passes.h"

/* What a row sums. */
enum { CLUSTER_PARTICLES, CLUSTER_COUNT, CLUSTER_SQUARES, CLUSTER_DEGREES };

/* Another thread may be writing the same parent, but any value that it has had is an ancestor. */
#ifdef __CUDACC__
CAROM_INLINE int parent_load(const int *at) { return *(const volatile int *)at; }
CAROM_INLINE void parent_store(int *at, int value) { *(volatile int *)at = value; }
CAROM_INLINE bool parent_replace(int *at, int old, int value) { return atomicCAS(at, old, value) == old; }
CAROM_INLINE void count_add(int *at, int amount) { atomicAdd(at, amount); }
#else
CAROM_INLINE int parent_load(const int *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
CAROM_INLINE void parent_store(int *at, int value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); }
CAROM_INLINE bool parent_replace(int *at, int old, int value) {
    return __atomic_compare_exchange_n(at, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
CAROM_INLINE void count_add(int *at, int amount) { __atomic_fetch_add(at, amount, __ATOMIC_RELAXED); }
#endif

/* Halves the path on its way. */
CAROM_INLINE int cluster_root(int *parents, int id) {
    for (;;) {
        const int parent = parent_load(parents + id), above = parent_load(parents + parent);
        if (above == parent) return parent;
        parent_store(parents + id, above);
        id = above;
    }
}

CAROM_INLINE void clusters_join(int *parents, int a, int b) {
    for (;;) {
        a = cluster_root(parents, a);
        b = cluster_root(parents, b);
        const int low = a < b ? a : b, high = a < b ? b : a;
        if (a == b || parent_replace(parents + high, high, low)) return;
    }
}

CAROM_INLINE void clusters_begin(const carom_local_job *job, int id) {
    job->degrees[id] = job->sizes[id] = 0;
    if (job->parents) job->parents[id] = id;
}

CAROM_INLINE bool are_of_one_clump(const carom_local_particle *a, const carom_local_particle *b) {
    return a->is_rigid && b->is_rigid && a->molecule > 0 && a->molecule == b->molecule;
}

/* A pair is found by its larger particle, so that the small ones of a wide mixture need not look far. */
CAROM_INLINE void clusters_link(const carom_local_job *job, int site) {
    if (site >= local_site_count(job)) return;
    const double own = job->links_touching ? job->diameters[site] : 1;
    const int id = (int)job->ids[site];
    int found = 0;
    carom_site_walk walk;
    site_walk_begin(job, site, own, &walk);
    while (site_walk_next(job, &walk)) {
        const double other = job->links_touching ? job->diameters[walk.other] : 1, contact = (own + other) / 2;
        if (other > own || (other == own && walk.other > site) || !(walk.distance2 < contact * contact)) continue;
        const int other_id = (int)job->ids[walk.other];
        if (job->parents) clusters_join(job->parents, id, other_id);
        if (job->links_touching && are_of_one_clump(job->particles + id, job->particles + other_id)) continue;
        found++;
        count_add(job->degrees + other_id, 1);
    }
    count_add(job->degrees + id, found);
}

/* No path is halved here, as that could overwrite a root that another thread has just stored. */
CAROM_INLINE void clusters_size(const carom_local_job *job, int id) {
    if (!local_is_chosen(job, id)) return;
    int root = id;
    while (parent_load(job->parents + root) != root) root = parent_load(job->parents + root);
    parent_store(job->parents + id, root);
    count_add(job->sizes + root, 1);
}

CAROM_INLINE void clusters_tally(const carom_local_job *job, int id) {
    if (!local_is_chosen(job, id)) return;
    int64_t *sums = tally_own_row(&job->rows);
    tally_count(sums + CLUSTER_PARTICLES, 1);
    tally_count(sums + CLUSTER_DEGREES, job->degrees[id]);
    const int size = job->sizes[id];
    if (size == 0) return;
    tally_count(sums + CLUSTER_COUNT, 1);
    tally_count(sums + CLUSTER_SQUARES, (int64_t)size * size);
    atomic_raise(job->largest, size);
    if (job->size_counts) count_add(job->size_counts + size, 1);
}
