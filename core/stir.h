/* core/stir.h: a rod that is drawn through the state by hand, and takes along what lies near it. */
#pragma once

#include "core/periodic.h"

/* In the scene's units. The rod has no ends. */
typedef struct {
    dvec point, axis; /* the axis is a unit vector */
    double radius;
    dvec velocity;
    int field; /* the one that it paints, where nothing moves */
} carom_stir;

/* How far the velocity at a point is brought toward the rod's: by half on its axis, and not at all beyond its radius.
 */
CAROM_INLINE double stir_share(const carom_stir *stir, dvec point) {
    const dvec across = dvec_cross(dvec_sub(point, stir->point), stir->axis);
    const double within = larger(0, 1 - dvec_dot(across, across) / (stir->radius * stir->radius));
    return within * within / 2;
}

CAROM_INLINE dvec stir_velocity(const carom_stir *stir, dvec point, dvec velocity) {
    return dvec_add_scaled(velocity, dvec_sub(stir->velocity, velocity), stir_share(stir, point));
}

CAROM_INLINE carom_stir stir_no_faster(carom_stir stir, double limit) {
    const double speed = dvec_length(stir.velocity);
    if (speed > limit) stir.velocity = dvec_scale(stir.velocity, limit / speed);
    return stir;
}
