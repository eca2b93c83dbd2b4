/* collisions/parallel/candidates.h: which neighbours a particle may meet in a window, judged in single precision. */
#pragma once

#include "collisions/parallel/paths.h"

/* A thread alone reads a row by words, and a team shares it out by entries. */
CAROM_INLINE int team_grain(team_place team) { return team.size > 1 ? 1 : LIST_WORD_GPU; }

/* A member's share of a row comes in batches of 32 entries: this is entry `bit` of the batch that begins at `first`. */
CAROM_INLINE int batch_entry(team_place team, int first, int bit) {
    const int within = bit & (team_grain(team) - 1);
    return first + (bit - within) * team.size + within;
}

typedef struct CAROM_ALIGNED {
    int entries[LIST_WORD_GPU];
} row_word;

/* Whether a pair whose distance stays between these is within a well all the while, and meets nothing. */
CAROM_INLINE bool stays_in_well(const carom_window *w, real nearest, real farthest) {
    return w->rules.well_range != 0 && (nearest > w->well_core) & (farthest < w->well_edge);
}

CAROM_INLINE bool balls_meet(const carom_window *w, carom_pos_type a, carom_pos_type b) {
    const vec3 d = pos_separation(w->to_length, a, b, true);
    const real reach = ball_radius(a) + ball_radius(b);
    const real distance = real_rough_sqrt(vec3_dot(d, d)), play = reach - w->well_edge;
    return (vec3_dot(d, d) < reach * reach) & !stays_in_well(w, distance - play, distance + play);
}

typedef enum { FETCH_NOTHING, FETCH_DRIFTS, FETCH_FLIGHTS } fetching;

/* A bit for each neighbour in a batch whose ball meets the given one. */
CAROM_INLINE unsigned batch_candidates(const carom_window *w, const carom_rows *rows, team_place team, int i, int first,
                                       int length, carom_pos_type ball, fetching fetches) {
    unsigned bits = 0;
    const bool by_words = team_grain(team) > 1;
    for (int bit = LIST_WORD_GPU; bit < 32 && batch_entry(team, first, bit) < length; bit += LIST_WORD_GPU)
        fetch_ahead(row_entry(rows, i, batch_entry(team, first, bit)));
    for (int bit = 0; bit < 32 && batch_entry(team, first, bit) < length; bit += LIST_WORD_GPU) {
        row_word word;
        if (by_words)
            word = *(const row_word *)row_entry(rows, i, batch_entry(team, first, bit));
        else
            for (int q = 0; q < LIST_WORD_GPU; q++) {
                const int k = batch_entry(team, first, bit + q);
                word.entries[q] = k < length ? *row_entry(rows, i, k) : i;
            }
        carom_pos_type others[LIST_WORD_GPU];
        for (int q = 0; q < LIST_WORD_GPU; q++) others[q] = w->balls[word.entries[q]];
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            const int j = word.entries[q];
            const bool meets = balls_meet(w, ball, others[q]) & (j != i);
            bits |= (unsigned)meets << (bit + q);
            if (meets && fetches == FETCH_DRIFTS) fetch_ahead(&w->drifts[j]);
            if (meets && fetches == FETCH_FLIGHTS) {
                fetch_ahead(&w->first[j]);
                fetch_ahead(&w->first[j].id);
                fetch_ahead(&w->path[j]);
            }
        }
    }
    return bits;
}
