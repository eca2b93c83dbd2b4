/* lattice/moving/walls.h: the walls that move through a fluid's cells. All that passes in or out is in the scene's
 * units. */
#pragma once

#include "core/device/archive.h"
#include "core/grid/grid.h"
#include "geometry/sdf/distance_table.h"

typedef struct carom_lbm carom_lbm;

/* In cells a step. A cell that is uncovered any faster has not been made ready. */
#define MAX_WALL_SPEED 0.3

/* A wall that moves as one, or one of its rotors. */
typedef struct {
    int wall;
    const char *name;
    dvec pivot; /* where the scene puts it; torques are taken about it */
    bool turns;
    carom_distance_table table;
} carom_moving_part;

/* Where a part stands. */
typedef struct {
    carom_quaternion turn;
    dvec shift;
} carom_part_place;

typedef struct {
    const carom_moving_part *parts;
    int count;
    carom_array places, coming; /* on the host: at the fluid's step, and after the steps whose poses have been sent */
    carom_array samples, shapes, poses, host_poses, blocks, block_counts, balance;
    carom_array still_kinds, still_barriers, still_beside;
    bool is_placed;
    double first_cells;        /* of fluid, at the start */
    double means[MAX_SCALARS]; /* of the scalars' stored values, when those were last given */
} carom_moving_walls;

static inline double moving_part_tip_speed(const carom_moving_part *part, const double spin[3]) {
    const double *radii = part->table.radii;
    const double by_axes = fabs(spin[0]) * radii[0] + fabs(spin[1]) * radii[1] + fabs(spin[2]) * radii[2];
    return fmin(by_axes, dvec_length(dvec_from(spin)) * dvec_length(dvec_from(radii)) / sqrt(2));
}

double carom_moving_walls_bytes(const carom_grid *layout, const carom_moving_part *parts, int count);
/* It borrows the parts. Call it again if their tables change. */
carom_status carom_moving_walls_set(carom_lbm *fluid, const carom_moving_part *parts, int count, carom_error *err);
/* The volume of the fluid in cells, by what the walls have swept. It is smooth, where the count of cells is not. */
carom_status carom_moving_walls_volume(carom_lbm *fluid, double *cells, carom_error *err);
/* After a scalar has been given new values, and the walls placed. */
carom_status carom_moving_walls_note_scalar(carom_lbm *fluid, int scalar, carom_error *err);
void carom_moving_walls_archive(carom_lbm *fluid, carom_archive *archive);
void carom_moving_walls_destroy(carom_moving_walls *walls);
