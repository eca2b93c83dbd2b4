/* integrators/methods/move.h: one particle's kicks and drift, by any method. */
#pragma once

#include "integrators/methods/swimming.h"
#include "neighbour/rebuild_check.h"

/* One particle, as a pass holds it. */
typedef struct {
    carom_pos_type pos;
    carom_vel4 vel;
    double mass;
} step_particle;

CAROM_INLINE step_particle step_load(const carom_particles *p, int i) {
    step_particle particle = {.pos = pos_load(p->pos + i), .vel = p->vel[i], .mass = particle_mass(p, i)};
    return particle;
}

CAROM_INLINE bool step_is_fixed(const carom_md_step *c, carom_step_form form, step_particle particle) {
    return form != FORM_PLAIN &&
           (type_set_has(&c->fixed, (int)particle.pos.tag) || particle.pos.tag == c->absorbed_tag);
}

CAROM_INLINE vec3 step_half_kick(const carom_md_step *c, step_particle particle, vec3 force) {
    return vec3_add_scaled(c->fall, force, c->half_kick / (real)particle.mass);
}

/* In the scene's units, with plain gravity. */
CAROM_INLINE dvec step_reported_force(const carom_md_step *c, vec3 force, double mass) {
    return dvec_add_scaled(dvec_scale(dvec_of_vec3(force), c->report.units.energy / c->report.units.length),
                           dvec_of_vec3(c->fall), 2 * mass / c->drift.dt);
}

/* Half of Boris's rotation in a drift of that length. */
CAROM_INLINE vec3 step_gyrate(const carom_md_step *c, carom_step_form form, int i, vec3 velocity, real length) {
    if (form == FORM_PLAIN || !c->forces.gyrations.is_used) return velocity;
    const vec3 tangent = vel4_xyz(c->forces.gyrations.tangents[i]);
    if (4 * vec3_dot(tangent, tangent) > (real)(LARGEST_GYRATION * LARGEST_GYRATION))
        atomic_raise(&c->clock->has_hasty_gyration, 1);
    return gyrated_by_half(velocity, vec3_scale(tangent, length));
}

/* The velocity at the step itself. A rigid body has left that of its members in place of their forces. */
CAROM_INLINE vec3 step_close(const carom_md_step *c, carom_step_form form, int64_t step, int i, step_particle particle,
                             vec3 force) {
    const carom_stepping method = step_method(c, form);
    const bool is_fixed = step_is_fixed(c, form, particle);
    if (method == STEP_CARRIED && !is_fixed) return force;
    if (method != STEP_MINIMIZE && step_body_of(c, form, i) != NO_BODY) return force;
    if (is_fixed || method == STEP_BROWNIAN || step == c->closed_at) return vel4_xyz(particle.vel);
    if (method == STEP_MINIMIZE) return vec3_of(0, 0, 0);
    vec3 kick = step_half_kick(c, particle, force);
    const real closing = method == STEP_SYMPLECTIC4 ? step_setpoint(c, step)->closing : 1;
    if (method == STEP_SYMPLECTIC4) kick = vec3_scale(kick, closing);
    if (form != FORM_PLAIN && c->confinement.is_used)
        kick = vec3_add_scaled(kick, confined_kick_lost(c->particles.bounce[i], kick), -1);
    else if (c->drift.reflects)
        kick = drift_closing_kick(&c->drift, c->particles.bounce[i], kick);
    return step_gyrate(c, form, i, vec3_add_scaled(vel4_xyz(particle.vel), kick, 1), closing);
}

CAROM_INLINE vec3 spin_kicked(const carom_md_step *c, vec3 spin, vec3 torque, real mass, real diameter, real kicks) {
    return vec3_add_scaled(spin, torque,
                           diameter == 0 ? 0 : (real)c->spin_per_torque / mass / diameter / diameter * kicks);
}

/* The spin after the closing kick, and so many more. */
CAROM_INLINE vec3 step_spin(const carom_md_step *c, int64_t step, int i, step_particle particle, vec3 torque,
                            real more_kicks) {
    const vec3 spin = vel4_xyz(c->particles.spin[i]);
    if (!c->torques || step_is_fixed(c, FORM_GENERAL, particle)) return spin;
    if (step_body_of(c, FORM_GENERAL, i) != NO_BODY) return torque;
    return spin_kicked(c, spin, torque, (real)particle.mass, (real)particle_diameter(&c->particles, i),
                       more_kicks + (real)(step != c->closed_at));
}

/* One particle's move. */
typedef struct {
    const carom_md_step *c;
    carom_step_form form;
    const carom_integrator_state *state; /* as this step leaves it; NULL if the step needs no sums */
    int64_t step;
    int i;
    step_particle particle;
} mover;

/* How a particle sets out on a drift. */
typedef struct {
    vec3 velocity, kick; /* the velocity does not include this opening kick */
    real duration;       /* in steps; it may be negative */
    double mass;         /* for its impulses on walls */
} step_launch;

/* A drift that has been worked out. */
typedef struct {
    vec3 move, velocity;
    bool is_sound;
} step_flight;

CAROM_INLINE real drift_duration(const mover *m) {
    return step_method(m->c, m->form) == STEP_SYMPLECTIC4 ? step_setpoint(m->c, m->step)->opening : 1;
}

CAROM_INLINE vec3 velocity_scaled(const carom_scaling *scaling, vec3 velocity) {
    return vec3_add_scaled(velocity, vec3_add_scaled(velocity, scaling->flow, -1), scaling->stretch);
}

CAROM_INLINE vec3 piston_damped(const mover *m, vec3 velocity) {
    const vec3 peculiar = vec3_add_scaled(velocity, m->state->scaling.flow, -1);
    return vec3_add_scaled(velocity, vec3_times(peculiar, m->state->cell.damping), 1);
}

CAROM_INLINE carom_type_bath bath_of(const mover *m) {
    const carom_type_bath common = {.noise = 1, .mobility = 1, .friction = m->c->thermostat.friction};
    return m->form != FORM_PLAIN && m->c->thermostat.by_type ? m->c->thermostat.by_type[m->particle.pos.tag] : common;
}

CAROM_INLINE step_launch launch_by_verlet(const mover *m, vec3 force) {
    const carom_md_step *c = m->c;
    const real opening = drift_duration(m);
    const vec3 kick = vec3_scale(step_half_kick(c, m->particle, force), opening);
    vec3 velocity = step_close(c, m->form, m->step, m->i, m->particle, force);
    if (m->state && THERMOSTAT_SCALES(c->thermostat.method)) velocity = velocity_scaled(&m->state->scaling, velocity);
    if (c->thermostat.method == CAROM_LANGEVIN)
        velocity =
            langevin_velocity(&c->thermostat, step_setpoint(c, m->step)->noise * bath_of(m).noise, bath_of(m).friction,
                              m->step, c->particles.id[m->i], velocity, (real)m->particle.mass);
    velocity = step_gyrate(c, m->form, m->i, velocity, opening);
    if (m->state && step_has_piston(c, m->form))
        velocity = vec3_add_scaled(piston_damped(m, vec3_add_scaled(velocity, kick, 1)), kick, -1);
    const step_launch launch = {.velocity = velocity, .kick = kick, .duration = opening, .mass = m->particle.mass};
    return launch;
}

/* Euler and Maruyama. The particle then gets a Maxwell velocity, which moves nothing, but gives the temperature and the
 * pressure their meaning. */
CAROM_INLINE step_launch launch_by_brownian(const mover *m, vec3 force, vec3 *reported) {
    const carom_md_step *c = m->c;
    const carom_thermostat *t = &c->thermostat;
    const carom_type_bath bath = bath_of(m);
    const real root_temperature = step_setpoint(c, m->step)->noise * bath.noise;
    carom_random stream = random_stream(t->seed, RANDOM_BROWNIAN, m->step, c->particles.id[m->i]);
    const vec3 jolt = vec3_scale(random_normal_vector(&stream, t->dimensions),
                                 root_temperature * c->diffusion * real_sqrt(bath.mobility));
    *reported = vec3_scale(random_normal_vector(&stream, t->dimensions),
                           root_temperature * real_inverse_sqrt((real)m->particle.mass));
    const step_launch launch = {.velocity = vec3_add_scaled(jolt, force, c->mobility * bath.mobility),
                                .kick = {0, 0, 0},
                                .duration = 1,
                                .mass = m->form != FORM_PLAIN && t->by_type ? c->drag_mass / (double)bath.mobility
                                                                            : c->drag_mass};
    return launch;
}

CAROM_INLINE step_launch launch_by_fire(const mover *m, vec3 force) {
    const carom_fire *fire = &m->state->fire;
    const vec3 wanted = vec3_add_scaled(vec3_scale(vel4_xyz(m->particle.vel), fire->keep), force, fire->steer);
    /* A force that is not a number must still be seen to fail. */
    const vec3 capped = vec3_add_scaled(force_capped(wanted, (real)(FIRE_LONGEST_MOVE / fire->dt)), force, 0);
    const step_launch launch = {
        .velocity = capped, .kick = {0, 0, 0}, .duration = (real)fire->dt / m->c->drift.step_length, .mass = 0};
    return launch;
}

/* `reported` is the velocity that a Brownian particle is to show. */
CAROM_INLINE step_launch launch_of(const mover *m, vec3 force, vec3 *reported) {
    const carom_stepping method = step_method(m->c, m->form);
    step_launch launch = {.velocity = vec3_scale(vel4_xyz(m->particle.vel), (real)(method != STEP_MINIMIZE)),
                          .kick = {0, 0, 0},
                          .duration = drift_duration(m),
                          .mass = m->particle.mass};
    if (step_is_fixed(m->c, m->form, m->particle)) return launch;
    if (method == STEP_BROWNIAN) return launch_by_brownian(m, force, reported);
    if (m->state && method == STEP_MINIMIZE) return launch_by_fire(m, force);
    if (method != STEP_CARRIED) return launch_by_verlet(m, force);
    launch.velocity = force;
    launch.mass = 0;
    return launch;
}

CAROM_INLINE carom_drift drift_of(const mover *m, real duration) {
    carom_drift drift = m->c->drift;
    drift.step_length *= duration;
    drift.dt *= (double)duration;
    /* With the metric at the end of the step, and the velocity that SLLOD then leaves, this is Newton's drift exactly.
     */
    if (step_shears(m->c, m->form))
        drift.to_fine = inverse_sheared(drift.to_fine, (real)step_setpoint(m->c, m->step)->next_strain);
    if (!m->state || !step_changes_box(m->c, m->form)) return drift;
    const vec3 s = m->state->cell.midway, per = m->state->cell.per_midway;
    const carom_matrix f = drift.to_fine;
    const carom_matrix to_fine = {f.xx * per.x, f.yy * per.y, f.zz * per.z, f.xy * per.y, f.xz * per.z, f.yz * per.z};
    drift.to_fine = to_fine;
    drift.faces[0].length_per_coord *= s.x;
    drift.faces[1].length_per_coord *= s.y;
    drift.faces[2].length_per_coord *= s.z;
    return drift;
}

CAROM_INLINE step_flight flight_at(const carom_drift *drift, vec3 velocity) {
    const step_flight flight = {
        .move = vec3_scale(velocity, drift->step_length), .velocity = velocity, .is_sound = true};
    return flight;
}

CAROM_INLINE step_flight fly_between_faces(const mover *m, const carom_drift *drift, step_launch launch) {
    step_flight flight = flight_at(drift, vec3_add_scaled(launch.velocity, launch.kick, 1));
    if (!drift->reflects) return flight;
    const carom_particles *p = &m->c->particles;
    const real radius = (real)(particle_diameter(p, m->i) * drift->radius_per_diameter);
    carom_bounce bounce = {.at = {0, 0, 0}};
    flight.is_sound = drift_reflect(drift, &m->c->tally, m->particle.pos, launch.mass, radius, launch.kick,
                                    &flight.move, &flight.velocity, &bounce);
    p->bounce[m->i] = bounce;
    return flight;
}

/* A particle that is absorbed changes its type. */
CAROM_INLINE step_flight fly_confined(mover *m, const carom_drift *drift, step_launch launch) {
    const carom_confinement *walled = &m->c->confinement;
    const carom_particles *p = &m->c->particles;
    step_particle *particle = &m->particle;
    if (particle->pos.tag == m->c->absorbed_tag) return flight_at(drift, vel4_xyz(particle->vel));
    const vec3 velocity = launch.velocity, kick = launch.kick;
    const real fastest = real_rough_sqrt(vec3_dot(velocity, velocity)) + real_rough_sqrt(vec3_dot(kick, kick));
    if (confined_flies_free(&walled->walls, m->step, particle->pos, drift->dt, (double)fastest * drift->dt)) {
        const carom_bounce none = {.at = {0, 0, 0}};
        p->bounce[m->i] = none;
        return flight_at(drift, vec3_add_scaled(velocity, kick, 1));
    }
    const carom_ball ball = {.x = pos_point(&walled->walls.pbc, particle->pos, particle->vel.fine),
                             .v = dvec_of_vec3(velocity),
                             .acceleration = dvec_scale(dvec_of_vec3(kick), 2 / drift->dt),
                             .radius = particle_diameter(p, m->i) / 2,
                             .swelling = 0};
    const confined_step own = {.step = m->step,
                               .dt = drift->dt,
                               .mass = launch.mass,
                               .type = (int)particle->pos.tag,
                               .stream = random_stream(walled->seed, RANDOM_REBOUND, m->step, p->id[m->i])};
    const confined_drift confined = confine(walled, &m->c->tally, ball, own);
    if (confined.is_absorbed) particle->pos.tag = m->c->absorbed_tag;
    p->bounce[m->i] = confined.bounce;
    const step_flight flight = {.move = vec3_of_dvec(dvec_scale(confined.move, 2 * drift->radius_per_diameter)),
                                .velocity = confined.velocity,
                                .is_sound = confined.is_sound};
    return flight;
}

/* Coordinates reach half a box beyond a face. */
CAROM_INLINE bool pos_has_escaped(const carom_drift *drift, carom_pos_type pos) {
    const coord near = COORD_QUARTER / 8, span = (coord)0 - 2 * near;
    return (drift->faces[0].reflects & ((coord)(pos.x - near) > span)) |
           (drift->faces[1].reflects & ((coord)(pos.y - near) > span)) |
           (drift->faces[2].reflects & ((coord)(pos.z - near) > span));
}

/* A particle that has risen finds the flow faster. */
CAROM_INLINE vec3 velocity_after_shear(const carom_setpoint *setpoint, vec3 velocity) {
    return vec3_of(velocity.x - (real)(setpoint->next_strain - setpoint->strain) * velocity.y, velocity.y, velocity.z);
}

/* For a position at the end of the step. */
CAROM_INLINE bool step_outruns_list(const carom_md_step *c, bool shears, int64_t step, carom_pos_type pos,
                                    carom_pos_type ref_pos) {
    if (!shears) return outruns_list(c->rows, c->to_length, pos, ref_pos);
    const double strain = step_setpoint(c, step)->next_strain;
    return outruns_sheared_list(c->rows, matrix_sheared(c->to_length, (real)strain), c->shear.reach,
                                (real)(strain - c->clock->built_strain), pos, ref_pos);
}

/* What every move reads. A caller that has more to load can ask for all at once. */
typedef struct {
    step_particle particle;
    carom_pos_type ref_pos;
} step_start;

CAROM_INLINE step_start step_start_of(const carom_particles *p, int i) {
    const step_start start = {.particle = step_load(p, i), .ref_pos = pos_load(p->ref_pos + i)};
    return start;
}

/* Moves and stores a particle, and tells the clock if it has strayed or run away. A drift back in time is one forward,
 * with the velocity reversed. */
CAROM_INLINE void step_move(const carom_md_step *c, carom_step_form form, const carom_integrator_state *state,
                            int64_t step, int i, step_start start, const carom_force_sum *net) {
    if (step_shears(c, form) && i == 0) c->clock->strain = step_setpoint(c, step)->next_strain;
    if (step_body_of(c, form, i) != NO_BODY) return;
    const carom_particles p = particles_at(c->particles, step);
    mover m = {.c = c, .form = form, .state = state, .step = step, .i = i, .particle = start.particle};
    const bool is_fixed = step_is_fixed(c, form, m.particle);
    if (step_turns(c, form)) p.spin[i] = vel4_of(step_spin(c, step, i, m.particle, net->torque, 1), 0);
    vec3 reported = vel4_xyz(m.particle.vel);
    step_launch launch = launch_of(&m, net->force, &reported);
    const real sense = launch.duration < 0 ? -1 : 1;
    const carom_drift drift = drift_of(&m, sense * launch.duration);
    launch.velocity = vec3_scale(launch.velocity, sense);
    launch.kick = vec3_scale(launch.kick, sense);
    launch.mass *= (double)sense;
    const step_flight flight =
        form == FORM_CONFINED ? fly_confined(&m, &drift, launch) : fly_between_faces(&m, &drift, launch);
    vec3 velocity = vec3_scale(flight.velocity, sense);
    if (step_shears(c, form) && !is_fixed) velocity = velocity_after_shear(step_setpoint(c, step), velocity);
    if (state && step_has_piston(c, form) && !is_fixed) velocity = piston_damped(&m, velocity);
    if (step_method(c, form) == (is_fixed ? STEP_MINIMIZE : STEP_BROWNIAN)) velocity = reported;
    carom_pos_type pos = m.particle.pos;
    if (form != FORM_PLAIN && pos.tag != c->absorbed_tag && pos_has_escaped(&drift, pos))
        clock_fault(c->clock, step, FAULT_ESCAPE, p.id[i], p.id[i]);
    if (!flight.is_sound || !drift_pos(&drift, flight.move, &pos, &m.particle.vel.fine, p.image + i))
        clock_mark_failed(c->clock, step + 1, p.id[i]);
    p.next_pos[i] = pos;
    p.vel[i] = vel4_of(velocity, m.particle.vel.fine);
    if (step_outruns_list(c, step_shears(c, form), step, pos, start.ref_pos)) clock_mark_stale(c->clock, step + 1);
    if (form != FORM_PLAIN && c->has_swimmers && !is_fixed) turn_swimmer(c, step, i, (int)pos.tag);
    if (form != FORM_PLAIN && p.has.growing_diameters && !is_fixed) p.diameter[i] *= step_setpoint(c, step)->growth;
}
