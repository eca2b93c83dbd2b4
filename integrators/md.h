/* integrators/md.h: the engine for time-stepped particles. It owns their state, on one device; among ranks, that
 * of its own part, and all must call it alike. Frames are then slices, and totals those of all. Its course depends on
 * the steps at which it is configured, and not on how its advance is divided or observed. */
#pragma once

#include "core/device/archive.h"
#include "core/device/tally.h"
#include "core/particles/body_list.h"
#include "core/particles/census.h"
#include "core/particles/serials.h"
#include "core/particles/totals.h"
#include "core/stir.h"
#include "forces/coulomb/ewald.h"
#include "forces/magnetic/coil_set.h"
#include "integrators/controls.h"
#include "integrators/step_batch.h"
#include "neighbour/ghosts.h"

struct carom_contact_history;

typedef struct {
    bool is_on;
    int group[3]; /* see carom_barostat */
    double tau;
} carom_barostat_def;

/* Each over that of the definition. */
typedef struct {
    double temperature, friction;
} carom_type_bath_def;

/* What it points at is borrowed until the MD engine is next configured. */
typedef struct {
    carom_stepping method;
    double dt; /* 0 for the minimiser */
    double drag, tolerance;
    carom_force_set forces;
    const carom_force_term *terms[FORCE_TERMS + 2]; /* those that act, with any solvent first, and bodies last */
    int term_count;
    carom_thermostat_method thermostat;
    double tau;
    double pair_temperature; /* of DPD, which serves a barostat where there is no thermostat */
    carom_barostat_def barostat;
    const carom_type_bath_def *baths; /* one for each type, where they differ; or NULL */
    bool scales_box, caps_force;
    bool shears;       /* at a rate */
    double shear_step; /* unless 0, each of the minimiser's steps is this strain and a whole minimisation */
    double growth;     /* of the diameters */
    uint64_t seed;
    double gravity[3]; /* steady, and on all types; any other is a field */
    carom_type_set fixed;
    carom_rigidity rigidity;
    carom_wall_set walls; /* the faces first */
    carom_controls controls;
    carom_solvent solvent; /* with one, steps are the fluid's, and `dt` is that of a substep */
    /* The drift of the whole counts as heat and pressure, a bond may change images, and the minimiser never stalls. */
    bool keeps_1_0_defaults;
    bool goes_on; /* in the same stage, whose first box stays what it was */
} carom_md_def;

typedef struct {
    double rotations, constraints; /* see carom_body_list */
    double energy;                 /* a correction to that of the Coulomb sum */
    double shared_volume;
} carom_body_constants;

typedef struct {
    carom_body_constants constants;
    size_t member_count;
    bool are_stale; /* their members' velocities have been changed, or may have been */
    carom_array body_of, shapes, members, states, loads, staging, masses;
} carom_md_bodies;

typedef struct {
    double strain;  /* since the engine's `box` */
    double earlier; /* before that */
    int64_t flips;
    int64_t increments,
        shortfalls; /* of quasistatic shear: its steps since it was configured, and those with no minimum */
} carom_md_shear;

/* Factors on the diameters: since the growth was set, and as the lists were made. */
typedef struct {
    double present, listed;
} carom_md_growth;

/* Other files may read these members, but only the MD engine's own write them. */
typedef struct carom_md {
    carom_device *device;
    carom_box box;       /* that the lists and the walls were made for */
    carom_box first_box; /* of the stage */
    carom_md_def def;
    int64_t population[CAROM_MAX_TYPES + 1];
    double mass; /* of all particles */
    double largest_diameter;
    double absorbed_before; /* those in the tallies that it does not carry */
    carom_serials serials;
    carom_units units;
    carom_levels levels;

    carom_wall_tables walls;
    carom_tallies *tallies;
    carom_force_tables forces;
    carom_array force_arrays[MAX_FORCE_ARRAYS];
    carom_md_step step;
    carom_nlist list;
    carom_ghosts ghost_comm;
    carom_ewald *ewald; /* NULL until a stage has needed it */
    carom_md_bodies bodies;
    carom_md_shear shear;
    carom_md_growth growth;
    carom_coil_set coils;
    carom_step_batches batches;
    carom_setpoint_rings setpoints;
    carom_clock *clock; /* the host's copies, up to date between calls */
    carom_integrator_state *integrator_state;
    /* The clock counts evaluations of the forces, of which a step may take several. These say when it was last
     * configured: by the clock, and in steps. */
    int64_t configured_at, first_step;
    carom_tick reviewed; /* the clock at the last review of the skin */
    bool is_observed;    /* the sums and the spare arrays describe the present state */
    bool has_converged;  /* the minimiser, since it was configured */
    int64_t called_at;   /* the tick whose positions the callbacks have seen, or -1 */
    double *wall_loads;  /* as last observed: WALL_LOAD_SUMS for each wall */
    carom_array particles, device_clock, host_clock, device_integrator_state, host_integrator_state, readers, kicks,
        torques, measures, passes, partials, sums, wall_words, wall_totals, callback_loads, tangents, baths,
        particle_loads;
} carom_md;

/* A new MD engine is at `step`, and must be configured before anything else. It borrows the tallies. On failure *out is
 * NULL. */
carom_status carom_md_create(carom_device *dev, const carom_frame *frame, const carom_md_def *def, int64_t step,
                             carom_tallies *tallies, carom_md **out, carom_error *err);
/* It drops the absorbed. */
carom_status carom_md_configure(carom_md *md, const carom_md_def *def, carom_error *err);
/* For an MD engine that has just been configured, and has the ids of its frame. Springs that it has no use for lapse.
 */
carom_status carom_md_restore_history(carom_md *md, const struct carom_contact_history *history, carom_error *err);
/* The minimiser stops short when it converges or stalls. After a failure the MD engine can only be destroyed. */
carom_status carom_md_advance(carom_md *md, int64_t target, carom_error *err);
/* Adds particles after the others. The frame's box is the MD engine's present one. */
carom_status carom_md_insert(carom_md *md, const carom_frame *newcomers, carom_error *err);
carom_status carom_md_observe(carom_md *md, carom_totals *totals, carom_error *err);
/* Of the particles that are not fixed. For the minimiser. */
carom_status carom_md_largest_force(carom_md *md, double *force, carom_error *err);
/* Lends the particles on the device, with their present velocities and spins, until the MD engine is next used. */
carom_status carom_md_expose(carom_md *md, carom_particles *particles, carom_error *err);
/* The same, with the load of each. */
carom_status carom_md_expose_loads(carom_md *md, carom_particles *particles, const carom_particle_load **loads,
                                   carom_error *err);
/* As in carom_particle_access. */
carom_status carom_md_list_contacts(carom_md *md, carom_array *contacts, size_t *count, carom_error *err);
double carom_md_shear_rate(const carom_md *md);
carom_box carom_md_box(const carom_md *md);
/* At the present step: see carom_face_insets. */
dvec carom_md_insets(const carom_md *md);
/* The absorbed are left out. */
carom_status carom_md_read(carom_md *md, carom_frame *frame, carom_error *err);
/* Makes the stored velocities the present ones, which may then be changed. */
carom_status carom_md_lend_velocities(carom_md *md, carom_error *err);
/* None may have been absorbed since it was configured. */
carom_status carom_md_set_velocities(carom_md *md, const carom_frame *frame, carom_error *err);
/* The frame is one that it has read, with changes. Contacts keep their history. For a rank alone. */
carom_status carom_md_replace(carom_md *md, const carom_frame *frame, carom_error *err);
/* Calls the callbacks, unless they have seen the present positions. */
void carom_md_call_back(carom_md *md);
void carom_md_stir(carom_md *md, carom_stir stir);
void carom_md_destroy(carom_md *md); /* accepts NULL */

void carom_md_save(carom_md *md, carom_archive *archive);
/* Gives one that is configured. Load the tallies after it. Destroy it after a failure too. */
carom_md *carom_md_load(carom_device *dev, const carom_box *box, const carom_md_def *def, carom_tallies *tallies,
                        carom_archive *archive);

static inline bool md_is_immersed(const carom_md_def *def) { return def->solvent.substeps > 0; }
static inline int ticks_a_step(const carom_md_def *def) {
    return md_is_immersed(def) ? def->solvent.substeps : def->method == STEP_SYMPLECTIC4 ? 3 : 1;
}
static inline int64_t md_tick(const carom_md *md) { return md->clock->tick[0].step; }
static inline int64_t md_step_of_tick(const carom_md *md, int64_t tick) {
    if (md->def.shear_step != 0) return md->first_step + md->shear.increments;
    return md->first_step + (tick - md->configured_at) / ticks_a_step(&md->def);
}
static inline int64_t md_step(const carom_md *md) { return md_step_of_tick(md, md_tick(md)); }
static inline carom_substep md_substep_of_tick(const carom_md *md, int64_t tick) {
    return (carom_substep){.tick = tick,
                           .step = md_step_of_tick(md, tick),
                           .phase = (int)((tick - md->configured_at) % ticks_a_step(&md->def))};
}
static inline carom_substep md_substep(const carom_md *md) { return md_substep_of_tick(md, md_tick(md)); }
/* The minimiser has converged or stalled, and takes no more steps. */
static inline bool md_has_stopped(const carom_md *md) {
    return md->has_converged || md->integrator_state->fire.has_stalled;
}
/* Beside plain gravity. */
static inline bool md_has_outside_forces(const carom_md_def *def) {
    return def->forces.fields.count > 0 || def->forces.gyrations.acts || def->forces.callbacks.is_outside ||
           formula_set_has(&def->forces.formulas, FORMULAS_OF_PLACE);
}
static inline bool md_changes_box(const carom_md_def *def) { return def->barostat.is_on || def->scales_box; }

static inline bool md_has_active_force(const carom_md_def *def) {
    bool has = false;
    for (int k = 0; k < def->forces.fields.count; k++) has |= def->forces.fields.each[k].kind == FIELD_ACTIVE;
    return has;
}

static inline bool md_scales_axis(const carom_md_def *def, int axis) {
    return def->scales_box && (!def->barostat.is_on || def->barostat.group[axis] == AXIS_AT_REST);
}
static inline bool md_tilts_box(const carom_md_def *def) { return def->shears || def->shear_step != 0; }

/* Whether the motion of the centre of mass counts as neither heat nor pressure. */
bool carom_md_sets_drift_apart(const carom_md_def *def);
/* d (N - 1) where momentum is conserved, else d N, of the particles that are not fixed. */
double carom_md_degrees(const carom_box *box, const carom_md_def *def, double particles);
carom_ewald_request carom_md_ewald_request(const carom_md_def *def, bool is_gpu);
/* The device memory that an MD engine is expected to take. */
double carom_md_bytes(const carom_box *box, const carom_md_def *def, const carom_census *census);
