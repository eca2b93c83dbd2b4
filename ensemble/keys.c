/* The keys of `ensemble`, and the choice of its method. */
#include "ensemble/system.h"

const char *const carom_ensemble_methods[] = {
    [METHOD_ADAPTIVE] = "adaptive", [METHOD_STIFF] = "stiff",         [METHOD_RK4] = "rk4",
    [METHOD_PLATEN] = "platen",     [METHOD_GILLESPIE] = "gillespie", NULL};
static const char *const PRECISIONS[] = {"double", "float", NULL};

const carom_key carom_ensemble_key = {
    .name = "ensemble", .kind = KEY_MAP, .doc = "See [ensemble](#ensemble). It needs no box, and takes no particles."};

#define ENSEMBLE_KEY(member, kind) KEY(carom_ensemble_keys, member, kind)
static const carom_key ENSEMBLE_KEYS[] = {
    {ENSEMBLE_KEY(vary, KEY_MAP),
     .doc = "From a name to a list of values, or to a [range](#range). The members are all combinations, with the last "
            "name changing fastest."},
    {ENSEMBLE_KEY(copies, KEY_INTEGER), .range = POSITIVE, .fallback = "1",
     .doc = "Of each combination, with their own random numbers."},
    {ENSEMBLE_KEY(variables, KEY_MAP),
     .doc = "From a name to its initial value, which may use the varied names, other initial values, `random()` and "
            "`normal()`. Required, but with `sbml`, whose values it replaces."},
    {ENSEMBLE_KEY(rates, KEY_MAP),
     .doc = "From a variable to f, in dX = f dt + g dW. This and the other formulas may use the variables, the varied "
            "names, `t` and `t_stage`. A variable without one stays as it is."},
    {ENSEMBLE_KEY(noise, KEY_MAP), .doc = "From a variable to g, in Ito's sense. Each has its own Wiener process."},
    {ENSEMBLE_KEY(reactions, KEY_LIST), .doc = "The [reactions](#reaction)."},
    {ENSEMBLE_KEY(sbml, KEY_OTHER), .form = "file",
     .doc = "An [SBML model](ensembles.md#sbml), in place of `rates` and `reactions`."},
    {ENSEMBLE_KEY(define, KEY_MAP), .doc = "From a name to a formula, which the others may use."},
    {ENSEMBLE_KEY(observe, KEY_MAP), .doc = "The same, and each is written beside the variables."},
    {ENSEMBLE_KEY(stop, KEY_OTHER), .form = "condition",
     .doc = "Ends a member at the time when it first holds, which is found within the step."},
    {ENSEMBLE_KEY(lyapunov, KEY_INTEGER), .range = NOT_NEGATIVE,
     .doc = "How many Lyapunov exponents to find, from the largest on. They are means over the present stage."},
    {ENSEMBLE_KEY(method, KEY_CHOICE), .choices = carom_ensemble_methods,
     .doc =
         "See [methods](ensembles.md#methods). Default: `adaptive` for rates, `platen` with noise, and `gillespie` for "
         "reactions, which the others run as rate equations."},
    {ENSEMBLE_KEY(tolerance, KEY_NUMBER), .range = POSITIVE,
     .doc =
         "For `adaptive` and `stiff`: the error of a step, relative and absolute. Default: 1e-8, or 1e-5 in `float`."},
    {ENSEMBLE_KEY(absolute_tolerance, KEY_NUMBER), .range = POSITIVE,
     .doc = "Replaces the absolute one. Without it, that is scaled down for each variable that has stayed below 1."},
    {ENSEMBLE_KEY(dt, KEY_NUMBER), .range = POSITIVE, .doc = "The step of `rk4` and `platen`, which require it."},
    {ENSEMBLE_KEY(max_dt, KEY_NUMBER), .range = POSITIVE,
     .doc = "For the other methods: the longest step. Default: a hundredth of the stage if a formula uses the time."},
    {ENSEMBLE_KEY(max_steps, KEY_INTEGER), .range = POSITIVE,
     .doc = "For those too: a member that needs more steps or reactions in one stage has failed. Default: 1e8, or 1e9 "
            "reactions."},
    {ENSEMBLE_KEY(precision, KEY_CHOICE), .choices = PRECISIONS, .fallback = "double", .doc = "Of the arithmetic."},
};
static const carom_hint ENSEMBLE_HINTS[] = {{"parameters", "put them at the top level, or use `vary` or `define`"},
                                            {"equations", "write each derivative under `rates`"},
                                            {"species", "list them under `variables`"},
                                            {"initial", "give each its value under `variables`"},
                                            {0}};
const carom_section carom_ensemble_section = {
    .title = "ensemble",
    .noun = "'ensemble'",
    .doc = "Many independent systems: see [the guide](ensembles.md). A stage may set the equations and the method.",
    KEYS(ENSEMBLE_KEYS),
    .hints = ENSEMBLE_HINTS};

bool carom_ensemble_is_initial_key(const char *path) {
    static const char *const INITIAL[] = {"vary",    "copies",   "variables", "sbml",
                                          "observe", "lyapunov", "precision", NULL};
    char first[16];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(path, "."), path);
    return carom_name_is_among(first, INITIAL);
}

static carom_status read_keys(carom_reader *reader, carom_node *node, carom_ensemble_keys *keys, carom_error *err) {
    *keys = (carom_ensemble_keys){.method = -1};
    TRY(carom_keys_read(reader, node, &carom_ensemble_section, keys, err));
    const carom_node *beside = keys->rates ? keys->rates : keys->reactions;
    if (keys->sbml && beside)
        return key_fail(err, beside, "the SBML file gives the equations; remove '%s' or 'sbml'", beside->key);
    return CAROM_OK;
}

carom_status carom_ensemble_read_scene(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_ensemble *ensemble =
        carom_part_add(&model->arena, &model->settings, &carom_ensemble_engine, sizeof *ensemble);
    if (!ensemble) return carom_out_of_memory(err);
    carom_ensemble_keys *keys = &ensemble->keys;
    TRY(read_keys(reader, carom_node_get(model->root, carom_ensemble_key.name), keys, err));
    ensemble->is_double = keys->precision == 0;
    ensemble->scope = reader->scope;
    if (keys->sbml) TRY(carom_ensemble_read_sbml(model, ensemble, err));
    if (keys->sbml) TRY(carom_ensemble_add_sbml(&model->arena, ensemble, reader->scope.parameters, keys, err));
    if (!keys->variables || keys->variables->count == 0)
        return node_fail(err, carom_node_get(model->root, carom_ensemble_key.name),
                         "the ensemble has no variable; give each its initial value, as in `variables: {x: 1}`");
    return carom_ensemble_read_members(model, reader, ensemble, err);
}

static bool has_some(const carom_node *node) { return node && node->count > 0; }

static carom_status choose_method(carom_system *s, carom_error *err) {
    const carom_ensemble_keys *keys = &s->keys;
    const bool has_rates = has_some(keys->rates), has_noise = has_some(keys->noise), reacts = has_some(keys->reactions);
    if (!has_rates && !has_noise && !reacts)
        return node_fail(err, s->node, "nothing changes the variables; add `rates`, `noise` or `reactions`");
    if (keys->method < 0 && has_rates && reacts && !has_noise)
        return node_fail(err, s->node,
                         "`gillespie` cannot run rates beside the reactions; give `method: adaptive` or `stiff`, which "
                         "run both as rate equations");
    s->method = keys->method >= 0 ? (carom_ensemble_method)keys->method
                : has_noise       ? METHOD_PLATEN
                : reacts          ? METHOD_GILLESPIE
                                  : METHOD_ADAPTIVE;
    const carom_node *method = carom_node_get(s->node, "method"), *at = method ? method : s->node;
    const char *name = carom_ensemble_methods[s->method];
    if (has_noise && !method_has_steps(s->method))
        return node_fail(err, at, "`%s` cannot run noise; use `platen` or `rk4`, with a `dt`", name);
    if (s->method == METHOD_GILLESPIE && has_rates)
        return node_fail(err, at, "`gillespie` runs only reactions, and the ensemble has rates; use `adaptive`%s",
                         keys->sbml ? ", or give the SBML file this method from the start" : "");
    if (s->method == METHOD_GILLESPIE && s->members->exponents > 0)
        return node_fail(err, at, "counts have no Lyapunov exponents; remove `lyapunov`, or use `adaptive`");
    if (method_has_steps(s->method) && keys->dt == 0)
        return node_fail(err, at, "`%s` takes steps of one length; add `dt`", name);
    return CAROM_OK;
}

static carom_status choose_limits(carom_system *s, const carom_stage *stage, carom_error *err) {
    carom_ensemble_keys *keys = &s->keys;
    const double finest = s->is_double ? 1e-15 : 1e-7;
    if (keys->tolerance == 0) keys->tolerance = s->is_double ? 1e-8 : 1e-5;
    if (keys->tolerance < finest || keys->tolerance > 0.1)
        return node_fail(err, carom_node_get(s->node, "tolerance"), "the tolerance is %g; give one from %g to 0.1%s",
                         keys->tolerance, finest, s->is_double ? "" : ", or use `precision: double`");
    if (keys->absolute_tolerance == 0) keys->absolute_tolerance = keys->tolerance;
    if (!s->is_double && (keys->absolute_tolerance < 1e-30 || keys->absolute_tolerance > 1e30))
        return node_fail(err, carom_node_get(s->node, "absolute_tolerance"),
                         "that is beyond the range of `float`; use `precision: double`");
    if (keys->max_steps == 0) keys->max_steps = s->method == METHOD_GILLESPIE ? 1000000000 : 100000000;
    if (keys->max_steps > MAX_STEPS)
        return node_fail(err, carom_node_get(s->node, "max_steps"), "that is over %d; split the stage into several",
                         MAX_STEPS);
    if (stage->has_steps && (double)stage->steps + stage->duration / keys->dt > MAX_STEPS)
        return node_fail(err, stage->node, "the stage has over %d steps; split it into several", MAX_STEPS);
    /* A smooth pulse in time could fall between the stages of a long step. */
    if (keys->max_dt == 0)
        keys->max_dt = s->is_timed && stage->duration > 0 ? stage->duration / 100 : s->is_double ? 1e70 : 1e30;
    return CAROM_OK;
}

/* Without the numbers that size the ensemble, whose parameters a stage does not use. */
static carom_status read_stage_keys(carom_system *s, carom_reader *reader, carom_error *err) {
    carom_node *node = carom_node_copy(s->arena, s->node, false);
    if (!node) return carom_out_of_memory(err);
    for (const char *const *key = (const char *const[]){"copies", "lyapunov", NULL}; *key; key++)
        if (carom_node_get(node, *key)) carom_node_remove(node, carom_node_find(node, *key));
    return read_keys(reader, node, &s->keys, err);
}

carom_status carom_ensemble_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                       carom_stage *stage, carom_error *err) {
    carom_ensemble *ensemble = part_of(model->settings, &carom_ensemble_engine);
    carom_system *s = carom_part_add(&model->arena, &stage->settings, &carom_ensemble_engine, sizeof *s);
    if (!s) return carom_out_of_memory(err);
    *s = (carom_system){.members = &model->members,
                        .node = carom_node_get(scene, carom_ensemble_key.name),
                        .arena = &model->arena,
                        .size = model->members.variables * (1 + model->members.exponents),
                        .is_double = ensemble->is_double};
    TRY(read_stage_keys(s, reader, err));
    if (ensemble->sbml) TRY(carom_ensemble_add_sbml(&model->arena, ensemble, reader->scope.parameters, &s->keys, err));
    TRY(choose_method(s, err));
    stage->has_steps = method_has_steps(s->method);
    stage->dt = stage->has_steps ? s->keys.dt : 0;
    stage->reconfigures = stage != model->stages;
    TRY(carom_system_read(s, ensemble, reader, err));
    TRY(choose_limits(s, stage, err));
    return carom_system_write_source(s, err);
}

static bool method_uses(const carom_system *s, const char *key) {
    if (strcmp(key, "dt") == 0) return method_has_steps(s->method);
    if (strstr(key, "tolerance")) return method_has_tolerance(s->method);
    if (strcmp(key, "max_dt") == 0 && s->method == METHOD_GILLESPIE) return s->is_timed;
    return strncmp(key, "max_", strlen("max_")) != 0 || !method_has_steps(s->method);
}

/* Marks the varied names that a stage uses, and returns whether it draws any random number. */
static bool note_uses(const carom_system *s, bool *is_used) {
    carom_tree *tree = s->tree;
    carom_pass_begin(tree);
    for (int i = 0; i < s->members->variables; i++) {
        const carom_term terms[] = {s->initial[i], s->rates[i], s->noise[i]};
        for (size_t k = 0; k < COUNT_OF(terms); k++) carom_pass_add(tree, terms[k], USES_INPUTS);
    }
    for (int k = 0; k < s->reaction_count; k++) carom_pass_add(tree, s->reactions[k].propensity, USES_INPUTS);
    for (int k = 0; k < s->members->observables; k++) carom_pass_add(tree, s->observables[k], USES_INPUTS);
    carom_pass_add(tree, s->stop, USES_INPUTS);
    bool is_random = s->method == METHOD_GILLESPIE || has_some(s->keys.noise);
    for (size_t k = 0; k < tree->order.count; k++) {
        const carom_operation o = term_operation(tree, tree->order.items[k]);
        if (o.op == OP_INPUT && o.group == IN_VARIED) is_used[o.slot] = true;
        is_random |= (o.uses & USES_DRAWS) != 0;
    }
    return is_random;
}

static void warn_of_equal_members(const carom_model *model) {
    const carom_system *first = system_of(model->stages);
    bool is_used[MAX_VARIED] = {0}, is_random = false;
    for (int k = 0; k < model->stage_count; k++) is_random |= note_uses(system_of(&model->stages[k]), is_used);
    for (int k = 0; k < model->members.varied; k++)
        if (!is_used[k])
            carom_model_warn(model, first->keys.vary->items[k]->key_place, "nothing uses the varied name '%s'",
                             model->members.names[k]);
    if (model->members.copies > 1 && !is_random)
        carom_model_warn(model, carom_node_get(first->node, "copies")->place,
                         "the copies are all alike, as nothing is random%s",
                         first->reaction_count > 0 ? "; only `gillespie` gives reactions their noise" : "");
}

/* A key of one method waits while another runs, but some stage must use it. */
carom_status carom_ensemble_check_stages(const carom_model *model, carom_error *err) {
    for (int stage = 0; stage < model->stage_count; stage++) {
        const carom_system *s = system_of(&model->stages[stage]);
        for (int k = 0; k < s->node->count; k++) {
            const carom_node *key = s->node->items[k];
            bool is_used = method_uses(s, key->key);
            for (int other = 0; other < model->stage_count && !is_used; other++) {
                const carom_system *then = system_of(&model->stages[other]);
                is_used = carom_node_get(then->node, key->key) == key && method_uses(then, key->key);
            }
            if (!is_used)
                return key_fail(err, key, "'%s' has no use with `%s`; remove it%s", key->key,
                                carom_ensemble_methods[s->method],
                                strcmp(key->key, "dt") == 0 ? ", or give `method: rk4`" : "");
        }
    }
    warn_of_equal_members(model);
    return CAROM_OK;
}
