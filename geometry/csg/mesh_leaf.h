/* geometry/csg/mesh_leaf.h: what a CSG tree asks of the part of a mesh that it lists. All is in the mesh's frame. */
#pragma once

#include "geometry/csg/surfaces.h"
#include "geometry/mesh_clusters.h"

typedef struct {
    const carom_mesh *mesh;
    const int *entries; /* see geometry/mesh_clusters.h */
    int count;
} carom_mesh_leaf;

/* Room for the entries that a pruning keeps. */
typedef struct {
    int *entries;
    int count, triangles; /* the latter is the number that they stand for */
} carom_kept_entries;

/* Keeps what may lie in a ball, and nothing if no triangle does. Clusters that are small beside the ball stay whole. */
void carom_mesh_leaf_prune(carom_mesh_leaf leaf, dvec center, double radius, carom_kept_entries *kept);
/* By how much the mesh's winding number grows along a segment. */
int carom_mesh_leaf_winding(carom_mesh_leaf leaf, carom_segment segment);
/* The least index above `after` of a triangle within reach of a point, or -1. */
int carom_mesh_leaf_next_near(carom_mesh_leaf leaf, dvec point, double reach, int after);
/* The first fraction above `after` at which a segment crosses it, or infinity; it may miss those past 1 + `tie`.
 * Of triangles that are crossed within `tie` of each other, that with the least index counts. */
double carom_mesh_leaf_next_crossing(carom_mesh_leaf leaf, carom_segment segment, double after, double tie);
