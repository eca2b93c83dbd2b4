/* integrators/methods/wall_drift.h: a step's drift among walls of any shape, by the rules that event-driven particles
 * follow. It works in double precision; a box that has only plain faces takes the quicker way of
 * integrators/methods/drift.h. */
#pragma once

#include "core/device/tally.h"
#include "core/particles/particles.h"
#include "geometry/sdf/moving_walls.h"
#include "geometry/sdf/wall_collision.h"

typedef struct {
    carom_wall_groups walls;
    const bool *passes; /* [type][wall], where a force holds the type back instead; or NULL */
    bool is_used;
    uint64_t seed;
} carom_confinement;

typedef struct {
    vec3 velocity;
    dvec move;
    carom_bounce bounce; /* the normal of its first bounce, at s of the step, times sqrt(2 s) */
    bool is_absorbed, is_sound;
} confined_drift;

/* One particle's drift. */
typedef struct {
    int64_t step;
    double dt, mass;
    int type;
    carom_random stream;
} confined_step;

/* The part of a half kick that a bounce takes back: see drift_reflect. */
CAROM_INLINE vec3 confined_kick_lost(carom_bounce bounce, vec3 kick) {
    const vec3 m = vec3_of(bounce.at[0], bounce.at[1], bounce.at[2]);
    return vec3_scale(m, vec3_dot(m, kick));
}

/* So long after the step began. */
CAROM_INLINE carom_quaternion rotor_turn(const carom_wall_setpoint *motion, double elapsed) {
    return quaternion_product(quaternion_of_turn(dvec_scale(motion->spin, elapsed)), motion->turn);
}

CAROM_INLINE dvec rotor_arm_after(const carom_periodic_box *pbc, const carom_wall_setpoint *motion, dvec point,
                                  double elapsed) {
    return rotor_arm(pbc, motion, dvec_add_scaled(point, motion->drift, -elapsed));
}

/* The path that a rotor sees is taken to the second order, with the Coriolis and centrifugal accelerations. */
CAROM_SELDOM carom_ball ball_from_rotor(const carom_periodic_box *pbc, carom_ball ball,
                                        const carom_wall_setpoint *motion, double elapsed) {
    const carom_quaternion turn = rotor_turn(motion, elapsed);
    const dvec arm = rotor_arm_after(pbc, motion, ball.x, elapsed), carried = dvec_cross(motion->spin, arm);
    const dvec relative = dvec_sub(dvec_sub(ball.v, motion->drift), carried);
    ball.x = dvec_add_scaled(motion->pivot, quaternion_rotate_back(turn, arm), 1);
    ball.v = quaternion_rotate_back(turn, relative);
    ball.acceleration = quaternion_rotate_back(
        turn, dvec_sub(ball.acceleration, dvec_cross(motion->spin, dvec_add_scaled(carried, relative, 2))));
    return ball;
}

/* As a wall sees it that has moved for so long since the step began. */
CAROM_INLINE carom_ball ball_from_wall(const carom_periodic_box *pbc, carom_ball ball,
                                       const carom_wall_setpoint *motion, double elapsed) {
    if (!motion) return ball;
    if (motion->is_turned) return ball_from_rotor(pbc, ball, motion, elapsed);
    ball.x = dvec_sub(ball.x, dvec_add_scaled(motion->shift, motion->drift, elapsed));
    ball.v = dvec_sub(ball.v, motion->drift);
    return ball;
}

CAROM_INLINE carom_impact confined_impact(const carom_confinement *c, const confined_step *s, carom_ball ball,
                                          double left, int *group) {
    const carom_wall_groups *g = &c->walls;
    const bool *passes = c->passes ? c->passes + (size_t)s->type * (size_t)g->wall_count : NULL;
    carom_impact first = {.after = HUGE_VAL, .entry = NO_WALL};
    for (int k = g->still.starts ? -1 : 0; k < g->driven_count; k++) {
        if (!wall_group(g, k)->starts) continue;
        const carom_ball seen = ball_from_wall(&g->pbc, ball, wall_group_motion(g, k, s->step), s->dt - left);
        const carom_impact impact = walls_next_impact(wall_group(g, k), &g->pbc, seen, left, passes);
        if (impact.after < first.after) {
            first = impact;
            *group = k;
        }
    }
    return first;
}

/* Whether a particle that moves no further than this in the step is sure to meet no wall. */
CAROM_INLINE bool confined_flies_free(const carom_wall_groups *g, int64_t step, carom_pos_type pos, double dt,
                                      double furthest) {
    bool is_free = !walls_are_near(g, step, pos) && (!g->still.starts || furthest < g->still.map.leeway);
    for (int k = 0; k < g->driven_count; k++)
        is_free &= furthest + wall_group_motion(g, k, step)->speed * dt < g->driven[k].map.leeway;
    return is_free;
}

/* `ball` has the velocity before the opening kick, and the acceleration that the kick implies. */
CAROM_INLINE confined_drift confine(const carom_confinement *c, const carom_tally *tally, carom_ball ball,
                                    confined_step s) {
    enum { MAX_BOUNCES = 4096, DRAWS_A_BOUNCE = 1024 };
    const carom_periodic_box *pbc = &c->walls.pbc;
    const dvec from = ball.x, kick = dvec_scale(ball.acceleration, s.dt / 2);
    confined_drift drift = {
        .velocity = {0, 0, 0}, .move = {0, 0, 0}, .bounce = {.at = {0, 0, 0}}, .is_absorbed = false, .is_sound = false};
    double left = s.dt;
    for (int pass = 0, bounces = 0, group = -1; pass < MAX_BOUNCES && !drift.is_absorbed; pass++) {
        const carom_impact impact = confined_impact(c, &s, ball, left, &group);
        drift.is_sound = !(impact.after < left);
        if (drift.is_sound) break;
        const carom_wall_setpoint *motion = wall_group_motion(&c->walls, group, s.step);
        const carom_ball seen = ball_from_wall(pbc, ball, motion, s.dt - left);
        ball = ball_after(ball, impact.after);
        left -= impact.after;
        if (impact.entry == NO_WALL) continue;
        carom_contact contact = walls_contact(wall_group(&c->walls, group), pbc, seen, impact);
        const carom_quaternion unturned = {.w = 1, .v = {0, 0, 0}};
        const carom_quaternion turn = motion_turns(motion) ? rotor_turn(motion, s.dt - left) : unturned;
        if (motion)
            contact.slip =
                surface_slip(quaternion_rotate_back(turn, motion->velocity),
                             dvec_scale(motion->spin, !motion->is_turned), contact.arm, contact.sample.normal);
        drift.is_sound = drift.is_absorbed = contact.surface->absorbs;
        s.stream.counter[1] += DRAWS_A_BOUNCE;
        dvec leaving = {0, 0, 0};
        if (!drift.is_absorbed)
            leaving = contact_rebound(contact, ball_after(seen, impact.after), s.mass, contact.surface->restitution,
                                      s.dt, s.stream, pbc->dimensions);
        if (!drift.is_absorbed && motion_turns(motion))
            leaving = dvec_add_scaled(quaternion_rotate(turn, leaving),
                                      dvec_cross(motion->spin, rotor_arm_after(pbc, motion, ball.x, s.dt - left)), 1);
        if (!drift.is_absorbed && motion) leaving = dvec_add_scaled(leaving, motion->drift, 1);
        tally_wall(tally, tally_own_row(tally), contact.wall, dvec_scale(dvec_sub(ball.v, leaving), s.mass),
                   drift.is_absorbed ? s.type : -1);
        if (drift.is_absorbed) break;
        ball.v = leaving;
        const vec3 m =
            vec3_of_dvec(dvec_scale(quaternion_rotate(turn, contact.sample.normal), sqrt(2 * (1 - left / s.dt))));
        if (bounces++ == 0) {
            drift.bounce.at[0] = m.x;
            drift.bounce.at[1] = m.y;
            drift.bounce.at[2] = m.z;
        }
    }
    ball = ball_after(ball, left);
    drift.move = dvec_sub(ball.x, from);
    drift.velocity =
        vec3_add_scaled(vec3_of_dvec(dvec_sub(ball.v, kick)), confined_kick_lost(drift.bounce, vec3_of_dvec(kick)), 1);
    return drift;
}
