/* geometry/sdf/wall_collision.h: when a ball in free flight meets a wall, and how it leaves.
 * The time is found by steps that can never pass the wall, each to the first root of a sample's lower bound on the gap.
 * They converge as Newton's do, and serve faces, edges, rims and corners alike, with or without gravity. */
#pragma once

#include "core/exact_random.h"
#include "geometry/sdf/walls.h"

typedef struct {
    dvec x, v, acceleration;
    double radius, swelling; /* the rate at which the radius grows */
} carom_ball;

/* `entry` is NO_WALL if the ball has only gone as far as this search could vouch for. */
typedef struct {
    double after;
    int entry;
} carom_impact;

enum { NO_WALL = -1, MAX_IMPACT_STEPS = 64 };

CAROM_INLINE carom_ball ball_after(carom_ball ball, double time) {
    ball.x = dvec_add_scaled(ball.x, dvec_add_scaled(ball.v, ball.acceleration, time / 2), time);
    ball.v = dvec_add_scaled(ball.v, ball.acceleration, time);
    ball.radius += ball.swelling * time;
    return ball;
}

/* The first s >= 0 at which gap + rate s + bend s^2 falls through 0, for gap >= 0. Neither form of the root cancels. */
CAROM_INLINE double first_closing(double gap, double rate, double bend) {
    const double discriminant = rate * rate - 4 * bend * gap;
    if (rate < 0) return discriminant < 0 ? HUGE_VAL : 2 * gap / (sqrt(discriminant) - rate);
    return bend < 0 ? (sqrt(discriminant) + rate) / (-2 * bend) : HUGE_VAL;
}

/* A time for which the ball cannot close a gap. */
CAROM_INLINE double safe_step(carom_ball ball, carom_sdf_sample sample, double gap, double rate) {
    const double fall = dvec_dot(sample.normal, ball.acceleration) / 2;
    if (sample.curvature == 0) return first_closing(gap, rate, fall);
    /* Under gravity, the mean speed across the curve is bounded only up to some horizon. */
    const double pull = dvec_length(ball.acceleration);
    const double speed = dvec_length(ball.v);
    const double along = dvec_dot(ball.v, sample.straight);
    const double horizon = pull > 0 ? speed / pull + sqrt(1 / (sample.curvature * pull)) / 4 : HUGE_VAL;
    const double across =
        dvec_length(dvec_add_scaled(ball.v, sample.straight, -along)) + (pull > 0 ? pull * horizon / 2 : 0);
    const double by_curve = smaller(horizon, first_closing(gap, rate, fall - sample.curvature * across * across / 2));
    return larger(by_curve, first_closing(gap, -speed - fabs(ball.swelling), -pull / 2));
}

/* `ball.x` is from the primitive's centre. The gap counts as closed within `tolerance`. */
CAROM_INLINE double sdf_impact(const carom_sdf_primitive *primitive, bool may_be_compound, carom_ball ball,
                               double tolerance, double limit, bool *touches) {
    *touches = true;
    if (primitive->kind == SDF_ROD && primitive->size.z == 0 && ball.swelling == 0 &&
        dvec_dot(ball.acceleration, ball.acceleration) == 0) {
        const double contact = primitive->size.x + ball.radius;
        return first_closing(larger(0, dvec_dot(ball.x, ball.x) - contact * contact), 2 * dvec_dot(ball.x, ball.v),
                             dvec_dot(ball.v, ball.v));
    }
    double time = 0;
    for (int step = 0; step < MAX_IMPACT_STEPS && time < limit; step++) {
        const carom_ball now = ball_after(ball, time);
        const carom_sdf_sample sample = sdf_evaluate(primitive, now.x, may_be_compound);
        if (may_be_compound && sample.distance > DBL_MAX) return HUGE_VAL;
        const double gap = larger(0, sample.distance - now.radius),
                     rate = dvec_dot(sample.normal, now.v) - ball.swelling;
        const double safe = safe_step(now, sample, gap, rate);
        if (primitive->kind == SDF_HALF_SPACE) return safe;
        if (safe == 0 || (gap <= tolerance && rate < 0)) return time;
        time += safe;
    }
    *touches = false;
    return time;
}

CAROM_INLINE double cell_exit(const carom_walls *walls, const carom_periodic_box *pbc, wall_place place,
                              carom_ball ball) {
    const dvec rates = dmatrix_apply(pbc->to_edges, ball.v), falls = dmatrix_apply(pbc->to_edges, ball.acceleration);
    double time = HUGE_VAL;
    for (int axis = 0; axis < 3; axis++) {
        if (dvec_along(walls->has_faces, axis) == 0) continue;
        const double cells = dvec_along(walls->cells, axis);
        const double within = larger(0, smaller(1, dvec_along(place.within, axis)));
        const double rate = dvec_along(rates, axis) * cells, bend = dvec_along(falls, axis) * cells / 2;
        if (bend == 0)
            time = smaller(time, ((rate > 0 ? 1 - within : within) + WALL_CELL_MARGIN) / fabs(rate));
        else
            time = smaller(time, smaller(first_closing(within + WALL_CELL_MARGIN, rate, bend),
                                         first_closing(1 - within + WALL_CELL_MARGIN, -rate, -bend)));
    }
    return time;
}

/* The ball as an entry's primitive sees it. */
CAROM_INLINE carom_ball ball_by_entry(const carom_walls *walls, const carom_periodic_box *pbc, wall_place place,
                                      carom_ball ball, int entry) {
    const carom_sdf_primitive *primitive = &walls->primitives[walls->entries[entry].primitive];
    ball.x = walls_offset(pbc, &walls->entries[entry], primitive, place.point);
    if (primitive->kind != SDF_HALF_SPACE) ball.radius = larger(ball.radius, walls->min_radius);
    /* A surface that slides stands out by a few roundings, and so is met before one that is flush with it. */
    if (walls->surfaces[primitive->wall].slides)
        ball.radius = larger(ball.radius, walls->min_radius) + 64 * DBL_EPSILON * walls->scale;
    return ball;
}

/* Whether the ball is sure to meet nothing for so long, as it stays within the space that is free of walls. One that
 * flies straight, and keeps its size, may begin at the block's surface. */
CAROM_INLINE bool walls_are_clear(const carom_walls *walls, carom_ball ball, double time) {
    const dvec end = ball_after(ball, time).x;
    const double reach = ball.radius + fabs(ball.swelling) * time + walls->min_radius;
    bool are_clear = true;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const double pull = dvec_along(ball.acceleration, axis), margin = reach + fabs(pull) * time * time / 8;
        const double to = dvec_along(end, axis), from = pull == 0 && ball.swelling == 0 ? to : dvec_along(ball.x, axis);
        are_clear &= (smaller(from, to) - margin > dvec_along(walls->free_low, axis)) &
                     (larger(from, to) + margin < dvec_along(walls->free_high, axis));
    }
    if (walls->free_radius > DBL_MAX) return are_clear;
    const double room = walls->free_radius - reach - dvec_length(ball.acceleration) * time * time / 8;
    const dvec from = dvec_sub(ball.x, walls->free_center), to = dvec_sub(end, walls->free_center);
    return are_clear && room > 0 && larger(dvec_dot(from, from), dvec_dot(to, to)) < room * room;
}

/* A result before `limit` does not depend on the limit. `passes` is NULL, or says which walls the ball ignores. */
CAROM_INLINE carom_impact walls_next_impact(const carom_walls *walls, const carom_periodic_box *pbc, carom_ball ball,
                                            double limit, const bool *passes) {
    const wall_place place = walls_locate(walls, pbc, ball.x);
    const double tolerance = 8 * DBL_EPSILON * walls->scale;
    carom_impact first = {.after = cell_exit(walls, pbc, place, ball), .entry = NO_WALL};
    for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
        if (passes && passes[walls->first_wall + walls->primitives[walls->entries[k].primitive].wall]) continue;
        bool touches;
        const double time =
            sdf_impact(&walls->primitives[walls->entries[k].primitive], walls->has_compounds,
                       ball_by_entry(walls, pbc, place, ball, k), tolerance, smaller(limit, first.after), &touches);
        if (time < first.after) {
            first.after = time;
            first.entry = touches ? k : NO_WALL;
        }
    }
    return first;
}

/* A ball at the moment of an impact. */
typedef struct {
    int wall;
    const carom_surface *surface;
    carom_sdf_sample sample;
    dvec arm;  /* from the primitive's centre */
    dvec slip; /* the surface's velocity there */
} carom_contact;

/* `ball` is as it was given to walls_next_impact. */
CAROM_INLINE carom_contact walls_contact(const carom_walls *walls, const carom_periodic_box *pbc, carom_ball ball,
                                         carom_impact impact) {
    const carom_sdf_primitive *primitive = &walls->primitives[walls->entries[impact.entry].primitive];
    const dvec offset =
        ball_after(ball_by_entry(walls, pbc, walls_locate(walls, pbc, ball.x), ball, impact.entry), impact.after).x;
    const carom_sdf_sample sample = sdf_evaluate(primitive, offset, walls->has_compounds);
    carom_contact contact = {.wall = walls->first_wall + primitive->wall,
                             .surface = &walls->surfaces[primitive->wall],
                             .sample = sample,
                             .arm = dvec_add_scaled(offset, sample.normal, -sample.distance),
                             .slip = {0, 0, 0}};
    if (contact.surface->slides)
        contact.slip = surface_slip(contact.surface->velocity, contact.surface->spin, contact.arm, sample.normal);
    return contact;
}

/* The velocity with which a ball leaves. It always leaves: fast enough to stay off for `hop` against its acceleration,
 * and at an angle that outweighs rounding. On a hollow wall the angle is larger, or a ball that grazes it would never
 * get on. */
CAROM_INLINE dvec contact_rebound(carom_contact contact, carom_ball ball, double mass, double restitution, double hop,
                                  carom_random stream, int dimensions) {
    const dvec n = contact.sample.normal;
    const double arriving = dvec_dot(ball.v, n);
    dvec tangent = dvec_add_scaled(ball.v, n, -arriving);
    double leaving = -restitution * (arriving - ball.swelling);
    if (contact.surface->temperature >= 0) {
        const double spread = sqrt(contact.surface->temperature / mass);
        const dvec drawn = exact_normal_vector(&stream, dimensions);
        tangent = dvec_add_scaled(contact.slip, dvec_add_scaled(drawn, n, -dvec_dot(drawn, n)), spread);
        leaving = spread * sqrt(2 * exact_exponential(&stream));
    } else if (contact.surface->slides) {
        tangent = dvec_add_scaled(contact.slip, dvec_sub(contact.slip, tangent), restitution);
    }
    const double speed2 = dvec_dot(ball.v, ball.v);
    double angle = contact.sample.curvature > 0 ? 1e-5 : 1e-12;
    /* What loses its normal speed to a hollow wall slides along it, and hops against the curve as it would against
     * gravity. */
    if (contact.surface->restitution < 1)
        angle = larger(angle, smaller(0.1, contact.sample.curvature * sqrt(speed2) * hop / 2));
    if (leaving * leaving < angle * angle * speed2 || leaving < 0) {
        if (speed2 > 0)
            tangent = dvec_scale(tangent, sqrt(1 - angle * angle + smaller(angle * angle, leaving * leaving / speed2)));
        leaving = angle * sqrt(speed2);
    }
    return dvec_add_scaled(tangent, n, ball.swelling + larger(leaving, -dvec_dot(ball.acceleration, n) * hop / 2));
}
