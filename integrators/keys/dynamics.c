/* The time-stepped methods of `dynamics`. */
#include "integrators/keys/stage.h"
#include "model/dynamics_keys.h"

#include <string.h>

static bool is_scaled(const carom_stage *stage, int axis) {
    const carom_formula *scale = &md_stage(stage)->scale[axis];
    return scale->tree || (scale->node && scale->constant != 1);
}

static carom_status read_axes(const carom_box *box, const carom_node *node, const carom_node *axes, int group[3],
                              const carom_stage *stage, carom_error *err) {
    for (int k = 0; k < 3; k++) group[k] = axes || k >= box->dimensions || is_scaled(stage, k) ? AXIS_AT_REST : 0;
    for (int k = 0; axes && k < axes->count; k++) {
        const char *letters = axes->items[k]->text;
        do {
            const int axis = *letters++ - 'x';
            if (axis < 0 || axis >= box->dimensions || group[axis] != AXIS_AT_REST)
                return node_fail(err, axes->items[k],
                                 "name each of the scene's axes once at most, as in [z] or [xy, z]");
            group[axis] = k;
        } while (*letters);
    }
    if (axes && axes->count == 0) return node_fail(err, axes, "the barostat has no axis; give one, as in [z]");
    bool holds_any = false, is_shared = false;
    for (int k = 0; k < 3; k++) {
        holds_any |= group[k] != AXIS_AT_REST;
        is_shared |= group[k] != AXIS_AT_REST && is_scaled(stage, k);
    }
    if (!holds_any || is_shared)
        return node_fail(
            err, axes ? axes : node,
            "`scale_box` and the barostat cannot both change an axis; give the barostat's axes a factor of 1, as in "
            "`scale_box: [1, 1, 1 - t_stage/100]`");
    for (int k = 0; k < 3; k++)
        if (group[k] != AXIS_AT_REST && !box->periodic[k])
            return node_fail(err, axes ? axes : node,
                             "a barostat changes only periodic axes, and %c is not; give it `axes` without that",
                             "xyz"[k]);
    return CAROM_OK;
}

static carom_status read_barostat(const carom_model *model, carom_reader *reader, carom_node *node, carom_stage *stage,
                                  carom_error *err) {
    carom_dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_barostat_section, &keys, err));
    if (keys.tau < 20 * stage->dt)
        return node_fail(err, carom_node_get(node, "tau"),
                         "a barostat with tau %g is unstable at this dt; give %g or more", keys.tau, 20 * stage->dt);
    carom_barostat_def barostat = {.is_on = true, .tau = keys.tau};
    TRY(read_axes(&model->box, node, keys.axes, barostat.group, stage, err));
    md_stage_to_fill(stage)->def.barostat = barostat;
    return carom_formula_compile(&reader->scope, keys.pressure, carom_time_variables,
                                 &md_stage_to_fill(stage)->pressure, err);
}

static carom_status read_scale(carom_reader *reader, const carom_node *node, carom_stage *stage, carom_error *err) {
    md_stage_to_fill(stage)->def.scales_box = true;
    if (node->kind == NODE_LIST)
        return carom_read_formulas(reader, node, "scale_box", carom_time_variables, md_stage_to_fill(stage)->scale,
                                   err);
    for (int k = 0; k < reader->dimensions; k++)
        TRY(carom_formula_compile(&reader->scope, node, carom_time_variables, &md_stage_to_fill(stage)->scale[k], err));
    return CAROM_OK;
}

static carom_status read_thermostat(carom_model *model, carom_reader *reader, carom_node *node, carom_stage *stage,
                                    carom_error *err) {
    static const carom_thermostat_method METHODS[] = {[THERMOSTAT_LANGEVIN] = CAROM_LANGEVIN,
                                                      [THERMOSTAT_BUSSI] = CAROM_BUSSI,
                                                      [THERMOSTAT_NOSE_HOOVER] = CAROM_NOSE_HOOVER};
    carom_md_stage *md = md_stage_to_fill(stage);
    carom_dynamics_keys keys = {0};
    TRY(carom_thermostat_read(reader, node, stage, &keys, err));
    md->def.thermostat = METHODS[keys.method];
    md->def.tau = keys.tau;
    if (md->def.thermostat == CAROM_NOSE_HOOVER && keys.tau < 4 * md->def.dt)
        return node_fail(err, carom_node_get(node, "tau"),
                         "a Nose-Hoover chain with tau %g is unstable at this dt; give %g or more", keys.tau,
                         4 * md->def.dt);
    return carom_stage_read_bath(model, reader, keys.temperature, keys.times, stage, err);
}

/* Scenes set `growth` for their events, and leave it standing while they step. */
static bool mentions_events(const carom_node *node) {
    bool mentions = node && node->kind == NODE_TEXT && strcmp(node->text, "events") == 0 && node->key &&
                    strstr(node->key, "method");
    for (int k = 0; node && k < node->count; k++) mentions |= mentions_events(node->items[k]);
    return mentions;
}

static carom_status read_shear(carom_reader *reader, const carom_node *dynamics, carom_dynamics_keys keys,
                               carom_md_stage *md, carom_error *err) {
    if (keys.shear_rate)
        TRY(carom_formula_compile(&reader->scope, keys.shear_rate, carom_time_variables, &md->shear_rate, err));
    md->def.shears = md->shear_rate.tree || md->shear_rate.constant != 0;
    md->def.shear_step = keys.shear_step;
    if (keys.shear_step != 0 && keys.tolerance == 0)
        return key_fail(err, carom_node_get(dynamics, "shear_step"),
                        "each strain ends at a minimum; give the `tolerance` of that");
    if (fabs(keys.shear_step) <= LARGEST_STEP_STRAIN) return CAROM_OK;
    return node_fail(err, carom_node_get(dynamics, "shear_step"), "a strain of %g is not quasistatic; give %g or less",
                     keys.shear_step, LARGEST_STEP_STRAIN);
}

carom_status carom_md_read_dynamics(carom_model *model, carom_reader *reader, carom_node *dynamics, carom_stage *stage,
                                    carom_error *err) {
    static const carom_stepping METHODS[] = {[METHOD_VERLET] = STEP_VERLET,
                                             [METHOD_SYMPLECTIC4] = STEP_SYMPLECTIC4,
                                             [METHOD_BROWNIAN] = STEP_BROWNIAN,
                                             [METHOD_MINIMIZE] = STEP_MINIMIZE};
    if (!dynamics)
        return node_fail(
            err, stage->node,
            "the stage has no dynamics; add `dynamics: {method: verlet, dt: ...}` or `{method: events}` to the scene");
    carom_md_stage *md = md_stage_to_fill(stage);
    carom_dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, dynamics, &carom_dynamics_section, &keys, err));
    md->def.keeps_1_0_defaults = model->keeps_1_0_defaults;
    md->def.method = METHODS[keys.method];
    md->def.growth = mentions_events(model->root) ? 0 : keys.growth;
    md->def.tolerance = keys.tolerance;
    md->def.caps_force = keys.max_force != NULL;
    md->def.dt = stage->dt = keys.dt;
    stage->minimizes = md->def.method == STEP_MINIMIZE;
    if (stage->minimizes && carom_node_get(stage->node, "time"))
        return key_fail(err, carom_node_get(stage->node, "time"),
                        "`minimize` takes no time; give the most `steps` that it may take");
    if (keys.temperature) TRY(carom_stage_read_bath(model, reader, keys.temperature, keys.drag, stage, err));
    TRY(read_shear(reader, dynamics, keys, md, err));
    if (keys.max_force)
        TRY(carom_formula_compile(&reader->scope, keys.max_force, carom_time_variables, &md->max_force, err));
    if (keys.scale_box) TRY(read_scale(reader, keys.scale_box, stage, err));
    if (keys.barostat) TRY(read_barostat(model, reader, keys.barostat, stage, err));
    return keys.thermostat ? read_thermostat(model, reader, keys.thermostat, stage, err) : CAROM_OK;
}
