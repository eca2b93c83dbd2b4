/* coupling/lubrication.h: what a resolved sphere feels in each of its own steps: the force that the fluid last found,
 * and the squeezing of gaps that are too narrow for the cells (Nguyen and Ladd, PRE 66, 046708). */
#pragma once

#include "coupling/spheres.h"
#include "geometry/sdf/seams.h"

/* In cells: the cells do the work of any wider gap. */
#define LUBRICATED_GAP 2.0
/* Of the reduced radius: no gap counts as narrower. */
#define ROUGHNESS 0.01
/* The most of an approach that one gap may take away in a substep. With more, a dense packing would be unstable. */
#define MAX_SQUEEZE 0.5

/* The force per speed of approach, in cells and steps, for a reduced radius and the inverse of a reduced mass. Of the
 * leading term of lubrication theory it is the share that the cells miss, as fitted to Brenner's exact solution. */
CAROM_INLINE real squeeze_friction(int d, const carom_coupling_args *x, real radius, real gap, real inverse_mass) {
    const real width = real_max(gap, (real)ROUGHNESS * radius), ratio = radius / width;
    const real law = d == 3 ? 6 * radius * ratio : 3 * ratio * real_sqrt(2 * ratio);
    const real missed = real_max(0, 1 - width * (real)(1 / LUBRICATED_GAP));
    const real friction = (real)CAROM_PI * x->viscosity * law * missed * missed;
    const real most = (real)MAX_SQUEEZE * (real)x->substeps;
    return friction * inverse_mass > most ? most / inverse_mass : friction;
}

typedef struct {
    vec3 velocity;
    real radius, inverse_mass; /* in cells, and their masses */
} wet_sphere;

CAROM_INLINE wet_sphere wet_sphere_of(const carom_coupling_args *x, const carom_md_step *c, const carom_particles *p,
                                      int i, step_particle particle) {
    const wet_sphere s = {.velocity = vel4_xyz(particle.vel),
                          .radius = (real)(particle_diameter(p, i) / 2 * x->interpolator.per_spacing),
                          .inverse_mass =
                              step_is_fixed(c, FORM_GENERAL, particle) ? 0 : (real)(x->cell_mass / particle.mass)};
    return s;
}

/* These two give a friction times a velocity in the scene's units. */
CAROM_INLINE vec3 squeeze_by_spheres(int d, const carom_coupling_args *x, const carom_md_step *c,
                                     const carom_particles *p, int i, step_particle particle) {
    const carom_rows *rows = c->rows;
    while (i >= rows->first + rows->count) rows++;
    const wet_sphere me = wet_sphere_of(x, c, p, i, particle);
    const real per_length = (real)(x->interpolator.per_spacing / (2 * c->drift.radius_per_diameter));
    vec3 sum = {0, 0, 0};
    for (int k = 0; p->count > 1 && k < rows->lengths[i]; k++) {
        const int j = rows->entries[rows_index(rows, i, k)] & rows->index_mask;
        const step_particle partner = step_load(p, j);
        const wet_sphere other = wet_sphere_of(x, c, p, j, partner);
        const vec3 way = vec3_scale(pos_separation(c->to_length, particle.pos, partner.pos, false), per_length);
        const real distance2 = vec3_dot(way, way), radii = me.radius + other.radius, gap = real_sqrt(distance2) - radii;
        if (!(gap < (real)LUBRICATED_GAP && distance2 > 0) || partner.pos.tag == c->absorbed_tag) continue;
        const real friction =
            squeeze_friction(d, x, me.radius * other.radius / radii, gap, me.inverse_mass + other.inverse_mass);
        sum = vec3_add_scaled(sum, way,
                              friction * vec3_dot(vec3_add_scaled(other.velocity, me.velocity, -1), way) / distance2);
    }
    return sum;
}

/* A wall counts as flat. One that slips is a mirror. */
CAROM_INLINE vec3 squeeze_by_wall(int d, const carom_coupling_args *x, const carom_md_step *c, wet_sphere me,
                                  stencil_wall at) {
    if (at.wall < 0 || me.inverse_mass == 0) return vec3_of(0, 0, 0);
    const real gap = at.distance - me.radius, images = x->interpolator.drives[at.wall].kind == SURFACE_SLIP ? 2 : 1;
    const real friction = images * squeeze_friction(d, x, me.radius / images, gap * images, me.inverse_mass * images);
    const vec3 force = vec3_scale(at.normal, -friction * vec3_dot(me.velocity, at.normal));
    if (x->call == SOLVENT_STEPS)
        tally_impulse(&c->tally, tally_own_row(&c->tally), at.wall,
                      dvec_scale(dvec_of_vec3(force), -x->cell_mass / x->substeps));
    return force;
}

/* Whether another primitive stands for an entry's part of the surface, by the rules of contacts: see
 * geometry/sdf/seams.h.
 */
CAROM_SELDOM bool entry_yields(const carom_interpolator *b, wall_place place, int entry) {
    const carom_walls *walls = &b->walls;
    const carom_sdf_primitive *primitive = &walls->primitives[walls->entries[entry].primitive];
    const dvec offset = walls_offset(&b->pbc, &walls->entries[entry], primitive, place.point);
    const carom_sdf_sample own = sdf_evaluate(primitive, offset, true);
    if (primitive->kind == SDF_TRIANGLE && triangle_yields_to_neighbour(primitive, offset, own.distance, own.normal))
        return true;
    const double tolerance = foot_tolerance(primitive, own.normal) * own.distance;
    for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
        const carom_sdf_primitive *other = &walls->primitives[walls->entries[k].primitive];
        if (k == entry || lets_fluid_through(b->drives[other->wall].kind)) continue;
        const dvec from_other = walls_offset(&b->pbc, &walls->entries[k], other, place.point);
        const carom_sdf_sample sample = sdf_evaluate(other, from_other, true);
        if (sample.distance > own.distance || (sample.distance == own.distance && k > entry)) continue;
        if (dvec_dot(sample.normal, own.normal) > GENTLE_FOLD ||
            sdf_covers_foot(other, from_other, own.distance, own.normal, tolerance))
            return true;
    }
    return false;
}

/* The walls act from each local minimum of the distance to them. */
CAROM_INLINE vec3 squeeze_by_walls(int d, const carom_coupling_args *x, const carom_md_step *c, wet_sphere me,
                                   dvec point) {
    const carom_walls *walls = &x->interpolator.walls;
    const wall_place place = walls_locate(walls, &x->interpolator.pbc, point);
    vec3 sum = {0, 0, 0};
    for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
        const stencil_wall at = stencil_wall_of(&x->interpolator, place.point, k, me.radius + (real)LUBRICATED_GAP);
        if (at.wall >= 0 && !entry_yields(&x->interpolator, place, k))
            sum = vec3_add_scaled(sum, squeeze_by_wall(d, x, c, me, at), 1);
    }
    return sum;
}

/* The fluid inside a sphere that is new, or fixed, is taken to move as that at its centre. */
CAROM_INLINE dvec credit_of(int d, bool half, const carom_coupling_args *x, const carom_particles *p, int i,
                            dvec point) {
    if (p->hydro_state[i].has_met_fluid) return p->hydro_state[i].credit;
    const interpolation_stencil s = stencil_at(d, &x->interpolator, point);
    return dvec_scale(dvec_of_vec3(stencil_velocity(d, half, &x->interpolator, x->interpolator.now, &s)),
                      -x->velocity_unit * displaced_mass(d, x, particle_diameter(p, i)));
}

CAROM_INLINE void wet_sphere_forces(int d, bool half, const carom_coupling_args *x, const carom_md_step *c,
                                    const carom_particles *p, int i, double owed[OWED_SUMS]) {
    const step_particle particle = step_load(p, i);
    if (particle.pos.tag == c->absorbed_tag) return;
    const dvec point = particle_point(x, particle);
    vec3 squeeze = squeeze_by_spheres(d, x, c, p, i, particle);
    if (x->interpolator.walls.starts)
        squeeze = vec3_add_scaled(squeeze, squeeze_by_walls(d, x, c, wet_sphere_of(x, c, p, i, particle), point), 1);
    add_force(x, c, i, dvec_add_scaled(p->hydro_state[i].force, dvec_of_vec3(squeeze), x->cell_mass / x->dt));
    add_velocity(c->torques + i, dvec_scale(p->hydro_state[i].torque, x->per_torque));
    if (x->call == SOLVENT_STEPS && x->at.phase == 0) p->hydro_state[i].credit = credit_of(d, half, x, p, i, point);
    if (x->call != SOLVENT_OBSERVES) return;
    const double diameter = particle_diameter(p, i), displaced = displaced_mass(d, x, diameter);
    const dvec v = dvec_of_vec3(present_velocity(x, c, i, particle));
    const dvec w = dvec_of_vec3(step_spin(c, x->at.tick, i, particle, vel4_xyz(c->torques[i]), 0));
    owe_momentum(owed, credit_of(d, half, x, p, i, point));
    owed[OWED_MASS] -= displaced;
    owed[OWED_ENERGY] -= displaced * (dvec_dot(v, v) + inertia_ratio(d) * diameter * diameter / 4 * dvec_dot(w, w)) / 2;
}
