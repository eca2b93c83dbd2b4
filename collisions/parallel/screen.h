/* collisions/parallel/screen.h: what spares the sweeps most of their work, where particles are many. */
#pragma once

#include "collisions/parallel/candidates.h"

/* A list must last many windows, so in any one only a few of its entries are near enough to matter. */
CAROM_INLINE void gather_near(const carom_window *w, const window_view *view, int i) {
    carom_pos_type ball = w->balls[i];
    ball.tag = tag_of_radius(ball_radius(ball) + (real)(2 * view->margin / w->unit));
    const int listed = w->listed_rows.lengths[i];
    int written = 0, length = 0;
    for (int batch = 0; batch < listed; batch += 32) {
        unsigned bits = batch_candidates(w, &w->listed_rows, team_of_one(), i, batch, listed, ball, FETCH_NOTHING);
        for (length = written + count_bits(bits); bits; written += LIST_WORD_GPU) {
            row_word word;
            for (int q = 0; q < LIST_WORD_GPU; q++, bits &= bits - 1)
                word.entries[q] = bits ? *row_entry(&w->listed_rows, i, batch + lowest_bit(bits)) : i;
            *(row_word *)row_entry(&w->rows, i, written) = word;
        }
    }
    w->rows.lengths[i] = length;
}

/* Whether two first flights come within touch in the window. It errs only toward true. */
CAROM_INLINE bool drifts_meet(const carom_window *w, int i, int j) {
    const carom_vel4 a = w->drifts[i], b = w->drifts[j];
    const vec3 d = pos_separation(w->to_length, w->balls[i], w->balls[j], true);
    const vec3 u = vec3_add_scaled(vel4_xyz(a), vel4_xyz(b), -1);
    const real nearest = real_max(-1, real_min(1, -vec3_dot(d, u) * real_inverse(vec3_dot(u, u) + REAL_TINY)));
    const real reach = real_abs(radius_of_tag(a.fine)) + real_abs(radius_of_tag(b.fine));
    const vec3 gap = vec3_add_scaled(d, u, nearest);
    const real farthest2 = vec3_dot(d, d) + 2 * real_abs(vec3_dot(d, u)) + vec3_dot(u, u), play = reach - w->well_edge;
    return (vec3_dot(gap, gap) < reach * reach) &
           !stays_in_well(w, real_rough_sqrt(vec3_dot(gap, gap)) - play, real_rough_sqrt(farthest2) + play);
}

/* Makes a particle active unless single precision shows that its first flight meets no other, and it has no event of
 * its own. */
CAROM_INLINE void particle_screen(const carom_window *w, int i) {
    const int length = w->rows.lengths[i];
    unsigned likely = 0;
    for (unsigned bits = batch_candidates(w, &w->rows, team_of_one(), i, 0, length, w->balls[i], FETCH_DRIFTS); bits;
         bits &= bits - 1)
        likely |= (unsigned)drifts_meet(w, i, *row_entry(&w->rows, i, lowest_bit(bits))) << lowest_bit(bits);
    if (likely == 0 && length <= 32 && !(w->rules.is_general && radius_of_tag(w->drifts[i].fine) < 0)) return;
    w->setpoints[i] = (int)likely;
    w->active[threads_take_ticket(&w->state->screened)] = i;
}
