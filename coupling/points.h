/* coupling/points.h: friction between a particle and the fluid at its place, after Ahlrichs and Duenweg, JCP 111, 8225.
 * The velocity of the one relative to the other decays, and is stirred, as that of two bodies would. So each keeps
 * Maxwell's distribution exactly, and with the decay of the midpoint rule, the mean slip is the force over the drag.
 * Half of that comes before the moment that is observed, and half after. What is observed is the mean of the slips
 * before and after, at which the particle drifts, with the noise that keeps it at the temperature. */
#pragma once

#include "coupling/spread.h"

/* The impulse on the particle in so many halves of a step, or with none, up to the moment that is observed. Masses are
 * in those of a cell. */
CAROM_INLINE vec3 drag_impulse(int d, const carom_coupling_args *x, vec3 slip, real inverse_mass, int halves,
                               uint32_t id) {
    const real friction = x->friction * inverse_mass;
    const real refreshed = real_min(1, friction * real_inverse(1 + friction / 2));
    const real lost = halves == 0 ? refreshed / 2 : refreshed * real_inverse(1 + real_sqrt(1 - refreshed));
    const real spread = x->thermal_speed * real_sqrt(inverse_mass * (halves == 0 ? lost * (2 - lost) : refreshed));
    carom_random stream = random_stream(x->seed, RANDOM_DRAG, x->at.tick, id);
    vec3 change = {0, 0, 0};
    for (int k = 0; k == 0 || k < halves; k++) {
        change = vec3_add_scaled(change, vec3_add_scaled(slip, change, 1), -lost);
        if (spread > 0) change = vec3_add_scaled(change, random_normal_vector(&stream, d), spread);
    }
    return vec3_scale(change, inverse_mass > 0 ? real_inverse(inverse_mass) : 0);
}

CAROM_INLINE void drag_point(int d, bool half, const carom_coupling_args *x, const carom_md_step *c,
                             const carom_particles *p, int turn, double owed[OWED_SUMS]) {
    const int i = particle_in_turn(x, turn);
    const step_particle particle = step_load(p, i);
    const bool steps = x->call == SOLVENT_STEPS, is_fixed = step_is_fixed(c, FORM_GENERAL, particle);
    if (!steps && x->at.tick == c->closed_at) return;
    if (particle.pos.tag == c->absorbed_tag) return;
    const interpolation_stencil s = stencil_at(d, &x->interpolator, particle_point(x, particle));
    real squares = 0;
    UNROLLED
    for (int k = 0; k < 1 << d; k++) squares += s.weights[k] * s.weights[k];
    const real own = is_fixed ? 0 : (real)x->cell_mass / (real)particle.mass;
    const vec3 velocity = present_velocity(x, c, i, particle);
    const vec3 slip = vec3_add_scaled(velocity, stencil_velocity(d, half, &x->interpolator, x->interpolator.now, &s),
                                      (real)-x->velocity_unit);
    const vec3 impulse = drag_impulse(d, x, slip, own + squares,
                                      !steps           ? x->observed_halves
                                      : x->at.tick > 0 ? 2
                                                       : 1,
                                      p->id[i]);
    if (steps) deposit(d, x, &s, turn, vec3_scale(impulse, (real)(-x->dt * x->interpolator.per_spacing)));
    const double to_wall = s.sticks ? (double)s.closeness : 0;
    const dvec momentum = dvec_scale(dvec_of_vec3(impulse), x->cell_mass);
    if (!steps) {
        add_force(x, c, i, dvec_scale(momentum, 2 * x->substeps / x->dt));
        owe_momentum(owed, dvec_scale(momentum, to_wall - 1));
        return;
    }
    p->vel[i] = vel4_of(vec3_add_scaled(vel4_xyz(particle.vel), impulse, own), particle.vel.fine);
    if (to_wall > 0) tally_impulse(&c->tally, tally_own_row(&c->tally), s.wall, dvec_scale(momentum, -to_wall));
}
