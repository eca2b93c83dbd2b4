/* geometry/mask/mask.h: an image of solid and empty voxels, with the middle of its bounds at 0. All beyond is empty.
 * A voxel holds its low faces and not its high ones. So where points lie on faces, as those of a coarser lattice do,
 * neither solid nor empty voxels are favoured. */
#pragma once

#include "geometry/csg/tree.h"
#include "geometry/piece.h"

enum { VOXELS_IN_WORD = 64 };

struct carom_mask {
    int size[3];
    double spacing[3];
    size_t words_in_row;
    uint64_t *bits; /* rows along x, each of whole words, from the lowest bit */
};

/* Gives one with a size and a spacing its bits, all empty. */
carom_status carom_mask_allocate(carom_mask *mask, carom_error *err);
void carom_mask_destroy(carom_mask *mask); /* accepts a zeroed one */

static inline uint64_t *mask_row(const carom_mask *mask, int y, int z) {
    return mask->bits + ((size_t)z * (size_t)mask->size[1] + (size_t)y) * mask->words_in_row;
}

/* Where the low face of a voxel lies along an axis. */
static inline double mask_plane(const carom_mask *mask, int axis, int voxel) {
    return (voxel - mask->size[axis] / 2.0) * mask->spacing[axis];
}

/* A point that is less than `rounding` below a face is on it. */
bool carom_mask_contains(const carom_mask *mask, dvec point, double rounding);
/* It may be mixed for what lies a little beyond the ball. */
carom_csg_state carom_mask_state_in_ball(const carom_mask *mask, dvec center, double radius);
/* The first fraction from `after` to `last` at which a segment passes between solid and empty, or infinity. */
double carom_mask_next_crossing(const carom_mask *mask, carom_segment segment, double after, double last,
                                double rounding);

enum { MAX_FACES_AT_POINT = 12 };

/* The faces between solid and empty that come within `tolerance` of a point. Each is given by an axis across it, and
 * a point of it that is `inset` from its edges. Returns their number. */
int carom_mask_faces_at(const carom_mask *mask, dvec point, double tolerance, double inset,
                        carom_corner faces[MAX_FACES_AT_POINT]);

/* merge.c */

/* The cross product of the two half sides points out of the solid. */
typedef void (*carom_rectangle_visitor)(void *context, dvec middle, dvec half_first, dvec half_second);

/* Visits the surface, merged into rectangles, that lies across the first so many axes. */
void carom_mask_visit_surface(const carom_mask *mask, int axes, carom_rectangle_visitor visit, void *context);
void carom_mask_tessellate(const carom_mask *mask, carom_tessellator *t);
/* Fills a zeroed mesh with the surface, which is fit for lists of single triangles. Destroy it after a failure too. */
carom_status carom_mask_mesh(const carom_mask *mask, carom_mesh *mesh, carom_error *err);
/* Appends the solid voxels, or else the empty ones, merged into blocks. */
carom_status carom_mask_blocks(const carom_mask *mask, bool of_solid, carom_pieces *blocks, carom_error *err);
