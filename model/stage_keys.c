#include "core/spelling.h"
#include "model/dynamics_keys.h"
#include "model/sections.h"
#include "model/walls/checks.h"
#include "model/walls/displacement.h"

#include <string.h>

typedef struct {
    const char *name;
    int64_t steps, repeat;
    double time, scale_velocities, temperature;
    carom_node *set, *until, *stages;
} stage_keys;

static const carom_key STAGE_KEYS[] = {
    {KEY(stage_keys, steps, KEY_INTEGER), .range = NOT_NEGATIVE, .group = 1, .required = true,
     .doc = "Its length. With 0 it only evaluates the state. `events` has no steps; `minimize` has only those, and "
            "stops short when it converges."},
    {KEY(stage_keys, time, KEY_NUMBER), .range = NOT_NEGATIVE, .group = 1, .required = true,
     .doc = "Its duration; except under `events`, rounded to the nearest step."},
    {.name = "photons",
     .offset = offsetof(stage_keys, steps),
     .kind = KEY_INTEGER,
     .range = NOT_NEGATIVE,
     .group = 1,
     .required = true,
     .doc = "How many it launches. Each counts as a step."},
    {KEY(stage_keys, stages, KEY_LIST), .group = 1, .required = true,
     .doc = "Makes it a group of stages, which has no other key but `repeat`."},
    {KEY(stage_keys, repeat, KEY_INTEGER), .range = POSITIVE,
     .doc = "Runs the stage or the group [so many times](results.md#stages-that-repeat), as if it were written out. "
            "Default: 1."},
    {KEY(stage_keys, name, KEY_TEXT), .doc = "For the summary, and for an output's `stage`, which takes all the stages "
                                             "of that name. Default: `stage1`, `stage2`, ..."},
    {KEY(stage_keys, set, KEY_MAP),
     .doc = "Changes that last from here on, as with `--set`: a parameter, a path into `forces`, `dynamics` or "
            "an engine's section, a source's `rate`, a wall's key other than its shape, or an output's `every` or "
            "`interval`. "
            "`null` removes a key."},
    {KEY(stage_keys, until, KEY_OTHER), .form = "formula of [thermo columns](#thermo-columns), or a [map](#until)",
     .doc = "Ends the stage early when it is true. It is tested every 100 steps of the stage; under `events`, every "
            "hundredth of it, as in any stage without steps; and for photons that too, within 1,000 to 1e7 of them."},
    {KEY(stage_keys, scale_velocities, KEY_NUMBER), .group = 2,
     .doc = "Multiplies the particles' velocities as the stage begins."},
    {KEY(stage_keys, temperature, KEY_NUMBER), .range = NOT_NEGATIVE, .group = 2,
     .doc = "Draws them afresh as the stage begins. A thermostat keeps its own temperature; change that with `set`."},
};
const carom_section carom_stage_section = {
    .title = "run", .noun = "a stage", .doc = "A list of stages, run one after another.", KEYS(STAGE_KEYS)};

typedef struct {
    double steady;
    bool accelerate;
} steady_keys;

static const carom_key STEADY_KEYS[] = {
    {KEY(steady_keys, steady, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "Ends the stage when the fluid and its scalars are estimated to be within this "
            "relative L2 distance of their [steady state](fluid.md#steady-states)."},
    {KEY(steady_keys, accelerate, KEY_BOOLEAN), .doc = "With `false` the flow takes its true course in time, and not "
                                                       "[the fastest way](fluid.md#steady-states). Default: `true`."}};
const carom_section carom_steady_section = {.title = "until", .noun = "'until'", .doc = NULL, KEYS(STEADY_KEYS)};

enum { UNTIL_PERIOD = 100 };

static carom_status name_stage(carom_model *model, int index, carom_node *node, carom_error *err) {
    const carom_node *name =
        carom_node_put(&model->arena, node, "name", NODE_TEXT, carom_arena_print(&model->arena, "stage%d", index + 1));
    if (!name) return carom_out_of_memory(err);
    model->stages[index].name = name->text;
    return CAROM_OK;
}

static carom_status count_steps(const carom_model *model, carom_stage *stage, carom_error *err) {
    if (!stage->has_steps && stage->steps > 0)
        return key_fail(err, carom_node_get(stage->node, "steps"), "`%s` has no steps; give the stage a `time`",
                        stage->engine->name);
    if (!stage->has_steps) return CAROM_OK;
    const double steps = (double)stage->steps + (stage->dt > 0 ? round(stage->duration / stage->dt) : 0);
    if (steps > 1e15)
        return node_fail(err, stage->node, "the stage has %.3g steps; shorten it, or check the units of dt", steps);
    if (steps == 0 && stage->duration > 0)
        carom_model_warn(model, stage->node->place, "the stage's time is under half a step, so it takes none");
    stage->steps = (int64_t)steps;
    stage->duration = steps * stage->dt;
    return CAROM_OK;
}

static carom_status read_rates(carom_model *model, carom_reader *reader, const carom_node *sources, carom_stage *stage,
                               carom_error *err) {
    TRY_TAKE(&model->arena, stage->rates, model->source_count, err);
    for (int k = 0; k < model->source_count; k++) {
        const carom_node *rate = carom_node_get(sources->items[k], "rate");
        if (!rate || rate->kind == NODE_NULL) continue;
        if (!source_has(&model->sources[k], "rate"))
            return node_fail(err, rate,
                             "a stage can change only a rate that the source has; give a `random` source `rate: 0`");
        TRY(carom_read_number(reader, rate, "rate", NOT_NEGATIVE, &stage->rates[k], err));
    }
    return CAROM_OK;
}

static void note_uses(const carom_scope *scope, int index, int *last_use) {
    for (int k = 0; scope->parameters && k < scope->parameters->count; k++)
        if (scope->of[k].state == PARAMETER_USED && last_use[k] <= index) last_use[k] = index + 1;
}

/* Of a stage's own numbers, only its length matters once it has begun. */
static carom_status read_own_keys(carom_model *model, carom_reader *reader, int index, carom_node *node,
                                  stage_keys *keys, carom_error *err) {
    static const char *const LENGTHS[] = {"steps", "time", "photons", NULL};
    carom_reader beginning = *reader;
    TRY(carom_scope_fork(&reader->scope, &beginning.scope, err));
    TRY(carom_keys_read(&beginning, node, &carom_stage_section, keys, err));
    note_uses(&beginning.scope, index, model->last_use);
    note_uses(&beginning.scope, index - 1, model->last_live_use);
    for (int k = 0; k < node->count; k++)
        if (carom_name_is_among(node->items[k]->key, LENGTHS))
            TRY(carom_formula_number(&reader->scope, node->items[k], &(double){0}, err));
    return CAROM_OK;
}

static carom_status read_stage(carom_model *model, carom_reader *reader, const carom_node *root, int index,
                               carom_node *node, carom_error *err) {
    carom_stage *stage = &model->stages[index];
    stage_keys keys = {0};
    stage->node = node;
    TRY(read_own_keys(model, reader, index, node, &keys, err));
    TRY(name_stage(model, index, node, err));
    stage->scales_velocities = carom_node_get(node, "scale_velocities");
    stage->velocity_scale = keys.scale_velocities;
    stage->redraws_velocities = carom_node_get(node, "temperature");
    stage->redrawn_temperature = keys.temperature;
    if (!model_has_particles(model) && (stage->scales_velocities || stage->redraws_velocities))
        return node_fail(err, node, "'%s' is for particles, and the scene has none; remove it",
                         stage->scales_velocities ? "scale_velocities" : "temperature");
    if (!model->has_photons && carom_node_get(node, "photons"))
        return key_fail(err, carom_node_get(node, "photons"),
                        "the scene has no photons; give the stage `steps` or a `time`");
    stage->has_steps = true;
    stage->test_period = UNTIL_PERIOD;
    stage->steps = keys.steps;
    stage->duration = keys.time;
    stage->walls = model->walls;
    stage->engine = carom_model_engine_for(model, root);
    TRY(stage->engine->read_stage(model, reader, root, stage, err));
    TRY(read_rates(model, reader, carom_node_get(root, "particles"), stage, err));
    TRY(count_steps(model, stage, err));
    return carom_model_read_schedules(model, reader, carom_node_get(root, "output"), stage, err);
}

/* Which columns there are depends on every stage. */
static carom_status name_columns(carom_model *model, carom_error *err) {
    carom_column_list list = {.arena = &model->arena};
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        if (carom_stage_brings_engine(model, stage)) stage->engine->declare_columns(model, &list);
    return carom_columns_create(&list, &model->columns, err);
}

static carom_status check_stage_named(const carom_model *model, const carom_output *output, carom_error *err) {
    carom_spelling spelling = {.word = output->stage};
    for (int k = 0; k < model->stage_count; k++) {
        if (output_covers(output, &model->stages[k])) return CAROM_OK;
        carom_spelling_offer(&spelling, model->stages[k].name);
    }
    return node_fail(err, carom_node_get(output->node, "stage"), "there is no stage '%.80s'; %s", output->stage,
                     carom_spelling_advice(&spelling, ""));
}

static carom_status check_stages(carom_model *model, carom_error *err) {
    TRY(carom_model_find_turning_walls(model, err));
    TRY(carom_model_check_changes_matter(model, err));
    for (carom_output *output = model->outputs; output < model->outputs + model->output_count; output++) {
        if (output->stage) TRY(check_stage_named(model, output, err));
        if (output->check_stages) TRY(output->check_stages(model, output, err));
    }
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        if (stage->engine->check_stages && carom_stage_brings_engine(model, stage))
            TRY(stage->engine->check_stages(model, err));
    TRY(carom_model_check_displacements(model, err));
    return carom_model_check_wall_keys_act(model, err);
}

static carom_status read_until(carom_model *model, carom_reader *reader, carom_stage *stage, carom_error *err) {
    carom_node *until = carom_node_get(stage->node, "until");
    if (!until) return CAROM_OK;
    if (until->kind == NODE_MAP && stage->engine->distance_to_steady) {
        steady_keys keys = {.accelerate = !model->keeps_1_0_defaults};
        TRY(carom_keys_read(reader, until, &carom_steady_section, &keys, err));
        stage->steady = keys.steady;
        stage->accelerates = keys.accelerate;
        return CAROM_OK;
    }
    if (stage->engine->distance_to_steady && until->kind == NODE_TEXT && strcmp(until->text, "steady") == 0)
        return node_fail(err, until, "say how near to steady, as in `until: {steady: 1e-4}`");
    if (until->kind != NODE_TEXT)
        return node_fail(err, until, "'until' is %s; give a formula, such as \"temperature < 0.5\"",
                         carom_node_describe(until));
    const char **variables = model->columns.names;
    variables[model->columns.count] = "t";
    variables[model->columns.count + 1] = "t_stage";
    return carom_formula_compile(&reader->scope, until, variables, &stage->until, err);
}

carom_status carom_model_read_stages(carom_model *model, carom_node *run, carom_error *err) {
    if (run->count == 0) return node_fail(err, run, "'run' has no stage; add one, such as {steps: 1000}");
    struct {
        carom_node *root;
        carom_reader reader;
    } *versions;
    TRY_TAKE(&model->arena, model->stages, run->count, err);
    TRY_TAKE(&model->arena, versions, run->count, err);
    const carom_node *parameters = carom_node_get(model->root, "parameters");
    TRY_TAKE(&model->arena, model->last_use, parameters ? parameters->count : 0, err);
    TRY_TAKE(&model->arena, model->last_live_use, parameters ? parameters->count : 0, err);
    model->run = run;
    model->stage_count = run->count;
    carom_node *root = model->root;
    for (int index = 0; index < run->count; index++) {
        TRY(carom_model_apply_changes(model, run->items[index], &root, err));
        versions[index].root = root;
        versions[index].reader.dimensions = model->box.dimensions;
        versions[index].reader.inputs = &model->inputs;
        TRY(carom_scope_create(&model->arena, carom_node_get(root, "parameters"), model->keeps_1_0_defaults,
                               &versions[index].reader.scope, err));
        TRY(read_stage(model, &versions[index].reader, root, index, run->items[index], err));
    }
    TRY(name_columns(model, err));
    for (int index = 0; index < run->count; index++) {
        const carom_scope *scope = model->stages[index].scope = &versions[index].reader.scope;
        TRY(read_until(model, &versions[index].reader, &model->stages[index], err));
        TRY(carom_dynamics_check_used(versions[index].root, err));
        note_uses(scope, index, model->last_use);
        note_uses(scope, index, model->last_live_use);
    }
    return check_stages(model, err);
}
