/* forces/bonded/special_pairs.h: what is left to do for pairs that the neighbour list leaves out. The 1-4 pairs get
 * their share of the pair forces; and the long-range Coulomb sum, which cannot exclude, has its part taken back. */
#pragma once

#include "core/particles/topology.h"
#include "forces/pair/pairs.h"
#include "neighbour/rows.h"

typedef struct {
    bool acts;
} carom_special_pair_set;

/* Above a partner's id, a bit for each kind of path that joins the two. */
enum { RELATION_SHIFT = 29 };

typedef struct {
    const uint32_t *starts, *partners; /* the first by id; NULL if there are none */
    const int *places;
    const carom_pair_term *terms;
    const real *scales; /* of those, for 1-4 pairs; NULL if all are 0 */
    int layers, types;
    carom_potential potential[CAROM_POTENTIALS];
    carom_knots knots;
    carom_coulomb_term coulomb;
    int coulomb_relations; /* those that it excludes or scales */
    real coulomb_scale;
} carom_special_pairs;

static inline bool special_pairs_act(const carom_special_pairs *s) { return s->starts; }

CAROM_INLINE pair_result scaled_pair_forces(const carom_special_pairs *s, coord type, coord other, real r2) {
    pair_result total = {0, 0};
    for (int layer = 0; layer < s->layers; layer++) {
        const size_t at = ((size_t)layer * (size_t)s->types + type) * (size_t)s->types + other;
        if (s->scales[at] == 0) continue;
        const pair_result pair = term_evaluate(s->potential[layer], &s->terms[at], s->knots, r2, true, true);
        total.force_over_r += s->scales[at] * pair.force_over_r;
        total.energy += s->scales[at] * pair.energy;
    }
    return total;
}

CAROM_INLINE void sum_special_pairs(const carom_special_pairs *s, carom_force_target *on) {
    const carom_particles *p = &on->now->particles;
    const uint32_t id = p->id[on->i];
    for (uint32_t k = s->starts[id], end = s->starts[id + 1]; k < end; k++) {
        const int j = s->places[s->partners[k] & ENTRY_INDEX], relations = (int)(s->partners[k] >> RELATION_SHIFT);
        const bool is_1_4 = relations == 1 << DIHEDRALS;
        const carom_pos_type other = pos_load(p->pos + j);
        const vec3 d = force_args_separation(on->now, on->pos, other);
        const real r2 = vec3_dot(d, d);
        pair_result pair = {0, 0};
        if (is_1_4 && s->scales) pair = scaled_pair_forces(s, on->pos.tag, other.tag, r2);
        if (relations & s->coulomb_relations) {
            const real product =
                s->coulomb.strength * coulomb_charge(&s->coulomb, p, on->i) * coulomb_charge(&s->coulomb, p, j);
            const pair_result rest = coulomb_less_long_range(&s->coulomb, r2, is_1_4 ? s->coulomb_scale : 0);
            pair.force_over_r += product * rest.force_over_r;
            pair.energy += product * rest.energy;
        }
        const vec3 force = vec3_scale(d, pair.force_over_r);
        on->net->force = vec3_add_scaled(on->net->force, force, 1);
        if (!on->measures) continue;
        on->net->energy += pair.energy;
        force_sum_add_virial(on->net, d, force);
    }
}
