/* forces/pair/mixed_sum_cpu.h: the sum over one particle's row, for any pair potentials.
 * These cost far more than a distance does, so the neighbours within the cutoff are first packed together. */
#pragma once

#include "forces/pair/pair_sum_cpu.h"

enum { NEAR_BATCH = 64 };

typedef struct {
    const carom_pairs *pairs;
    const carom_force_args *now;
    const carom_pair_term *terms; /* by the other's type */
    int i;
} mixed_row;

CAROM_INLINE void add_thermostat(lane_sums *sums, const mixed_row *row, const carom_pair_term *terms, const vec3 *d,
                                 const int *word, bool measures) {
    const carom_particles *p = &row->now->particles;
    const vec3 velocity = vel4_xyz(p->vel[row->i]);
    for (int lane = 0; lane < LANES && word[lane] != row->i; lane++) {
        const int j = word[lane];
        const real parting =
            vec3_dot(d[lane], force_args_relative_velocity(row->now, velocity, vel4_xyz(p->vel[j]), d[lane]));
        const dpd_result bath = dpd_thermostat(&terms[lane], vec3_dot(d[lane], d[lane]), parting,
                                               dpd_word(row->pairs, row->now->step, p->id[row->i], p->id[j]));
        add_lane(sums, lane, d[lane],
                 (pair_result){.force_over_r = bath.friction + (measures ? 0 : bath.noise), .energy = 0}, measures);
        if (measures) add_lane(sums, lane, d[lane], (pair_result){.force_over_r = bath.noise, .energy = 0}, false);
    }
}

typedef struct {
    real a[LANES], b[LANES], c[LANES], cutoff2[LANES], force_shift[LANES], energy_shift[LANES], inverse_cutoff[LANES];
    int bits[LANES], first_knot[LANES], last_knot[LANES], knot_of_key[LANES];
} potential_lanes;

#define IS_AS_IN_TERM(member) IS_IN_PLACE(potential_lanes, carom_pair_term, member)
static_assert(IS_AS_IN_TERM(a) && IS_AS_IN_TERM(b) && IS_AS_IN_TERM(c) && IS_AS_IN_TERM(cutoff2) &&
                  IS_AS_IN_TERM(force_shift) && IS_AS_IN_TERM(energy_shift) && IS_AS_IN_TERM(inverse_cutoff),
              "the reals of potential_lanes must follow carom_pair_term");

CAROM_INLINE void gather_terms(potential_lanes *lanes, const carom_pair_term *terms, const pos_lanes *others) {
    lanes_gather_by_type(lanes, offsetof(potential_lanes, bits) / sizeof lanes->a, terms, sizeof *terms, others);
    for (int lane = 0; lane < LANES; lane++) {
        const carom_pair_term *term = &terms[others->tag[lane]];
        lanes->bits[lane] = term->bits;
        lanes->knot_of_key[lane] = term->knot_of_key;
        lanes->first_knot[lane] = term->first_knot;
        lanes->last_knot[lane] = term->last_knot;
    }
}

CAROM_INLINE carom_pair_term lanes_term(const potential_lanes *t, int lane) {
    return (carom_pair_term){.a = t->a[lane],
                             .b = t->b[lane],
                             .c = t->c[lane],
                             .cutoff2 = t->cutoff2[lane],
                             .force_shift = t->force_shift[lane],
                             .energy_shift = t->energy_shift[lane],
                             .inverse_cutoff = t->inverse_cutoff[lane],
                             .excluded = 0,
                             .bits = t->bits[lane],
                             .first_knot = t->first_knot[lane],
                             .last_knot = t->last_knot[lane],
                             .knot_of_key = t->knot_of_key[lane]};
}

/* `is_uniform` is one term for all, without exclusions, in a box without tilt. Pass it, `potential` and `measures` as
 * constants. */
CAROM_INLINE void add_near_word(lane_sums *sums, const mixed_row *row, const int *word, carom_potential potential,
                                bool is_uniform, bool measures) {
    const carom_pos_type *sites = row->now->particles.pos, me = sites[row->i];
    const carom_matrix to_length = row->now->to_length;
    const carom_knots knots = row->pairs->knots;
    const carom_pair_term only = *row->terms;
    const int i = row->i;
    pos_lanes others;
    lanes_gather(&others, sites, word);
    potential_lanes mixed;
    if (!is_uniform) gather_terms(&mixed, row->terms, &others);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const vec3 d = pos_separation(to_length, me, lanes_pos(&others, lane), !is_uniform);
        const carom_pair_term term = is_uniform ? only : lanes_term(&mixed, lane);
        add_lane(sums, lane, d, term_evaluate(potential, &term, knots, vec3_dot(d, d), word[lane] != i, measures),
                 measures);
    }
    if (potential != CAROM_DPD) return;
    carom_pair_term terms[LANES];
    vec3 d[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        terms[lane] = row->terms[others.tag[lane]];
        d[lane] = force_args_separation(row->now, me, lanes_pos(&others, lane));
    }
    add_thermostat(sums, row, terms, d, word, measures);
}

/* Appends those of a word on which the term acts, and returns how many. It may write all LANES places. */
CAROM_INLINE int pack_near(const mixed_row *row, const int *entries, int index_mask, bool is_uniform, int *near) {
    const carom_pos_type *sites = row->now->particles.pos, me = sites[row->i];
    const carom_matrix to_length = row->now->to_length;
    int word[LANES], keep[LANES];
    real cutoff2[LANES];
    pos_lanes others;
    for (int lane = 0; lane < LANES; lane++) word[lane] = entries[lane] & index_mask;
    lanes_gather(&others, sites, word);
    for (int lane = 0; lane < LANES; lane++) {
        const carom_pair_term *term = is_uniform ? row->terms : &row->terms[others.tag[lane]];
        cutoff2[lane] = !is_uniform && entries[lane] & ~index_mask & term->excluded ? 0 : term->cutoff2;
    }
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const vec3 d = pos_separation(to_length, me, lanes_pos(&others, lane), !is_uniform);
        keep[lane] = -((vec3_dot(d, d) < cutoff2[lane]) & (word[lane] != row->i));
    }
    return lanes_pack(near, word, keep);
}

CAROM_INLINE void add_layer(lane_sums *sums, const mixed_row *row, const carom_rows *rows, carom_potential potential,
                            bool is_uniform, bool measures) {
    const int length = rows->lengths[row->i], *entries = rows_of_cpu(rows, row->i);
    int near[NEAR_BATCH + 2 * LANES];
    for (int k = 0; k < length;) {
        int count = 0;
        for (; k < length && count < NEAR_BATCH; k += LANES)
            count += pack_near(row, entries + k, rows->index_mask, is_uniform, near + count);
        for (int lane = 0; lane < LANES; lane++) near[count + lane] = row->i;
        for (int at = 0; at < count; at += LANES) add_near_word(sums, row, near + at, potential, is_uniform, measures);
    }
}

CAROM_INLINE carom_force_sum mixed_sum_cpu(const carom_pairs *pairs, const carom_rows *rows,
                                           const carom_force_args *now, int i, bool is_tabulated, bool measures) {
    lane_sums sums = {0};
    mixed_row row = {.pairs = pairs, .now = now, .terms = pairs->of_first_type, .i = i};
    if (is_tabulated) add_layer(&sums, &row, rows, CAROM_FORMULA, true, measures);
    for (int layer = 0; layer < pairs->lj.layers && !is_tabulated; layer++) {
        row.terms = pairs_terms_of(pairs, layer, now->particles.pos[i].tag);
        const carom_matrix *m = &now->to_length;
        const bool is_uniform = pairs->lj.types == 1 && !row.terms->excluded && m->xy == 0 && m->xz == 0 && m->yz == 0;
#define ADD_LAYER(NAME, name)                                            \
    case CAROM_##NAME:                                                   \
        if (is_uniform)                                                  \
            add_layer(&sums, &row, rows, CAROM_##NAME, true, measures);  \
        else                                                             \
            add_layer(&sums, &row, rows, CAROM_##NAME, false, measures); \
        break;
        switch (pairs->potential[layer]) {
            ADD_LAYER(LJ, lj)
            CAROM_RADIAL_POTENTIALS(ADD_LAYER)
        case CAROM_WCA:
        case CAROM_TABLE: __builtin_unreachable(); /* no family */
        }
    }
    return lanes_load(&sums, measures);
}
