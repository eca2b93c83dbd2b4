/* integrators/methods/step.h: what the kernels of a time step read, and how a step is cut into passes.
 * The force terms (forces/forces.h) add to a particle's load. The pass that completes it goes on as far as it can: to
 * the sums over all particles if the method needs them, and else to the move, so that most steps are a single pass.
 * The closing half kick of velocity Verlet needs the next step's forces. So the stored velocity lags by that kick, a
 * move begins with it, and observing adds it to a copy. Forces that depend on velocities see those of the last drift.
 */
#pragma once

#include "core/particles/loads.h"
#include "forces/forces.h"
#include "integrators/methods/barostat.h"
#include "integrators/methods/drift.h"
#include "integrators/methods/fire.h"
#include "integrators/methods/wall_drift.h"
#include "neighbour/verlet_list.h"

/* Particles that are carried get their velocities in place of forces. */
typedef enum { STEP_VERLET, STEP_SYMPLECTIC4, STEP_BROWNIAN, STEP_MINIMIZE, STEP_CARRIED } carom_stepping;

/* Among ranks, the forces are summed in two goes. */
typedef enum { PART_WHOLE, PART_INNER, PART_RIM } carom_step_part;

/* The state that belongs to no particle. */
typedef struct {
    carom_scaling scaling;
    carom_cell_state cell;
    carom_fire fire;
} carom_integrator_state;

typedef struct CAROM_ALIGNED {
    real energy, virial[6];
} carom_measure;

/* The force is in the kernels' units, and the torque's arm in the scene's. */
typedef struct {
    dvec force, torque;
    dvec velocity; /* at the step itself, once it has reported */
    dvec excess;   /* then too: each member's share of the angular momentum of a clump's `excess` */
} carom_body_load;

/* See integrators/methods/rigid.h. */
typedef struct {
    carom_bodies bodies;
    carom_body_load *loads;
    double unit; /* the kernels' length */
    int walls, team_log2;
    bool is_shared, tallies_walls; /* among ranks, all move each body, and the first counts its impulses */
} carom_rigid;

enum { BODIES_GATHER = 1, BODIES_REPORT = 2, BODIES_MOVE = 4 };

/* Lees-Edwards flow, as a tilt that grows. Velocities are stored less the flow, which the box itself then carries out.
 */
typedef struct {
    bool acts;
    real reach, unit; /* the list's longest, in the kernels' length; and that length */
} carom_shear;

/* For an observation that gives each particle's load. */
typedef struct {
    carom_particle_load *loads; /* or NULL */
    carom_units units;
    dvec drift;              /* of the whole, where that is set apart */
    double energy, pressure; /* each particle's share of what belongs to none; the latter times the volume */
} carom_load_report;

/* Every pointer is to device memory. What the plainest step reads comes first. */
typedef struct {
    carom_clock *clock;
    carom_particles particles;
    carom_matrix to_length;
    real half_kick;    /* half a step changes momentum by this times the force */
    vec3 fall;         /* half a step of gravity changes velocity by this */
    int64_t closed_at; /* at this step the stored velocities do not lag */
    carom_step_part part;
    carom_stepping method;
    carom_thermostat thermostat;
    carom_drift drift;
    /* The loads, between passes. Each is NULL where no pass hands it to another. */
    carom_vel4 *kicks, *torques;
    carom_measure *measures;
    double *partials; /* room for the sums of each block or chunk */
    carom_integrator_state *integrator_state;
    unsigned *readers;               /* GPU: the blocks of a move that have read that state */
    const carom_setpoint *setpoints; /* for step s, setpoints[s % SETPOINT_STEPS] */
    const uint8_t *rim;              /* see RIM_GROUP */
    carom_forces forces;
    int levels, team_log2[MAX_LEVELS]; /* GPU: threads that share a particle */
    carom_rows rows[MAX_LEVELS];
    carom_barostat barostat;
    carom_type_set fixed;
    coord absorbed_tag; /* the type that the absorbed take, which no force acts on; they fly on through all walls */
    bool caps_force;
    bool has_hooks;                       /* that follow the forces: see integrators/force_terms.h */
    double spin_per_torque;               /* a half kick changes a spin by this times torque over mass diameter^2 */
    real mobility, diffusion, tolerance2; /* Brownian: velocity per force, and its variance per temperature */
    double drag_mass;                     /* Brownian: the mass that gives a wall the impulses that it has */
    double resolution;                    /* the minimiser: see fire_watch_progress; 0 if it may not stall */
    dvec origin, fall_work;               /* what gravity does on a unit mass along each edge of the box */
    double fall_to_origin;
    carom_confinement confinement;
    carom_tally tally;
    carom_rigid rigid;
    carom_shear shear;
    bool has_swimmers; /* active particles, whose orientations diffuse */
    carom_load_report report;
} carom_md_step;

/* Kernels pass a form as a constant, and the compiler drops what it rules out. A plain step is velocity Verlet, with
 * any thermostat, on particles that are free and neither spin nor gyrate, in a box that stays, and one bath. Only a
 * confined one meets walls other than plain faces in its drift. Outside a drift, FORM_GENERAL serves every step. */
typedef enum { FORM_PLAIN, FORM_GENERAL, FORM_CONFINED } carom_step_form;

/* What the pass that completes the loads does with them. */
typedef enum { END_STORE, END_SUM, END_MOVE, END_OBSERVE } carom_step_end;

static inline bool step_needs_last_terms(const carom_md_step *c) {
#define OR_ACTS(name, member) || name##s_act(&c->forces.member)
    return c->caps_force CAROM_FORCE_TERMS(SKIP_TERM, OR_ACTS, SKIP_TERM);
}

/* Beside that of the pairs. */
static inline bool step_has_own_passes(const carom_md_step *c) {
#define PLUS_ACTS(name, member) +name##s_act(&c->forces.member) /* NOLINT(bugprone-macro-parentheses) */
    return CAROM_FORCE_TERMS(PLUS_ACTS, SKIP_TERM, SKIP_TERM) > pairs_act(&c->forces.pairs);
}

/* A box that follows the scene needs none, but its state moves on with that of the piston. */
static inline bool step_needs_sums(const carom_md_step *c) {
    return THERMOSTAT_SCALES(c->thermostat.method) || c->barostat.has_piston || c->barostat.follows_setpoints ||
           c->method == STEP_MINIMIZE;
}

static inline bool step_reads_velocities(const carom_md_step *c) {
    return contacts_act(&c->forces.contacts) || c->forces.pairs.has_friction;
}

static inline bool step_has_bodies(const carom_md_step *c) { return c->rigid.bodies.count > 0; }

/* Those that go with the move: the loads are gathered here, unless sums or ranks have needed them. */
static inline unsigned step_body_phases(const carom_md_step *c) {
    return c->rigid.is_shared || step_needs_sums(c) ? BODIES_MOVE : BODIES_GATHER | BODIES_MOVE;
}

static inline carom_step_form step_form_of(const carom_md_step *c) {
    if (c->confinement.is_used) return FORM_CONFINED;
    const bool is_plain = c->method == STEP_VERLET && !c->fixed.has_any && c->absorbed_tag == (coord)-1 &&
                          !c->particles.spin && !c->barostat.has_piston && !c->barostat.follows_setpoints &&
                          !step_has_bodies(c) && !c->forces.gyrations.is_used && !c->shear.acts &&
                          !c->thermostat.by_type && !c->has_swimmers;
    return is_plain ? FORM_PLAIN : FORM_GENERAL;
}

/* A particle may not move while a neighbour still reads its velocity; and a confined drift would cost the force loop
 * its registers. */
static inline carom_step_end step_end_of(const carom_md_step *c, bool observes) {
    if (c->has_hooks) return END_STORE;
    if (observes) return END_OBSERVE;
    if (step_needs_sums(c)) return END_SUM;
    return step_reads_velocities(c) || c->confinement.is_used ? END_STORE : END_MOVE;
}

CAROM_INLINE carom_stepping step_method(const carom_md_step *c, carom_step_form form) {
    return form == FORM_PLAIN ? STEP_VERLET : c->method;
}

CAROM_INLINE bool step_has_piston(const carom_md_step *c, carom_step_form form) {
    return form != FORM_PLAIN && c->barostat.has_piston;
}

CAROM_INLINE bool step_changes_box(const carom_md_step *c, carom_step_form form) {
    return form != FORM_PLAIN && c->barostat.has_piston | c->barostat.follows_setpoints;
}

CAROM_INLINE bool step_turns(const carom_md_step *c, carom_step_form form) { return form != FORM_PLAIN && c->torques; }

/* NO_BODY unless the particle is a member of one. */
CAROM_INLINE int step_body_of(const carom_md_step *c, carom_step_form form, int i) {
    return form != FORM_PLAIN && c->rigid.bodies.body_of ? c->rigid.bodies.body_of[c->particles.id[i]] : NO_BODY;
}

CAROM_INLINE const carom_setpoint *step_setpoint(const carom_md_step *c, int64_t step) {
    return &c->setpoints[(uint64_t)step % SETPOINT_STEPS];
}

/* For a run of at most RIM_GROUP particles. */
CAROM_INLINE bool step_skips(const carom_md_step *c, int first, int count) {
    if (c->part == PART_WHOLE) return false;
    return (c->rim[first / RIM_GROUP] || c->rim[(first + count - 1) / RIM_GROUP]) != (c->part == PART_RIM);
}

CAROM_INLINE bool step_shears(const carom_md_step *c, carom_step_form form) {
    return form != FORM_PLAIN && c->shear.acts;
}

/* For a step that needs no sums, and so does not stretch the box. */
CAROM_INLINE carom_force_args step_unstretched_args(const carom_md_step *c, carom_step_form form, int64_t step) {
    carom_force_args now = {.particles = particles_at(c->particles, step),
                            .to_length = c->to_length,
                            .stretch = {1, 1, 1},
                            .strain = 0,
                            .flow_gradient = 0,
                            .clock = c->clock,
                            .step = step};
    if (!step_shears(c, form)) return now;
    now.strain = step_setpoint(c, step)->strain;
    now.flow_gradient = step_setpoint(c, step)->shear_rate * c->shear.unit;
    now.to_length = matrix_sheared(now.to_length, (real)now.strain);
    return now;
}

CAROM_INLINE carom_force_args step_force_args(const carom_md_step *c, carom_step_form form, int64_t step) {
    carom_force_args now = step_unstretched_args(c, form, step);
    if (!step_changes_box(c, form)) return now;
    now.stretch = dvec_from(c->integrator_state->cell.stretch);
    now.to_length = matrix_stretched(now.to_length, vec3_of_dvec(now.stretch));
    return now;
}

/* But for the particles, and where their loads lie. */
static inline carom_formula_job step_formula_job(const carom_md_step *c) {
    carom_formula_job job;
    memset(&job, 0, sizeof job);
    job.formulas = c->forces.formulas;
    job.bonds = c->forces.bonds;
    job.pbc = c->confinement.walls.pbc;
    job.absorbed_tag = c->absorbed_tag;
    return job;
}

CAROM_INLINE carom_force_target step_target(const carom_md_step *c, const carom_force_args *now, int i, bool measures,
                                            carom_force_sum *net) {
    const carom_pos_type pos = pos_load(now->particles.pos + i);
    const carom_force_target on = {.now = now,
                                   .pbc = &c->confinement.walls.pbc,
                                   .i = i,
                                   .pos = pos,
                                   .is_absorbed = pos.tag == c->absorbed_tag,
                                   .measures = measures,
                                   .net = net,
                                   .held = {0, 0, 0}};
    return on;
}

/* The terms whose own pass is a thread for each particle, which calls sum_member. */
#define CAROM_PLAIN_PASSES(X) X(torsions) X(special_pairs) X(callbacks)

/* Adds the terms that have no pass of their own to the other forces, and caps the whole. */
CAROM_INLINE void step_add_last_terms(const carom_md_step *c, const carom_force_args *now, int i, bool measures,
                                      carom_force_sum *net) {
    carom_force_target on = step_target(c, now, i, measures, net);
#define ADD_TERM(name, member) add_##member(&c->forces.member, &on);
    CAROM_FORCE_TERMS(SKIP_TERM, ADD_TERM, SKIP_TERM)
    if (c->caps_force) force_sum_cap(net, step_setpoint(c, now->step)->max_force);
    net->force = vec3_add_scaled(net->force, on.held, 1);
}

CAROM_INLINE carom_force_sum step_recall(const carom_md_step *c, int i, bool measures, bool turns) {
    carom_force_sum net = force_sum_zero();
    net.force = vel4_xyz(c->kicks[i]);
    if (turns && c->torques) net.torque = vel4_xyz(c->torques[i]);
    if (!measures) return net;
    const carom_measure measure = c->measures[i];
    net.energy = measure.energy;
    for (int k = 0; k < 6; k++) net.virial[k] = measure.virial[k];
    return net;
}

CAROM_INLINE void step_store(const carom_md_step *c, int i, const carom_force_sum *net, bool measures, bool turns) {
    c->kicks[i] = vel4_of(net->force, 0);
    if (turns && c->torques) c->torques[i] = vel4_of(net->torque, 0);
    if (!measures) return;
    const real *w = net->virial;
    const carom_measure measure = {.energy = net->energy, .virial = {w[0], w[1], w[2], w[3], w[4], w[5]}};
    c->measures[i] = measure;
}

CAROM_BEGIN_C

/* The two parts of a step. The first sums the forces, and goes on to step_end_of; the second does what is left. A
 * GPU's take a turn of a batch. */
void carom_md_step_forces_baseline(carom_device *dev, const carom_md_step *c, bool observes);
void carom_md_step_forces_avx2(carom_device *dev, const carom_md_step *c, bool observes);
void carom_md_step_forces_gpu(carom_device *dev, const carom_md_step *c, int turn);
void carom_md_step_move_baseline(carom_device *dev, const carom_md_step *c);
void carom_md_step_move_avx2(carom_device *dev, const carom_md_step *c);
void carom_md_step_move_gpu(carom_device *dev, const carom_md_step *c, int turn);
/* The second part of an observation, which gives its ALL_SUMS. */
void carom_md_step_observe_baseline(carom_device *dev, const carom_md_step *c, double *sums);
void carom_md_step_observe_avx2(carom_device *dev, const carom_md_step *c, double *sums);
void carom_md_step_observe_gpu(carom_device *dev, const carom_md_step *c, double *sums);
/* All the steps and rebuilds up to the clock's target, in one launch. */
bool carom_md_step_may_reside(const carom_device *dev, const carom_md_step *c, const carom_rebuild *rebuild);
void carom_md_step_reside_gpu(carom_device *dev, const carom_md_step *c, const carom_rebuild *rebuild);
void carom_bodies_pass_cpu(carom_device *dev, const carom_md_step *c, unsigned phases, int turn);
void carom_bodies_pass_gpu(carom_device *dev, const carom_md_step *c, unsigned phases, int turn);
/* Ends a batch of one step. */
void carom_md_step_hand_over_gpu(carom_device *dev, const carom_md_step *c);

CAROM_END_C
