/* integrators/methods/drift.h: moving a particle through one step, with reflection at the faces of non-periodic axes.
 */
#pragma once

#include "core/device/tally.h"
#include "core/particles/particles.h"

typedef struct {
    bool reflects;
    int low_wall; /* the number of the low face among the walls; the high one follows */
    vec3 normal;
    real length_per_coord; /* along the normal */
} carom_faces;

typedef struct {
    carom_matrix to_fine; /* from a length to the finest steps of the coordinates */
    real step_length;     /* a step moves a particle by this times its velocity */
    double dt, radius_per_diameter;
    bool reflects;
    carom_faces faces[3];
} carom_drift;

CAROM_BEGIN_C
/* Kernels measure lengths in `unit`. */
carom_drift carom_drift_of(const carom_box *box, double unit, double dt);
CAROM_END_C

/* In a step the particle follows x(s) = (along - bend) s + bend s^2, for s from 0 to 1, and passes `gap`. Returns that
 * s. */
CAROM_INLINE real drift_impact(real along, real bend, real gap) {
    const real start = along - bend, speed = real_sqrt(real_max(0, start * start + 4 * bend * gap));
    return start > 0 ? 2 * gap / (start + speed) : (speed - start) / (2 * bend);
}

/* Mirrors a move and its velocity at the faces that the particle's surface would cross. One that starts overlapping a
 * face goes no deeper. Returns false if it bounces more often than any sound time step allows.
 * A plain mirror would heat a confined fluid. So the first bounce at a face follows the parabola that the half `kick`
 * implies, and the kicks along the normal are weighted so that their work is the mean force times the true
 * displacement: by 2 s - 1 before a bounce at s, and by 1 - 2 s after it (drift_closing_kick). */
CAROM_INLINE bool drift_reflect(const carom_drift *drift, const carom_tally *tally, carom_pos_type pos, double mass,
                                real radius, vec3 kick, vec3 *move, vec3 *velocity, carom_bounce *bounce) {
    enum { MAX_BOUNCES = 64 };
    const coord at[3] = {pos.x, pos.y, pos.z};
    for (int pass = 0; pass < MAX_BOUNCES; pass++) {
        bool bounced = false;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const carom_faces *faces = &drift->faces[axis];
            if (!faces->reflects) continue;
            const real along = vec3_dot(*move, faces->normal);
            /* Rounding can leave a point just outside a face, so the distances are signed; halving keeps them in range.
             */
            const coord half = at[axis] / 2;
            const real to_face = 2 * (along > 0 ? coord_difference(COORD_QUARTER / 2 * 3, half)
                                                : coord_difference(half, COORD_QUARTER / 2));
            const real gap = real_max(0, to_face * faces->length_per_coord - radius), approach = real_abs(along);
            if (!(approach > gap)) continue;
            const vec3 outward = vec3_scale(faces->normal, along > 0 ? 1 : -1);
            const real push = pass == 0 ? vec3_dot(kick, outward) : 0, bend = push * drift->step_length;
            const real s = drift_impact(approach, bend, gap);
            /* What is left of the step is flown at the speed of impact, reversed. */
            *move = vec3_add_scaled(*move, outward, -2 * (approach - gap - bend * (1 - s) * (1 - s)));
            const real arriving = vec3_dot(*velocity, outward);
            *velocity = vec3_add_scaled(*velocity, outward, -2 * (arriving + push * (s - 1)));
            if (pass == 0) bounce->at[axis] = s;
            tally_wall(tally, tally_own_row(tally), faces->low_wall + (along > 0),
                       dvec_scale(dvec_of((double)outward.x, (double)outward.y, (double)outward.z),
                                  2 * mass * (double)(arriving + push * (2 * s - 1))),
                       -1);
            bounced = true;
        }
        if (!bounced) return true;
    }
    return false;
}

CAROM_INLINE vec3 drift_closing_kick(const carom_drift *drift, carom_bounce bounce, vec3 kick) {
    vec3 weighted = kick;
    for (int axis = 0; axis < 3; axis++) {
        const vec3 normal = drift->faces[axis].normal;
        weighted = vec3_add_scaled(weighted, normal, -2 * bounce.at[axis] * vec3_dot(kick, normal));
    }
    return weighted;
}

CAROM_INLINE coord drift_along(int axis, coord from, real fine_steps, coord old_fine, coord *new_fine,
                               carom_image *image) {
    /* This split is exact, and needs no integer wider than a coordinate, which vectors lack. */
    const real rounded = REAL_FUNCTION(rint)(fine_steps), coarse = REAL_FUNCTION(floor)(rounded / (1 << FINE_BITS));
    const coord steps =
        (coord)(coord_delta)(rounded - coarse * (1 << FINE_BITS)) + (old_fine >> (axis * FINE_BITS) & FINE_MASK);
    const coord_delta whole = (coord_delta)coarse + (coord_delta)(steps >> FINE_BITS);
    const coord to = from + (coord)whole;
    *new_fine |= (steps & FINE_MASK) << (axis * FINE_BITS);
    /* Coordinates wrap by themselves; they did if they moved against the sign of the step. */
    if ((to < from) != (whole < 0)) image->along[axis] += whole < 0 ? -1 : 1;
    return to;
}

/* Returns false, with the position unchanged, if the move is too long or not a number. */
CAROM_INLINE bool drift_pos(const carom_drift *drift, vec3 move, carom_pos_type *pos, coord *fine, carom_image *image) {
    const vec3 steps = matrix_apply(drift->to_fine, move, true);
    /* Just under half a period, where a signed difference ends. */
    const real most = (real)1.999 * (real)COORD_QUARTER * (1 << FINE_BITS);
    if (!((real_abs(steps.x) < most) & (real_abs(steps.y) < most) & (real_abs(steps.z) < most))) return false;
    const coord old_fine = *fine;
    *fine = 0;
    pos->x = drift_along(0, pos->x, steps.x, old_fine, fine, image);
    pos->y = drift_along(1, pos->y, steps.y, old_fine, fine, image);
    pos->z = drift_along(2, pos->z, steps.z, old_fine, fine, image);
    return true;
}
