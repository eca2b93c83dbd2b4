/* coupling/tracers.h: particles that the flow carries. They move once the fluid has taken its step, by the classical
 * Runge-Kutta method, through a flow that changes linearly in that time. The MD engine keeps them out of the walls. */
#pragma once

#include "coupling/kernels.h"

/* In the scene's units, a share of the way through the step. A flow that keeps its volume nears a wall more slowly, by
 * one power of the distance, than it passes along it; without that, tracers would gather there. */
CAROM_INLINE dvec flow_at(int d, bool half, const carom_coupling_args *x, dvec point, real share) {
    const interpolation_stencil s = stencil_at(d, &x->interpolator, point);
    vec3 u = {0, 0, 0};
    if (share < 1) u = vec3_scale(stencil_velocity(d, half, &x->interpolator, x->interpolator.now, &s), 1 - share);
    if (share > 0) u = vec3_add_scaled(u, stencil_velocity(d, half, &x->interpolator, x->later, &s), share);
    u = vec3_add_scaled(u, s.normal, -s.closeness * vec3_dot(u, s.normal));
    return dvec_scale(dvec_of_vec3(u), x->velocity_unit);
}

CAROM_INLINE void carry_tracer(int d, bool half, const carom_coupling_args *x, const carom_md_step *c,
                               const carom_particles *p, int i) {
    const dvec start = particle_point(x, step_load(p, i));
    const int stages = x->call == SOLVENT_STEPS ? 4 : 1;
    dvec slope = {0, 0, 0}, mean = {0, 0, 0};
    for (int stage = 0; stage < stages; stage++) {
        const real share = stage == 0 ? 0 : stage < 3 ? (real)0.5 : 1;
        slope = flow_at(d, half, x, dvec_add_scaled(start, slope, (double)share * x->dt), share);
        mean = dvec_add_scaled(mean, slope, stages == 1 ? 1 : stage % 3 == 0 ? 1.0 / 6 : 1.0 / 3);
    }
    if (x->call == SOLVENT_STEPS && x->diffusivity > 0) {
        carom_random stream = random_stream(x->seed, RANDOM_TRACER, x->at.tick, p->id[i]);
        mean = dvec_add_scaled(mean, dvec_of_vec3(random_normal_vector(&stream, d)), sqrt(2 * x->diffusivity / x->dt));
    }
    c->kicks[i] = vel4_of(vec3_of_dvec(mean), 0);
}
