/* forces/pair/pair_sum_gpu.cuh: the sum of the pair forces over one particle's row, in one pass for all potentials. */
#pragma once

#include "forces/pair/pairs.h"
#include "forces/team.cuh"

/* The sums that are compiled. Those named for LJ are of one layer of it, with no force shift, in a box with no tilt but
 * that of shear. */
typedef enum { ONE_LJ, LJ_BY_TYPE, ANY_ALIKE, ANY_BY_TYPE, CHARGED_LJ, CHARGED_ANY, NO_PAIRS } gpu_pairs;

static inline gpu_pairs neutral_pairs_of(const carom_pairs *pairs) {
    if (pairs->is_plain_lj) return pairs->are_alike ? ONE_LJ : LJ_BY_TYPE;
    return pairs->are_alike ? ANY_ALIKE : ANY_BY_TYPE;
}

static inline gpu_pairs gpu_pairs_of(const carom_pairs *pairs) {
    return !pairs_are_charged(pairs) ? neutral_pairs_of(pairs) : pairs->is_plain_lj ? CHARGED_LJ : CHARGED_ANY;
}

template <measure_set MEASURED> CAROM_INLINE void add_pair(carom_force_sum *sum, vec3 d, pair_result pair) {
    if (MEASURED == FORCE_ALONE) {
        sum->force = vec3_add_scaled(sum->force, d, pair.force_over_r);
        return;
    }
    const vec3 f = vec3_scale(d, pair.force_over_r);
    sum->force = vec3_add_scaled(sum->force, f, 1);
    sum->virial[0] += d.x * f.x;
    sum->virial[1] += d.y * f.y;
    sum->virial[2] += d.z * f.z;
    if (MEASURED != ALL_MEASURES) return;
    sum->energy += pair.energy;
    sum->virial[3] += d.x * f.y;
    sum->virial[4] += d.x * f.z;
    sum->virial[5] += d.y * f.z;
}

template <bool CHARGED>
CAROM_INLINE const carom_pos_type *sites_of(const carom_pairs *pairs, const carom_force_args *now) {
    return CHARGED ? pairs->coulomb.sites : now->particles.pos;
}

template <bool CHARGED> CAROM_INLINE coord type_of(const carom_pairs *pairs, carom_pos_type site) {
    return CHARGED ? site.tag & pairs->coulomb.type_mask : site.tag;
}

CAROM_INLINE pair_result with_coulomb(pair_result pair, const carom_pairs *pairs, real strength, carom_pos_type other,
                                      real r2, bool is_pair) {
    const pair_result more =
        coulomb_evaluate(&pairs->coulomb, strength * site_charge(&pairs->coulomb, other.tag), r2, is_pair);
    return {pair.force_over_r + more.force_over_r, pair.energy + more.energy};
}

template <bool BY_TYPE, bool CHARGED, bool SHEARED, measure_set MEASURED>
CAROM_INLINE void add_lj(carom_force_sum *sum, const carom_pairs *pairs, const carom_rows *rows,
                         const carom_force_args *now, team t) {
    const carom_pos_type *sites = sites_of<CHARGED>(pairs, now), me = pos_load(sites + t.i);
    const unsigned first_term = (unsigned)type_of<CHARGED>(pairs, me) * pairs->lj.types;
    const real strength = site_strength(&pairs->coulomb, me.tag);
    team_visit_row<false, true>(rows, sites, t, [&](const row_quartet &word) {
        carom_lj terms[LIST_WORD_GPU];
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++)
            terms[q] = BY_TYPE ? pairs->lj.lj_terms[first_term + (unsigned)type_of<CHARGED>(pairs, word.others[q])]
                               : pairs->lj.only;
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            vec3 d = pos_separation(now->to_length, me, word.others[q], false);
            if (SHEARED) d.x += now->to_length.xy * coord_difference(me.y, word.others[q].y);
            const real r2 = vec3_dot(d, d);
            const bool is_pair = word.entries[q] != t.i;
            const pair_result pair = lj_evaluate(terms[q], r2, is_pair, false);
            add_pair<MEASURED>(sum, d,
                               CHARGED ? with_coulomb(pair, pairs, strength, word.others[q], r2, is_pair) : pair);
        }
    });
}

/* A term in memory is read in whole words of sixteen bytes, of which the compiler drops those that go unused. */
template <bool BY_TYPE>
CAROM_INLINE carom_pair_term term_between(const carom_pairs *pairs, int layer, coord type, coord other) {
    if (!BY_TYPE) return pairs->of_first_type[layer];
    const int4 *from =
        (const int4 *)pairs->terms +
        (size_t)((layer * pairs->lj.types + type) * pairs->lj.types + other) * (sizeof(carom_pair_term) / sizeof(int4));
    int4 words[sizeof(carom_pair_term) / sizeof(int4)];
#pragma unroll
    for (size_t k = 0; k < COUNT_OF(words); k++) words[k] = from[k];
    carom_pair_term term;
    memcpy(&term, words, sizeof term);
    return term;
}

template <bool BY_TYPE>
CAROM_INLINE bool term_acts(const carom_pair_term *term, const carom_rows *rows, int i, int entry) {
    return (entry != i) & !(BY_TYPE && entry & ~rows->index_mask & term->excluded);
}

/* All but DPD. A layer takes four pairs at once, so that they share the choice of its potential. */
template <bool BY_TYPE, bool CHARGED, measure_set MEASURED>
CAROM_INLINE void add_layers(carom_force_sum *sum, const carom_pairs *pairs, const carom_rows *rows,
                             const carom_force_args *now, team t) {
    const carom_pos_type *sites = sites_of<CHARGED>(pairs, now), me = pos_load(sites + t.i);
    const real strength = site_strength(&pairs->coulomb, me.tag);
    team_visit_row<BY_TYPE, true>(rows, sites, t, [&](const row_quartet &word) {
        vec3 d[LIST_WORD_GPU];
        real r2[LIST_WORD_GPU];
        pair_result totals[LIST_WORD_GPU] = {};
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++) {
            d[q] = force_args_separation(now, me, word.others[q]);
            r2[q] = vec3_dot(d[q], d[q]);
            const bool acts = (word.entries[q] != t.i) & !(word.entries[q] & pairs->coulomb.excluded);
            if (CHARGED) totals[q] = with_coulomb(totals[q], pairs, strength, word.others[q], r2[q], acts);
        }
        const auto add_layer = [&](int layer, carom_potential potential) {
#pragma unroll
            for (int q = 0; q < LIST_WORD_GPU; q++) {
                const carom_pair_term term = term_between<BY_TYPE>(pairs, layer, type_of<CHARGED>(pairs, me),
                                                                   type_of<CHARGED>(pairs, word.others[q]));
                const bool acts = term_acts<BY_TYPE>(&term, rows, t.i, word.entries[q]);
                const pair_result pair =
                    term_evaluate(potential, &term, pairs->knots, r2[q], acts, MEASURED == ALL_MEASURES);
                totals[q].force_over_r += pair.force_over_r;
                totals[q].energy += pair.energy;
            }
        };
#define ADD_LAYER(NAME, name) \
    else if (CAROM_##NAME != CAROM_DPD && pairs->potential[layer] == CAROM_##NAME) add_layer(layer, CAROM_##NAME);
#pragma unroll 1
        for (int layer = 0; layer < pairs->lj.layers; layer++) {
            if (pairs->potential[layer] == CAROM_LJ) add_layer(layer, CAROM_LJ);
            CAROM_RADIAL_POTENTIALS(ADD_LAYER)
        }
#undef ADD_LAYER
#pragma unroll
        for (int q = 0; q < LIST_WORD_GPU; q++) add_pair<MEASURED>(sum, d[q], totals[q]);
    });
}

/* Its random numbers cost too much to be drawn for pairs that are out of range. */
template <bool BY_TYPE, measure_set MEASURED>
CAROM_INLINE void add_dpd(carom_force_sum *sum, const carom_pairs *pairs, int layer, const carom_rows *rows,
                          const carom_force_args *now, team t) {
    const carom_particles *p = &now->particles;
    const carom_pos_type me = pos_load(p->pos + t.i);
    const vec3 velocity = vel4_xyz(p->vel[t.i]);
    const uint32_t id = p->id[t.i];
    const auto is_near = [&](int entry) {
        const carom_pos_type other = pos_load(p->pos + (entry & rows->index_mask));
        const carom_pair_term term = term_between<BY_TYPE>(pairs, layer, me.tag, other.tag);
        const vec3 d = force_args_separation(now, me, other);
        return (vec3_dot(d, d) < term.cutoff2) & term_acts<BY_TYPE>(&term, rows, t.i, entry);
    };
    team_visit_chosen(rows, t, is_near, [&](size_t index) {
        const int j = __ldg(rows->entries + index) & rows->index_mask;
        const carom_pos_type other = pos_load(p->pos + j);
        const carom_pair_term term = term_between<BY_TYPE>(pairs, layer, me.tag, other.tag);
        const vec3 d = force_args_separation(now, me, other);
        const real r2 = vec3_dot(d, d),
                   parting = vec3_dot(d, force_args_relative_velocity(now, velocity, vel4_xyz(p->vel[j]), d));
        pair_result pair = term_evaluate(CAROM_DPD, &term, pairs->knots, r2, true, MEASURED == ALL_MEASURES);
        const dpd_result bath = dpd_thermostat(&term, r2, parting, dpd_word(pairs, now->step, id, p->id[j]));
        pair.force_over_r += bath.friction;
        sum->force = vec3_add_scaled(sum->force, d, bath.noise);
        add_pair<MEASURED>(sum, d, pair);
    });
}

/* The whole warp must call it. */
template <gpu_pairs PAIRS, measure_set MEASURED, bool MAY_HAVE_FRICTION, bool MAY_BE_SHEARED>
CAROM_INLINE carom_force_sum pair_sum_gpu(const carom_pairs *pairs, const carom_rows *rows, const carom_force_args *now,
                                          team t) {
    carom_force_sum sum = {};
    if (PAIRS == NO_PAIRS) return sum;
    constexpr bool CHARGED = PAIRS == CHARGED_LJ || PAIRS == CHARGED_ANY;
    constexpr bool BY_TYPE = PAIRS != ONE_LJ && PAIRS != ANY_ALIKE;
    if (PAIRS == ONE_LJ || PAIRS == LJ_BY_TYPE || PAIRS == CHARGED_LJ) {
        if (MAY_BE_SHEARED && now->to_length.xy != 0)
            add_lj<BY_TYPE, CHARGED, true, MEASURED>(&sum, pairs, rows, now, t);
        else
            add_lj<BY_TYPE, CHARGED, false, MEASURED>(&sum, pairs, rows, now, t);
    } else {
        if (CHARGED || pairs->lj.layers > pairs->has_friction)
            add_layers<BY_TYPE, CHARGED, MEASURED>(&sum, pairs, rows, now, t);
        for (int layer = 0; MAY_HAVE_FRICTION && layer < pairs->lj.layers; layer++)
            if (pairs->potential[layer] == CAROM_DPD) add_dpd<BY_TYPE, MEASURED>(&sum, pairs, layer, rows, now, t);
    }
    team_total<MEASURED, false>(&sum, t);
    return sum;
}
