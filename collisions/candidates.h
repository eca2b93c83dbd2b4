/* collisions/candidates.h: which neighbours a particle may meet in a window, judged in single precision. */
#pragma once

#include "collisions/paths.h"

/* A small team shares out a row by words, and a large one by entries. */
CAROM_INLINE int team_grain(team_place team) { return team.size >= 8 ? 1 : LIST_WORD_GPU; }

/* A member's share of a row comes in batches of 32 entries: this is entry `bit` of the batch that begins at `first`. */
CAROM_INLINE int batch_entry(team_place team, int first, int bit) {
    const int within = bit & (team_grain(team) - 1);
    return first + (bit - within) * team.size + within;
}

typedef struct CAROM_ALIGNED {
    int entries[LIST_WORD_GPU];
} row_word;

CAROM_INLINE bool balls_meet(const carom_window *w, carom_site a, carom_site b) {
    const vec3 d = site_separation(w->to_length, a, b, true);
    const real reach = ball_radius(a) + ball_radius(b);
    return vec3_dot(d, d) < reach * reach;
}

typedef enum { FETCH_NOTHING, FETCH_DRIFTS, FETCH_FLIGHTS } fetching;

/* A bit for each neighbour in a batch whose ball meets the given one. */
CAROM_INLINE unsigned batch_candidates(const carom_window *w, team_place team, int i, int first, int length,
                                       carom_site ball, fetching fetches) {
    unsigned bits = 0;
    const bool by_words = team_grain(team) > 1;
    for (int bit = LIST_WORD_GPU; bit < 32 && batch_entry(team, first, bit) < length; bit += LIST_WORD_GPU)
        fetch_ahead(window_word(w, i, batch_entry(team, first, bit)));
    for (int bit = 0; bit < 32 && batch_entry(team, first, bit) < length; bit += LIST_WORD_GPU) {
        row_word word;
        if (by_words)
            word = *(const row_word *)window_word(w, i, batch_entry(team, first, bit));
        else
            for (int q = 0; q < LIST_WORD_GPU; q++) {
                const int k = batch_entry(team, first, bit + q);
                word.entries[q] = k < length ? *window_word(w, i, k) : i;
            }
        carom_site others[LIST_WORD_GPU];
        for (int q = 0; q < LIST_WORD_GPU; q++) others[q] = w->balls[word.entries[q]];
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            const int j = word.entries[q];
            const bool meets = balls_meet(w, ball, others[q]) & (j != i);
            bits |= (unsigned)meets << (bit + q);
            if (meets && fetches == FETCH_DRIFTS) fetch_ahead(&w->drifts[j]);
            if (meets && fetches == FETCH_FLIGHTS)
                fetch_ahead(&w->first[j]), fetch_ahead(&w->first[j].id), fetch_ahead(&w->path[j]);
        }
    }
    return bits;
}

/* Whether d + s u comes within the two drifts' radii for s from `least` to 1. It errs only toward true. */
CAROM_INLINE bool passes_within(vec3 d, vec3 u, real least, carom_motion a, carom_motion b) {
    const real nearest = real_max(least, real_min(1, -vec3_dot(d, u) * real_inverse(vec3_dot(u, u) + REAL_TINY))),
               reach = radius_of_tag(a.fine) + radius_of_tag(b.fine);
    const vec3 gap = vec3_add_scaled(d, u, nearest);
    return !(vec3_dot(gap, gap) >= reach * reach);
}

/* Whether two first flights may touch in the window. */
CAROM_INLINE bool drifts_meet(const carom_window *w, int i, int j) {
    const carom_motion a = w->drifts[i], b = w->drifts[j];
    return passes_within(site_separation(w->to_length, w->balls[i], w->balls[j], true),
                         vec3_add_scaled(motion_velocity(a), motion_velocity(b), -1), -1, a, b);
}

/* Makes a particle active unless single precision shows that its first flight meets no other. */
CAROM_INLINE void particle_screen(const carom_window *w, int i) {
    const int length = w->rows.lengths[i];
    unsigned likely = 0;
    for (unsigned bits = batch_candidates(w, team_of_one(), i, 0, length, w->balls[i], FETCH_DRIFTS); bits;
         bits &= bits - 1)
        likely |= (unsigned)drifts_meet(w, i, *window_word(w, i, lowest_bit(bits))) << lowest_bit(bits);
    if (likely == 0 && length <= 32) return;
    w->cues[i] = (int)likely;
    w->active[crew_take_ticket(&w->state->screened)] = i;
}

/* After a screened trace, drops from a batch those that have no event and that the particle's new flight misses. */
CAROM_INLINE unsigned rebound_screen(const carom_window *w, const window_view *view, int i, int first, unsigned bits) {
    const carom_flight f = *path_flight(w, i, w->next[i], 1);
    if (f.t >= view->end) return 0;
    const carom_site start = site_of_point(&w->rules.torus, f.x);
    const vec3 way = vec3_of_dvec(dvec_scale(f.v, (view->end - f.t) / w->unit));
    const double per_half = 1 / (view->middle - view->start);
    const real before = (real)((f.t - view->middle) * per_half), after = (real)((view->end - f.t) * per_half);
    const carom_motion own = w->drifts[i];
    for (unsigned left = bits; left; left &= left - 1) {
        const int j = *window_word(w, i, first + lowest_bit(left));
        const carom_motion other = w->drifts[j];
        const vec3 drift = motion_velocity(other), d = site_separation(w->to_length, start, w->balls[j], true);
        const bool is_kept = (w->next[j] != 0) | passes_within(vec3_add_scaled(d, drift, -before),
                                                               vec3_add_scaled(way, drift, -after), 0, own, other);
        bits &= ~((unsigned)!is_kept << lowest_bit(left));
    }
    return bits;
}
