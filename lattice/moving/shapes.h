/* lattice/moving/shapes.h: the shapes that move through the fluid, as its kernels see them, in cells and steps.
 *
 * Each has a table of distances in its own frame, and a pose for each step. A cell is covered where the least distance
 * is not positive, and is swept within a link of that. The kernels visit only blocks of cells near a surface, which are
 * listed anew in each step. */
#pragma once

#include "geometry/sdf/distance_table.h"
#include "lattice/boundary/boundary.h"
#include "lattice/scalars/transport.h"

enum { MAX_MOVING_SHAPES = 64, BLOCK_SIDE = 4 };
#define SWEPT_DISTANCE ((real)1.5)

typedef struct {
    carom_distances distances;
    int wall;
} carom_moving_shape;

typedef struct {
    vec3 pivot;          /* among the cells of the whole */
    vec3 back[3];        /* the rows that undo its turn */
    vec3 velocity, spin; /* during the step that follows, in the units of the moments */
} carom_shape_pose;

typedef struct {
    carom_cell first;
    uint64_t shapes; /* a bit for each that is near */
} carom_near_block;

/* Moving walls let mass through as curved ones do, and by covering and uncovering cells. The swept cells repay it. */
typedef struct {
    uint64_t leaked, pushed, swept; /* in the present step: two masses in counts, and the cells */
    uint64_t covered;               /* cells, as the last listing of all blocks found */
    double debt, repayment;         /* in cells; the second is each cell's */
    double displaced;               /* the volume that the walls have taken from the fluid since the start */
} carom_moving_balance;

/* What placing the shapes does to a scalar. */
typedef struct {
    carom_scalar_field field;
    real mean; /* of the stored values */
} carom_swept_scalar;

typedef enum { MOVING_LIST, MOVING_PLACE, MOVING_STEP, MOVING_LOADS, MOVING_REFILL } carom_moving_job;

typedef struct {
    carom_moving_job job;
    carom_lbm_step_args flow;
    carom_boundaries boundaries;
    carom_loads loads;
    const carom_moving_shape *shapes;
    const carom_shape_pose *now, *next;
    int shape_count;
    vec3 periods;   /* of the box, or 0 */
    bool is_closed; /* so that the fluid's mass is fixed */
    bool lists_all; /* blocks, however far */
    carom_near_block *blocks;
    int *block_counts; /* of the present list, and a 0 for the next; they take turns */
    int turn;
    carom_moving_balance *balance;
    /* What the other walls make of each cell, and the same with the moving ones. Only one of the last two pairs is set.
     */
    const uint8_t *still_kinds;
    uint8_t *kinds;
    const uint16_t *still_barriers;
    uint16_t *barriers;
    const uint32_t *still_beside;
    uint32_t *beside;
    uint32_t slot_count;
    carom_swept_scalar scalar; /* for MOVING_REFILL */
} carom_moving_args;

CAROM_BEGIN_C
void carom_moving_cpu_baseline(const carom_moving_args *args, int threads);
void carom_moving_cpu_avx2(const carom_moving_args *args, int threads);
void carom_moving_gpu(carom_device *dev, carom_moving_args args);
CAROM_END_C

CAROM_INLINE int cells_in_block(int d) { return BLOCK_SIDE * BLOCK_SIDE * (d == 3 ? BLOCK_SIDE : 1); }

/* Returns false if it lies beyond the cells that are held. */
CAROM_INLINE bool find_cell_of_block(const carom_cells *cells, carom_cell first, int k, carom_cell *at) {
    *at = cell_of(first.x + k % BLOCK_SIDE, first.y + k / BLOCK_SIDE % BLOCK_SIDE,
                  first.z + k / (BLOCK_SIDE * BLOCK_SIDE));
    return at->x < cells->size[0] && at->y < cells->size[1] && at->z < cells->size[2];
}

CAROM_INLINE bool cell_is_own(int d, const carom_cells *cells, carom_cell at) {
    return (d == 3 ? at.z : at.y) >= cells->begin && (d == 3 ? at.z : at.y) < cells->end;
}

CAROM_INLINE carom_cell_kind still_kind(const carom_moving_args *a, carom_cell at) {
    carom_cells still = a->flow.cells;
    still.kinds = a->still_kinds;
    return cell_kind(&still, at);
}

CAROM_INLINE vec3 centre_of_cell(int d, const carom_moving_args *a, carom_cell at) {
    const carom_cell whole = cell_in_whole(d, &a->flow.cells, at);
    return vec3_of((real)whole.x, (real)whole.y, (real)whole.z);
}

/* A point is brought into the box first, so that it has one distance, to the bit, from whichever cell it is reached. */
CAROM_INLINE real nearest_image(real coordinate, real pivot, real period) {
    if (period == 0) return coordinate - pivot;
    const real arm = (coordinate < 0         ? coordinate + period
                      : coordinate >= period ? coordinate - period
                                             : coordinate) -
                     pivot;
    return arm > period / 2 ? arm - period : arm < -period / 2 ? arm + period : arm;
}

CAROM_INLINE vec3 arm_to(int d, const carom_moving_args *a, const carom_shape_pose *pose, vec3 point) {
    return vec3_of(nearest_image(point.x, pose->pivot.x, a->periods.x),
                   nearest_image(point.y, pose->pivot.y, a->periods.y),
                   d == 3 ? nearest_image(point.z, pose->pivot.z, a->periods.z) : 0);
}

CAROM_INLINE vec3 point_in_shape(int d, const carom_moving_args *a, const carom_shape_pose *pose, vec3 point) {
    const vec3 arm = arm_to(d, a, pose, point);
    return vec3_of(vec3_dot(pose->back[0], arm), vec3_dot(pose->back[1], arm),
                   d == 3 ? vec3_dot(pose->back[2], arm) : 0);
}

CAROM_INLINE vec3 velocity_of_shape(const carom_shape_pose *pose, vec3 arm) {
    return vec3_add_scaled(pose->velocity, vec3_cross(pose->spin, arm), 1);
}

typedef struct {
    real distance;
    int shape;
} nearest_shape;

CAROM_SHARED nearest_shape nearest_among(int d, const carom_moving_args *a, const carom_shape_pose *poses,
                                         uint64_t shapes, vec3 point) {
    nearest_shape nearest = {.distance = FAR_DISTANCE, .shape = 0};
    for (; shapes; shapes &= shapes - 1) {
        const int k = (uint32_t)shapes ? lowest_bit((uint32_t)shapes) : 32 + lowest_bit((uint32_t)(shapes >> 32));
        const real distance = distance_at(d, &a->shapes[k].distances, point_in_shape(d, a, &poses[k], point));
        if (distance >= nearest.distance) continue;
        nearest.distance = distance;
        nearest.shape = k;
    }
    return nearest;
}

/* Where a link from a cell of fluid, which is `own` from the nearest shape, first meets one. The middle is tried as
 * well as the end, as a diagonal is longer than a shape need be thick. Returns over 1 if the link is free. */
CAROM_SHARED real cut_of_link(int d, const carom_moving_args *a, const carom_shape_pose *poses, uint64_t shapes,
                              vec3 centre, real own, vec3 way, int *shape) {
    const nearest_shape middle = nearest_among(d, a, poses, shapes, vec3_add_scaled(centre, way, (real)0.5));
    *shape = middle.shape;
    if (middle.distance <= 0) return own / (own - middle.distance) / 2;
    if (middle.distance > 1) return 2;
    const nearest_shape end = nearest_among(d, a, poses, shapes, vec3_add_scaled(centre, way, 1));
    *shape = end.shape;
    return end.distance <= 0 ? (1 + middle.distance / (middle.distance - end.distance)) / 2 : 2;
}

/* The cell's entry among those at other walls, or one with no cut link. */
CAROM_SHARED carom_boundary_cell find_listed(const carom_moving_args *a, carom_cell at) {
    const carom_boundary_cell unlisted = {.at = at, .cut = 0, .first_link = 0, .first_patch = 0};
    if (still_kind(a, at) != CELL_BOUNDARY) return unlisted;
    return a->boundaries.cells[first_listed(&a->boundaries, a->flow.cells.size, 0, at)];
}
