#include "model/dynamics_keys.h"
#include "core/vector.h"
#include "model/sections.h"

static const char *const METHODS[] = {[METHOD_VERLET] = "verlet",     [METHOD_SYMPLECTIC4] = "symplectic4",
                                      [METHOD_BROWNIAN] = "brownian", [METHOD_MINIMIZE] = "minimize",
                                      [METHOD_EVENTS] = "events",     NULL};
enum {
    VERLET = 1 << METHOD_VERLET,
    SYMPLECTIC4 = 1 << METHOD_SYMPLECTIC4,
    BROWNIAN = 1 << METHOD_BROWNIAN,
    MINIMIZE = 1 << METHOD_MINIMIZE,
    EVENTS = 1 << METHOD_EVENTS
};
#define VARYING "number; may use `t`, `t_stage`"
static const char *const THERMOSTATS[] = {[THERMOSTAT_LANGEVIN] = "langevin",
                                          [THERMOSTAT_BUSSI] = "bussi",
                                          [THERMOSTAT_NOSE_HOOVER] = "nose_hoover",
                                          [THERMOSTAT_ANDERSEN] = "andersen",
                                          NULL};

static const char *const RIGIDITIES[] = {"molecules", "none", NULL};

static const carom_key DYNAMICS_KEYS[] = {
    {KEY(carom_dynamics_keys, method, KEY_CHOICE), .choices = METHODS, .required = true,
     .doc = "`verlet` is velocity Verlet; it and the next three are [time-stepped](forces.md#dynamics). `events` is "
            "the [exact dynamics of hard particles](events.md); those of "
            "diameter 0 never meet each other."},
    {KEY(carom_dynamics_keys, dt, KEY_NUMBER), .range = POSITIVE, .required = true,
     .only = VERLET | SYMPLECTIC4 | BROWNIAN,
     .doc = "The time step; about 0.005 sigma sqrt(mass / epsilon) for a liquid. In a fluid, it is shortened to divide "
            "the fluid's."},
    {KEY(carom_dynamics_keys, thermostat, KEY_MAP), .only = VERLET | EVENTS, .doc = "See [thermostat](#thermostat)."},
    {KEY(carom_dynamics_keys, barostat, KEY_MAP), .only = VERLET, .doc = "See [barostat](#barostat)."},
    {KEY(carom_dynamics_keys, scale_box, KEY_OTHER), .form = "number, or one for each axis; may use `t`, `t_stage`",
     .only = VERLET,
     .doc = "A factor on the box with which the stage began, about its low corner. The particles go with it. It acts "
            "anew in each stage, until it is set to null. A barostat holds the axes whose factor is 1."},
    {KEY(carom_dynamics_keys, shear_rate, KEY_OTHER), .form = VARYING, .only = VERLET | BROWNIAN,
     .doc = "[Lees-Edwards flow](forces.md#shear) along x, with its gradient along y."},
    {KEY(carom_dynamics_keys, shear_step, KEY_NUMBER), .only = MINIMIZE,
     .doc = "Makes each of the stage's steps a [shear](forces.md#shear) by this strain, and a whole minimisation."},
    {KEY(carom_dynamics_keys, max_force, KEY_OTHER), .form = VARYING, .only = VERLET,
     .doc = "Caps the force on each particle, so that overlaps part gently. FENE bonds are not capped, or they would "
            "break."},
    {KEY(carom_dynamics_keys, rigid, KEY_CHOICE), .choices = RIGIDITIES,
     .only = VERLET | SYMPLECTIC4 | BROWNIAN | MINIMIZE,
     .doc = "Makes each molecule a [rigid body](molecules.md#rigid-bodies), or none. Default: those that a source or a "
            "type makes `rigid`."},
    {KEY(carom_dynamics_keys, temperature, KEY_OTHER), .form = VARYING "; or a number for each type, by name",
     .required = true, .only = BROWNIAN, .doc = "Over the drag, it is the diffusion coefficient of a lone particle."},
    {KEY(carom_dynamics_keys, drag, KEY_OTHER), .form = "number > 0; or one for each type, by name", .required = true,
     .only = BROWNIAN, .doc = "A force per velocity."},
    {KEY(carom_dynamics_keys, tolerance, KEY_NUMBER), .range = POSITIVE, .only = MINIMIZE,
     .doc = "The stage ends when no particle's force is above it, or when the forces stop falling. Without it, all the "
            "steps are taken."},
    {KEY(carom_dynamics_keys, restitution, KEY_NUMBER), .range = FRACTION, .fallback = "1", .only = EVENTS,
     .doc = "Of the normal velocity, between particles and at walls."},
    {KEY(carom_dynamics_keys, contact_time, KEY_NUMBER), .range = POSITIVE, .only = EVENTS,
     .doc = "A collision this soon after another is elastic, which prevents inelastic collapse. Default: 3e-4 of the "
            "time in "
            "which the fastest particle moves by a diameter, as the stage begins."},
    {KEY(carom_dynamics_keys, well, KEY_MAP), .only = EVENTS, .doc = "A square [well](#well) around each particle."},
    {KEY(carom_dynamics_keys, growth, KEY_NUMBER), .only = EVENTS | VERLET,
     .doc = "Diameters scale by 1 + growth * the time since it was set. Under `events` the growing surfaces heat the "
            "particles, and the "
            "stage ends if they jam. In a scene with no such stage it [grows soft grains](grains.md#growing-grains)."},
};
static const carom_hint DYNAMICS_HINTS[] = {
    {"shear_rate", "`brownian` takes it too, and `minimize` takes `shear_step`"}, {0}};
const carom_section carom_dynamics_section = {
    .title = "dynamics",
    .noun = "'dynamics'",
    .doc = "Stages may switch methods. A key of one method waits while the other runs.",
    KEYS(DYNAMICS_KEYS),
    .variants = METHODS,
    .hints = DYNAMICS_HINTS,
    .keeps_idle_keys = true};

static const carom_key THERMOSTAT_KEYS[] = {
    {KEY(carom_dynamics_keys, method, KEY_CHOICE), .choices = THERMOSTATS, .required = true,
     .doc =
         "`langevin` adds friction and noise to each particle. `bussi` and `nose_hoover` (a chain of three) scale all "
         "velocities together; in a periodic box, about the centre of mass, which keeps its own velocity. They need "
         "particles that already move. `andersen`, the one for `events`, draws each particle's velocity afresh at "
         "random times."},
    {KEY(carom_dynamics_keys, temperature, KEY_OTHER),
     .form = "number; under `verlet` it may use `t`, `t_stage`; under `langevin`, or one for each type, by name",
     .required = true, .doc = "An energy, as Boltzmann's constant is 1. Only `langevin` accepts 0."},
    {.name = "tau",
     .offset = offsetof(carom_dynamics_keys, times),
     .kind = KEY_OTHER,
     .form = "number > 0; under `langevin`, or one for each type, by name",
     .required = true,
     .doc =
         "The time in which it acts, often 100 dt; at least 4 dt for `nose_hoover`. Langevin friction is mass / tau."},
};
const carom_section carom_thermostat_section = {
    .title = "thermostat", .noun = "a thermostat", .doc = NULL, KEYS(THERMOSTAT_KEYS)};

static const carom_key WELL_KEYS[] = {
    {KEY(carom_dynamics_keys, range, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "In contact distances; above 1."},
    {KEY(carom_dynamics_keys, depth, KEY_NUMBER), .required = true,
     .doc = "A pair inside has an energy of -depth. A negative depth makes a shoulder."},
};
const carom_section carom_well_section = {.title = "well", .noun = "a well", .doc = NULL, KEYS(WELL_KEYS)};

static const carom_key BAROSTAT_KEYS[] = {
    {KEY(carom_dynamics_keys, pressure, KEY_OTHER), .form = VARYING, .required = true, .doc = "The one to hold."},
    {KEY(carom_dynamics_keys, tau, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "About the period of the box in a liquid; often 1000 dt, and at least 20 dt."},
    {KEY(carom_dynamics_keys, axes, KEY_LIST), .form = "such as `[z]`, `[x, y, z]` or `[xy, z]`",
     .doc = "The periodic axes that change. Each entry has its own piston, and its axes change together. Default: all "
            "together."},
};
const carom_section carom_barostat_section = {
    .title = "barostat", .noun = "a barostat", .doc = "See [the method](forces.md#dynamics).", KEYS(BAROSTAT_KEYS)};

static const carom_key GRAVITY_KEYS[] = {
    {KEY(carom_external_keys, gravity, KEY_LIST), .form = VARYING_VECTOR, .required = true,
     .doc = "An acceleration of every particle, and never of a fluid. Resolved spheres are buoyed up."},
    EXTERNAL_TYPE_KEY};
const carom_section carom_gravity_section = {
    .title = "gravity",
    .noun = "'gravity'",
    .doc = "An entry of `forces`, and the only one that acts under `events`, where it is steady and on all types.",
    KEYS(GRAVITY_KEYS)};

carom_status carom_thermostat_read(carom_reader *reader, carom_node *node, const carom_stage *stage,
                                   carom_dynamics_keys *keys, carom_error *err) {
    TRY(carom_keys_read(reader, node, &carom_thermostat_section, keys, err));
    const carom_node *by_type = keys->times->kind == NODE_MAP         ? keys->times
                                : keys->temperature->kind == NODE_MAP ? keys->temperature
                                                                      : NULL;
    if (by_type && keys->method != THERMOSTAT_LANGEVIN)
        return node_fail(err, by_type, "only `langevin` can treat the types apart; use that, or give one number");
    if (keys->times->kind != NODE_MAP) TRY(carom_read_number(reader, keys->times, "tau", POSITIVE, &keys->tau, err));
    if ((keys->method == THERMOSTAT_ANDERSEN) != stage->has_steps) return CAROM_OK;
    return node_fail(
        err, carom_node_get(node, "method"),
        "'%s' cannot act in the stage '%s', under `%s`; use %s there, or set `dynamics.thermostat` to null",
        THERMOSTATS[keys->method], stage->name, stage->has_steps ? "verlet" : "events",
        stage->has_steps ? "another thermostat" : "`andersen`");
}

carom_status carom_dynamics_check_used(const carom_node *scene, carom_error *err) {
    const carom_node *forces = carom_node_get(scene, "forces");
    for (int k = 0; forces && k < forces->count; k++)
        if (forces->items[k]->count == 0 || !forces->items[k]->items[0]->is_used)
            return node_fail(err, forces->items[k],
                             "no stage uses this force, as only `gravity` acts under `events`; remove it");
    return carom_keys_check_used(carom_node_get(scene, "dynamics"), &carom_dynamics_section, err);
}

void carom_stage_warn_of_endless_fall(const carom_model *model, const carom_stage *stage) {
    if (stage_is_empty(stage) || model->walls.count > 0 || model->fixed.has_any || vector_length(stage->gravity) == 0)
        return;
    carom_model_warn(model, carom_node_get(model->root, "box")->place,
                     "the box is periodic and has no wall, so under gravity all will fall for ever; for a floor, "
                     "give it `periodic: false`");
}
