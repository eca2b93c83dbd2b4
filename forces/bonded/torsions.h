/* forces/bonded/torsions.h: dihedrals and impropers. Both depend on the angle phi between the planes of their first
 * three members and of their last three, which is pi for trans and has the sign of IUPAC. They have a pass of their
 * own, as they would cost the last one its registers. */
#pragma once

#include "forces/bonded/bonds.h"

enum { TORSION_KINDS = GROUP_KINDS - DIHEDRALS };

typedef struct {
    bool acts; /* the potentials are in the carom_bond_set */
} carom_torsion_set;

/* A Fourier series in phi, and a spring on its size. */
typedef struct {
    int highest;
    real harmonic_k, chi0;
    real cosine[HIGHEST_MULTIPLICITY + 1], sine[HIGHEST_MULTIPLICITY + 1];
} carom_torsion_term;

/* See LINK_RANK_SHIFT. */
typedef struct CAROM_ALIGNED {
    uint32_t others[3];
    uint16_t type, is_inner;
} carom_torsion_link;

typedef struct {
    carom_bonds bonds;                     /* for its places and margins */
    const uint32_t *starts[TORSION_KINDS]; /* by id; NULL where no built-in force acts */
    const carom_torsion_link *links[TORSION_KINDS];
    const carom_torsion_term *terms[TORSION_KINDS];
} carom_torsions;

static inline bool torsions_act(const carom_torsions *t) { return t->starts[0] || t->starts[1]; }

/* In the notation of Blondel and Karplus, J. Comput. Chem. 17, 1132 (1996), whose forces have no pole at 0 or pi. */
typedef struct {
    vec3 f, g, h, a, b;
    real length; /* of g */
    real cosine, sine;
} torsion_shape;

CAROM_INLINE torsion_shape torsion_shape_of(const carom_bonds *bonds, carom_torsion_link link, uint32_t id, bool acts,
                                            const carom_force_target *on) {
    const carom_force_args *now = on->now;
    carom_pos_type others[3];
    for (int k = 0; k < 3; k++) others[k] = pos_load(now->particles.pos + bonds->places[link.others[k]]);
    const int next = link.is_inner;
    if (acts && bond_spans_half_box(bonds, on->pos, next ? others[1] : others[0]))
        clock_fault(now->clock, now->step, FAULT_ESCAPE, id, next ? link.others[1] : link.others[0]);
    const carom_pos_type first = link.is_inner ? others[0] : on->pos, second = link.is_inner ? on->pos : others[0];
    torsion_shape s;
    s.f = force_args_separation(now, first, second);
    s.g = force_args_separation(now, second, others[1]);
    s.h = force_args_separation(now, others[2], others[1]);
    s.a = vec3_cross(s.f, s.g);
    s.b = vec3_cross(s.h, s.g);
    s.length = real_sqrt(vec3_dot(s.g, s.g));
    const real along = vec3_dot(s.a, s.b), across = -s.length * vec3_dot(s.f, s.b);
    const real size2 = along * along + across * across, inverse = real_inverse_sqrt(real_max(size2, REAL_TINY));
    /* Three members in a line make no plane. */
    s.cosine = size2 > REAL_TINY ? along * inverse : -1;
    s.sine = across * inverse;
    return s;
}

/* `torque` is -U'(phi). Each of the two inner members counts the energy and the virial once. */
CAROM_INLINE void add_torsion_result(carom_torsion_link link, const torsion_shape *s, real torque, real energy,
                                     carom_force_target *on) {
    const real a2 = vec3_dot(s->a, s->a), b2 = vec3_dot(s->b, s->b), g2 = real_max(s->length * s->length, REAL_TINY);
    const real lever = a2 * b2 > REAL_TINY ? torque * s->length : 0;
    const vec3 on_first = vec3_scale(s->a, -lever / real_max(a2, REAL_TINY));
    carom_force_sum *net = on->net;
    if (!link.is_inner) {
        net->force = vec3_add_scaled(net->force, on_first, 1);
        return;
    }
    const vec3 on_last = vec3_scale(s->b, lever / real_max(b2, REAL_TINY));
    const vec3 passed_on =
        vec3_add_scaled(vec3_scale(on_first, -vec3_dot(s->f, s->g) / g2), on_last, -vec3_dot(s->h, s->g) / g2);
    net->force = vec3_add_scaled(net->force, vec3_add_scaled(passed_on, on_first, -1), 1);
    if (!on->measures) return;
    net->energy += energy;
    force_sum_add_virial(net, s->f, on_first);
    force_sum_add_virial(net, s->g, passed_on);
    force_sum_add_virial(net, s->h, on_last);
}

CAROM_INLINE void add_torsion_link(const carom_bonds *bonds, const carom_torsion_term *term, carom_torsion_link link,
                                   uint32_t id, carom_force_target *on) {
    const torsion_shape s = torsion_shape_of(bonds, link, id, term->highest > 0 || term->harmonic_k != 0, on);
    real energy = term->cosine[0], torque = 0, cosine = 1, sine = 0;
    for (int n = 1; n <= term->highest; n++) {
        const real next = cosine * s.cosine - sine * s.sine;
        sine = sine * s.cosine + cosine * s.sine;
        cosine = next;
        energy += term->cosine[n] * cosine + term->sine[n] * sine;
        torque += (real)n * (term->cosine[n] * sine - term->sine[n] * cosine);
    }
    if (term->harmonic_k != 0) {
        const real twist = REAL_FUNCTION(atan2)(real_abs(s.sine), s.cosine) - term->chi0;
        energy += term->harmonic_k * twist * twist / 2;
        torque -= term->harmonic_k * (s.sine < 0 ? -twist : twist);
    }
    add_torsion_result(link, &s, torque, energy, on);
}

CAROM_INLINE void sum_torsions(const carom_torsions *t, carom_force_target *on) {
    const uint32_t id = on->now->particles.id[on->i];
    for (int kind = 0; kind < TORSION_KINDS; kind++) {
        if (!t->starts[kind]) continue;
        for (uint32_t k = t->starts[kind][id], end = t->starts[kind][id + 1]; k < end; k++) {
            const carom_torsion_link link = t->links[kind][k];
            add_torsion_link(&t->bonds, &t->terms[kind][link.type], link, id, on);
        }
    }
}
