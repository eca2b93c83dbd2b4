/* integrators/methods/move_cpu.h: the parts of integrators/methods/move.h that nearly every particle takes under
 * velocity Verlet, arranged so that the compiler works on LANES particles at once. */
#pragma once

#include "core/device/simd.h"
#include "integrators/methods/move.h"

static inline bool step_moves_in_lanes(const carom_md_step *c) {
    return c->method == STEP_VERLET && c->thermostat.method != CAROM_LANGEVIN && !c->drift.reflects &&
           !c->confinement.is_used && !step_changes_box(c, FORM_GENERAL) && !step_has_bodies(c) &&
           !c->forces.gyrations.is_used && !c->has_swimmers && !c->particles.has.growing_diameters;
}

static const int LANE_ORDER[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

CAROM_INLINE void load_lanes(real *lanes, const double *values, int first, double common) {
    if (values)
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = (real)values[first + lane];
    else
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = (real)common;
}

CAROM_INLINE void turn_in_lanes(const carom_md_step *c, int first, const carom_force_sum *loads, const real *mass,
                                real kicks) {
    vector_lanes spin, torque;
    real diameter[LANES];
    gather_vectors(&spin, c->particles.spin + first, LANE_ORDER);
    lanes_gather_quartets(&torque, &loads->torque, sizeof *loads, LANE_ORDER);
    load_lanes(diameter, c->particles.diameter, first, c->particles.common_diameter);
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++)
        lanes_put(&spin, lane,
                  spin_kicked(c, lanes_vector(&spin, lane, 1), lanes_vector(&torque, lane, 1), mass[lane],
                              diameter[lane], kicks));
    lanes_store_quartets(c->particles.spin + first, &spin);
}

CAROM_INLINE bool any_lane(const int *flags) {
    int any = 0;
    for (int lane = 0; lane < LANES; lane++) any |= flags[lane];
    return any;
}

CAROM_INLINE bool holds_exception(const carom_md_step *c, const pos_lanes *at) {
    const carom_faces *faces = c->drift.faces;
    if (!(c->fixed.has_any | faces[0].reflects | faces[1].reflects | faces[2].reflects) && c->absorbed_tag == (coord)-1)
        return false;
    bool holds = false;
    for (int lane = 0; lane < LANES; lane++) {
        const step_particle particle = {.pos = lanes_pos(at, lane)};
        holds |= step_is_fixed(c, FORM_GENERAL, particle) | pos_has_escaped(&c->drift, particle.pos);
    }
    return holds;
}

/* Moves the particles from `first` on, to the same bits as step_move. It leaves them all to that, and returns false, if
 * one is fixed, crosses a face or fails. Pass `shears` as a constant. */
CAROM_INLINE bool move_in_lanes(const carom_md_step *c, const carom_integrator_state *state, int64_t step, int first,
                                const carom_force_sum *loads, bool shears) {
    const carom_particles p = particles_at(c->particles, step);
    pos_lanes at, reference;
    vector_lanes velocity, force;
    real mass[LANES];
    lanes_gather(&at, p.pos + first, LANE_ORDER);
    lanes_gather(&reference, p.ref_pos + first, LANE_ORDER);
    gather_vectors(&velocity, p.vel + first, LANE_ORDER);
    lanes_gather_quartets(&force, &loads->force, sizeof *loads, LANE_ORDER);
    load_lanes(mass, p.mass, first, p.common_mass);
    if (holds_exception(c, &at)) return false;
    const carom_scaling none = {0}, scaling = THERMOSTAT_SCALES(c->thermostat.method) ? state->scaling : none;
    const real closing = (real)(step != c->closed_at);
    const carom_setpoint *setpoint = step_setpoint(c, step);
    carom_drift drift = c->drift;
    if (shears) drift.to_fine = inverse_sheared(drift.to_fine, (real)setpoint->next_strain);
    if (shears && first == 0) c->clock->strain = setpoint->next_strain;
    int is_unusual[LANES], is_stale[LANES];
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const vec3 kick = step_half_kick(c, (step_particle){.mass = (double)mass[lane]}, lanes_vector(&force, lane, 1));
        const vec3 closed = vec3_add_scaled(lanes_vector(&velocity, lane, 1), kick, closing);
        const step_flight flight = flight_at(&c->drift, vec3_add_scaled(velocity_scaled(&scaling, closed), kick, 1));
        carom_pos_type pos = lanes_pos(&at, lane);
        carom_image crossed = {{0, 0, 0}};
        coord fine = velocity.mark[lane];
        const bool is_sound = drift_pos(&drift, flight.move, &pos, &fine, &crossed);
        is_unusual[lane] = !is_sound | ((crossed.along[0] | crossed.along[1] | crossed.along[2]) != 0);
        is_stale[lane] = step_outruns_list(c, shears, step, pos, lanes_pos(&reference, lane));
        at.x[lane] = pos.x;
        at.y[lane] = pos.y;
        at.z[lane] = pos.z;
        lanes_put(&velocity, lane, shears ? velocity_after_shear(setpoint, flight.velocity) : flight.velocity);
        velocity.mark[lane] = fine;
    }
    if (any_lane(is_unusual)) return false;
    lanes_store_quartets(p.next_pos + first, &at);
    lanes_store_quartets(p.vel + first, &velocity);
    if (c->torques) turn_in_lanes(c, first, loads, mass, 1 + closing);
    if (any_lane(is_stale)) clock_mark_stale(c->clock, step + 1);
    return true;
}
