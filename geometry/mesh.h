/* geometry/mesh.h: a surface of triangles, on the host. */
#pragma once

#include "core/error.h"

typedef struct {
    double corners[3][3];
} carom_triangle;

typedef struct carom_cluster carom_cluster; /* see geometry/mesh_clusters.h */

typedef struct {
    carom_triangle *triangles;
    int count;
    double low[3], high[3];
    /* Neighbours agree on which side is outside. Solids may then overlap; otherwise each crossing goes in or out. */
    bool is_oriented;
    size_t open_edges; /* those that border a hole */
    double open_at[3]; /* an end of one, in the file's coordinates */
    bool *is_at_hole;  /* for each corner, three to a triangle: an open edge ends there. NULL in a closed mesh */
    int *next_corners; /* for each corner, the next that is the same point; the last has the first */
    int columns, *members;
    size_t *starts; /* of each column's members */
    carom_cluster *clusters;
    int *clustered; /* the triangles, in the order of the clusters */
} carom_mesh;

CAROM_BEGIN_C

/* Equal points have one hash, which stands for them. */
uint64_t carom_corner_hash(const double corner[3]);
/* Drops the triangles with two equal corners, and finds whether the rest close. Messages do not name a file. */
carom_status carom_mesh_check(carom_mesh *mesh, carom_error *err);
/* Of a mesh that has been checked: joins the corners at its holes that differ only by rounding, and checks it again. */
carom_status carom_mesh_weld(carom_mesh *mesh, carom_error *err);
/* Fills `next_corners`, for the triangles as they are. */
carom_status carom_mesh_link_corners(carom_mesh *mesh, carom_error *err);
carom_status carom_mesh_expect_closed(const carom_mesh *mesh, carom_error *err);
/* Scales the mesh about the point 0, then moves the middle of its bounds there. `center` gets where that was. */
void carom_mesh_center(carom_mesh *mesh, double scale, double center[3]);
/* Once it is centred, readies it for carom_mesh_contains and for CSG trees. */
carom_status carom_mesh_index(carom_mesh *mesh, carom_error *err);
bool carom_mesh_contains(const carom_mesh *mesh, const double point[3]);
void carom_mesh_destroy(carom_mesh *mesh); /* accepts a zeroed one */

CAROM_END_C
