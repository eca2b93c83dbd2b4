/* collisions/parallel/paths.h: a particle's flights within a window, and the ball that holds them. */
#pragma once

#include "collisions/pair_rules.h"
#include "collisions/parallel/threads.h"
#include "collisions/parallel/window.h"
#include "collisions/single_rules.h"

/* The window as one thread knows it. Whatever lies at or after `end` means nothing. */
typedef struct {
    double start, end;
    double middle; /* the balls are centred on where the first flights are then */
    double margin;
    uint64_t *horizon;
    bool is_first_sweep, was_screened;
    unsigned woken, changed, paired; /* the counters, when this sweep's lists were begun */
} window_view;

CAROM_INLINE int path_events(int path) { return path >> 1; }

CAROM_INLINE carom_flight *path_flight(const carom_window *w, int i, int path, int k) {
    return k == 0 ? &w->first[i]
                  : &w->later[(size_t)((path & 1) * w->max_events + k - 1) * (size_t)w->count + (size_t)i];
}

/* The order of the event that ends flight k. */
CAROM_INLINE event_order path_end_of(const carom_window *w, int i, int path, int k, double end) {
    if (k == path_events(path)) return order_of_time(end);
    const event_order order = flight_order(path_flight(w, i, path, k + 1));
    return order.t < end ? order : order_of_time(end);
}

/* The next event of flight k of a path with another flight. */
CAROM_INLINE pair_event path_next_event(const carom_window *w, int i, int path, int k, const carom_flight *own,
                                        const carom_flight *other, double start) {
    const carom_rules *r = &w->rules;
    const encounter e = encounter_of(r, own, other, start);
    well_side side = well_side_of(r, e);
    for (; side == ON_WELL_EDGE && k > 0; k--) {
        const carom_flight *f = path_flight(w, i, path, k);
        if (flight_began_with(f, WELL_EVENTS) && flight_partner(f) == other->id)
            side = flight_began_with(f, ENDING_IN_WELL) ? INSIDE_WELL : OUTSIDE_WELL;
    }
    pair_event event =
        pair_next_event(r, e, side == ON_WELL_EDGE ? well_slot(r, own->id, other->id) > 0 : side == INSIDE_WELL);
    if (flight_is_over(r, own) || flight_is_over(r, other)) event.t = HUGE_VAL;
    return event;
}

/* Few particles meet a wall, and that code would cost the rest their registers. */
CAROM_SELDOM own_event seldom_own_event(const carom_rules *r, carom_flight f, double limit) {
    return own_next_event(r, &f, limit);
}

CAROM_SELDOM carom_flight seldom_own_outcome(const carom_rules *r, carom_flight f, own_event event) {
    return own_outcome(r, &f, event);
}

CAROM_INLINE own_event window_own_event(const carom_window *w, const carom_flight *f, double limit) {
    const own_event none = {.t = HUGE_VAL, .impact = {.after = HUGE_VAL, .entry = NO_WALL}};
    return may_have_own_event(&w->rules, f, limit) ? seldom_own_event(w->whole_rules, *f, limit) : none;
}

CAROM_INLINE coord tag_of_radius(real radius) {
    coord tag;
    memcpy(&tag, &radius, sizeof tag);
    return tag;
}

CAROM_INLINE real radius_of_tag(coord tag) {
    real radius;
    memcpy(&radius, &tag, sizeof radius);
    return radius;
}

CAROM_INLINE real ball_radius(carom_pos_type ball) { return radius_of_tag(ball.tag); }

/* The radius about `center` that holds a particle on a flight from `from` to `to`, in the kernels' unit. */
CAROM_INLINE real swept_radius(const carom_window *w, const carom_flight *f, dvec center, double from, double to) {
    const carom_rules *r = &w->rules;
    const dvec a = dvec_sub(flight_position(r, f, from), center), b = dvec_sub(flight_position(r, f, to), center);
    const double sag = r->has_gravity ? dvec_length(r->gravity) * (to - from) * (to - from) / 8 : 0;
    return (real)((sqrt(larger(dvec_dot(a, a), dvec_dot(b, b))) + sag + window_radius(r, f->id, to) + w->slack) /
                  w->unit);
}

/* Ends the window before a flight can take its particle beyond what the list covers. */
CAROM_INLINE void check_displacement(const carom_window *w, const window_view *view, int i, const carom_flight *f,
                                     double from) {
    const carom_rules *r = &w->rules;
    if (flight_is_over(r, f)) return;
    const vec3 offset =
        pos_separation(w->to_length, pos_of_point(&r->pbc, flight_position(r, f, from)), w->listed.ref_pos[i], true);
    const double room = larger(0, w->half_skin - (double)real_sqrt(vec3_dot(offset, offset)) * w->unit);
    const double speed = dvec_length(flight_velocity(r, f, from));
    const double fall = r->has_gravity ? dvec_length(r->gravity) / 2 : 0;
    const double time = view->end - from;
    if ((speed + fall * time) * time <= room) return;
    threads_min(view->horizon, bits_of_double(time_after(from, first_closing(room, -speed, -fall))));
    w->state->is_stale = 1;
}

/* Ends a screened window before a later flight can take its particle beyond what the rows cover: the margin, around
 * the ball that held its first flight. */
CAROM_INLINE void mind_margin(const carom_window *w, const window_view *view, int i, dvec center,
                              const carom_flight *f) {
    const carom_rules *r = &w->rules;
    const double time = view->end - f->t, sag = r->has_gravity ? dvec_length(r->gravity) * time * time / 2 : 0;
    const double speed = dvec_length(flight_velocity(r, &w->first[i], view->middle));
    const double most = larger(0, speed * (view->middle - view->start) + view->margin - sag);
    const dvec from = dvec_sub(f->x, center), to = dvec_add_scaled(from, f->v, time);
    const bool starts_outside = r->has_gravity && dvec_dot(from, from) > most * most;
    if (flight_is_over(r, f) || (dvec_dot(to, to) <= most * most && !starts_outside)) return;
    const double room = larger(0, most * most - dvec_dot(from, from));
    const double delay = starts_outside ? 0 : first_closing(room, -2 * dvec_dot(from, f->v), -dvec_dot(f->v, f->v));
    threads_min(view->horizon, bits_of_double(time_after(f->t, delay)));
    w->state->is_cramped = 1;
}
