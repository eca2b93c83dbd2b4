#include "geometry/mesh.h"

#include "core/hash.h"
#include "core/periodic.h"
#include "geometry/radix_sort.h"

#include <stdlib.h>
#include <string.h>

uint64_t carom_corner_hash(const double corner[3]) {
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++) {
        const double unsigned_zero = corner[k] + 0.0;
        uint64_t bits;
        memcpy(&bits, &unsigned_zero, sizeof bits);
        hash = hash_mix(hash + bits + 1);
    }
    return hash;
}

/* The same from either end. */
static uint64_t hash_edge(uint64_t from, uint64_t to) { return hash_mix(from + to); }

/* In a closed mesh the hashes of the edges cancel in pairs. In an oriented one they do so too with the sign of their
 * direction. So only an open mesh needs its edges sorted. Returns whether it is closed. */
static bool balance_edges(carom_mesh *mesh) {
    uint64_t parity = 0, balance = 0;
    int kept = 0;
    for (int t = 0; t < mesh->count; t++) {
        uint64_t ends[3];
        for (int k = 0; k < 3; k++) ends[k] = carom_corner_hash(mesh->triangles[t].corners[k]);
        if (ends[0] == ends[1] || ends[1] == ends[2] || ends[2] == ends[0]) continue;
        for (int k = 0; k < 3; k++) {
            const uint64_t from = ends[k], to = ends[(k + 1) % 3], edge = hash_edge(from, to);
            parity ^= edge;
            balance += from < to ? edge : -edge;
        }
        mesh->triangles[kept++] = mesh->triangles[t];
    }
    mesh->count = kept;
    mesh->is_oriented = balance == 0;
    return parity == 0;
}

/* An edge has the number of the corner at which it starts. */
static void note_open_edge(carom_mesh *mesh, int edge) {
    if (mesh->open_edges++ == 0)
        memcpy(mesh->open_at, mesh->triangles[edge / 3].corners[edge % 3], sizeof mesh->open_at);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for every edge. */
    mesh->is_at_hole[edge] = mesh->is_at_hole[edge - edge % 3 + (edge + 1) % 3] = true;
}

static carom_status find_open_edges(carom_mesh *mesh, carom_error *err) {
    const size_t count = 3 * (size_t)mesh->count;
    mesh->is_at_hole = calloc(count, sizeof *mesh->is_at_hole);
    carom_keyed *edges = mesh->is_at_hole ? calloc(count, sizeof *edges) : NULL;
    if (!edges) return carom_out_of_memory(err);
    for (int t = 0; t < mesh->count; t++) {
        uint64_t ends[3];
        for (int k = 0; k < 3; k++) ends[k] = carom_corner_hash(mesh->triangles[t].corners[k]);
        for (int k = 0; k < 3; k++)
            edges[3 * t + k] = (carom_keyed){.key = hash_edge(ends[k], ends[(k + 1) % 3]), .index = 3 * t + k};
    }
    const bool is_sorted = carom_radix_sort(edges, count);
    for (size_t first = 0, end = 0; is_sorted && first < count; first = end) {
        while (end < count && edges[end].key == edges[first].key) end++;
        if ((end - first) % 2 != 0) note_open_edge(mesh, edges[first].index);
    }
    free(edges);
    return is_sorted ? CAROM_OK : carom_out_of_memory(err);
}

carom_status carom_mesh_check(carom_mesh *mesh, carom_error *err) {
    free(mesh->is_at_hole);
    mesh->is_at_hole = NULL;
    mesh->open_edges = 0;
    const bool is_closed = balance_edges(mesh);
    if (mesh->count == 0) return carom_fail(err, CAROM_BAD_INPUT, "the mesh has no triangle; export it again");
    return is_closed ? CAROM_OK : find_open_edges(mesh, err);
}

carom_status carom_mesh_expect_closed(const carom_mesh *mesh, carom_error *err) {
    if (mesh->open_edges == 0) return CAROM_OK;
    const double *at = mesh->open_at;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the mesh is open, so it has no inside: %zu edges border a hole, one of them at (%g, %g, %g); "
                      "close the holes, as MeshLab or Blender can",
                      mesh->open_edges, at[0], at[1], at[2]);
}

void carom_mesh_center(carom_mesh *mesh, double scale, double center[3]) {
    double low[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL}, high[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (int t = 0; t < mesh->count; t++)
        for (int k = 0; k < 3; k++)
            for (int axis = 0; axis < 3; axis++) {
                const double scaled = mesh->triangles[t].corners[k][axis] *= scale;
                low[axis] = smaller(low[axis], scaled);
                high[axis] = larger(high[axis], scaled);
            }
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = (low[axis] + high[axis]) / 2;
        mesh->low[axis] = low[axis] - center[axis];
        mesh->high[axis] = high[axis] - center[axis];
    }
    for (int t = 0; t < mesh->count; t++)
        for (int k = 0; k < 3; k++)
            for (int axis = 0; axis < 3; axis++) mesh->triangles[t].corners[k][axis] -= center[axis];
}

void carom_mesh_destroy(carom_mesh *mesh) {
    free(mesh->triangles);
    free(mesh->starts);
    free(mesh->members);
    free(mesh->clusters);
    free(mesh->clustered);
    free(mesh->is_at_hole);
    free(mesh->next_corners);
    *mesh = (carom_mesh){0};
}
