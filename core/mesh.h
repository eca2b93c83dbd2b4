/* core/mesh.h: a closed surface of triangles, on the host. */
#pragma once

#include "core/error.h"

typedef struct {
    double corners[3][3];
} carom_triangle;

typedef struct {
    carom_triangle *triangles;
    int count;
    double low[3], high[3];
    /* Neighbours agree on which side is outside. Solids may then overlap; otherwise each crossing goes in or out. */
    bool is_oriented;
} carom_mesh;

CAROM_BEGIN_C

/* Drops the triangles with two equal corners, and fails unless the rest close. The message does not name a file. */
carom_status carom_mesh_check(carom_mesh *mesh, carom_error *err);
/* Scales the mesh about the point 0, then moves the middle of its bounds there. `center` gets where that was. */
void carom_mesh_center(carom_mesh *mesh, double scale, double center[3]);
void carom_mesh_destroy(carom_mesh *mesh); /* accepts a zeroed one */

CAROM_END_C
