/* A linear BVH: the triangles are sorted along the Morton curve, and parted where the highest bit of their codes
 * changes. */
#include "geometry/mesh_clusters.h"

#include "geometry/radix_sort.h"

#include <stdlib.h>

enum { CODE_BITS = 21, MOST_IN_LEAF = 6 };

/* Puts two zeros between each two of its 21 bits. */
static uint64_t spread(uint64_t bits) {
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

/* `reach` is the farthest that the mesh goes from 0 along any axis. */
static uint64_t morton_code(const carom_triangle *t, double reach) {
    uint64_t code = 0;
    for (int k = 0; k < 3; k++) {
        const double share = (t->corners[0][k] + t->corners[1][k] + t->corners[2][k]) / (6 * reach) + 0.5;
        code |= spread((uint64_t)(larger(0, smaller(share, 1)) * ((1 << CODE_BITS) - 1))) << (k + 1);
    }
    return code;
}

/* The first that goes to the second half. */
static int split_of(const carom_keyed *sorted, int first, int end) {
    const uint64_t differing = sorted[first].key ^ sorted[end - 1].key;
    if (!differing) return first + (end - first) / 2;
    const int bit = 63 - __builtin_clzll(differing);
    while (end - first > 1) {
        const int middle = first + (end - first) / 2;
        *(sorted[middle].key >> bit & 1 ? &end : &first) = middle;
    }
    return end;
}

static float float_below(double value) {
    const double lower = value - fabs(value) * (double)FLT_EPSILON - (double)FLT_MIN;
    return (float)larger(-(double)FLT_MAX, smaller(lower, (double)FLT_MAX));
}

static void bound_leaf(const carom_mesh *mesh, carom_cluster *leaf) {
    for (int axis = 0; axis < 3; axis++) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (int t = leaf->first; t < leaf->first + leaf->count; t++)
            for (int k = 0; k < 3; k++) {
                low = smaller(low, mesh->triangles[mesh->clustered[t]].corners[k][axis]);
                high = larger(high, mesh->triangles[mesh->clustered[t]].corners[k][axis]);
            }
        leaf->low[axis] = float_below(low);
        leaf->high[axis] = -float_below(-high);
    }
}

static void build(const carom_mesh *mesh, const carom_keyed *sorted, int first, int end, carom_cluster *cluster) {
    *cluster = (carom_cluster){.length = 1, .first = first, .count = end - first};
    if (cluster->count <= MOST_IN_LEAF) {
        bound_leaf(mesh, cluster);
        return;
    }
    const int split = split_of(sorted, first, end);
    carom_cluster *left = cluster + 1;
    build(mesh, sorted, first, split, left);
    carom_cluster *right = left + left->length;
    build(mesh, sorted, split, end, right);
    cluster->length += left->length + right->length;
    for (int k = 0; k < 3; k++) {
        cluster->low[k] = left->low[k] < right->low[k] ? left->low[k] : right->low[k];
        cluster->high[k] = left->high[k] > right->high[k] ? left->high[k] : right->high[k];
    }
}

carom_status carom_mesh_cluster(carom_mesh *mesh, carom_error *err) {
    const size_t count = (size_t)mesh->count;
    const double reach = fmax(mesh->high[0], fmax(mesh->high[1], mesh->high[2]));
    /* Most of the room for clusters is never touched, and so takes no memory. */
    mesh->clusters = malloc(2 * count * sizeof *mesh->clusters);
    mesh->clustered = calloc(count, sizeof *mesh->clustered);
    carom_keyed *sorted = mesh->clusters && mesh->clustered ? calloc(count, sizeof *sorted) : NULL;
    if (!sorted) return carom_out_of_memory(err);
    for (int t = 0; t < mesh->count; t++)
        sorted[t] = (carom_keyed){.key = morton_code(&mesh->triangles[t], reach), .index = t};
    const bool is_sorted = carom_radix_sort(sorted, count);
    for (int t = 0; t < mesh->count; t++) mesh->clustered[t] = sorted[t].index;
    if (is_sorted) build(mesh, sorted, 0, mesh->count, mesh->clusters);
    free(sorted);
    return is_sorted ? CAROM_OK : carom_out_of_memory(err);
}
