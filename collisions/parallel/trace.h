/* collisions/parallel/trace.h: tracing one particle through a window. */
#pragma once

#include "collisions/parallel/candidates.h"

typedef struct {
    event_order order;
    int partner, flight; /* the partner is -1 if there is none */
    int kind;
} meeting;

/* A particle partway through its trace. */
typedef struct {
    int i, path;
    carom_flight flight;
    carom_pos_type ball;
    /* A bit for each of its events that the partner's path lacks. That path means nothing from then on. */
    unsigned unanswered;
} tracer;

CAROM_INLINE bool has_had_event(const carom_window *w, const tracer *me, event_order event) {
    for (int k = event.t > me->flight.t ? 0 : path_events(me->path); k > 0; k--) {
        const event_order own = flight_order(path_flight(w, me->i, me->path, k));
        if (own.t == event.t && own.ids == event.ids) return true;
    }
    return false;
}

/* The other's path may hold a collision with this particle that this trace has not had. Its flight is then taken to go
 * on. Were what follows believed, two particles could chase each other's outdated rebounds for ever. */
CAROM_INLINE void meet_path(const carom_window *w, const window_view *view, const tracer *me, int j, meeting *first) {
    const int path = view->is_first_sweep ? 0 : w->path[j];
    for (unsigned bits = me->unanswered; bits; bits &= bits - 1)
        if (flight_partner(path_flight(w, me->i, me->path, lowest_bit(bits))) == w->first[j].id) return;
    bool goes_on = false;
    for (int k = 0; k <= path_events(path) && !goes_on; k++) {
        const carom_flight other = *path_flight(w, j, path, k);
        const event_order until = path_end_of(w, j, path, k, view->end);
        if (other.t >= first->order.t) return;
        goes_on = until.ids == order_of(0, me->flight.id, other.id).ids && !has_had_event(w, me, until);
        if (until.t <= me->flight.t && !goes_on) continue;
        const pair_event event =
            path_next_event(w, me->i, me->path, path_events(me->path), &me->flight, &other, view->start);
        const event_order order = order_of(event.t, me->flight.id, other.id);
        if ((is_before(until, order) && !goes_on) || !is_before(order, first->order)) continue;
        first->order = order;
        first->partner = j;
        first->flight = k;
        first->kind = (int)event.kind;
    }
}

CAROM_INLINE meeting first_meeting(const carom_window *w, const window_view *view, team_place team, const tracer *me) {
    meeting first = {.order = order_of_time(view->end), .partner = -1, .flight = 0, .kind = 0};
    const int length = w->rows.lengths[me->i];
    for (int batch = team.member * team_grain(team); batch < length; batch += 32 * team.size) {
        unsigned bits = batch == 0 && view->was_screened
                            ? (unsigned)w->setpoints[me->i]
                            : batch_candidates(w, &w->rows, team, me->i, batch, length, me->ball, FETCH_FLIGHTS);
        for (; bits; bits &= bits - 1)
            meet_path(w, view, me, *row_entry(&w->rows, me->i, batch_entry(team, batch, lowest_bit(bits))), &first);
    }
    for (int offset = 1; offset < team.size; offset *= 2) {
        const meeting other = {
            .order = {.t = TEAM_SWAP(team, first.order.t, offset), .ids = TEAM_SWAP(team, first.order.ids, offset)},
            .partner = TEAM_SWAP(team, first.partner, offset),
            .flight = TEAM_SWAP(team, first.flight, offset),
            .kind = TEAM_SWAP(team, first.kind, offset)};
        if (is_before(other.order, first.order)) first = other;
    }
    return first;
}

/* Moves the tracer on to its next flight. Returns false if it has none in the window. */
CAROM_INLINE bool trace_one_event(const carom_window *w, const window_view *view, team_place team, tracer *me) {
    const meeting first = first_meeting(w, view, team, me);
    const own_event own = window_own_event(w, &me->flight, first.order.t);
    if (w->rules.is_general && is_before(order_of(own.t, me->flight.id, NO_PARTNER), first.order)) {
        me->flight = seldom_own_outcome(w->whole_rules, me->flight, own);
        return true;
    }
    if (first.partner < 0) return false;
    const int path = view->is_first_sweep ? 0 : w->path[first.partner];
    const pair_event event = {.t = first.order.t, .kind = (carom_event_kind)first.kind};
    const carom_flight other = *path_flight(w, first.partner, path, first.flight);
    const event_order answer = path_end_of(w, first.partner, path, first.flight, view->end);
    if (answer.t != first.order.t || answer.ids != first.order.ids) me->unanswered |= 2U << path_events(me->path);
    me->flight = pair_outcome(&w->rules, &me->flight, &other, event);
    return true;
}

/* Works out a particle's path against its neighbours' paths of the last sweep. It writes only what is the particle's
 * own. */
CAROM_INLINE void path_trace(const carom_window *w, const window_view *view, team_place team, int i) {
    const int old = view->is_first_sweep ? 0 : w->path[i];
    tracer me = {.i = i, .path = (old & 1) ^ 1, .flight = w->first[i], .ball = w->balls[i], .unanswered = 0};
    const int certain = view->is_first_sweep ? 0 : w->max_events + 1 - w->setpoints[i];
    for (int k = 1; k <= certain && path_flight(w, i, old, k)->t < view->end; k++) {
        me.path += 2;
        me.flight = *path_flight(w, i, old, k);
        if (team.member == 0) *path_flight(w, i, me.path, k) = me.flight;
    }
    team_meet(team);
    bool differs = false;
    while (trace_one_event(w, view, team, &me)) {
        if (path_events(me.path) == w->max_events) {
            threads_min(view->horizon, bits_of_double(me.flight.t));
            break;
        }
        me.path += 2;
        const int k = path_events(me.path);
        differs = differs || k > path_events(old) || !flights_are_same(&me.flight, path_flight(w, i, old, k));
        const dvec center = flight_position(&w->rules, &w->first[i], view->middle);
        me.ball.tag =
            tag_of_radius(real_max(ball_radius(me.ball), swept_radius(w, &me.flight, center, me.flight.t, view->end)));
        if (team.member == 0) {
            *path_flight(w, i, me.path, k) = me.flight;
            if (differs && w->is_screened) mind_margin(w, view, i, center, &me.flight);
            if (differs) check_displacement(w, view, i, &me.flight, me.flight.t);
        }
        team_meet(team);
        /* Comparing finds any later collision, and wakes the particle then; only its own events must be sought now. */
        if ((view->is_first_sweep || differs) && !(window_own_event(w, &me.flight, view->end).t < view->end)) break;
    }
    if (team.member != 0) return;
    if (!view->is_first_sweep || view->was_screened) w->setpoints[i] = 0;
    if (!differs && path_events(me.path) == path_events(old)) return;
    w->next[i] = me.path;
    w->balls[i].tag = me.ball.tag;
    w->changed[threads_take_ticket(&w->state->changed) - view->changed] = i;
}
