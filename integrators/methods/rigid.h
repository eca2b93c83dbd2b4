/* integrators/methods/rigid.h: one rigid body's part in a step. Its members' forces are summed as any particle's. The
 * body then gathers them, takes the kicks and the drift, and puts its members where they belong. Where a step needs
 * sums, the members first get their present velocities in place of their forces, and the virial of the constraints. */
#pragma once

#include "integrators/methods/move.h"

#ifdef __CUDACC__
#include "core/device/launch.cuh"
#endif

/* The threads that share a body. Each works out its motion, and takes every so-manyth member. */
typedef struct {
    const carom_md_step *c;
    carom_particles p;
    int64_t step;
    int body, lane, lanes;
    carom_body_shape shape;
} body_team;

/* NOLINTBEGIN(*-macro-parentheses): it declares `m`. */
#define EACH_MEMBER(t, m)                                                                          \
    for (const carom_body_member *m = (t)->c->rigid.bodies.members + (t)->shape.first + (t)->lane; \
         (m) < (t)->c->rigid.bodies.members + (t)->shape.first + (t)->shape.count; (m) += (t)->lanes)
/* NOLINTEND(*-macro-parentheses) */

/* Negative if another rank has it. */
CAROM_INLINE int member_place(const body_team *t, const carom_body_member *m) {
    const int i = t->c->forces.bonds.places[m->id];
    return !t->c->rigid.is_shared || (i < t->p.count && t->p.id[i] == m->id) ? i : -1;
}

/* This thread's share. */
CAROM_INLINE carom_body_load body_gather(const body_team *t, carom_quaternion orientation) {
    carom_body_load load = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    EACH_MEMBER(t, m) {
        const int i = member_place(t, m);
        if (i < 0) continue;
        const dvec force = dvec_of_vec3(vel4_xyz(t->c->kicks[i]));
        load.force = dvec_add_scaled(load.force, force, 1);
        load.torque = dvec_add_scaled(load.torque, dvec_cross(quaternion_rotate(orientation, m->offset), force), 1);
        if (t->c->torques)
            load.torque = dvec_add_scaled(load.torque, dvec_of_vec3(vel4_xyz(t->c->torques[i])), t->c->rigid.unit);
    }
    return load;
}

/* So many half kicks. */
CAROM_INLINE void body_kick(const body_team *t, const carom_body_load *load, double kicks, carom_body_state *s) {
    const double impulse = (double)t->c->half_kick * kicks;
    s->velocity = dvec_add_scaled(dvec_add_scaled(s->velocity, dvec_of_vec3(t->c->fall), kicks), load->force,
                                  impulse / t->shape.mass);
    s->angular_momentum = dvec_add_scaled(s->angular_momentum, load->torque, impulse);
}

CAROM_INLINE void body_close(const body_team *t, const carom_body_load *load, carom_body_state *s) {
    const carom_md_step *c = t->c;
    if (t->step != c->closed_at && c->method != STEP_BROWNIAN)
        body_kick(t, load, c->method == STEP_SYMPLECTIC4 ? (double)step_setpoint(c, t->step)->closing : 1, s);
}

/* A member's velocity relative to the centre, counted from the flow. */
CAROM_INLINE dvec member_turning(const body_team *t, dvec spin, dvec arm) {
    dvec turning = dvec_cross(spin, arm);
    if (t->c->shear.acts) turning.x -= (double)step_setpoint(t->c, t->step)->shear_rate * arm.y;
    return turning;
}

/* The angular momentum of members that went with the flow. A bath pulls a body toward that. */
CAROM_INLINE dvec body_flow_momentum(const body_team *t, carom_quaternion orientation) {
    const carom_body_member *members = t->c->rigid.bodies.members + t->shape.first;
    dvec sum = {0, 0, 0};
    for (uint32_t k = 0; k < t->shape.count; k++) {
        const dvec arm = quaternion_rotate(orientation, members[k].offset);
        sum = dvec_add_scaled(sum, dvec_of(0, arm.z, -arm.y), arm.y);
    }
    return dvec_scale(sum, (double)step_setpoint(t->c, t->step)->shear_rate * t->shape.mass / t->shape.count);
}

/* The minimiser sees the part of the forces that the body can follow. The virial is the molecular one, less the
 * momentum flux that turning adds to the members' own. */
CAROM_INLINE void body_report(const body_team *t, carom_body_state s, carom_body_load *load, bool measures) {
    const carom_md_step *c = t->c;
    const bool minimises = c->method == STEP_MINIMIZE;
    body_close(t, load, &s);
    const dvec velocity = minimises ? dvec_scale(load->force, 1 / t->shape.mass) : s.velocity;
    const dvec spin = dvec_scale(body_spin(&t->shape, s.orientation, minimises ? load->torque : s.angular_momentum),
                                 c->method != STEP_BROWNIAN);
    load->velocity = dvec_scale(velocity, !minimises);
    if (measures)
        load->excess =
            dvec_scale(body_excess(c->rigid.bodies.shapes[t->body].excess, s.orientation, spin), 1.0 / t->shape.count);
    EACH_MEMBER(t, m) {
        const int i = member_place(t, m);
        if (i < 0) continue;
        const dvec arm = quaternion_rotate(s.orientation, m->offset),
                   turning = c->method == STEP_BROWNIAN ? dvec_of(0, 0, 0) : member_turning(t, spin, arm);
        if (c->report.loads)
            c->report.loads[i].force = step_reported_force(c, vel4_xyz(c->kicks[i]), particle_mass(&t->p, i));
        if (measures) {
            carom_force_sum held = force_sum_zero();
            const double flux = minimises ? 0 : particle_mass(&t->p, i) / c->barostat.virial_unit;
            force_sum_add_virial(&held, vec3_of_dvec(dvec_scale(arm, 2 / c->rigid.unit)), vel4_xyz(c->kicks[i]));
            force_sum_add_virial(&held, vec3_of_dvec(dvec_scale(turning, flux)), vec3_of_dvec(turning));
            for (int k = 0; k < 6; k++) c->measures[i].virial[k] -= held.virial[k];
        }
        c->kicks[i] = vel4_of(vec3_of_dvec(dvec_add_scaled(velocity, turning, 1)), 0);
        if (c->torques) c->torques[i] = vel4_of(vec3_of_dvec(dvec_scale(spin, !minimises)), 0);
    }
}

typedef struct {
    dvec momentum, angular_momentum;
} body_noise;

/* As at a temperature of 1, for a body of unit mass but with its own moments. */
CAROM_INLINE body_noise body_draw(const body_team *t, carom_random *stream, carom_quaternion orientation) {
    const dvec inverse = t->shape.inverse_moments;
    const dvec spread = dvec_of(inverse.x > 0 ? 1 / sqrt(inverse.x) : 0, inverse.y > 0 ? 1 / sqrt(inverse.y) : 0,
                                inverse.z > 0 ? 1 / sqrt(inverse.z) : 0);
    body_noise noise;
    noise.momentum = dvec_of_vec3(random_normal_vector(stream, t->c->thermostat.dimensions));
    noise.angular_momentum =
        quaternion_rotate(orientation, dvec_times(spread, dvec_of_vec3(random_normal_vector(stream, 3))));
    return noise;
}

CAROM_INLINE carom_random body_stream(const body_team *t) {
    return random_stream(t->c->thermostat.seed, RANDOM_BODY, t->step, t->c->rigid.bodies.members[t->shape.first].id);
}

CAROM_INLINE void body_thermostat(const body_team *t, carom_body_state *s) {
    const carom_md_step *c = t->c;
    if (THERMOSTAT_SCALES(c->thermostat.method)) {
        const carom_scaling scaling = c->integrator_state->scaling;
        s->velocity =
            dvec_add_scaled(s->velocity, dvec_sub(s->velocity, dvec_of_vec3(scaling.flow)), (double)scaling.stretch);
        s->angular_momentum = dvec_scale(s->angular_momentum, 1 + (double)scaling.stretch);
    }
    if (c->thermostat.method != CAROM_LANGEVIN) return;
    carom_random stream = body_stream(t);
    const body_noise noise = body_draw(t, &stream, s->orientation);
    const double size = (double)step_setpoint(c, t->step)->noise, decay = c->thermostat.decay;
    s->velocity = dvec_add_scaled(dvec_scale(s->velocity, decay), noise.momentum, size / sqrt(t->shape.mass));
    s->angular_momentum = dvec_add_scaled(dvec_scale(s->angular_momentum, decay), noise.angular_momentum, size);
}

/* Only the centres go with the box (Kamberaj, Low and Neal, J. Chem. Phys. 122, 224114, 2005). */
CAROM_INLINE void body_damp(const body_team *t, carom_body_state *s) {
    const carom_md_step *c = t->c;
    if (!c->barostat.has_piston) return;
    const carom_cell_state *cell = &c->integrator_state->cell;
    const dvec peculiar = dvec_sub(s->velocity, dvec_of_vec3(c->integrator_state->scaling.flow));
    s->velocity = dvec_add_scaled(s->velocity, dvec_times(peculiar, dvec_of_vec3(cell->damping)), 1);
    s->angular_momentum =
        dvec_scale(s->angular_momentum, step_exp(-cell_shared_rate(cell, &c->thermostat) * c->barostat.dt / 2));
}

/* A free top. Its energy is split into that of a sphere with its middle moment, which commutes with all else, and one
 * part for each other axis; each is an exact rotation. This is symplectic and keeps the angular momentum, and is exact
 * for a symmetric top (Dullweber, Leimkuhler and McLachlan, J. Chem. Phys. 107, 5840, 1997). */
CAROM_INLINE carom_quaternion body_turned(const carom_body_shape *shape, carom_quaternion q, dvec angular_momentum,
                                          double dt) {
    const dvec inverse = shape->inverse_moments;
    const double middle = larger(smaller(inverse.x, inverse.y), smaller(larger(inverse.x, inverse.y), inverse.z));
    UNROLLED
    for (int part = 0; part < 5; part++) {
        const int axis = part < 3 ? part : 4 - part;
        const double excess = dvec_along(inverse, axis) - middle;
        if (excess == 0) continue;
        const double rate = excess * dvec_along(quaternion_rotate_back(q, angular_momentum), axis);
        q = quaternion_product(q, quaternion_of_turn(dvec_scale(dvec_axis(axis), rate * (axis == 2 ? dt : dt / 2))));
    }
    return quaternion_product(quaternion_of_turn(dvec_scale(angular_momentum, middle * dt)), q);
}

CAROM_INLINE dvec fraction_gradient(const carom_md_step *c, int axis) {
    const dmatrix t = c->confinement.walls.pbc.to_edges;
    const double *s = c->integrator_state->cell.stretch;
    const dvec row = axis == 0 ? dvec_of(t.xx, t.xy, t.xz) : axis == 1 ? dvec_of(0, t.yy, t.yz) : dvec_of(0, 0, t.zz);
    return dvec_of(row.x / s[0], row.y / s[1], row.z / s[2]);
}

/* Each member that this step would take through a face gets an elastic impulse from it. `outward` is a unit vector, and
 * `gap` the centre's distance. Returns whether there was one. */
CAROM_INLINE bool body_bounce(const body_team *t, int wall, dvec outward, double gap, double dt, carom_body_state *s) {
    const carom_md_step *c = t->c;
    const carom_body_member *members = c->rigid.bodies.members + t->shape.first;
    dvec spin = body_spin(&t->shape, s->orientation, s->angular_momentum);
    bool has_bounced = false;
    if (gap > t->shape.reach + dvec_dot(s->velocity, outward) * dt + t->shape.reach * dvec_length(spin) * fabs(dt))
        return false;
    for (const carom_body_member *m = members; m < members + t->shape.count; m++) {
        if (c->confinement.passes && c->confinement.passes[(int)m->type * c->rigid.walls + wall]) continue;
        const dvec arm = quaternion_rotate(s->orientation, m->offset), lever = dvec_cross(arm, outward);
        const double speed = dvec_dot(s->velocity, outward) + dvec_dot(spin, lever);
        if (!(speed * dt > larger(0, gap - dvec_dot(arm, outward) - m->radius))) continue;
        const dvec response = body_spin(&t->shape, s->orientation, lever);
        const double impulse = 2 * speed / (1 / t->shape.mass + dvec_dot(lever, response));
        s->velocity = dvec_add_scaled(s->velocity, outward, -impulse / t->shape.mass);
        s->angular_momentum = dvec_add_scaled(s->angular_momentum, lever, -impulse);
        spin = dvec_add_scaled(spin, response, -impulse);
        const double weight = c->method == STEP_BROWNIAN ? c->drag_mass : c->method != STEP_MINIMIZE;
        if (t->lane == 0 && c->rigid.tallies_walls)
            tally_wall(&c->tally, tally_own_row(&c->tally), wall,
                       dvec_scale(outward, impulse * (dt < 0 ? -weight : weight)), -1);
        has_bounced = true;
    }
    return has_bounced;
}

CAROM_INLINE void body_reflect(const body_team *t, double dt, carom_body_state *s) {
    enum { MAX_ROUNDS = 8 };
    bool has_bounced = t->c->rigid.walls > 0;
    for (int round = 0; round < MAX_ROUNDS && has_bounced; round++) {
        has_bounced = false;
        for (int face = 0; face < 6; face++) {
            const int axis = face / 2, is_high = face % 2;
            if (!t->c->drift.faces[axis].reflects) continue;
            const dvec gradient = fraction_gradient(t->c, axis);
            const double width = 1 / dvec_length(gradient), fraction = dvec_along(s->centre, axis);
            has_bounced |= body_bounce(t, t->c->drift.faces[axis].low_wall + is_high,
                                       dvec_scale(gradient, is_high ? width : -width),
                                       width * (is_high ? 1 - fraction : fraction), dt, s);
        }
    }
}

/* Gives it the velocities with which it drifts, and returns for how long. Overdamped, it has the drag of its members,
 * each by itself. */
CAROM_INLINE double body_launch(const body_team *t, const carom_body_load *load, carom_body_state *s) {
    const carom_md_step *c = t->c;
    if (c->method == STEP_BROWNIAN) {
        carom_random stream = body_stream(t);
        const body_noise noise = body_draw(t, &stream, s->orientation);
        const double size = (double)(step_setpoint(c, t->step)->noise * c->diffusion), mobility = (double)c->mobility;
        s->velocity = dvec_add_scaled(dvec_scale(load->force, mobility / t->shape.mass), noise.momentum,
                                      size / sqrt(t->shape.mass));
        s->angular_momentum = dvec_add_scaled(dvec_scale(load->torque, mobility), noise.angular_momentum, size);
        if (c->shear.acts)
            s->angular_momentum = dvec_add_scaled(s->angular_momentum, body_flow_momentum(t, s->orientation), 1);
        return c->drift.dt;
    }
    if (c->method == STEP_MINIMIZE) {
        const carom_fire *fire = &c->integrator_state->fire;
        const dvec velocity = dvec_add_scaled(dvec_scale(s->velocity, (double)fire->keep), load->force,
                                              (double)fire->steer / t->shape.mass);
        const dvec turning =
            dvec_add_scaled(dvec_scale(s->angular_momentum, (double)fire->keep), load->torque, (double)fire->steer);
        const double fastest =
            dvec_length(velocity) + t->shape.reach * dvec_length(body_spin(&t->shape, s->orientation, turning));
        const double share = smaller(1, FIRE_LONGEST_MOVE / (fire->dt * fastest));
        s->velocity = dvec_scale(velocity, share);
        s->angular_momentum = dvec_scale(turning, share);
        return fire->dt * c->rigid.unit;
    }
    const double opening = c->method == STEP_SYMPLECTIC4 ? (double)step_setpoint(c, t->step)->opening : 1;
    body_close(t, load, s);
    const bool follows_flow = c->shear.acts && c->thermostat.method != CAROM_NO_THERMOSTAT;
    const dvec of_flow = follows_flow ? body_flow_momentum(t, s->orientation) : dvec_of(0, 0, 0);
    s->angular_momentum = dvec_sub(s->angular_momentum, of_flow);
    body_thermostat(t, s);
    s->angular_momentum = dvec_add_scaled(s->angular_momentum, of_flow, 1);
    body_kick(t, load, opening, s);
    body_damp(t, s);
    return c->drift.dt * opening;
}

/* The image follows the faces that the coordinate crosses. */
CAROM_INLINE coord coord_moved_to(double fraction, double wraps, int axis, coord from, coord *fine,
                                  carom_image *image) {
    const double turns = wraps != 0 ? fraction : 0.25 + 0.5 * fraction;
    const uint64_t bits = (uint64_t)llrint((turns - rint(turns)) * 0x1p63) << 1;
    const coord to = (coord)(bits >> (64 - COORD_BITS));
    *fine |= ((coord)(bits >> (64 - COORD_BITS - FINE_BITS)) & FINE_MASK) << (axis * FINE_BITS);
    const bool goes_back = (coord_delta)(to - from) < 0;
    if ((to < from) != goes_back) image->along[axis] += goes_back ? -1 : 1;
    return to;
}

/* To edges of the box at the end of the step, from a vector that has been relieved of the stretch. */
CAROM_INLINE dvec body_edges(const body_team *t, dvec v) {
    const double strain = t->c->shear.acts ? step_setpoint(t->c, t->step)->next_strain : 0;
    return dmatrix_apply(t->c->confinement.walls.pbc.to_edges, dvec_sheared(v, -strain));
}

CAROM_INLINE void body_place_members(const body_team *t, const carom_body_state *s) {
    const carom_md_step *c = t->c;
    const carom_periodic_box *pbc = &c->confinement.walls.pbc;
    const double *stretch = c->integrator_state->cell.stretch;
    const dvec per_stretch =
        step_changes_box(c, FORM_GENERAL) ? dvec_of(1 / stretch[0], 1 / stretch[1], 1 / stretch[2]) : dvec_of(1, 1, 1);
    const dvec spin = body_spin(&t->shape, s->orientation, s->angular_momentum);
    EACH_MEMBER(t, m) {
        const int i = member_place(t, m);
        if (i < 0) continue;
        const dvec arm = quaternion_rotate(s->orientation, m->offset);
        const dvec at = dvec_add_scaled(s->centre, body_edges(t, dvec_times(arm, per_stretch)), 1);
        carom_pos_type pos = pos_load(t->p.pos + i);
        coord fine = 0;
        pos.x = coord_moved_to(at.x, pbc->wraps.x, 0, pos.x, &fine, t->p.image + i);
        pos.y = coord_moved_to(at.y, pbc->wraps.y, 1, pos.y, &fine, t->p.image + i);
        if (pbc->dimensions == 3) pos.z = coord_moved_to(at.z, pbc->wraps.z, 2, pos.z, &fine, t->p.image + i);
        t->p.next_pos[i] = pos;
        t->p.vel[i] = vel4_of(
            vec3_of_dvec(dvec_add_scaled(s->velocity, member_turning(t, spin, arm), c->method != STEP_BROWNIAN)), fine);
        if (c->torques) t->p.spin[i] = vel4_of(vec3_of_dvec(dvec_scale(spin, c->method != STEP_MINIMIZE)), 0);
        if (pos_has_escaped(&c->drift, pos)) clock_fault(c->clock, t->step, FAULT_ESCAPE, m->id, m->id);
        if (step_outruns_list(c, c->shear.acts, t->step, pos, pos_load(t->p.ref_pos + i)))
            clock_mark_stale(c->clock, t->step + 1);
    }
}

CAROM_INLINE void body_move(const body_team *t, const carom_body_load *load, carom_body_state *s) {
    const carom_md_step *c = t->c;
    const carom_periodic_box *pbc = &c->confinement.walls.pbc;
    const double dt = body_launch(t, load, s);
    body_reflect(t, dt, s);
    const dvec per_midway =
        step_changes_box(c, FORM_GENERAL) ? dvec_of_vec3(c->integrator_state->cell.per_midway) : dvec_of(1, 1, 1);
    const dvec move = body_edges(t, dvec_times(dvec_scale(s->velocity, dt), per_midway));
    if (c->shear.acts)
        s->velocity =
            dvec_sheared(s->velocity, step_setpoint(c, t->step)->strain - step_setpoint(c, t->step)->next_strain);
    const dvec centre = dvec_add_scaled(s->centre, move, 1);
    s->centre = dvec_sub(centre, dvec_times(pbc->wraps, dvec_of(floor(centre.x), floor(centre.y), floor(centre.z))));
    const bool is_overdamped = c->method == STEP_BROWNIAN || c->method == STEP_MINIMIZE;
    s->orientation = quaternion_normalised(
        is_overdamped ? quaternion_product(quaternion_of_turn(dvec_scale(
                                               body_spin(&t->shape, s->orientation, s->angular_momentum), dt)),
                                           s->orientation)
                      : body_turned(&t->shape, s->orientation, s->angular_momentum, dt));
    body_damp(t, s);
    if (c->method == STEP_BROWNIAN) {
        carom_random stream = body_stream(t);
        stream.counter[1] += 2;
        const double speed = (double)step_setpoint(c, t->step)->noise / sqrt(t->shape.true_mass);
        s->velocity = dvec_scale(dvec_of_vec3(random_normal_vector(&stream, pbc->dimensions)), speed);
        s->angular_momentum = dvec_of(0, 0, 0);
    }
    if (fabs(move.x) + fabs(move.y) + fabs(move.z) < 0.5 && fabs(s->orientation.w) <= 2)
        body_place_members(t, s);
    else
        clock_mark_failed(c->clock, t->step + 1, c->rigid.bodies.members[t->shape.first].id);
}

#ifdef __CUDACC__
CAROM_INLINE unsigned team_mask(int lanes) {
    return WHOLE_WARP >> (WARP - lanes) << (threadIdx.x % WARP / lanes * lanes);
}
#endif

CAROM_INLINE dvec dvec_over_team(dvec share, int lanes) {
#ifdef __CUDACC__
    const unsigned mask = team_mask(lanes);
    for (int offset = 1; offset < lanes; offset *= 2)
        share = dvec_add_scaled(share,
                                dvec_of(__shfl_xor_sync(mask, share.x, offset), __shfl_xor_sync(mask, share.y, offset),
                                        __shfl_xor_sync(mask, share.z, offset)),
                                1);
#endif
    (void)lanes;
    return share;
}

/* Pass `phases` as a constant. */
CAROM_INLINE void body_pass(const carom_md_step *c, unsigned phases, bool measures, int64_t step, int body, int lane,
                            int lanes) {
    const carom_rigid *rigid = &c->rigid;
    const body_team t = {.c = c,
                         .p = particles_at(c->particles, step),
                         .step = step,
                         .body = body,
                         .lane = lane,
                         .lanes = lanes,
                         .shape = rigid->bodies.shapes[body]};
    carom_body_state state = rigid->bodies.states[body];
    carom_body_load load = phases & BODIES_GATHER ? body_gather(&t, state.orientation) : rigid->loads[body];
    if (phases & BODIES_GATHER) {
        load.force = dvec_over_team(load.force, lanes);
        load.torque = dvec_over_team(load.torque, lanes);
    }
    if (phases & BODIES_REPORT) body_report(&t, state, &load, measures);
    if (phases & BODIES_MOVE) body_move(&t, &load, &state);
#ifdef __CUDACC__
    if (lanes > 1) __syncwarp(team_mask(lanes));
#endif
    if (lane == 0 && phases & BODIES_MOVE) rigid->bodies.states[body] = state;
    if (lane == 0 && !(phases & BODIES_MOVE)) rigid->loads[body] = load;
}

/* The combinations that a step uses. */
#define BODY_PASSES(X) \
    X(BODIES_GATHER) X(BODIES_REPORT) X(BODIES_MOVE) X(BODIES_GATHER | BODIES_REPORT) X(BODIES_GATHER | BODIES_MOVE)
