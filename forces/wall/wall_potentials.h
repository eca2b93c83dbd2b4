/* forces/wall/wall_potentials.h: the potentials that walls exert from the places that are nearest to a particle.
 * In a fold that is wider than a right angle, a face's nearest point can slide into the crease and vanish. Its energy
 * must not vanish with a jump. So the nearer face screens the farther: what lies behind its plane, along the farther's
 * normal, is taken off, which is the whole of it at the crease. */
#pragma once

#include "forces/wall/wall_touch.h"

typedef struct {
    real force, energy;
} wall_potential;

CAROM_INLINE wall_potential wall_potential_at(const carom_wall_term *term, real r) {
    const pair_result wca = lj_evaluate(term->wca, r * r, true, false);
    wall_potential u = {.force = wca.force_over_r * r, .energy = wca.energy};
    if (r < term->cutoff) {
        const real inverse = real_inverse(r), s1 = term->sigma * inverse, s3 = s1 * s1 * s1;
        u.force += term->epsilon * s3 * ((real)1.2 * s3 * s3 - 3) * inverse - term->force_shift;
        u.energy += term->epsilon * s3 * ((real)(2.0 / 15) * s3 * s3 - 1) - term->energy_shift + term->force_shift * r;
    }
    return u;
}

CAROM_INLINE void exert_from_wall(wall_sum *s, const wall_touch *at, dvec direction, real size) {
    const vec3 force = vec3_scale(vec3_of_dvec(direction), size);
    s->net.force = vec3_add_scaled(s->net.force, force, 1);
    record_wall_force(s, at, force, vec3_of(0, 0, 0));
}

CAROM_INLINE void add_wall_potential(wall_sum *s, const wall_touch *at) {
    const wall_potential u = wall_potential_at(&s->terms[at->wall], (real)at->distance);
    exert_from_wall(s, at, at->normal, u.force);
    s->net.energy += 2 * u.energy;
}

/* The rate at which a touch's normal changes as the particle moves along a unit vector. */
CAROM_SELDOM dvec normal_change(const wall_touch *at, dvec along) {
    if (sdf_is_flat_at(at->primitive, touch_own_normal(at))) return dvec_of(0, 0, 0);
    const double step = 1e-5 * at->gap;
    const dvec moved =
        sdf_evaluate(at->primitive, dvec_add_scaled(at->offset, touch_to_table(at, along), step), true).normal;
    return dvec_scale(dvec_sub(touch_to_scene(at, moved), at->normal), 1 / step);
}

/* Round bodies that stand apart, such as posts, share no crease. Projecting on each in turn finds their gap. */
CAROM_INLINE bool are_separate_rods(const wall_touch *a, const wall_touch *b) {
    enum { PROJECTIONS = 32 };
    if (a->primitive->kind != SDF_ROD || b->primitive->kind != SDF_ROD) return false;
    dvec move = dvec_scale(b->normal, -b->gap);
    for (int k = 0; k < PROJECTIONS; k++) {
        const wall_touch *to = k % 2 ? b : a;
        const carom_sdf_sample sample =
            sdf_rod(to->primitive, dvec_add_scaled(to->offset, touch_to_table(to, move), 1));
        if (sample.distance < 0.01 * to->primitive->size.x) return false;
        move = dvec_add_scaled(move, touch_to_scene(to, sample.normal), -sample.distance);
    }
    return true;
}

/* The energy is U(r) - U(depth), where the depth is that at which the normal meets the first screening plane. */
CAROM_SELDOM void add_screened_potential(wall_sum *s, const wall_touch *at) {
    const carom_wall_term *term = &s->terms[at->wall];
    const wall_touch *screen = NULL;
    double depth = (double)term->range;
    for (const wall_touch *other = s->touches; other < s->touches + s->count; other++) {
        const double cosine = dvec_dot(other->normal, at->normal);
        const bool is_nearer = other->distance < at->distance || (other->distance == at->distance && other < at);
        if (!is_nearer || other->distance >= depth * cosine || !walls_act_alike(s, at->wall, other->wall) ||
            are_separate_rods(other, at))
            continue;
        screen = other;
        depth = other->distance / cosine;
    }
    if (screen && depth <= at->distance) return;
    add_wall_potential(s, at);
    if (!screen) return;
    const wall_potential u = wall_potential_at(term, (real)depth);
    const double secant = depth / screen->distance;
    const double per_cosine = -screen->gap * secant * secant;
    const dvec by_screen = dvec_scale(screen->normal, secant);
    exert_from_wall(s, screen, dvec_add_scaled(by_screen, normal_change(screen, at->normal), per_cosine), -u.force);
    exert_from_wall(s, at, dvec_scale(normal_change(at, screen->normal), per_cosine), -u.force);
    s->net.energy -= 2 * u.energy;
}

CAROM_INLINE void add_wall_potentials(wall_sum *s) {
    if (s->count == 1) add_wall_potential(s, s->touches);
    for (int k = 0; k < s->count && s->count > 1; k++) add_screened_potential(s, &s->touches[k]);
}
