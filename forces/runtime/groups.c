/* The formulas of bonded groups over one particle's links. */
#define ONE_LANE
#include "forces/runtime/example_forces.h"

CAROM_INLINE void add_bond(const carom_formula_job *job, carom_bond_link link, uint32_t id, carom_force_target *on) {
    const carom_formulas *f = &job->formulas;
    const int form = f->group_forms[BONDS][link.type];
    if (!form) return;
    const vec3 d = bond_separation(&job->bonds, link, id, true, on);
    const number r = number_sqrt(greatest((scalar)vec3_dot(d, d), N(1e-20))) * (scalar)f->units.length;
    number out[2];
    of_distance(constants_at(f, on->now->step), form, NULL, &r, out);
    const vec3 force = vec3_scale(d, (real)(out[0] * (scalar)(f->units.length * f->units.length / f->units.energy)));
    on->net->force = vec3_add_scaled(on->net->force, force, 1);
    if (!on->measures) return;
    on->net->energy += (real)(out[1] * (scalar)(1 / f->units.energy));
    force_sum_add_virial(on->net, d, force);
}

CAROM_INLINE void add_angle(const carom_formula_job *job, carom_angle_link link, uint32_t id, carom_force_target *on) {
    const carom_formulas *f = &job->formulas;
    const int form = f->group_forms[ANGLES][link.type];
    if (!form) return;
    const angle_arms arms = angle_arms_of(&job->bonds, link, id, true, on);
    const vec3 normal = vec3_cross(arms.a, arms.b);
    const real area = real_sqrt(vec3_dot(normal, normal));
    const number theta = number_atan2((scalar)area, (scalar)vec3_dot(arms.a, arms.b));
    const scalar per_energy = (scalar)(1 / f->units.energy);
    number out[2];
    of_distance(constants_at(f, on->now->step), form, NULL, &theta, out);
    const real pull = area > 0 ? (real)(out[0] * per_energy) / area : 0;
    add_angle_result(link, arms, angle_forces(arms.a, arms.b, pull, (real)(out[1] * per_energy)), on);
}

CAROM_INLINE void add_dihedral(const carom_formula_job *job, carom_torsion_link link, uint32_t id,
                               carom_force_target *on) {
    const carom_formulas *f = &job->formulas;
    const int form = f->group_forms[DIHEDRALS][link.type];
    if (!form) return;
    const torsion_shape shape = torsion_shape_of(&job->bonds, link, id, true, on);
    const number phi = number_atan2((scalar)shape.sine, (scalar)shape.cosine);
    const scalar per_energy = (scalar)(1 / f->units.energy);
    number out[2];
    of_distance(constants_at(f, on->now->step), form, NULL, &phi, out);
    add_torsion_result(link, &shape, (real)(out[0] * per_energy), (real)(out[1] * per_energy), on);
}

typedef carom_torsion_link carom_dihedral_link;

KERNEL(carom_formula_job, job, thread) {
    const carom_formulas *f = &job->formulas;
    const carom_force_args now = f->moment->now;
    EACH_PARTICLE (i, job, thread, 1) {
        carom_force_sum net = force_sum_zero();
        carom_force_target on = {&now,  &job->pbc,           i,    pos_load(now.particles.pos + i),
                                 false, job->energy != NULL, &net, {0, 0, 0}};
        const uint32_t id = now.particles.id[i];
#define ADD_GROUPS(KIND, name)                                                               \
    if (f->group_forms[KIND])                                                                \
        for (uint32_t k = f->group_starts[KIND][id]; k < f->group_starts[KIND][id + 1]; k++) \
            add_##name(job, ((const carom_##name##_link *)f->group_links[KIND])[k], id, &on);
        CAROM_BONDED_KINDS(ADD_GROUPS)
        ADD_GROUPS(DIHEDRALS, dihedral)
        add_load(job, i, &net);
    }
}
