/* core/particles/bodies.h: rigid bodies of particles, as kernels read them. All is in the scene's units. */
#pragma once

#include "core/quaternion.h"

enum { NO_BODY = -1 };

typedef struct {
    double mass; /* see carom_rigidity.is_overdamped */
    double true_mass;
    dvec inverse_moments;  /* about its principal axes; 0 about one around which it cannot turn */
    double reach;          /* from its centre to the furthest surface */
    uint32_t first, count; /* of its members */
    /* What the inertia of a clump has beyond that of its members, each by itself: xx, yy, zz, xy, xz, yz. */
    double excess[6];
} carom_body_shape;

typedef struct {
    dvec offset; /* along the principal axes */
    double radius;
    uint32_t id, type;
} carom_body_member;

typedef struct {
    dvec centre; /* in fractions of the box's edges */
    carom_quaternion orientation;
    dvec velocity, angular_momentum; /* which lag, as those of particles do */
} carom_body_state;

typedef struct {
    int count;
    const int *body_of; /* by id */
    const carom_body_shape *shapes;
    carom_body_member *members;
    carom_body_state *states;
} carom_bodies;

/* The angular velocity of an angular momentum. */
CAROM_INLINE dvec body_spin(const carom_body_shape *shape, carom_quaternion orientation, dvec angular_momentum) {
    return quaternion_rotate(orientation,
                             dvec_times(shape->inverse_moments, quaternion_rotate_back(orientation, angular_momentum)));
}

/* The angular momentum that is in the excess. */
CAROM_INLINE dvec body_excess(const double excess[6], carom_quaternion orientation, dvec spin) {
    const dvec w = quaternion_rotate_back(orientation, spin);
    return quaternion_rotate(orientation, dvec_of(dvec_dot(dvec_of(excess[0], excess[3], excess[4]), w),
                                                  dvec_dot(dvec_of(excess[3], excess[1], excess[5]), w),
                                                  dvec_dot(dvec_of(excess[4], excess[5], excess[2]), w)));
}
