/* forces/wall_sum.h: the sum of what the walls do to one particle. */
#pragma once

#include "forces/wall_forces.h"

/* Where a piece is nearest to the particle. */
typedef struct {
    int wall;
    double distance; /* in the kernels' units; single precision could not tell a face from an edge just beside it */
    vec3 normal;
    vec3 arm;            /* from the piece's centre, in those units */
    vec3 velocity, spin; /* of the wall there, a step */
} wall_touch;

typedef struct {
    const carom_wall_forces *forces;
    const carom_instant *now;
    const carom_wall_term *terms; /* by wall */
    int i;
    real radius;
    bool weighs; /* it adds to the loads on the walls, and writes no state */
    carom_load load;
    int count;
    wall_touch touches[MOST_WALL_CONTACTS];
} wall_sum;

CAROM_INLINE void weigh_on_wall(const wall_sum *s, const wall_touch *at, vec3 force, vec3 couple) {
    const vec3 torque = vec3_add_scaled(couple, vec3_cross(at->arm, force), 1);
    const real parts[WALL_LOAD_SUMS] = {force.x, force.y, force.z, torque.x, torque.y, torque.z};
    uint64_t *words = s->forces->loads + (size_t)at->wall * WALL_LOAD_WORDS;
    for (size_t k = 0; k < WALL_LOAD_SUMS; k++) {
        const double counts = larger(-0x1p60, smaller(0x1p60, -(double)parts[k] / WALL_LOAD_COUNT)),
                     whole = rint(counts);
        atomic_add(&words[2 * k], (uint64_t)(int64_t)whole);
        atomic_add(&words[2 * k + 1], (uint64_t)llrint((counts - whole) * 0x1p32));
    }
}

CAROM_INLINE void add_wall_potentials(wall_sum *s, const wall_touch *at) {
    const carom_wall_term *term = &s->terms[at->wall];
    const real r = (real)at->distance;
    const pair_result wca = lj_evaluate(term->wca, r * r, true, false);
    real force = wca.force_over_r * r, energy = wca.energy;
    if (r < term->cutoff) {
        const real inverse = real_inverse(r), s1 = term->sigma * inverse, s3 = s1 * s1 * s1;
        force += term->epsilon * s3 * ((real)1.2 * s3 * s3 - 3) * inverse - term->force_shift;
        energy += term->epsilon * s3 * ((real)(2.0 / 15) * s3 * s3 - 1) - term->energy_shift + term->force_shift * r;
    }
    s->load.force = vec3_add_scaled(s->load.force, at->normal, force), s->load.energy += 2 * energy;
    if (s->weighs) weigh_on_wall(s, at, vec3_scale(at->normal, force), vec3_of(0, 0, 0));
}

/* A grain on a seam, an edge or a gentle fold touches several pieces in nearly one direction. Those are one contact,
 * the deepest: its neighbours' edges come within 15 degrees of it for overlaps of up to 3% of the radius. */
CAROM_INLINE void note_touch(wall_sum *s, const wall_touch *at) {
    const real one_contact = (real)0.9659;
    for (int k = 0; k < s->count; k++)
        if (s->touches[k].distance <= at->distance && vec3_dot(s->touches[k].normal, at->normal) > one_contact) return;
    int kept = 0;
    for (int k = 0; k < s->count; k++)
        if (!(vec3_dot(s->touches[k].normal, at->normal) > one_contact)) s->touches[kept++] = s->touches[k];
    if (kept < MOST_WALL_CONTACTS)
        s->touches[kept++] = *at;
    else
        clock_blame(s->now->clock, s->now->step, BLAME_CROWDED, s->now->particles.id[s->i], (uint32_t)at->wall);
    s->count = kept;
}

CAROM_INLINE void find_wall_motion(const wall_sum *s, const carom_surface *surface, const carom_wall_cue *motion,
                                   dvec arm, dvec normal, wall_touch *at) {
    const dvec spin = motion ? motion->spin : surface->spin;
    dvec velocity = surface_slip(motion ? motion->velocity : surface->velocity, spin, arm, normal);
    if (motion) velocity = dvec_add_scaled(velocity, motion->drift, 1);
    at->velocity = vec3_scale(vec3_of_dvec(velocity), s->forces->scales.per_velocity);
    at->spin = vec3_scale(vec3_of_dvec(spin), s->forces->scales.per_spin);
}

/* A box that changes has only walls that are normal to an axis, or parallel to those that change. */
CAROM_INLINE double stretch_along(dvec stretch, dvec normal) {
    return 1 + dvec_dot(dvec_times(normal, normal), dvec_of(stretch.x - 1, stretch.y - 1, stretch.z - 1));
}

/* Each piece exerts the potentials from its own nearest point, but a mesh from one. */
CAROM_INLINE void visit_wall_group(wall_sum *s, const carom_torus *torus, const carom_walls *walls,
                                   const carom_wall_cue *motion, dvec point) {
    const wall_place place = walls_locate(walls, torus, motion ? dvec_less(point, motion->shift) : point);
    const double per_length = (double)s->forces->scales.per_length;
    wall_touch of_mesh = {-1, 0, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    for (int k = walls->starts[place.cell], end = walls->starts[place.cell + 1]; k < end; k++) {
        const carom_piece *piece = &walls->pieces[walls->entries[k].piece];
        const int wall = walls->first_wall + piece->wall;
        const carom_wall_term *term = &s->terms[wall];
        const real reach = real_max(term->range, term->contact.normal > 0 ? s->radius : 0);
        const dvec offset = walls_offset(torus, &walls->entries[k], piece, place.point);
        if (reach == 0 || clipped_is_beyond(piece, offset, (double)reach / per_length)) continue;
        const carom_probe probe = piece_probe(piece, offset, true);
        const double distance = probe.distance * stretch_along(s->now->stretch, probe.normal) * per_length;
        if (distance >= (double)reach) continue;
        if (!(distance > 0)) {
            clock_blame(s->now->clock, s->now->step, BLAME_WALL, s->now->particles.id[s->i], (uint32_t)wall);
            continue;
        }
        const dvec arm = dvec_add_scaled(offset, probe.normal, -probe.distance);
        wall_touch at = {wall,      distance, vec3_of_dvec(probe.normal), vec3_of_dvec(dvec_scale(arm, per_length)),
                         {0, 0, 0}, {0, 0, 0}};
        if (term->contact.normal > 0 && at.distance < (double)s->radius) {
            find_wall_motion(s, &walls->surfaces[piece->wall], motion, arm, probe.normal, &at);
            note_touch(s, &at);
        }
        if (!(at.distance < (double)term->range)) continue;
        if (piece->kind == PIECE_TRIANGLE && wall == of_mesh.wall) {
            if (at.distance < of_mesh.distance) of_mesh = at;
            continue;
        }
        if (piece->kind != PIECE_TRIANGLE || of_mesh.wall >= 0)
            add_wall_potentials(s, piece->kind == PIECE_TRIANGLE ? &of_mesh : &at);
        if (piece->kind == PIECE_TRIANGLE) of_mesh = at;
    }
    if (of_mesh.wall >= 0) add_wall_potentials(s, &of_mesh);
}

/* A wall is a grain of endless size and mass. */
CAROM_INLINE contact_state contact_with_wall(contact_grain grain, const wall_touch *at) {
    const real overlap = (real)((double)grain.radius - at->distance), arm = grain.radius - overlap / 2;
    const contact_state c = {
        at->normal,
        overlap,
        arm,
        grain.radius,
        real_inverse(grain.inverse_mass),
        vec3_add_scaled(vec3_add_scaled(grain.velocity, at->velocity, -1), vec3_cross(at->normal, grain.spin), arm),
        vec3_add_scaled(grain.spin, at->spin, -1),
        vec3_dot(vec3_add_scaled(grain.spin, at->spin, 1), at->normal) / 2};
    return c;
}

/* A contact takes the springs of the one that had the nearest normal, so it keeps them from one facet to the next. */
CAROM_INLINE void recall_wall_springs(const wall_sum *s, vec3 normal, vec3 springs[2]) {
    const carom_wall_springs *kept = &s->now->particles.wall_springs[s->i];
    real nearest = (real)0.9;
    for (uint32_t k = 0; kept->holds_at == (uint32_t)s->now->step && k < kept->count; k++) {
        if (!(vec3_dot(normal, kept->each[k].normal) > nearest)) continue;
        nearest = vec3_dot(normal, kept->each[k].normal);
        for (int n = 0; n < 2; n++) springs[n] = vec3_scale(kept->each[k].springs[n], s->forces->scales.per_length);
    }
}

CAROM_SHARED void add_wall_contacts(wall_sum *s, coord type) {
    const carom_grain_scales *scales = &s->forces->scales;
    const contact_grain grain = grain_load(scales, &s->now->particles, s->i, type);
    vec3 springs[MOST_WALL_CONTACTS][2];
    for (int k = 0; k < s->count; k++) {
        const wall_touch *at = &s->touches[k];
        const contact_state state = contact_with_wall(grain, at);
        springs[k][0] = springs[k][1] = vec3_of(0, 0, 0);
        if (s->forces->keeps_springs) recall_wall_springs(s, at->normal, springs[k]);
        const contact_result c =
            contact_respond(s->terms[at->wall].contact, &state, springs[k][0], springs[k][1], true);
        springs[k][0] = c.shear, springs[k][1] = c.roll;
        load_add_contact(&s->load, at->normal, &c, false);
        s->load.energy += 2 * c.energy;
        if (s->weighs)
            weigh_on_wall(s, at, c.force,
                          vec3_add_scaled(c.torque, vec3_cross(at->normal, c.force), (real)at->distance));
    }
    if (s->weighs || !s->forces->keeps_springs) return;
    carom_wall_springs *kept = &s->now->particles.wall_springs[s->i];
    kept->holds_at = (uint32_t)(s->now->step + 1), kept->count = (uint32_t)s->count;
    for (int k = 0; k < s->count; k++) {
        kept->each[k].normal = s->touches[k].normal;
        for (int n = 0; n < 2; n++) kept->each[k].springs[n] = vec3_scale(springs[k][n], scales->length);
    }
}

/* Walls add nothing to the virial. */
CAROM_INLINE carom_load wall_load(const carom_wall_forces *forces, const carom_wall_groups *groups,
                                  const carom_instant *now, int i, bool weighs) {
    const carom_particles *p = &now->particles;
    const carom_site site = site_load(p->site + i);
    const dvec point = site_point(&groups->torus, site, p->motion[i].fine);
    wall_sum s;
    s.forces = forces, s.now = now, s.terms = forces->terms + (size_t)site.tag * (size_t)groups->wall_count;
    s.i = i, s.radius = grain_radius(&forces->scales, p, i), s.weighs = weighs, s.load = load_none(), s.count = 0;
    for (int group = -1; group < groups->driven_count; group++)
        if (wall_group_is_near(groups, group, now->step, site))
            visit_wall_group(&s, &groups->torus, wall_group(groups, group), wall_group_motion(groups, group, now->step),
                             point);
    if (s.count > 0) add_wall_contacts(&s, site.tag);
    return s.load;
}
