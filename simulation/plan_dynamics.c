#include "simulation/plan.h"
#include "simulation/sections.h"

typedef struct {
    int method;
    double dt, tau;
    carom_node *thermostat, *temperature;
} dynamics_keys;

static const char *const METHODS[] = {"verlet", NULL};
/* In the order of carom_thermostat_method. */
static const char *const THERMOSTATS[] = {"langevin", "bussi", "nose_hoover", NULL};

static const carom_key DYNAMICS_KEYS[] = {
    {KEY(dynamics_keys, method, KEY_CHOICE), .choices = METHODS, .required = true,
     .doc = "`verlet` is velocity Verlet."},
    {KEY(dynamics_keys, dt, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "The time step; about 0.005 sigma sqrt(mass / epsilon) for a liquid."},
    {KEY(dynamics_keys, thermostat, KEY_MAP),
     .doc = "See [thermostat](#thermostat). Without one, energy is conserved."},
};
const carom_section carom_dynamics_section = {"dynamics", "'dynamics'", NULL, KEYS(DYNAMICS_KEYS)};

static const carom_key THERMOSTAT_KEYS[] = {
    {KEY(dynamics_keys, method, KEY_CHOICE), .choices = THERMOSTATS, .required = true,
     .doc =
         "`langevin` adds friction and noise to each particle. `bussi` and `nose_hoover` (a chain of three) scale all "
         "velocities together; in a periodic box, about the centre of mass, which keeps its own velocity."},
    {KEY(dynamics_keys, temperature, KEY_OTHER), .form = "number; may use `t`, `t_stage`", .required = true,
     .doc = "An energy, as Boltzmann's constant is 1. Only `langevin` accepts 0."},
    {KEY(dynamics_keys, tau, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc =
         "The time in which it acts, often 100 dt; at least 4 dt for `nose_hoover`. Langevin friction is mass / tau."},
};
const carom_section carom_thermostat_section = {"thermostat", "a thermostat", NULL, KEYS(THERMOSTAT_KEYS)};

carom_status carom_stage_temperature(const carom_stage *stage, double t, double t_stage, double *temperature,
                                     carom_error *err) {
    *temperature = carom_formula_evaluate(&stage->bath, (const double[]){t, t_stage});
    const bool allows_zero = stage->def.thermostat == CAROM_LANGEVIN;
    if (*temperature <= DBL_MAX && (*temperature > 0 || (*temperature == 0 && allows_zero))) return CAROM_OK;
    return node_fail(err, stage->bath.node, "the temperature is %g at t_stage = %g; keep it finite and %s",
                     *temperature, t_stage, allows_zero ? "at 0 or above" : "above 0, or use `langevin`");
}

static carom_status read_thermostat(carom_reader *reader, carom_node *node, carom_stage *stage, carom_error *err) {
    static const char *const TIMES[] = {"t", "t_stage", NULL};
    dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_thermostat_section, &keys, err));
    stage->def.thermostat = (carom_thermostat_method)(CAROM_LANGEVIN + keys.method);
    stage->def.tau = keys.tau;
    if (stage->def.thermostat == CAROM_NOSE_HOOVER && keys.tau < 4 * stage->def.dt)
        return node_fail(err, carom_node_get(node, "tau"),
                         "a Nose-Hoover chain with tau %g is unstable at this dt; give %g or more", keys.tau,
                         4 * stage->def.dt);
    return carom_formula_compile(&reader->scope, keys.temperature, TIMES, &stage->bath, err);
}

carom_status carom_plan_read_dynamics(carom_reader *reader, carom_node *dynamics, carom_stage *stage,
                                      carom_error *err) {
    if (!dynamics)
        return node_fail(err, stage->node,
                         "the stage has no dynamics; add `dynamics: {method: verlet, dt: ...}` to the scene");
    dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, dynamics, &carom_dynamics_section, &keys, err));
    stage->def.dt = keys.dt;
    return keys.thermostat ? read_thermostat(reader, keys.thermostat, stage, err) : CAROM_OK;
}
