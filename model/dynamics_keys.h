/* model/dynamics_keys.h: the keys of `dynamics` and `gravity`. Stages may switch between the engines of particles, so
 * these share the tables; each reads the keys of its own methods. */
#pragma once

#include "model/model.h"
#include "model/sections.h"

typedef enum { METHOD_VERLET, METHOD_SYMPLECTIC4, METHOD_BROWNIAN, METHOD_MINIMIZE, METHOD_EVENTS } carom_method;
typedef enum {
    THERMOSTAT_LANGEVIN,
    THERMOSTAT_BUSSI,
    THERMOSTAT_NOSE_HOOVER,
    THERMOSTAT_ANDERSEN
} carom_thermostat_key;

typedef struct {
    int method, rigid;
    double dt, tau, restitution, contact_time, growth, range, depth, tolerance, shear_step;
    carom_node *thermostat, *temperature, *well, *barostat, *max_force, *scale_box, *pressure, *axes, *drag,
        *shear_rate, *times;
} carom_dynamics_keys;

typedef struct {
    carom_node *gravity, *force, *potential, *define, *trap, *center, *type, *electric, *magnetic, *coil, *active;
    double k, rotational_diffusivity;
} carom_external_keys;

#define VARYING_VECTOR "vector; may use `t`, `t_stage`"
#define EXTERNAL_TYPE_KEY \
    {KEY(carom_external_keys, type, KEY_OTHER), .form = "name", .doc = "Narrows the entry to one type."}

/* Fails if the thermostat is one for a stage with steps and this has none, or the other way round. */
carom_status carom_thermostat_read(carom_reader *reader, carom_node *node, const carom_stage *stage,
                                   carom_dynamics_keys *keys, carom_error *err);
/* Once all stages are read: fails if none has used a force, or a key of `dynamics`. */
carom_status carom_dynamics_check_used(const carom_node *scene, carom_error *err);
/* For a stage in which no force would stop the particles. */
void carom_stage_warn_of_endless_fall(const carom_model *model, const carom_stage *stage);
