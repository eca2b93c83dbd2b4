/* collisions/parallel/passes.h: the work on a window that takes a thread for each item, and none waits for another.
 * That is what goes with a new list and, for many particles, the first sweep. A kernel for one pass needs fewer
 * registers than the cooperative grid does, and so keeps more loads in flight. */
#pragma once

#include "collisions/parallel/compare.h"
#include "collisions/parallel/open_close.h"
#include "collisions/parallel/screen.h"
#include "collisions/parallel/trace.h"

CAROM_INLINE bool pass_serves_rebuild(window_pass pass) {
    return pass == WINDOW_LOCATE || pass == WINDOW_GATHER || pass == WINDOW_RETURN;
}

/* The passes before and after the list is rebuilt, for one particle. */
CAROM_INLINE void window_rebuild_pass(const carom_window *w, window_pass pass, int i) {
    if (pass == WINDOW_LOCATE) {
        const carom_flight *f = &w->first[i];
        const carom_periodic_box *pbc = &w->rules.pbc;
        /* The absorbed are scattered, or they would crowd the rows at the wall that took them. */
        const dvec anywhere = dvec_of(random_uniform(f->id * 0xd1b54a33U), random_uniform(f->id * 0xabc98389U),
                                      pbc->dimensions == 3 ? random_uniform(f->id * 0x8cb92ba7U) : 0);
        w->listed.pos[i] =
            pos_of_point(pbc, flight_is_over(&w->rules, f) ? dmatrix_apply(pbc->from_edges, anywhere)
                                                           : flight_position(&w->rules, f, w->state->now));
        w->listed.id[i] = (uint32_t)i;
        if (w->listed.diameter) w->listed.diameter[i] = rules_body(&w->rules, f->id).diameter;
    } else if (pass == WINDOW_GATHER) {
        w->later[i] = w->first[w->listed.id[i]];
    } else {
        w->first[i] = w->later[i];
    }
}

CAROM_INLINE int window_pass_items(const carom_window *w, window_pass pass) {
    if (pass_serves_rebuild(pass) || pass == WINDOW_CLOSE) return w->count;
    if (w->state->has_halted) return 0;
    return pass == WINDOW_TRACE     ? (int)w->state->screened
           : pass == WINDOW_PAIR    ? (int)w->state->changed
           : pass == WINDOW_COMPARE ? pairs_kept(w, w->state->paired)
                                    : w->count;
}

CAROM_INLINE void window_pass_item(const carom_window *w, window_pass pass, int k) {
    window_view view = window_planned(w, w->state);
    view.was_screened = true;
    if (pass == WINDOW_TRACE || pass == WINDOW_PAIR || pass == WINDOW_COMPARE || pass == WINDOW_CLOSE)
        heed_horizon(&view);
    switch (pass) {
    case WINDOW_OPEN:
        if (k == 0) w->state->is_cramped = 0;
        if (k == 0) w->state->screened = w->state->woken = w->state->changed = w->state->paired = 0;
        particle_open(w, &view, k, particle_close(w, view.start, k, tally_own_row(&w->rules.tally)));
        break;
    case WINDOW_SCREEN:
        gather_near(w, &view, k);
        particle_screen(w, k);
        break;
    case WINDOW_TRACE: path_trace(w, &view, team_of_one(), w->active[k]); break;
    case WINDOW_PAIR: path_compare(w, &view, team_of_one(), w->changed[k], true); break;
    case WINDOW_COMPARE: pair_compare(w, &view, w->pairs[k].i, w->pairs[k].j); break;
    case WINDOW_CLOSE:
        if (k == 0) sample_rows(w);
        particle_close(w, view.start, k, tally_own_row(&w->rules.tally));
        break;
    case WINDOW_LOCATE:
    case WINDOW_GATHER:
    case WINDOW_RETURN: window_rebuild_pass(w, pass, k);
    }
}
