/* integrators/methods/sums.h: the sums over all particles, for a step's thermostat, piston or minimiser, and for an
 * observation. Tensors run xx, yy, zz, xy, xz, yz. */
#pragma once

#include "integrators/methods/move.h"

/* Of a step. Only a piston needs the virial. */
enum { STEP_SUM_MOMENTUM = 0, STEP_SUM_KINETIC = 3, STEP_SUM_VIRIAL = 6, STEP_SUMS = 9 };
/* Of an observation. */
enum {
    SUM_ENERGY = 0,
    SUM_VIRIAL = 1,
    SUM_KINETIC = 7,
    SUM_MOMENTUM = 13,
    SUM_COUNT = 16,
    SUM_VOLUME,
    SUM_FALL,
    SUM_SPIN_ENERGY,
    SUM_ANGULAR,
    SUM_FIXED = SUM_ANGULAR + 3,
    SUM_FIXED_ENERGY,
    SUM_BODY_TURNING, /* the energy of rigid bodies in that motion */
    SUM_BODY_SPIN,    /* the part of it that is in the spins of their members */
    ALL_SUMS
};

CAROM_INLINE void sum_for_fire(const carom_md_step *c, int64_t step, step_particle particle, vec3 force, double *sums) {
    const dvec f = dvec_of_vec3(force);
    const dvec v = dvec_scale(dvec_of_vec3(vel4_xyz(particle.vel)), step != c->closed_at);
    sums[0] += dvec_dot(f, v);
    sums[1] += dvec_dot(v, v);
    sums[2] += dvec_dot(f, f);
    sums[3] += !(dvec_dot(f, f) <= (double)c->tolerance2);
    const double v4 = dvec_dot(v, v) * dvec_dot(v, v);
    const double f4 = dvec_dot(f, f) * dvec_dot(f, f);
    sums[4] += v4 * v4;
    sums[5] += f4 * f4;
}

CAROM_INLINE double particle_inertia(const carom_md_step *c, int i, double mass) {
    const double diameter = particle_diameter(&c->particles, i);
    return inertia_ratio(c->thermostat.dimensions) * mass * diameter * diameter / 4;
}

CAROM_INLINE void step_sum(const carom_md_step *c, carom_step_form form, const carom_force_args *now, int i,
                           const carom_force_sum *net, bool has_virial, double *sums) {
    const step_particle particle = step_load(&now->particles, i);
    const bool is_fixed = step_is_fixed(c, form, particle);
    if (step_method(c, form) == STEP_MINIMIZE) {
        if (!is_fixed) sum_for_fire(c, now->step, particle, net->force, sums);
        return;
    }
    const dvec v = dvec_of_vec3(step_close(c, form, now->step, i, particle, net->force));
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const double momentum = is_fixed ? 0 : particle.mass * dvec_along(v, k);
        sums[STEP_SUM_MOMENTUM + k] += momentum;
        sums[STEP_SUM_KINETIC + k] += momentum * dvec_along(v, k);
        if (has_virial) sums[STEP_SUM_VIRIAL + k] += (double)net->virial[k];
    }
    if (!step_turns(c, form) || step_body_of(c, form, i) == NO_BODY) return;
    /* A member's spin is heat, and no pressure. */
    const double heat = particle_inertia(c, i, particle.mass) * (double)vec3_dot(net->torque, net->torque);
    sums[STEP_SUM_KINETIC] += heat;
    if (has_virial) sums[STEP_SUM_VIRIAL] -= heat / c->barostat.virial_unit;
}

/* These three take the state through a step, given its sums. None reads what another writes. */
CAROM_INLINE void update_thermostat(const carom_md_step *c, int64_t step, const double *sums, carom_scaling *scaling) {
    const double *kinetic = sums + STEP_SUM_KINETIC;
    const double of_scaling[SCALING_SUMS] = {sums[0], sums[1], sums[2], kinetic[0] + kinetic[1] + kinetic[2]};
    scaling->flow = vec3_from(sums, c->thermostat.inverse_mass);
    if (THERMOSTAT_SCALES(c->thermostat.method))
        scaling_update(&c->thermostat, scaling, step_setpoint(c, step)->temperature, step, of_scaling);
}

CAROM_INLINE void update_box(const carom_md_step *c, int64_t step, const double *sums, carom_cell_state *state) {
    if (!step_changes_box(c, FORM_GENERAL)) return;
    const carom_thermostat *t = &c->thermostat;
    carom_cell_state cell = *state;
    if (c->barostat.has_piston) {
        piston_sums of_piston;
        for (int k = 0; k < 3; k++) {
            of_piston.kinetic[k] = sums[STEP_SUM_KINETIC + k] - sums[k] * sums[k] * t->inverse_mass;
            of_piston.virial[k] = sums[STEP_SUM_VIRIAL + k] * c->barostat.virial_unit;
        }
        piston_kick(&c->barostat, t, step_setpoint(c, step), step, &of_piston, &cell);
    }
    cell_advance(&c->barostat, t, step_setpoint(c, step), c->clock, step, &cell);
    *state = cell;
}

CAROM_INLINE void update_minimiser(const carom_md_step *c, int64_t step, const double *sums, carom_fire *fire) {
    if (c->method != STEP_MINIMIZE) return;
    const fire_sums of_fire = {.power = sums[0],
                               .velocity2 = sums[1],
                               .force2 = sums[2],
                               .unsettled = sums[3],
                               .velocity8 = sums[4],
                               .force8 = sums[5]};
    if (c->resolution > 0) fire_watch_progress(fire, of_fire, c->resolution);
    fire_update(fire, of_fire);
    if (fire_stops(fire, of_fire)) clock_stamp(&c->clock->paused_at, step + 1);
}

CAROM_INLINE void observe_spin(const carom_md_step *c, const carom_force_args *now, int i, double mass, dvec v, dvec w,
                               double *sums) {
    const double inertia = particle_inertia(c, i, mass);
    const dvec at = force_args_unwrapped(now, &c->confinement.walls.pbc, c->origin, i);
    const dvec angular = dvec_add_scaled(dvec_scale(w, inertia), dvec_cross(at, v), mass);
    sums[SUM_SPIN_ENERGY] += inertia * dvec_dot(w, w) / 2;
    sums[SUM_ANGULAR] += angular.x;
    sums[SUM_ANGULAR + 1] += angular.y;
    sums[SUM_ANGULAR + 2] += angular.z;
    const int body = step_body_of(c, FORM_GENERAL, i);
    if (body == NO_BODY) return;
    const carom_body_load *load = &c->rigid.loads[body];
    const dvec turning = dvec_sub(v, load->velocity);
    const double excess = dvec_dot(w, load->excess) / 2;
    const double of_spin = c->torques ? inertia * dvec_dot(w, w) / 2 + excess : 0;
    sums[SUM_SPIN_ENERGY] += excess;
    sums[SUM_ANGULAR] += load->excess.x;
    sums[SUM_ANGULAR + 1] += load->excess.y;
    sums[SUM_ANGULAR + 2] += load->excess.z;
    sums[SUM_BODY_TURNING] += mass * dvec_dot(turning, turning) / 2 + of_spin;
    sums[SUM_BODY_SPIN] += of_spin;
}

/* A rigid body has already given its members their forces. */
CAROM_INLINE void report_load(const carom_md_step *c, int i, const carom_force_sum *net, double mass, dvec velocity,
                              double fallen) {
    const carom_load_report *r = &c->report;
    const dvec v = dvec_sub(velocity, r->drift);
    const double flux[6] = {v.x * v.x, v.y * v.y, v.z * v.z, v.x * v.y, v.x * v.z, v.y * v.z};
    carom_particle_load *load = &r->loads[i];
    if (step_body_of(c, FORM_GENERAL, i) == NO_BODY) load->force = step_reported_force(c, net->force, mass);
    load->energy = (double)net->energy * r->units.energy / 2 - fallen + r->energy;
    for (int k = 0; k < 6; k++)
        load->stress[k] = mass * flux[k] + (double)net->virial[k] * r->units.energy / 2 +
                          (k < c->thermostat.dimensions ? r->pressure : 0);
}

/* Adds a particle to ALL_SUMS. Its present velocity is left in the spare array of positions, and its spin in place of
 * its torque; neither is state. */
CAROM_INLINE void step_observe(const carom_md_step *c, const carom_force_args *now, int i, const carom_force_sum *net,
                               double *sums) {
    const carom_particles *p = &now->particles;
    const step_particle particle = step_load(p, i);
    const vec3 velocity = step_close(c, FORM_GENERAL, now->step, i, particle, net->force);
    const vec3 spin = p->spin ? step_spin(c, now->step, i, particle, net->torque, 0) : vec3_of(0, 0, 0);
    ((carom_vel4 *)p->next_pos)[i] = vel4_of(velocity, particle.vel.fine);
    if (c->torques) c->torques[i] = vel4_of(spin, 0);
    if (c->method == STEP_MINIMIZE) c->kicks[i] = vel4_of(net->force, 0);
    if (particle.pos.tag == c->absorbed_tag) return;
    const dvec v = dvec_of_vec3(velocity);
    const double m = particle.mass, diameter = particle_diameter(p, i);
    sums[SUM_COUNT] += 1;
    sums[SUM_VOLUME] += diameter * diameter * (c->thermostat.dimensions == 3 ? diameter : 1);
    double fallen = 0;
    if (vec3_dot(c->fall, c->fall) > 0) {
        const int32_t *image = p->image[i].along;
        const dvec edges = dvec_add_scaled(pos_fractions(&c->confinement.walls.pbc, particle.pos, particle.vel.fine),
                                           dvec_of(image[0], image[1], image[2]), 1);
        fallen = m * (c->fall_to_origin + dvec_dot(c->fall_work, edges));
    }
    sums[SUM_FALL] += fallen;
    if (c->report.loads) report_load(c, i, net, m, v, fallen);
    const double kinetic[6] = {m * v.x * v.x, m * v.y * v.y, m * v.z * v.z,
                               m * v.x * v.y, m * v.x * v.z, m * v.y * v.z};
    sums[SUM_ENERGY] += (double)net->energy;
    for (int k = 0; k < 6; k++) {
        sums[SUM_VIRIAL + k] += (double)net->virial[k];
        sums[SUM_KINETIC + k] += kinetic[k];
    }
    for (int k = 0; k < 3; k++) sums[SUM_MOMENTUM + k] += m * dvec_along(v, k);
    if (step_is_fixed(c, FORM_GENERAL, particle)) {
        sums[SUM_FIXED] += 1;
        sums[SUM_FIXED_ENERGY] += m * dvec_dot(v, v) / 2;
    }
    if (p->spin || c->rigid.loads) observe_spin(c, now, i, m, v, dvec_of_vec3(spin), sums);
    const real potential = net->energy + net->virial[0] + net->virial[1] + net->virial[2];
    if (!(fabs((double)potential + v.x + v.y + v.z) <= DBL_MAX)) clock_mark_failed(c->clock, now->step, p->id[i]);
}
