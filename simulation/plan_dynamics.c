#include "simulation/plan.h"
#include "simulation/sections.h"

typedef struct {
    int method;
    double dt, tau, restitution, contact_time, growth, range, depth;
    carom_node *thermostat, *temperature, *well;
} dynamics_keys;

enum { VERLET = 1 << METHOD_VERLET, EVENTS = 1 << METHOD_EVENTS };
static const char *const METHODS[] = {"verlet", "events", NULL};
/* The first three are in the order of carom_thermostat_method. */
static const char *const THERMOSTATS[] = {"langevin", "bussi", "nose_hoover", "andersen", NULL};
enum { ANDERSEN = 3 };

static const carom_key DYNAMICS_KEYS[] = {
    {KEY(dynamics_keys, method, KEY_CHOICE), .choices = METHODS, .required = true,
     .doc = "`verlet` is velocity Verlet. `events` is the [exact dynamics of hard particles](events.md); those of "
            "diameter 0 never meet each other."},
    {KEY(dynamics_keys, dt, KEY_NUMBER), .range = POSITIVE, .required = true, .only = VERLET,
     .doc = "The time step; about 0.005 sigma sqrt(mass / epsilon) for a liquid."},
    {KEY(dynamics_keys, thermostat, KEY_MAP), .doc = "See [thermostat](#thermostat)."},
    {KEY(dynamics_keys, restitution, KEY_NUMBER), .range = FRACTION, .fallback = "1", .only = EVENTS,
     .doc = "Of the normal velocity, between particles and at walls."},
    {KEY(dynamics_keys, contact_time, KEY_NUMBER), .range = POSITIVE, .only = EVENTS,
     .doc = "A collision this soon after another is elastic, which prevents inelastic collapse. Default: 3e-4 of the "
            "time in "
            "which the fastest particle moves by a diameter, as the stage begins."},
    {KEY(dynamics_keys, well, KEY_MAP), .only = EVENTS, .doc = "A square [well](#well) around each particle."},
    {KEY(dynamics_keys, growth, KEY_NUMBER), .only = EVENTS,
     .doc = "Diameters scale by 1 + growth * the time since it was set. The growing surfaces heat the particles. The "
            "stage ends if they jam."},
};
const carom_section carom_dynamics_section = {
    "dynamics",          "'dynamics'", "Stages may switch methods. A key of one method waits while the other runs.",
    KEYS(DYNAMICS_KEYS), METHODS,      .keeps_idle_keys = true};

static const carom_key THERMOSTAT_KEYS[] = {
    {KEY(dynamics_keys, method, KEY_CHOICE), .choices = THERMOSTATS, .required = true,
     .doc =
         "`langevin` adds friction and noise to each particle. `bussi` and `nose_hoover` (a chain of three) scale all "
         "velocities together; in a periodic box, about the centre of mass, which keeps its own velocity. `andersen`, "
         "the "
         "one for `events`, draws each particle's velocity afresh at random times."},
    {KEY(dynamics_keys, temperature, KEY_OTHER), .form = "number; under `verlet` it may use `t`, `t_stage`",
     .required = true, .doc = "An energy, as Boltzmann's constant is 1. Only `langevin` accepts 0."},
    {KEY(dynamics_keys, tau, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc =
         "The time in which it acts, often 100 dt; at least 4 dt for `nose_hoover`. Langevin friction is mass / tau."},
};
const carom_section carom_thermostat_section = {"thermostat", "a thermostat", NULL, KEYS(THERMOSTAT_KEYS)};

static const carom_key WELL_KEYS[] = {
    {KEY(dynamics_keys, range, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "In contact distances; above 1."},
    {KEY(dynamics_keys, depth, KEY_NUMBER), .required = true,
     .doc = "A pair inside has an energy of -depth. A negative depth makes a shoulder."},
};
const carom_section carom_well_section = {"well", "a well", NULL, KEYS(WELL_KEYS)};

carom_status carom_stage_temperature(const carom_stage *stage, double t, double t_stage, double *temperature,
                                     carom_error *err) {
    *temperature = carom_formula_evaluate(&stage->bath, (const double[]){t, t_stage});
    const bool allows_zero = stage->def.thermostat == CAROM_LANGEVIN;
    if (*temperature <= DBL_MAX && (*temperature > 0 || (*temperature == 0 && allows_zero))) return CAROM_OK;
    return node_fail(err, stage->bath.node, "the temperature is %g at t_stage = %g; keep it finite and %s",
                     *temperature, t_stage, allows_zero ? "at 0 or above" : "above 0, or use `langevin`");
}

static carom_status read_thermostat(carom_reader *reader, carom_node *node, carom_stage *stage, carom_error *err) {
    dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_thermostat_section, &keys, err));
    if ((keys.method == ANDERSEN) != (stage->method == METHOD_EVENTS))
        return node_fail(
            err, carom_node_get(node, "method"),
            "'%s' cannot act in the stage '%s', under `%s`; use %s there, or set `dynamics.thermostat` to null",
            THERMOSTATS[keys.method], stage->name, METHODS[stage->method],
            keys.method == ANDERSEN ? "another thermostat" : "`andersen`");
    if (keys.method == ANDERSEN) {
        stage->events.bath_tau = keys.tau;
        return carom_read_number(reader, keys.temperature, "temperature", POSITIVE, &stage->events.bath_temperature,
                                 err);
    }
    stage->def.thermostat = (carom_thermostat_method)(CAROM_LANGEVIN + keys.method);
    stage->def.tau = keys.tau;
    if (stage->def.thermostat == CAROM_NOSE_HOOVER && keys.tau < 4 * stage->def.dt)
        return node_fail(err, carom_node_get(node, "tau"),
                         "a Nose-Hoover chain with tau %g is unstable at this dt; give %g or more", keys.tau,
                         4 * stage->def.dt);
    return carom_formula_compile(&reader->scope, keys.temperature, carom_time_variables, &stage->bath, err);
}

static carom_status read_well(carom_reader *reader, carom_node *node, carom_events_def *def, carom_error *err) {
    dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_well_section, &keys, err));
    def->well_range = keys.range, def->well_depth = keys.depth;
    if (keys.range > 1.00001) return CAROM_OK;
    return node_fail(err, carom_node_get(node, "range"),
                     "the range is %g contact distances, so the well lies inside the particle; give more than 1",
                     keys.range);
}

carom_status carom_plan_read_dynamics(carom_reader *reader, carom_node *dynamics, carom_stage *stage,
                                      carom_error *err) {
    if (!dynamics)
        return node_fail(
            err, stage->node,
            "the stage has no dynamics; add `dynamics: {method: verlet, dt: ...}` or `{method: events}` to the scene");
    dynamics_keys keys = {.restitution = 1};
    TRY(carom_keys_read(reader, dynamics, &carom_dynamics_section, &keys, err));
    stage->method = (carom_method)keys.method;
    stage->dt = stage->def.dt = keys.dt;
    stage->events.restitution = keys.restitution, stage->events.contact_time = keys.contact_time,
    stage->events.growth = keys.growth;
    if (keys.well) TRY(read_well(reader, keys.well, &stage->events, err));
    return keys.thermostat ? read_thermostat(reader, keys.thermostat, stage, err) : CAROM_OK;
}
