/* collisions/parallel/compare.h: comparing neighbours' paths, and waking those that disagree. */
#pragma once

#include "collisions/parallel/candidates.h"

/* True if two paths meet exactly where both record it, with the outcomes that they record, and nowhere else. If not,
 * `parting` has the flight of each on which they cease to agree. */
CAROM_INLINE bool paths_agree(const carom_window *w, const window_view *view, int i, int j, window_pair *parting) {
    const int path_i = w->next[i], path_j = w->next[j];
    int k_i = 0, k_j = 0;
    parting->i = parting->j = 0;
    if (view->is_first_sweep) {
        /* Each has just found its first event among first flights, so only what follows that event is in doubt. */
        const event_order own = path_end_of(w, i, path_i, 0, view->end);
        const event_order other = path_end_of(w, j, path_j, 0, view->end);
        if (own.t >= view->end) return true;
        if (own.ids == order_of(0, w->first[i].id, w->first[j].id).ids && own.ids != other.ids) return false;
        k_i = 1;
        k_j = !is_before(own, other);
    }
    for (;;) {
        parting->i = k_i;
        parting->j = k_j;
        const carom_flight a = *path_flight(w, i, path_i, k_i), b = *path_flight(w, j, path_j, k_j);
        const event_order end_i = path_end_of(w, i, path_i, k_i, view->end);
        const event_order end_j = path_end_of(w, j, path_j, k_j, view->end);
        const bool i_goes_on = !is_before(end_j, end_i), j_goes_on = !is_before(end_i, end_j);
        const event_order until = i_goes_on ? end_i : end_j;
        const pair_event event = path_next_event(w, i, path_i, k_i, &a, &b, view->start);
        const event_order order = order_of(event.t, a.id, b.id);
        if (is_before(order, until)) return false;
        if (until.t >= view->end) return true;
        if (until.ids == order.ids) {
            if (!i_goes_on || !j_goes_on || event.t != until.t) return false;
            const carom_flight next_a = pair_outcome(&w->rules, &a, &b, event);
            const carom_flight next_b = pair_outcome(&w->rules, &b, &a, event);
            if (!flights_are_same(&next_a, path_flight(w, i, path_i, k_i + 1)) ||
                !flights_are_same(&next_b, path_flight(w, j, path_j, k_j + 1)))
                return false;
        }
        k_i += i_goes_on;
        k_j += j_goes_on;
    }
}

CAROM_INLINE void pair_compare(const carom_window *w, const window_view *view, int i, int j) {
    window_pair parting;
    if (paths_agree(w, view, i, j, &parting)) return;
    const unsigned i_slept = threads_max(&w->setpoints[i], w->max_events + 1 - parting.i) == 0;
    const unsigned j_slept = threads_max(&w->setpoints[j], w->max_events + 1 - parting.j) == 0;
    if (i_slept + j_slept == 0) return;
    const unsigned place = threads_take_tickets(&w->state->woken, i_slept + j_slept) - view->woken;
    if (i_slept) w->active[place] = i;
    if (j_slept) w->active[place + i_slept] = j;
}

CAROM_INLINE unsigned max_pairs(const carom_window *w) { return PAIRS_A_PARTICLE * (unsigned)w->count; }
CAROM_INLINE int pairs_kept(const carom_window *w, unsigned found) {
    return (int)(found < max_pairs(w) ? found : max_pairs(w));
}

/* Adopts a particle's changed path, and wakes it and each neighbour whose path disagrees with it. If it `defers`, it
 * leaves that to a pass over the pairs, as far as there is room for them. */
CAROM_INLINE void path_compare(const carom_window *w, const window_view *view, team_place team, int i, bool defers) {
    const int length = w->rows.lengths[i];
    const carom_pos_type ball = w->balls[i];
    if (team.member == 0) w->path[i] = w->next[i];
    for (int batch = team.member * team_grain(team); batch < length; batch += 32 * team.size) {
        unsigned bits =
            batch_candidates(w, &w->rows, team, i, batch, length, ball, defers ? FETCH_NOTHING : FETCH_FLIGHTS);
        unsigned place =
            defers ? threads_take_tickets(&w->state->paired, (unsigned)count_bits(bits)) - view->paired : max_pairs(w);
        for (; bits; bits &= bits - 1) {
            const window_pair pair = {.i = i, .j = *row_entry(&w->rows, i, batch_entry(team, batch, lowest_bit(bits)))};
            if (place < max_pairs(w))
                w->pairs[place++] = pair;
            else
                pair_compare(w, view, pair.i, pair.j);
        }
    }
}
