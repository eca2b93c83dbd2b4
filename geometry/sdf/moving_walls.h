/* geometry/sdf/moving_walls.h: the walls of time-stepped particles. Those that stay as they are share one table. Each
 * driven one, whose place or surface changes with time, has its own, into which a particle is carried; one that
 * turns has one for each rotor. */
#pragma once

#include "core/particles/coordinates.h"
#include "core/particles/step_control.h"
#include "geometry/sdf/walls.h"

typedef struct {
    dvec shift, drift;   /* its displacement, and the rate of that during the step */
    dvec velocity, spin; /* of its surface */
    vec3 turns;          /* the displacement in edges of the box; along a periodic axis, from 0 to 1 */
    double speed;        /* that no part of it exceeds, within the box */
    dvec travel;         /* the part of the displacement that is a servo's */
    /* A rotor is turned about its pivot, which is from the box's origin, and is then displaced. `spin` is its own. */
    bool is_turned;
    carom_quaternion turn;
    dvec pivot;
    vec3 pivot_edges, back[3]; /* the same in edges of the box; and the rows that undo the turn, in those */
} carom_wall_setpoint;

/* What a run has done to a wall, and no formula can tell. */
typedef struct {
    carom_quaternion turn;
    dvec travel, velocity; /* by its servo */
    double cruise;         /* the integral of the servo's error, which keeps it moving at the right load */
    double stiffness;      /* a running mean, of what presses on it */
    /* The share of the load that it lacks: as last weighed, filtered, and over a longer time; and its mean square jump.
     */
    double last_error, error, mean_error, noise;
} carom_wall_state;

typedef struct {
    carom_periodic_box pbc;
    carom_walls still;
    const carom_walls *driven;
    const carom_wall_setpoint *motions; /* [step % SETPOINT_STEPS][driven wall] */
    int driven_count, wall_count;
    bool is_periodic[3];
} carom_wall_groups;

typedef struct {
    carom_wall_groups groups;
    carom_wall_table still, *driven;
    carom_array driven_walls, motions;
} carom_wall_tables;

CAROM_BEGIN_C

/* Fills them, or fills them anew; zeroed ones are a valid start. The motions are left as they were. */
carom_status carom_wall_tables_fill(carom_wall_tables *tables, carom_device *dev, carom_wall_set set,
                                    const carom_box *box, double reach, int particles, carom_error *err);
void carom_wall_tables_destroy(carom_wall_tables *tables);
/* The share of each edge of the box that displaced faces have shut out, which is negative if they have moved outward.
 * `motions` are those of the driven walls at one step, on the host. */
dvec carom_face_insets(const carom_box *box, carom_wall_set set, const carom_wall_setpoint *motions);

CAROM_END_C

static inline int wall_driven_groups(const carom_wall *wall) {
    return wall->surface.is_turned ? wall->turning.count : wall->surface.is_driven;
}

/* Groups run from -1, the still one, up to driven_count. */
CAROM_INLINE const carom_walls *wall_group(const carom_wall_groups *g, int group) {
    return group < 0 ? &g->still : &g->driven[group];
}

CAROM_INLINE const carom_wall_setpoint *wall_group_motion(const carom_wall_groups *g, int group, int64_t step) {
    return group < 0 ? NULL : &g->motions[step % SETPOINT_STEPS * g->driven_count + group];
}

CAROM_INLINE int map_cell_along(coord at, real turns, bool is_periodic, int cells) {
    const real own = (real)(int32_t)(at >> (COORD_BITS - 24)) * (real)0x1p-24;
    const int cell = (int)((is_periodic ? own + 1 - turns : 2 * own - (real)0.5 - turns) * (real)cells);
    const int wrapped = is_periodic && cell >= cells ? cell - cells : cell;
    return wrapped < 0 ? 0 : wrapped >= cells ? cells - 1 : wrapped;
}

CAROM_INLINE bool motion_turns(const carom_wall_setpoint *motion) { return motion && motion->is_turned; }

/* From a rotor's pivot, as it is displaced, to the nearest image of a point. */
CAROM_INLINE dvec rotor_arm(const carom_periodic_box *pbc, const carom_wall_setpoint *motion, dvec point) {
    const dvec arm = dvec_sub(dvec_sub(point, motion->shift), motion->pivot);
    return dvec_sub(arm, minimum_image_shift(pbc, arm));
}

/* Where a point is in the table of a group. */
CAROM_INLINE dvec point_from_wall(const carom_periodic_box *pbc, const carom_wall_setpoint *motion, dvec point) {
    if (!motion_turns(motion)) return motion ? dvec_sub(point, motion->shift) : point;
    return dvec_add_scaled(motion->pivot, quaternion_rotate_back(motion->turn, rotor_arm(pbc, motion, point)), 1);
}

CAROM_INLINE real edges_from_pivot(coord at, real pivot, bool is_periodic) {
    const real own = (real)(int32_t)(at >> (COORD_BITS - 24)) * (real)0x1p-24;
    if (!is_periodic) return 2 * own - (real)0.5 - pivot;
    return own - pivot - (real)((int)(own - pivot + (real)8.5) - 8);
}

CAROM_INLINE int rotor_cell_along(const carom_walls *walls, const carom_wall_setpoint *motion, vec3 arm, int axis) {
    const int cells = walls->map.cells[axis];
    const real pivot = axis == 0 ? motion->pivot_edges.x : axis == 1 ? motion->pivot_edges.y : motion->pivot_edges.z;
    const int cell = (int)((pivot + vec3_dot(motion->back[axis], arm) + 4) * (real)cells) - 4 * cells;
    if (cell >= 0 && cell < cells) return cell;
    return dvec_along(walls->wraps, axis) != 0 ? (cell % cells + cells) % cells : cell < 0 ? 0 : cells - 1;
}

CAROM_INLINE bool rotor_is_near(const carom_wall_groups *g, const carom_walls *walls, const carom_wall_setpoint *motion,
                                carom_pos_type pos) {
    const vec3 pivot = vec3_add_scaled(motion->pivot_edges, motion->turns, 1);
    const vec3 arm = vec3_of(edges_from_pivot(pos.x, pivot.x, g->is_periodic[0]),
                             edges_from_pivot(pos.y, pivot.y, g->is_periodic[1]),
                             edges_from_pivot(pos.z, pivot.z, g->is_periodic[2]));
    const int row =
        rotor_cell_along(walls, motion, arm, 2) * walls->map.cells[1] + rotor_cell_along(walls, motion, arm, 1);
    return walls->map.is_near[row * walls->map.cells[0] + rotor_cell_along(walls, motion, arm, 0)];
}

/* Most particles are far from all walls, and this tells them so without double precision. */
CAROM_INLINE bool wall_group_is_near(const carom_wall_groups *g, int group, int64_t step, carom_pos_type pos) {
    const carom_wall_map *map = &wall_group(g, group)->map;
    if (!map->is_near) return false;
    const carom_wall_setpoint *motion = wall_group_motion(g, group, step);
    if (motion_turns(motion)) return rotor_is_near(g, wall_group(g, group), motion, pos);
    const vec3 turns = motion ? motion->turns : vec3_of(0, 0, 0);
    const int x = map_cell_along(pos.x, turns.x, g->is_periodic[0], map->cells[0]);
    const int y = map_cell_along(pos.y, turns.y, g->is_periodic[1], map->cells[1]);
    const int z = map_cell_along(pos.z, turns.z, g->is_periodic[2], map->cells[2]);
    return map->is_near[(z * map->cells[1] + y) * map->cells[0] + x];
}

CAROM_INLINE bool walls_are_near(const carom_wall_groups *g, int64_t step, carom_pos_type pos) {
    bool are_near = wall_group_is_near(g, -1, step, pos);
    for (int group = 0; group < g->driven_count; group++) are_near |= wall_group_is_near(g, group, step, pos);
    return are_near;
}
