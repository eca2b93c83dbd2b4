/* integrators/confine.h: a step's drift among walls of any shape, by the rules that event-driven particles follow.
 * It works in double precision; a box that has only plain faces takes the quicker way of integrators/drift.h. */
#pragma once

#include "core/impact.h"
#include "core/particles.h"
#include "core/tally.h"

typedef struct {
    carom_torus torus;
    carom_walls walls; /* its `starts` are NULL unless the steps use it */
    double dt;
    uint64_t seed;
} carom_confinement;

typedef struct {
    vec3 velocity;
    dvec move;
    carom_bounce bounce; /* the normal of its first bounce, at s of the step, times sqrt(2 s) */
    bool is_absorbed, is_sound;
} confined_drift;

CAROM_INLINE dvec dvec_of_vec3(vec3 v) { return dvec_of((double)v.x, (double)v.y, (double)v.z); }
CAROM_INLINE vec3 vec3_of_dvec(dvec v) { return vec3_of((real)v.x, (real)v.y, (real)v.z); }

CAROM_INLINE double fraction_of_coord(coord whole, coord fine, double wraps) {
    const double turns = ((double)whole + (double)(fine & FINE_MASK) / (1 << FINE_BITS)) / (4 * (double)COORD_QUARTER);
    return wraps != 0 ? turns : 2 * turns - 0.5;
}

CAROM_INLINE dvec site_fractions(const carom_torus *torus, carom_site site, coord fine) {
    return dvec_of(fraction_of_coord(site.x, fine, torus->wraps.x),
                   fraction_of_coord(site.y, fine >> FINE_BITS, torus->wraps.y),
                   fraction_of_coord(site.z, fine >> 2 * FINE_BITS, torus->wraps.z));
}

/* The part of a half kick that a bounce takes back: see drift_reflect. */
CAROM_INLINE vec3 confined_kick_lost(carom_bounce bounce, vec3 kick) {
    const vec3 m = vec3_of(bounce.at[0], bounce.at[1], bounce.at[2]);
    return vec3_scale(m, vec3_dot(m, kick));
}

/* `ball` has the velocity before the opening kick, and the acceleration that the kick implies. */
CAROM_INLINE confined_drift confine(const carom_confinement *c, const carom_tally *tally, carom_ball ball, double mass,
                                    int type, carom_random stream) {
    enum { MOST_BOUNCES = 4096, DRAWS_A_BOUNCE = 1024 };
    const dvec from = ball.x, kick = dvec_scale(ball.acceleration, c->dt / 2);
    confined_drift drift = {{0, 0, 0}, {0, 0, 0}, {{0, 0, 0}}, false, false};
    double left = c->dt;
    for (int pass = 0, bounces = 0; pass < MOST_BOUNCES && !drift.is_absorbed; pass++) {
        const carom_impact impact = walls_next_impact(&c->walls, &c->torus, ball, left);
        drift.is_sound = !(impact.after < left);
        if (drift.is_sound) break;
        const carom_ball before = ball;
        ball = ball_after(ball, impact.after), left -= impact.after;
        if (impact.entry == NO_WALL) continue;
        const carom_contact contact = walls_contact(&c->walls, &c->torus, before, impact);
        drift.is_sound = drift.is_absorbed = contact.surface->absorbs;
        stream.counter[1] += DRAWS_A_BOUNCE;
        const dvec leaving = drift.is_absorbed ? dvec_of(0, 0, 0)
                                               : contact_rebound(contact, ball, mass, contact.surface->restitution,
                                                                 c->dt, stream, c->torus.dimensions);
        tally_wall(tally, tally_own_row(tally), contact.wall, dvec_scale(dvec_less(ball.v, leaving), mass),
                   drift.is_absorbed ? type : -1);
        if (drift.is_absorbed) break;
        ball.v = leaving;
        const vec3 m = vec3_of_dvec(dvec_scale(contact.probe.normal, sqrt(2 * (1 - left / c->dt))));
        if (bounces++ == 0) drift.bounce.at[0] = m.x, drift.bounce.at[1] = m.y, drift.bounce.at[2] = m.z;
    }
    ball = ball_after(ball, left);
    drift.move = dvec_less(ball.x, from);
    drift.velocity =
        vec3_add_scaled(vec3_of_dvec(dvec_less(ball.v, kick)), confined_kick_lost(drift.bounce, vec3_of_dvec(kick)), 1);
    return drift;
}
