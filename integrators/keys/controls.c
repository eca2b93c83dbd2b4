#include "integrators/keys/controls.h"

#include "integrators/keys/formulas.h"
#include "model/surface_keys.h"

typedef struct {
    double times[2]; /* t and t_stage */
    carom_error *err;
    const dvec *held;
} moment;

static carom_status read_value(const moment *m, const carom_formula *formula, const char *name, carom_range range,
                               double *value) {
    *value = carom_formula_evaluate(formula, m->times);
    if (fabs(*value) <= 1e60 && (range == ANY_VALUE || *value > 0 || (*value == 0 && range == NOT_NEGATIVE)))
        return CAROM_OK;
    return node_fail(m->err, formula->node, "the %s is %g at t_stage = %g; keep it finite%s", name, *value, m->times[1],
                     range == ANY_VALUE      ? ""
                     : range == NOT_NEGATIVE ? " and at 0 or above"
                     : *name == 't'          ? " and above 0, or use `langevin`"
                                             : " and above 0");
}

static carom_status read_vector(const moment *m, const carom_formula formulas[3], const char *name, dvec *vector) {
    double values[3];
    for (int k = 0; k < 3; k++) TRY(read_value(m, &formulas[k], name, ANY_VALUE, &values[k]));
    *vector = dvec_from(values);
    return CAROM_OK;
}

static carom_status read_wall(const moment *m, const carom_stage *stage, int index, unsigned parts,
                              carom_wall_setpoint *motion) {
    const carom_wall *wall = &stage->walls.each[index];
    const carom_wall_formulas *formulas = &stage->wall_formulas[index];
    if (parts & READ_SHIFTS) TRY(read_vector(m, formulas->displacement, "displacement", &motion->shift));
    if (parts & READ_SHIFTS && wall->surface.is_held && m->held) motion->shift = m->held[index];
    if (parts & (READ_FORCES | READ_SPINS)) TRY(read_vector(m, formulas->spin, "angular velocity", &motion->spin));
    if (!(parts & READ_FORCES)) return CAROM_OK;
    TRY(read_vector(m, formulas->velocity, "velocity", &motion->velocity));
    return carom_model_check_sliding(wall, formulas->node, motion->velocity, m->err);
}

static carom_status read_shear_rate(const carom_stage *stage, const moment *m, double *rate) {
    const carom_formula *formula = &md_stage(stage)->shear_rate;
    TRY(read_value(m, formula, "shear rate", ANY_VALUE, rate));
    if (fabs(*rate) * stage->dt <= LARGEST_STEP_STRAIN) return CAROM_OK;
    return node_fail(m->err, formula->node,
                     "at t_stage = %g a step shears the box by %.3g; lower the rate or dt, until that is under %g",
                     m->times[1], fabs(*rate) * stage->dt, LARGEST_STEP_STRAIN);
}

static carom_status read_settings(const carom_stage *stage, const moment *m, unsigned parts, carom_control_values *s) {
    const carom_md_def *def = &md_stage(stage)->def;
    const bool may_be_cold = def->thermostat == CAROM_LANGEVIN || def->method == STEP_BROWNIAN;
    if (parts & READ_BATHS && md_stage(stage)->bath.node)
        TRY(read_value(m, &md_stage(stage)->bath, "temperature", may_be_cold ? NOT_NEGATIVE : POSITIVE,
                       &s->temperature));
    if (parts & READ_BATHS) TRY(read_value(m, &md_stage(stage)->pressure, "pressure", ANY_VALUE, &s->pressure));
    if (parts & READ_FORCES) TRY(read_value(m, &md_stage(stage)->max_force, "max_force", NOT_NEGATIVE, &s->max_force));
    if (parts & READ_SHEAR) TRY(read_shear_rate(stage, m, &s->shear_rate));
    for (int k = 0; k < def->forces.fields.count && parts & READ_FORCES; k++) {
        TRY(read_vector(m, md_stage(stage)->fields[k], "value", &s->fields[k]));
        if (stage->minimizes && def->forces.fields.each[k].kind == FIELD_ACTIVE) s->fields[k] = dvec_of(0, 0, 0);
    }
    if (parts & READ_FORCES) carom_stage_formula_constants(stage, m->times, s->constants);
    for (int k = 0; k < 3 && parts & READ_SCALE; k++)
        if (md_stage(stage)->scale[k].node)
            TRY(read_value(m, &md_stage(stage)->scale[k], "scale of the box", POSITIVE, &s->scale[k]));
    for (int k = 0, group = 0; k < def->walls.count && parts & (READ_SHIFTS | READ_FORCES | READ_SPINS); k++)
        for (int n = 0; n < wall_driven_groups(&def->walls.each[k]); n++)
            TRY(read_wall(m, stage, k, parts, &s->walls[group++]));
    for (int k = 0; k < def->walls.count && parts & READ_SERVOS; k++) {
        TRY(read_vector(m, stage->wall_formulas[k].load, "servo's force", &s->servos[k].force));
        s->servos[k].max_speed = stage->wall_formulas[k].max_speed;
    }
    return CAROM_OK;
}

static carom_status read_at_step(const void *context, double step, unsigned parts, carom_control_values *settings,
                                 carom_error *err) {
    const carom_stage_time *time = context;
    const double elapsed = (step - (double)time->start.step) * time->stage->dt;
    const moment m = {.times = {time->start.time + elapsed, elapsed}, .err = err, .held = time->held};
    return read_settings(time->stage, &m, parts, settings) == CAROM_OK ? CAROM_OK : CAROM_RUN_FAILED;
}

bool carom_stage_varies(const carom_stage *stage, bool counts_temperature) {
    bool varies = (counts_temperature && md_stage(stage)->bath.tree) || md_stage(stage)->pressure.tree ||
                  md_stage(stage)->max_force.tree || md_stage(stage)->shear_rate.tree ||
                  formulas_vary(md_stage(stage)->scale, 3) || carom_stage_formulas_vary(stage);
    for (int k = 0; k < md_stage(stage)->def.forces.fields.count; k++)
        varies |= formulas_vary(md_stage(stage)->fields[k], 3);
    for (int k = 0; k < stage->walls.count; k++) varies |= wall_formulas_vary(&stage->wall_formulas[k]);
    return varies;
}

carom_controls carom_stage_controls(const carom_stage_time *time) {
    return (carom_controls){.read = read_at_step,
                            .context = time,
                            .varies = carom_stage_varies(time->stage, true),
                            .wall_states = time->states};
}

static carom_status sample_controls(const carom_stage *stage, double start, int samples, carom_arena *scratch,
                                    carom_error *err) {
    const int64_t last = stage->until.node || stage->steps == 0 ? 0 : stage->steps - 1;
    carom_control_values values = {0};
    TRY_TAKE(scratch, values.fields, md_stage(stage)->def.forces.fields.count, err);
    TRY_TAKE(scratch, values.constants, md_stage(stage)->def.forces.formulas.constant_count, err);
    TRY_TAKE(scratch, values.walls, stage->walls.count + MAX_ROTORS, err);
    TRY_TAKE(scratch, values.servos, stage->walls.count, err);
    for (int k = 0; k <= samples; k++) {
        const int64_t step = samples > 0 ? last * k / samples : 0;
        const double elapsed = (double)step * stage->dt;
        TRY(read_settings(stage, &(moment){.times = {start + elapsed, elapsed}, .err = err}, ~0U, &values));
    }
    return CAROM_OK;
}

carom_status carom_model_check_controls(const carom_model *model, carom_error *err) {
    enum { SAMPLES = 256 };
    double start = 0;
    bool knows_start = true;
    carom_status status = CAROM_OK;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count && status == CAROM_OK;
         stage++) {
        const bool varies = carom_stage_varies(stage, true);
        carom_arena scratch = {0};
        if (part_of(stage->settings, &carom_md_engine) && (!varies || knows_start))
            status = sample_controls(stage, start, varies ? SAMPLES : 0, &scratch, err);
        carom_arena_destroy(&scratch);
        start += stage->duration;
        knows_start &= !stage->until.node && !stage->may_jam;
    }
    return status;
}
