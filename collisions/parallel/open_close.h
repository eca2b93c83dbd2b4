/* collisions/parallel/open_close.h: opening a window, and closing it. */
#pragma once

#include "collisions/parallel/paths.h"

/* The window that is to follow, or is open, as it was planned. */
CAROM_INLINE window_view window_planned(const carom_window *w, const window_state *state) {
    const double start = state->now, end = smaller(w->target, time_after(start, state->length));
    const window_view view = {.start = start,
                              .end = end,
                              .middle = (start + end) / 2,
                              .margin = state->margin,
                              .horizon = &w->state->horizon[state->windows & 1],
                              .is_first_sweep = true,
                              .was_screened = false,
                              .woken = 0,
                              .changed = 0,
                              .paired = 0};
    return view;
}

CAROM_INLINE void heed_horizon(window_view *view) {
    view->end = smaller(view->end, double_of_bits(*(volatile uint64_t *)view->horizon));
}

CAROM_INLINE void particle_open(const carom_window *w, const window_view *view, int i, carom_flight f) {
    const dvec center = flight_position(&w->rules, &f, view->middle);
    carom_pos_type ball = pos_of_point(&w->rules.pbc, center);
    ball.tag = tag_of_radius(flight_is_over(&w->rules, &f) ? 0 : swept_radius(w, &f, center, view->start, view->end));
    w->balls[i] = ball;
    if (w->is_screened) {
        const dvec drift =
            dvec_scale(flight_velocity(&w->rules, &f, view->middle), (view->end - view->middle) / w->unit);
        const real radius = (real)((window_radius(&w->rules, f.id, view->end) + w->slack) / w->unit);
        const bool has_own = window_own_event(w, &f, view->end).t < view->end;
        w->drifts[i] = vel4_of(vec3_of_dvec(drift), tag_of_radius(has_own ? -radius : radius));
    }
    /* Few are near the end of their half skin, and the ball shows that in single precision. */
    const vec3 offset = pos_separation(w->to_length, ball, w->listed.ref_pos[i], true);
    const double farthest = (double)(real_sqrt(vec3_dot(offset, offset)) + ball_radius(ball)) * w->unit;
    if (farthest - window_radius(&w->rules, f.id, view->end) > w->half_skin)
        check_displacement(w, view, i, &f, view->start);
}

/* Keeps the events before the end of the window, and forgets the rest. Returns the flight that is left. */
CAROM_INLINE carom_flight particle_close(const carom_window *w, double end, int i, int64_t *tally) {
    const int path = w->path[i];
    carom_flight f = w->first[i];
    if (path == 0) return f;
    for (int k = 1; k <= path_events(path) && path_flight(w, i, path, k)->t < end; k++) {
        const carom_flight next = *path_flight(w, i, path, k);
        tally_event(&w->rules, tally, &f, &next);
        well_record(&w->rules, &next);
        f = next;
    }
    w->first[i] = f;
    w->path[i] = w->next[i] = 0;
    return f;
}

CAROM_INLINE void sample_rows(const carom_window *w) {
    enum { SAMPLES = 16 };
    int listed = 0;
    for (int k = 0; k < SAMPLES; k++) listed += w->listed_rows.lengths[(int64_t)w->count * (2 * k + 1) / SAMPLES / 2];
    w->state->listed = listed / SAMPLES;
}
