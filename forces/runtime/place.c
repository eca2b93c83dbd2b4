/* Forces and potentials of a particle's place in the box, with a particle in each lane. */
#include "forces/runtime/example_forces.h"

CAROM_INLINE void gather(const carom_formula_job *job, const carom_force_args *now, int i, int lane, number *in) {
    const carom_particles *p = &now->particles;
    const carom_pos_type pos = pos_load(p->pos + i);
    const dvec at =
        dvec_add_scaled(job->formulas.origin, force_args_strained(now, pos_point(&job->pbc, pos, p->vel[i].fine)), 1);
    (void)lane;
    for (int axis = 0; axis < 3; axis++) LANE(in[PLACE_X + axis], lane) = dvec_along(at, axis);
    if (uses_input(PLACE_DIAMETER)) LANE(in[PLACE_DIAMETER], lane) = particle_diameter(p, i);
    if (uses_input(PLACE_MASS)) LANE(in[PLACE_MASS], lane) = particle_mass(p, i);
    if (uses_input(PLACE_CHARGE)) LANE(in[PLACE_CHARGE], lane) = particle_charge(p, i);
    LANE(in[PLACE_TYPE], lane) = (scalar)pos.tag;
}

KERNEL(carom_formula_job, job, thread) {
    const carom_formulas *f = &job->formulas;
    const carom_force_args *now = &f->moment->now;
    const double per_force = f->units.length / f->units.energy, per_energy = 2 / f->units.energy;
    EACH_PARTICLE (first, job, thread, LANES) {
        number in[PLACE_INPUTS], out[4];
        whole ids = spread_whole(0);
        for (int k = 0; k < PLACE_INPUTS; k++) in[k] = N(0);
        EACH_LANE (lane) {
            const int i = first + lane < job->end ? first + lane : first;
            gather(job, now, i, lane, in);
            LANE(ids, lane) = (lane_whole)now->particles.id[i];
        }
        const lane_stream stream =
            lane_stream_of(f->seed, f->purpose, spread_whole((int32_t)now->step), (uint32_t)(now->step >> 32), ids);
        of_place(constants_at(f, now->step), 0, &stream, in, out);
        EACH_LANE (lane) {
            if (first + lane >= job->end || LANE(in[PLACE_TYPE], lane) == (scalar)job->absorbed_tag) continue;
            carom_force_sum net = force_sum_zero();
            net.force = vec3_of_dvec(
                dvec_scale(dvec_of(LANE(out[0], lane), LANE(out[1], lane), LANE(out[2], lane)), per_force));
            net.energy = (real)(LANE(out[3], lane) * per_energy);
            add_load(job, first + lane, &net);
        }
    }
}
