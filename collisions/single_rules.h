/* collisions/single_rules.h: the events that need no partner: walls, and the Andersen thermostat. */
#pragma once

#include "collisions/rules.h"

enum { BY_THERMOSTAT = -2 };

typedef struct {
    double t;            /* infinite if there is none */
    carom_impact impact; /* its entry may also be BY_THERMOSTAT */
} own_event;

CAROM_INLINE carom_ball flight_ball(const carom_rules *r, const carom_flight *f) {
    const double radius = rules_body(r, f->id).diameter / 2;
    carom_ball ball = {.x = f->x,
                       .v = f->v,
                       .acceleration = r->gravity,
                       .radius = rules_grown(r, radius, f->t),
                       .swelling = radius * r->growth};
    return ball;
}

/* A quick test, which errs only toward true. */
CAROM_INLINE bool may_have_own_event(const carom_rules *r, const carom_flight *f, double limit) {
    if (r->bath_tau > 0) return true;
    return r->walls.starts && !walls_are_clear(&r->walls, flight_ball(r, f), limit - f->t);
}

/* An event up to `limit` does not depend on the limit. One after it must not be used. */
CAROM_INLINE own_event own_next_event(const carom_rules *r, const carom_flight *f, double limit) {
    own_event event = {.t = HUGE_VAL, .impact = {.after = HUGE_VAL, .entry = NO_WALL}};
    if (!r->is_general || flight_is_over(r, f)) return event;
    /* The search runs a little past the limit, so that rounding cannot bring the place where it gave up before it. */
    if (r->walls.starts)
        event.impact =
            walls_next_impact(&r->walls, &r->pbc, flight_ball(r, f), time_after(limit, 1e-12 * limit) - f->t, NULL);
    if (r->bath_tau > 0) {
        /* A Poisson process has no memory, so each flight may draw its wait afresh. */
        carom_random stream = flight_stream(r, f, RANDOM_WAIT);
        const double wait = r->bath_tau * exact_exponential(&stream);
        if (wait < event.impact.after) {
            event.impact.after = wait;
            event.impact.entry = BY_THERMOSTAT;
        }
    }
    if (event.impact.after < HUGE_VAL) event.t = time_after(f->t, event.impact.after);
    return event;
}

CAROM_INLINE carom_flight own_outcome(const carom_rules *r, const carom_flight *f, own_event event) {
    carom_flight next = flight_renewed(r, f, event.t);
    if (event.impact.entry == NO_WALL) return next;
    carom_random stream = flight_stream(r, f, RANDOM_REBOUND);
    const double mass = rules_body(r, f->id).mass;
    if (event.impact.entry == BY_THERMOSTAT) {
        next.v = dvec_scale(exact_normal_vector(&stream, r->pbc.dimensions), sqrt(r->bath_temperature / mass));
        next.cause = cause_of(EVENT_KICKED, 0);
        return next;
    }
    carom_ball ball = flight_ball(r, f);
    const carom_contact contact = walls_contact(&r->walls, &r->pbc, ball, event.impact);
    const bool is_spared =
        contact.surface->restitution < 1 && contact.surface->temperature < 0 && flight_is_young(r, f, event.t);
    ball.v = next.v;
    next.v = contact.surface->absorbs
                 ? dvec_of(0, 0, 0)
                 : contact_rebound(contact, ball, mass, is_spared ? 1 : contact.surface->restitution, r->contact_time,
                                   stream, r->pbc.dimensions);
    next.cause = cause_of(contact.surface->absorbs ? EVENT_ABSORBED
                          : is_spared              ? EVENT_ELASTIC_WALL
                                                   : EVENT_WALL,
                          (uint32_t)contact.wall);
    return next;
}
