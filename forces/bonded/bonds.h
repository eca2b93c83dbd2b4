/* forces/bonded/bonds.h: the forces within groups of particles, such as bonds and angles. Each particle lists its own
 * groups by the ids of the other members, and works out each of them whole, so that no sum needs an atomic. */
#pragma once

#include "core/particles/topology.h"
#include "forces/force_sum.h"

/* A row is a kind of group on which forces act in the last pass. It has a carom_name_link, a carom_name_term, a
 * name_term_of and an add_name_link here, and its keys in integrators/keys/bonds.c. The kinds with four members are in
 * forces/bonded/torsions.h. */
#define CAROM_BONDED_KINDS(X) X(BONDS, bond) X(ANGLES, angle)

enum { BOND_HARMONIC, BOND_FENE };
enum { ANGLE_HARMONIC, ANGLE_COSINE };
enum { HIGHEST_MULTIPLICITY = 8, TORSION_HARMONIC };   /* a periodic potential's place is its multiplicity */
enum { MAX_BONDED_POTENTIALS = TORSION_HARMONIC + 1 }; /* of a kind */

/* As the scene gives it. */
typedef struct {
    double k, r0, r_max, theta0, chi0, phase;
} carom_bonded_potential;

/* For one type of group. A potential that it lacks is all 0. */
typedef struct {
    carom_bonded_potential of[MAX_BONDED_POTENTIALS];
    int form; /* of its formula, or 0: see forces/formulas.h */
} carom_bonded_def;

typedef struct {
    const carom_topology *topology;            /* NULL if there is none */
    const carom_bonded_def *defs[GROUP_KINDS]; /* by type; NULL if no force acts on that kind */
} carom_bond_set;

static inline size_t bond_set_types(const carom_bond_set *set, int kind) {
    return set->topology && set->defs[kind] ? set->topology->of[kind].types.count : 0;
}

typedef struct CAROM_ALIGNED {
    real harmonic_k, r0, fene_k, inverse_r_max2;
} carom_bond_term;

typedef struct {
    real harmonic_k, theta0, cosine_k;
} carom_angle_term;

static inline carom_bond_term bond_term_of(const carom_bonded_potential *of, carom_units u) {
    const double per_stiffness = u.length * u.length / u.energy;
    const carom_bond_term term = {.harmonic_k = (real)(of[BOND_HARMONIC].k * per_stiffness),
                                  .r0 = (real)(of[BOND_HARMONIC].r0 / u.length),
                                  .fene_k = (real)(of[BOND_FENE].k * per_stiffness),
                                  .inverse_r_max2 =
                                      of[BOND_FENE].k > 0 ? (real)pow(u.length / of[BOND_FENE].r_max, 2) : 0};
    return term;
}

static inline carom_angle_term angle_term_of(const carom_bonded_potential *of, carom_units u) {
    const carom_angle_term term = {.harmonic_k = (real)(of[ANGLE_HARMONIC].k / u.energy),
                                   .theta0 = (real)(of[ANGLE_HARMONIC].theta0 * CAROM_PI / 180),
                                   .cosine_k = (real)(of[ANGLE_COSINE].k / u.energy)};
    return term;
}

/* A link is a group as one member sees it, read from the end that is nearer to that member: the ids of the others, then
 * the type. The upper half of its last word counts the members that come before its own. */
enum { LINK_RANK_SHIFT = 16 };
static inline int link_words(int kind) { return members_of(kind) > 2 ? 4 : 2; }

typedef struct __attribute__((aligned(8))) {
    uint32_t partner, type;
} carom_bond_link;

typedef struct CAROM_ALIGNED {
    uint32_t first, second, type, is_vertex;
} carom_angle_link;

/* A bond joins nearest images. It may come no closer than this to half the box, which no sound step could leap. */
#define BOND_MARGIN (COORD_QUARTER / 8)

#define BONDED_MEMBERS(KIND, name)                                       \
    const uint32_t *name##_starts; /* by id; NULL where no force acts */ \
    const carom_##name##_link *name##_links;                             \
    const carom_##name##_term *name##_terms;
typedef struct {
    int *places; /* the index of each id */
    CAROM_BONDED_KINDS(BONDED_MEMBERS)
    coord margin[3]; /* BOND_MARGIN along a periodic axis, and else 0 */
} carom_bonds;

#define OR_HAS_STARTS(KIND, name) || b->name##_starts
static inline bool bonds_act(const carom_bonds *b) { return false CAROM_BONDED_KINDS(OR_HAS_STARTS); }

CAROM_INLINE bool is_near_half_turn(coord difference, coord margin) {
    return (coord)(difference + 2 * COORD_QUARTER + margin) < 2 * margin;
}

CAROM_INLINE bool bond_spans_half_box(const carom_bonds *b, carom_pos_type me, carom_pos_type other) {
    const bool x = is_near_half_turn(me.x - other.x, b->margin[0]);
    const bool y = is_near_half_turn(me.y - other.y, b->margin[1]);
    const bool z = is_near_half_turn(me.z - other.z, b->margin[2]);
    return x | y | z;
}

/* From the partner. A bond that `acts` must not come to join another image. */
CAROM_INLINE vec3 bond_separation(const carom_bonds *b, carom_bond_link link, uint32_t id, bool acts,
                                  const carom_force_target *on) {
    const carom_force_args *now = on->now;
    const carom_pos_type partner = pos_load(now->particles.pos + b->places[link.partner]);
    if (bond_spans_half_box(b, on->pos, partner) && acts)
        clock_fault(now->clock, now->step, FAULT_ESCAPE, id, link.partner);
    return force_args_separation(now, on->pos, partner);
}

/* No cap may touch the FENE force, or the bond could break. */
CAROM_INLINE void add_bond_link(const carom_bonds *b, carom_bond_link link, uint32_t id, carom_force_target *on) {
    const carom_force_args *now = on->now;
    carom_force_sum *net = on->net;
    const carom_bond_term term = b->bond_terms[link.type];
    const vec3 d = bond_separation(b, link, id, term.harmonic_k != 0 || term.fene_k != 0, on);
    const real r2 = vec3_dot(d, d), slack = 1 - r2 * term.inverse_r_max2;
    if (!(slack > 0)) {
        clock_fault(now->clock, now->step, FAULT_BOND, id, link.partner);
        return;
    }
    const real inverse_r = real_inverse_sqrt(real_max(r2, REAL_TINY)), stretch = r2 * inverse_r - term.r0;
    const real harmonic = -term.harmonic_k * stretch, fene = -term.fene_k * real_inverse(slack);
    const vec3 along = vec3_scale(d, inverse_r);
    net->force = vec3_add_scaled(net->force, along, harmonic);
    on->held = vec3_add_scaled(on->held, d, fene);
    if (!on->measures) return;
    net->energy += term.harmonic_k * stretch * stretch / 2;
    if (term.fene_k > 0)
        net->energy -= term.fene_k / (2 * term.inverse_r_max2) * REAL_FUNCTION(log1p)(-r2 * term.inverse_r_max2);
    force_sum_add_virial(net, d, vec3_add_scaled(vec3_scale(along, harmonic), d, fene));
}

typedef struct {
    vec3 on_first, on_second;
    real energy;
} angle_result;

/* From the vertex to the ends. */
typedef struct {
    vec3 a, b;
} angle_arms;

/* `pull` is -U'(theta) over the length of a x b. */
CAROM_INLINE angle_result angle_forces(vec3 a, vec3 b, real pull, real energy) {
    const vec3 normal = vec3_cross(a, b);
    const real a2 = real_max(vec3_dot(a, a), REAL_TINY), b2 = real_max(vec3_dot(b, b), REAL_TINY);
    const angle_result result = {.on_first = vec3_scale(vec3_cross(a, normal), pull / a2),
                                 .on_second = vec3_scale(vec3_cross(normal, b), pull / b2),
                                 .energy = energy};
    return result;
}

/* Taking the angle from its sine too keeps it accurate when straight. */
CAROM_INLINE angle_result angle_evaluate(carom_angle_term term, vec3 a, vec3 b) {
    const vec3 normal = vec3_cross(a, b);
    const real a2 = real_max(vec3_dot(a, a), REAL_TINY), b2 = real_max(vec3_dot(b, b), REAL_TINY), dot = vec3_dot(a, b);
    const real per_lengths = real_inverse_sqrt(a2) * real_inverse_sqrt(b2);
    real pull = term.cosine_k * per_lengths, energy = term.cosine_k * (1 + dot * per_lengths);
    if (term.harmonic_k != 0) {
        const real area = real_sqrt(vec3_dot(normal, normal)), bend = REAL_FUNCTION(atan2)(area, dot) - term.theta0;
        pull -= area > 0 ? term.harmonic_k * bend / area : 0;
        energy += term.harmonic_k * bend * bend / 2;
    }
    return angle_forces(a, b, pull, energy);
}

CAROM_INLINE angle_arms angle_arms_of(const carom_bonds *b, carom_angle_link link, uint32_t id, bool acts,
                                      const carom_force_target *on) {
    const carom_force_args *now = on->now;
    const carom_pos_type me = on->pos;
    const carom_pos_type first = pos_load(now->particles.pos + b->places[link.first]);
    const carom_pos_type second = pos_load(now->particles.pos + b->places[link.second]);
    if (bond_spans_half_box(b, me, first) && acts) clock_fault(now->clock, now->step, FAULT_ESCAPE, id, link.first);
    const vec3 to_me = force_args_separation(now, me, first);
    const angle_arms arms = {.a = link.is_vertex ? vec3_scale(to_me, -1) : to_me,
                             .b = force_args_separation(now, second, link.is_vertex ? me : first)};
    return arms;
}

CAROM_INLINE void add_angle_result(carom_angle_link link, angle_arms arms, angle_result angle, carom_force_target *on) {
    carom_force_sum *net = on->net;
    if (!link.is_vertex) {
        net->force = vec3_add_scaled(net->force, angle.on_first, 1);
        return;
    }
    net->force = vec3_add_scaled(net->force, vec3_add_scaled(angle.on_first, angle.on_second, 1), -1);
    if (!on->measures) return;
    net->energy += 2 * angle.energy;
    force_sum_add_virial(net, vec3_scale(arms.a, 2), angle.on_first);
    force_sum_add_virial(net, vec3_scale(arms.b, 2), angle.on_second);
}

CAROM_INLINE void add_angle_link(const carom_bonds *b, carom_angle_link link, uint32_t id, carom_force_target *on) {
    const carom_angle_term term = b->angle_terms[link.type];
    const angle_arms arms = angle_arms_of(b, link, id, term.harmonic_k != 0 || term.cosine_k != 0, on);
    add_angle_result(link, arms, angle_evaluate(term, arms.a, arms.b), on);
}

CAROM_INLINE void add_bonds(const carom_bonds *b, carom_force_target *on) {
#define ADD_LINKS(KIND, name)                                                                 \
    if (b->name##_starts) {                                                                   \
        const uint32_t id = on->now->particles.id[on->i];                                     \
        for (uint32_t k = b->name##_starts[id], end = b->name##_starts[id + 1]; k < end; k++) \
            add_##name##_link(b, b->name##_links[k], id, on);                                 \
    }
    CAROM_BONDED_KINDS(ADD_LINKS)
}
