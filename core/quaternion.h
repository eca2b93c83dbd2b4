/* core/quaternion.h: rotations as unit quaternions, in double precision. */
#pragma once

#include "core/periodic.h"

typedef struct {
    double w;
    dvec v;
} carom_quaternion;

/* The rotation by `b`, and then by `a`. */
CAROM_INLINE carom_quaternion quaternion_product(carom_quaternion a, carom_quaternion b) {
    const carom_quaternion q = {.w = a.w * b.w - dvec_dot(a.v, b.v),
                                .v = dvec_add_scaled(dvec_add_scaled(dvec_cross(a.v, b.v), b.v, a.w), a.v, b.w)};
    return q;
}

CAROM_INLINE carom_quaternion quaternion_normalised(carom_quaternion q) {
    const double inverse = 1 / sqrt(q.w * q.w + dvec_dot(q.v, q.v));
    const carom_quaternion unit = {.w = q.w * inverse, .v = dvec_scale(q.v, inverse)};
    return unit;
}

/* About a vector, by its length in radians. */
CAROM_INLINE carom_quaternion quaternion_of_turn(dvec turn) {
    const double h2 = dvec_dot(turn, turn) / 4;
    carom_quaternion q = {
        .w = 1 - h2 * (1.0 / 2 - h2 * (1.0 / 24 - h2 * (1.0 / 720 - h2 * (1.0 / 40320)))),
        .v = dvec_scale(turn, 0.5 - h2 * (1.0 / 12 - h2 * (1.0 / 240 - h2 * (1.0 / 10080 - h2 * (1.0 / 725760)))))};
    if (h2 < 0.003) return q;
    const double half = sqrt(h2);
    q.w = cos(half);
    q.v = dvec_scale(turn, sin(half) / (2 * half));
    return q;
}

CAROM_INLINE dvec quaternion_rotate(carom_quaternion q, dvec a) {
    return dvec_add_scaled(a, dvec_cross(q.v, dvec_add_scaled(dvec_cross(q.v, a), a, q.w)), 2);
}

CAROM_INLINE dvec quaternion_rotate_back(carom_quaternion q, dvec a) {
    q.w = -q.w;
    return quaternion_rotate(q, a);
}

CAROM_INLINE dvec dvec_axis(int axis) { return dvec_of(axis == 0, axis == 1, axis == 2); }
