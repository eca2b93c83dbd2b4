/* coupling/spheres.h: resolved spheres. The fluid fills them too, and once in each of its steps they pull the cells
 * that they cover toward their own motion, so no cell is ever made or lost.
 *
 * The fluid inside is only a stand-in, so a sphere has a credit of minus the momentum that lies there. The sum of its
 * own momentum, its credit and the cells' is kept exactly. Its new velocity is solved for together with the pull, so
 * that even a sphere far lighter than the fluid is stable. Between those steps it feels the force that the last ones
 * found, which is charged to the credit beforehand. */
#pragma once

#include "coupling/sphere_cells.h"

/* In cells, cells' masses and the units of the moments. */
typedef struct {
    vec3 velocity, spin;
} sphere_motion;

CAROM_INLINE double displaced_mass(int d, const carom_coupling_args *x, double diameter) {
    const double across = diameter * x->interpolator.per_spacing;
    return x->cell_mass * CAROM_PI * across * across * (d == 3 ? across / 6 : 0.25);
}

CAROM_INLINE sphere_motion sphere_motion_of(const carom_coupling_args *x, const carom_md_step *c,
                                            const carom_particles *p, int i) {
    const step_particle particle = step_load(p, i);
    const real per_velocity = (real)(1 / x->velocity_unit);
    const sphere_motion motion = {.velocity = vec3_scale(present_velocity(x, c, i, particle), per_velocity),
                                  .spin = vec3_scale(step_spin(c, x->at.tick, i, particle, vel4_xyz(c->torques[i]), 0),
                                                     (real)(x->spacing / x->velocity_unit))};
    return motion;
}

/* What a sphere does to one cell. */
typedef struct {
    real grip;
    vec3 slip, jolt;
} sphere_hold;

/* In a fluctuating fluid, the jolt makes up for the heat that the grip takes. */
CAROM_INLINE sphere_hold hold_of(int d, const carom_coupling_args *x, const sphere_block *b, sphere_motion motion,
                                 const sphere_cell *cell, vec3 velocity) {
    const vec3 rigid = vec3_add_scaled(motion.velocity, vec3_cross(motion.spin, cell->arm), 1);
    sphere_hold hold = {.grip = sphere_grip(x->viscosity, b->radius, cell),
                        .slip = vec3_add_scaled(velocity, rigid, -1),
                        .jolt = {0, 0, 0}};
    if (x->thermal_speed == 0) return hold;
    const size_t index = cell_index(x->interpolator.cells.size, cell->at);
    carom_random stream = random_stream(x->seed, RANDOM_DRAG, x->at.step, (uint32_t)index);
    const real spread = x->thermal_speed / (real)x->velocity_unit * real_sqrt(hold.grip * (2 - hold.grip));
    hold.jolt = vec3_scale(random_normal_vector(&stream, d), spread);
    return hold;
}

/* Sums over a sphere's cells, each weighted by the share of it that moves with the sphere, or counts as inside it. */
enum {
    HELD_MASS,
    HELD_ARM,
    HELD_SQUARES = HELD_ARM + 3,
    HELD_PULL = HELD_SQUARES + 6,
    HELD_TWIST = HELD_PULL + 3,
    HELD_SUMS = HELD_TWIST + 3
};
/* And of what the cells then gain. */
enum { GAINED_PUSH, GAINED_TWIST = 3, GAINED_SUMS = 6 };

CAROM_INLINE void add_vector(real *sums, vec3 v) {
    sums[0] += v.x;
    sums[1] += v.y;
    sums[2] += v.z;
}

CAROM_INLINE void weigh_cell(int d, bool half, const carom_coupling_args *x, const sphere_block *b,
                             sphere_motion motion, int k, real sums[HELD_SUMS]) {
    sphere_cell cell;
    if (!find_own_cell(d, x, b, k, false, &cell)) return;
    const sphere_hold hold =
        hold_of(d, x, b, motion, &cell, cell_velocity(d, half, &x->interpolator, x->interpolator.now, cell.at));
    const real cover = sphere_cover(b, &cell), weight = hold.grip + cover * (1 - hold.grip);
    const vec3 r = cell.arm, weighted = vec3_scale(r, weight);
    const vec3 pull = vec3_add_scaled(vec3_scale(hold.slip, weight), hold.jolt, cover - 1);
    sums[HELD_MASS] += weight;
    add_vector(sums + HELD_ARM, weighted);
    add_vector(sums + HELD_SQUARES, vec3_times(weighted, r));
    add_vector(sums + HELD_SQUARES + 3, vec3_times(weighted, vec3_of(r.y, r.z, r.x)));
    add_vector(sums + HELD_PULL, pull);
    add_vector(sums + HELD_TWIST, vec3_cross(r, pull));
}

/* A sphere in the units of its motion. */
typedef struct {
    double mass, displaced, gyration2;
    double momentum_unit; /* in the scene's units */
    dvec credit, spin_credit;
    bool is_fixed, is_new;
} sphere_body;

CAROM_INLINE sphere_body sphere_body_of(int d, const carom_coupling_args *x, const carom_md_step *c,
                                        const carom_particles *p, const sphere_block *b, sphere_motion motion,
                                        const double sums[HELD_SUMS]) {
    const step_particle particle = step_load(p, b->index);
    const carom_hydro_state *hydro_state = p->hydro_state + b->index;
    const double unit = x->cell_mass * x->velocity_unit, radius = (double)(b->radius - b->swell);
    sphere_body body = {.mass = particle.mass / x->cell_mass,
                        .displaced = displaced_mass(d, x, particle_diameter(p, b->index)) / x->cell_mass,
                        .gyration2 = inertia_ratio(d) * radius * radius,
                        .momentum_unit = unit,
                        .credit = dvec_scale(hydro_state->credit, 1 / unit),
                        .spin_credit = dvec_scale(hydro_state->spin_credit, x->interpolator.per_spacing / unit),
                        .is_fixed = step_is_fixed(c, FORM_GENERAL, particle),
                        .is_new = !hydro_state->has_met_fluid};
    if (body.is_new)
        body.spin_credit = dvec_sub(dvec_scale(dvec_of_vec3(motion.spin), -body.displaced * body.gyration2),
                                    dvec_from(sums + HELD_TWIST));
    return body;
}

/* The change of motion with which the pull on the cells, and the credit that is then left, keep the momentum. */
CAROM_INLINE sphere_motion solve_sphere(int d, const sphere_body *body, sphere_motion motion,
                                        const double sums[HELD_SUMS]) {
    sphere_motion change = {.velocity = {0, 0, 0}, .spin = {0, 0, 0}};
    if (body->is_fixed) return change;
    const double excess = body->mass - body->displaced, mass = larger(excess + sums[HELD_MASS], body->mass);
    const dvec arm = dvec_from(sums + HELD_ARM), mean = dvec_scale(arm, 1 / mass);
    const dvec push = dvec_add_scaled(dvec_add_scaled(body->credit, dvec_from(sums + HELD_PULL), 1),
                                      dvec_of_vec3(motion.velocity), body->displaced);
    const dvec twist = dvec_sub(dvec_add_scaled(dvec_add_scaled(body->spin_credit, dvec_from(sums + HELD_TWIST), 1),
                                                dvec_of_vec3(motion.spin), body->displaced * body->gyration2),
                                dvec_cross(mean, push));
    const dvec along = dvec_sub(dvec_from(sums + HELD_SQUARES), dvec_times(arm, mean));
    const dvec across = dvec_sub(dvec_from(sums + HELD_SQUARES + 3), dvec_times(arm, dvec_of(mean.y, mean.z, mean.x)));
    const double least = body->mass * body->gyration2, all = excess * body->gyration2 + along.x + along.y + along.z;
    const dvec row_x = {larger(all - along.x, least), -across.x, -across.z};
    const dvec row_y = {-across.x, larger(all - along.y, least), -across.y};
    const dvec row_z = {-across.z, -across.y, larger(all - along.z, least)};
    const dvec by_x = dvec_cross(row_y, row_z), by_y = dvec_cross(row_z, row_x), by_z = dvec_cross(row_x, row_y);
    const dvec spin = d == 2 ? dvec_of(0, 0, twist.z / row_z.z)
                             : dvec_scale(dvec_of(dvec_dot(by_x, twist), dvec_dot(by_y, twist), dvec_dot(by_z, twist)),
                                          1 / dvec_dot(row_x, by_x));
    change.velocity = vec3_of_dvec(dvec_add_scaled(dvec_cross(mean, spin), push, 1 / mass));
    change.spin = vec3_of_dvec(spin);
    return change;
}

/* The second moments follow the momentum, or the drag would depend on the frame. */
CAROM_INLINE void pull_cell(int d, bool half, const carom_coupling_args *x, const sphere_block *b, sphere_motion motion,
                            sphere_motion change, int k, real sums[GAINED_SUMS]) {
    sphere_cell cell;
    if (!find_own_cell(d, x, b, k, true, &cell)) return;
    char *stored = x->interpolator.now.moments + cell_offset(d, half, &x->interpolator.cells, cell.at);
    real m[MOMENTS] = {0};
    load_cell(d, half, stored, m);
    const vec3 j = momentum_of(d, m);
    const sphere_hold hold = hold_of(d, x, b, motion, &cell, vec3_add_scaled(j, x->interpolator.now.kick, (real)-0.5));
    const vec3 wanted = vec3_add_scaled(change.velocity, vec3_cross(change.spin, cell.arm), 1);
    const vec3 push = vec3_add_scaled(hold.jolt, vec3_add_scaled(wanted, hold.slip, -1), hold.grip);
    m[JX] += push.x;
    m[JY] += push.y;
    m[JZ] += push.z;
    const vec3 gained = vec3_add_scaled(momentum_of(d, m), j, -1);
    add_product(d, 1, vec3_scale(gained, x->interpolator.unit), vec3_add_scaled(gained, j, 2), m);
    store_cell(d, half, stored, m, exchange_dither(x, cell.at));
    add_vector(sums + GAINED_PUSH, gained);
    add_vector(sums + GAINED_TWIST, vec3_cross(cell.arm, gained));
}

/* A sphere shares its thermal motion with a part of the shell of fluid that it grips, and so would be cold. This is the
 * rest of its own. The credit pays for it, and the next step takes it back, so it adds next to no diffusion. That part
 * is fitted to spheres and disks 3 to 14 cells across, at relaxation times from 0.68 to 1.25. */
CAROM_INLINE sphere_motion with_own_heat(int d, const carom_coupling_args *x, const sphere_body *body, uint32_t id,
                                         const double sums[HELD_SUMS], sphere_motion change) {
    if (x->thermal_speed == 0 || body->is_fixed) return change;
    const double radius = sqrt(body->gyration2 / inertia_ratio(d)), area = d * body->displaced / radius;
    const double across = d == 3 ? 2.0 / 3 : 1, inertia = body->mass * body->gyration2;
    const double shell_mass = sums[HELD_MASS] - body->displaced;
    const double shell_inertia = across * (sums[HELD_SQUARES] + sums[HELD_SQUARES + 1] + sums[HELD_SQUARES + 2]) -
                                 body->displaced * body->gyration2;
    const double joint_mass = body->mass + larger(0, 0.75 * (shell_mass - (d == 3 ? 0.145 : 0.17) * area));
    const double joint_inertia = inertia + larger(0, 0.58 * (shell_inertia - 0.04 * across * area * radius * radius));
    const double speed = (double)x->thermal_speed / x->velocity_unit;
    carom_random stream = random_stream(x->seed, RANDOM_SPHERE, x->at.step, id);
    const vec3 along = random_normal_vector(&stream, d), about = random_normal_vector(&stream, 3);
    change.velocity = vec3_add_scaled(change.velocity, along, (real)(speed * sqrt(1 / body->mass - 1 / joint_mass)));
    change.spin = vec3_add_scaled(change.spin, d == 3 ? about : vec3_of(0, 0, about.z),
                                  (real)(speed * sqrt(1 / inertia - 1 / joint_inertia)));
    return change;
}

/* The force that a sphere feels until the next step follows half of each change, as a whole one would ring. In a
 * fluctuating fluid there is none, as repeating the noise would heat the sphere. */
CAROM_INLINE void settle_sphere(const carom_coupling_args *x, const carom_md_step *c, const carom_particles *p, int i,
                                const sphere_body *body, sphere_motion change, const double gained[GAINED_SUMS]) {
    const double unit = body->momentum_unit, spin_unit = unit * x->spacing, inertia = body->mass * body->gyration2;
    const double followed = body->is_new || x->thermal_speed > 0 ? 0 : 0.5;
    const double closed = x->at.tick == c->closed_at ? 0 : followed / (2 * x->substeps);
    const dvec impulse = dvec_scale(dvec_of_vec3(change.velocity), body->mass * unit);
    const dvec twist = dvec_scale(dvec_of_vec3(change.spin), inertia * spin_unit);
    carom_hydro_state hydro_state = p->hydro_state[i];
    hydro_state.force = dvec_add_scaled(hydro_state.force, impulse, followed / x->dt);
    hydro_state.torque = dvec_add_scaled(hydro_state.torque, twist, followed / x->dt);
    hydro_state.credit = dvec_sub(dvec_scale(dvec_sub(body->credit, dvec_from(gained + GAINED_PUSH)), unit),
                                  dvec_add_scaled(impulse, hydro_state.force, x->dt));
    hydro_state.spin_credit =
        dvec_sub(dvec_scale(dvec_sub(body->spin_credit, dvec_from(gained + GAINED_TWIST)), spin_unit),
                 dvec_add_scaled(twist, hydro_state.torque, x->dt));
    hydro_state.has_met_fluid = true;
    if (body->is_fixed) return;
    p->hydro_state[i] = hydro_state;
    add_force(x, c, i, dvec_scale(impulse, followed / x->dt));
    add_velocity(c->torques + i, dvec_scale(twist, followed / x->dt * x->per_torque));
    add_velocity(p->vel + i, dvec_scale(dvec_of_vec3(change.velocity), x->velocity_unit * (1 - closed)));
    add_velocity(p->spin + i, dvec_scale(dvec_of_vec3(change.spin), x->velocity_unit / x->spacing * (1 - closed)));
}
