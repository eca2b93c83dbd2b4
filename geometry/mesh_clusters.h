/* geometry/mesh_clusters.h: a bounding volume hierarchy of a mesh's triangles, and searches in parts of it. */
#pragma once

#include "core/periodic.h"
#include "geometry/mesh.h"

/* They are stored depth first, so those within one follow it. */
struct carom_cluster {
    float low[3], high[3]; /* rounded outward */
    int length;            /* in clusters, with its own; 1 in a leaf */
    int first, count;      /* of its triangles, in the mesh's `clustered` */
};

/* An entry of a list stands for a triangle, by its index; or for all those of a cluster, by ~index. */
enum { WHOLE_MESH = ~0 };

/* Fills `clusters` and `clustered`. */
carom_status carom_mesh_cluster(carom_mesh *mesh, carom_error *err);

/* Among the triangles of some entries, it finds all that come within a reach of a segment, and some others. */
typedef struct {
    const carom_mesh *mesh;
    const int *entry, *end_of_entries;
    const carom_cluster *cluster, *end_of_clusters;
    const int *triangle, *end_of_triangles;
    double middle[3], half_way[3], reach;
} carom_mesh_search;

static inline carom_mesh_search mesh_search(const carom_mesh *mesh, const int *entries, int count, dvec start, dvec way,
                                            double reach) {
    return (carom_mesh_search){.mesh = mesh,
                               .entry = entries,
                               .end_of_entries = entries + count,
                               .middle = {start.x + way.x / 2, start.y + way.y / 2, start.z + way.z / 2},
                               .half_way = {way.x / 2, way.y / 2, way.z / 2},
                               .reach = reach};
}

/* By separating axes: those of the bounds, and their cross products with the segment. */
static inline bool mesh_search_meets(const carom_mesh_search *s, const carom_cluster *cluster) {
    double apart[3], half[3];
    for (int k = 0; k < 3; k++) {
        apart[k] = ((double)cluster->low[k] + (double)cluster->high[k]) / 2 - s->middle[k];
        half[k] = ((double)cluster->high[k] - (double)cluster->low[k]) / 2 + s->reach;
        if (fabs(apart[k]) > half[k] + fabs(s->half_way[k])) return false;
    }
    for (int k = 0; k < 3; k++) {
        const int j = (k + 1) % 3;
        if (fabs(apart[k] * s->half_way[j] - apart[j] * s->half_way[k]) >
            half[k] * fabs(s->half_way[j]) + half[j] * fabs(s->half_way[k]))
            return false;
    }
    return true;
}

/* The index of the next triangle, or -1 at the end. They come in no order. */
static inline int mesh_search_next(carom_mesh_search *s) {
    while (s->triangle == s->end_of_triangles) {
        if (s->cluster == s->end_of_clusters) {
            if (s->entry == s->end_of_entries) return -1;
            const int entry = *s->entry++;
            if (entry >= 0) return entry;
            s->cluster = &s->mesh->clusters[~entry];
            s->end_of_clusters = s->cluster + s->cluster->length;
        }
        const bool meets = mesh_search_meets(s, s->cluster);
        if (meets && s->cluster->length == 1) {
            s->triangle = s->mesh->clustered + s->cluster->first;
            s->end_of_triangles = s->triangle + s->cluster->count;
        }
        s->cluster += meets ? 1 : s->cluster->length;
    }
    return *s->triangle++;
}
