/* forces/wall/wall_sum.h: the sum of what the walls do to one particle.
 * They act from each local minimum of its distance to them, so it does not matter how they are cut into primitives.
 * Minima within a gentle fold of each other count as one: the nearest, or see forces/wall/wall_ties.h. */
#pragma once

#include "forces/wall/wall_potentials.h"
#include "forces/wall/wall_ties.h"

/* On the axis of a funnel, all its facets are equally near but for rounding. The uncut surface acts from one point. */
CAROM_INLINE bool touches_form_ring(const wall_touch *a, const wall_touch *b) {
    return a->wall == b->wall && a->primitive->kind == SDF_TRIANGLE && b->primitive->kind == SDF_TRIANGLE &&
           fabs(a->distance - b->distance) < 0.01 * a->distance;
}

/* A potential reaches far enough to meet one body behind another. */
CAROM_INLINE bool touches_are_one(const wall_sum *s, const wall_touch *a, const wall_touch *b) {
    if (s->is_crowded && touches_form_ring(a, b)) return true;
    if (!(dvec_dot(a->normal, b->normal) > GENTLE_FOLD)) return false;
    return s->is_of_contacts || (walls_act_alike(s, a->wall, b->wall) &&
                                 GENTLE_FOLD * larger(a->distance, b->distance) <= smaller(a->distance, b->distance));
}

/* Returns false if there is no room for it. */
CAROM_INLINE bool note_touch(wall_sum *s, const wall_touch *at) {
    for (int k = 0; k < s->count; k++)
        if (s->touches[k].distance <= at->distance && touches_are_one(s, &s->touches[k], at)) return true;
    int kept = 0;
    for (int k = 0; k < s->count; k++)
        if (!touches_are_one(s, &s->touches[k], at)) s->touches[kept++] = s->touches[k];
    if (kept == MAX_WALL_CONTACTS) return false;
    s->touches[kept] = *at;
    s->count = kept + 1;
    return true;
}

/* Most particles need no test for minima: their touches lie within one gentle fold, or at right angles and beyond.
 * `spread` bounds the angle between a noted touch and those that it stands for. */
CAROM_INLINE bool touch_needs_no_test(const wall_sum *s, const wall_touch *at, real *spread) {
    const real gentle_chord = (real)0.26;
    for (int k = 0; k < s->count; k++) {
        const wall_touch *noted = &s->touches[k];
        const double cosine = dvec_dot(noted->normal, at->normal);
        if (cosine < 0.01) continue;
        const real chord = real_sqrt((real)larger(0, 2 - 2 * cosine));
        *spread = at->distance < noted->distance ? *spread + chord : real_max(*spread, chord);
        if (*spread > gentle_chord || !touches_are_one(s, noted, at)) return false;
    }
    return true;
}

/* Pass `tests` as a constant. Returns false, and gives up, at the first touch that needs a test that it may not make,
 * or that finds no room in a sum that is not known to be crowded. */
CAROM_INLINE bool find_touches(wall_sum *s, bool tests) {
    real spread = 0;
    int reached = 0;
    int faces = 0;
    s->count = 0;
    for (int group = -1; group < s->groups->driven_count; group++) {
        wall_touch at;
        for (entry_walk walk = walk_in_group(s, group); walk_on(s, &walk, &at);) {
            if (!sample_touch(s, &at)) continue;
            reached++;
            const dvec normal = touch_own_normal(&at);
            const bool is_face = at.primitive->kind != SDF_TRIANGLE || sdf_is_flat_at(at.primitive, normal);
            faces += is_face;
            /* A whole GPU would wait for the few whose seams spread so far that they need the full test. */
            if (!is_face && mesh_rises_beside_foot(at.primitive, at.offset, at.gap, normal)) continue;
            if (!tests && !(touch_needs_no_test(s, &at, &spread) && note_touch(s, &at))) return false;
            if (!tests || !touch_is_local_minimum(s, &at) || note_touch(s, &at)) continue;
            if (!s->is_crowded) return false;
            if (s->is_of_contacts)
                clock_fault(s->now->clock, s->now->step, FAULT_CROWDED, s->now->particles.id[s->i], (uint32_t)at.wall);
            else
                add_screened_potential(s, &at);
        }
    }
    s->may_have_ties = faces > 1 && reached > s->count;
    return true;
}

/* A wall is a grain of endless size and mass. */
CAROM_INLINE contact_state contact_with_wall(const wall_sum *s, contact_grain grain, const wall_touch *at) {
    const carom_surface *surface = &wall_group(s->groups, at->group)->surfaces[at->primitive->wall];
    const carom_wall_setpoint *motion = wall_group_motion(s->groups, at->group, s->now->step);
    const dvec turning = motion ? motion->spin : surface->spin;
    const dvec from_pivot = touch_arm(at), none = {0, 0, 0};
    dvec moving =
        surface_slip(motion ? motion->velocity : surface->velocity, at->rotor ? none : turning, from_pivot, at->normal);
    if (at->rotor) moving = dvec_add_scaled(moving, dvec_cross(turning, from_pivot), 1);
    if (motion) moving = dvec_add_scaled(moving, motion->drift, 1);
    const vec3 velocity = vec3_scale(vec3_of_dvec(moving), s->forces->scales.per_velocity);
    const vec3 spin = vec3_scale(vec3_of_dvec(turning), s->forces->scales.per_spin);
    const vec3 normal = vec3_of_dvec(at->normal);
    const real depth = (real)((double)grain.radius - at->distance);
    const real overlap = positive_part(depth) + REAL_EPSILON * REAL_EPSILON, arm = grain.radius - overlap / 2;
    const contact_state c = {
        .normal = normal,
        .overlap = overlap,
        .arm = arm,
        .radius = grain.radius,
        .mass = real_inverse(grain.inverse_mass),
        .slip = vec3_add_scaled(vec3_add_scaled(grain.velocity, velocity, -1), vec3_cross(normal, grain.spin), arm),
        .turn = vec3_add_scaled(grain.spin, spin, -1),
        .twist = vec3_dot(vec3_add_scaled(grain.spin, spin, 1), normal) / 2,
        .gap = positive_part(-depth),
        .swing = {0, 0, 0}};
    return c;
}

/* A contact takes the springs of the one that had the nearest normal, so it keeps them from one facet to the next. */
CAROM_INLINE contact_memory recall_wall_springs(const wall_sum *s, contact_state *c) {
    contact_memory memory = {.shear = {0, 0, 0}, .roll = {0, 0, 0}, .held = 0};
    if (!s->forces->keeps_springs) return memory;
    const carom_wall_springs *kept = &s->now->particles.wall_springs[s->i];
    real nearest = (real)0.9;
    for (uint32_t k = 0; kept->holds_at == (uint32_t)s->now->step && k < kept->count; k++) {
        if (!(vec3_dot(c->normal, kept->each[k].normal) > nearest)) continue;
        nearest = vec3_dot(c->normal, kept->each[k].normal);
        memory.shear = vec3_scale(kept->each[k].springs[0], s->forces->scales.per_length);
        memory.roll = vec3_scale(kept->each[k].springs[1], s->forces->scales.per_length);
        memory.held = 1;
        c->swing = vec3_add_scaled(c->normal, kept->each[k].normal, -1);
    }
    return memory;
}

/* Pass `is_seldom` as a constant. Only that path has the ties, and the full form. */
CAROM_INLINE void add_wall_contacts(wall_sum *s, bool is_seldom) {
    const carom_grain_scales *scales = &s->forces->scales;
    const contact_grain grain = grain_load(scales, &s->now->particles, s->i, s->pos.tag);
    const bool may_have_ties = is_seldom && s->may_have_ties;
    const carom_contact_form form = is_seldom && scales->form == CONTACT_FULL ? CONTACT_FULL : CONTACT_ROLLS;
    vec3 springs[MAX_WALL_CONTACTS][2];
    unsigned lapsed = 0;
    for (int k = 0; k < s->count; k++) {
        const real factor = may_have_ties ? settle_ties(s, &s->touches[k]) : 1;
        const wall_touch *at = &s->touches[k];
        contact_state state = contact_with_wall(s, grain, at);
        /* A triangle or a shell has no inside to be found in, so see whether the last drift came through it. */
        if (s->forces->sees_drifts && (double)vec3_dot(state.slip, state.normal) > at->distance)
            clock_fault(s->now->clock, s->now->step, FAULT_WALL, s->now->particles.id[s->i], (uint32_t)at->wall);
        const contact_memory memory = recall_wall_springs(s, &state);
        contact_result c = contact_respond(s->terms[at->wall].contact, s->terms[at->wall].extra, &state, memory, form);
        lapsed |= (unsigned)(c.holds == 0) << k;
        springs[k][0] = c.shear;
        springs[k][1] = c.roll;
        c.force = vec3_scale(c.force, factor);
        c.torque = vec3_scale(c.torque, factor);
        force_sum_add_contact(&s->net, state.normal, &c, false);
        s->net.energy += 2 * c.energy;
        record_wall_force(s, at, c.force,
                          vec3_add_scaled(c.torque, vec3_cross(state.normal, c.force), (real)at->distance));
    }
    if (s->weighs || !s->forces->keeps_springs) return;
    carom_wall_springs *kept = &s->now->particles.wall_springs[s->i];
    kept->holds_at = (uint32_t)(s->now->step + 1);
    uint32_t count = 0;
    for (int k = 0; k < s->count; k++) {
        if (lapsed >> k & 1) continue;
        kept->each[count].normal = vec3_of_dvec(s->touches[k].normal);
        for (int n = 0; n < 2; n++) kept->each[count].springs[n] = vec3_scale(springs[k][n], scales->length);
        count++;
    }
    kept->count = count;
}

/* For touches that bear on each other. */
CAROM_SELDOM void add_with_care(wall_sum *s, bool are_found) {
    while (!are_found && !find_touches(s, true)) s->is_crowded = true;
    if (s->count == 0) return;
    if (s->is_of_contacts)
        add_wall_contacts(s, true);
    else
        add_wall_potentials(s);
}

/* The seldom path gets copies. Were their addresses taken, the originals would have to lie in a GPU's memory. */
CAROM_INLINE void add_touches(wall_sum *s) {
    const bool are_found = find_touches(s, false);
    if (are_found && s->count == 0) return;
    if (are_found && s->is_of_contacts && !s->may_have_ties && s->forces->scales.form != CONTACT_FULL) {
        add_wall_contacts(s, false);
    } else if (are_found && !s->is_of_contacts && s->count == 1) {
        add_wall_potential(s, s->touches);
    } else {
        const carom_force_args now = *s->now;
        wall_sum copy = *s;
        copy.now = &now;
        add_with_care(&copy, are_found);
        s->net = copy.net;
    }
}

CAROM_INLINE wall_sum wall_sum_of(const carom_wall_forces *forces, const carom_wall_groups *groups,
                                  const carom_force_args *now, int i) {
    const carom_particles *p = &now->particles;
    const carom_pos_type pos = pos_load(p->pos + i);
    const wall_sum s = {.forces = forces,
                        .groups = groups,
                        .now = now,
                        .terms = forces->terms + (size_t)pos.tag * (size_t)groups->wall_count,
                        .i = i,
                        .pos = pos,
                        .point = pos_point(&groups->pbc, pos, p->vel[i].fine),
                        .radius = grain_radius(&forces->scales, p, i),
                        .weighs = false,
                        .is_of_contacts = false,
                        .is_crowded = false,
                        .may_have_ties = false,
                        .net = force_sum_zero(),
                        .count = 0,
                        .touches = NULL};
    return s;
}

/* A test that errs only toward true. */
CAROM_INLINE bool walls_may_act(const carom_wall_forces *forces, const carom_wall_groups *groups,
                                const carom_force_args *now, int i) {
    wall_sum s = wall_sum_of(forces, groups, now, i);
    for (int pass = !forces->has_potentials; pass < 1 + forces->has_contacts; pass++) {
        s.is_of_contacts = pass == 1;
        for (int group = -1; group < groups->driven_count; group++) {
            wall_touch at;
            entry_walk walk = walk_in_group(&s, group);
            if (walk_on(&s, &walk, &at)) return true;
        }
    }
    return false;
}

CAROM_INLINE carom_force_sum wall_load(const carom_wall_forces *forces, const carom_wall_groups *groups,
                                       const carom_force_args *now, int i, bool weighs) {
    wall_touch touches[MAX_WALL_CONTACTS];
    wall_sum s = wall_sum_of(forces, groups, now, i);
    s.weighs = weighs;
    s.touches = touches;
    for (int pass = !forces->has_potentials; pass < 1 + forces->has_contacts; pass++) {
        s.is_of_contacts = pass == 1;
        add_touches(&s);
    }
    s.touches = NULL;
    return s.net;
}
