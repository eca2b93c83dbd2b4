/* geometry/sdf/distance_table.h: the signed distance from a shape, sampled in its own frame, for a fluid through which
 * it moves. Lengths are in the fluid's cells, from the shape's pivot. A part that is thinner than a cell is made that
 * thick, so that no link can pass through it. */
#pragma once

#include "geometry/sdf/walls.h"

/* A sample counts the distance in so many parts of a cell, up to FAR_SAMPLE; it is negative in the solid. */
enum { SAMPLES_A_CELL = 2, SAMPLE_PARTS = 60, FAR_SAMPLE = 126, BRICK_SAMPLES = 8 };
#define FAR_DISTANCE ((real)FAR_SAMPLE / SAMPLE_PARTS)

typedef struct {
    const int8_t *samples;
    const uint8_t *is_near; /* for each brick of samples: whether it, or one beside it, has any that is not far */
    int low[3], size[3];    /* in samples, and whole bricks; the pivot lies at sample 0 */
} carom_distances;

typedef struct {
    carom_rotor rotor;
    carom_box box; /* the scene's, periodic only where the shape's images move with it */
    double spacing;
    double low[3], high[3]; /* of the points that will be asked for, from the pivot, in the scene's units */
} carom_distances_def;

/* On the host. A zeroed one is empty. */
typedef struct {
    carom_distances table;
    double radii[3]; /* how far the surface reaches from each axis through the pivot, in the scene's units */
} carom_distance_table;

CAROM_BEGIN_C
/* Gives a table only its extent. Returns the number of its samples. */
double carom_distances_plan(const carom_distances_def *def, carom_distances *table);
/* Destroy it after a failure too. */
carom_status carom_distance_table_create(const carom_distances_def *def, int threads, carom_distance_table *table,
                                         carom_error *err);
void carom_distance_table_destroy(carom_distance_table *table);
CAROM_END_C

static inline size_t distances_samples(const carom_distances *t) {
    return (size_t)t->size[0] * (size_t)t->size[1] * (size_t)t->size[2];
}

static inline size_t distances_bricks(const carom_distances *t) {
    return distances_samples(t) / BRICK_SAMPLES / BRICK_SAMPLES / (t->size[2] > 1 ? (size_t)BRICK_SAMPLES : 1);
}

/* The sample below a coordinate, and the share of the way to the next. Beyond its ends the table goes on as it is. */
CAROM_INLINE int sample_below(const carom_distances *t, int axis, real coordinate, real *share) {
    const real place = real_max(
        (real)t->low[axis], real_min((real)(t->low[axis] + t->size[axis]) - (real)1.01, SAMPLES_A_CELL * coordinate));
    const real whole = REAL_FUNCTION(floor)(place);
    *share = place - whole;
    return (int)whole - t->low[axis];
}

/* False if the surface is over a brick away. */
CAROM_INLINE bool distances_are_near(int d, const carom_distances *t, vec3 point) {
    real unused;
    const int x = sample_below(t, 0, point.x, &unused), y = sample_below(t, 1, point.y, &unused);
    const int z = d == 3 ? sample_below(t, 2, point.z, &unused) : 0;
    return t
        ->is_near[((size_t)(z / BRICK_SAMPLES) * (size_t)(t->size[1] / BRICK_SAMPLES) + (size_t)(y / BRICK_SAMPLES)) *
                      (size_t)(t->size[0] / BRICK_SAMPLES) +
                  (size_t)(x / BRICK_SAMPLES)];
}

CAROM_INLINE real distance_in_plane(const int8_t *at, size_t row, vec3 share) {
    const real low = (real)at[0] + share.x * (real)(at[1] - at[0]);
    return low + share.y * ((real)at[row] + share.x * (real)(at[row + 1] - at[row]) - low);
}

/* From -FAR_DISTANCE to FAR_DISTANCE. It is right within a cell and a half of the surface. */
CAROM_INLINE real distance_at(int d, const carom_distances *t, vec3 point) {
    vec3 share = {0, 0, 0};
    const size_t row = (size_t)t->size[0], layer = row * (size_t)t->size[1];
    const int8_t *at = t->samples + sample_below(t, 0, point.x, &share.x) +
                       (size_t)sample_below(t, 1, point.y, &share.y) * row +
                       (d == 3 ? (size_t)sample_below(t, 2, point.z, &share.z) * layer : 0);
    const real low = distance_in_plane(at, row, share);
    return (d == 3 ? low + share.z * (distance_in_plane(at + layer, row, share) - low) : low) / SAMPLE_PARTS;
}
