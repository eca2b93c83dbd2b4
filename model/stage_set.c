/* The `set` of a stage: what it may change in the scene. */
#include "model/model.h"
#include "model/surface_keys.h"

#include <string.h>

static bool starts_with_part(const char *path, const char *part) {
    const size_t length = strlen(part);
    return strncmp(path, part, length) == 0 && (path[length] == '.' || !path[length]);
}

/* The index of the parameter that a stage sets by this key, or -1. */
static int parameter_set_by(const carom_model *model, const char *key) {
    static const char PREFIX[] = "parameters.";
    return carom_node_find(carom_node_get(model->root, "parameters"),
                           strncmp(key, PREFIX, strlen(PREFIX)) ? key : key + strlen(PREFIX));
}

static carom_status check_settable(const carom_model *model, const carom_node *change, carom_error *err) {
    const char *key = change->key;
    if (parameter_set_by(model, key) >= 0)
        return change->kind != NODE_NULL
                   ? CAROM_OK
                   : node_fail(err, change, "a stage cannot remove a parameter; give '%s' a value", key);
    if (starts_with_part(key, "output")) {
        const char *rest = strchr(key, '.') ? strchr(strchr(key, '.') + 1, '.') : NULL;
        if (rest && (starts_with_part(rest + 1, "every") || starts_with_part(rest + 1, "interval"))) return CAROM_OK;
        return key_fail(err, change,
                        "a stage can change only how often an output is written; set a path like output.0.every");
    }
    const char *last = strrchr(key, '.');
    if (starts_with_part(key, "particles") && last && last != strchr(key, '.') && strcmp(last, ".rate") == 0)
        return CAROM_OK;
    if (starts_with_part(key, "run"))
        return key_fail(err, change, "the stages cannot be changed once they run; give the scene a longer one");
    if (starts_with_part(key, "view"))
        return key_fail(err, change, "the view is one for the whole run; change it at the top level");
    if (starts_with_part(key, "walls") && !carom_model_is_surface_path(model, key))
        return key_fail(
            err, change,
            "a stage can change a wall's surface, but not which walls there are, their shapes or their pivots; set a "
            "path like walls.NAME.temperature");
    static const char *const FIXED[] = {"carom", "seed", "parameters", "box", "types", "particles"};
    if ((starts_with_part(key, "forces") || starts_with_part(key, "dynamics")) && !model_has_particles(model))
        return key_fail(err, change, "the scene has no particles; remove this");
    bool is_fixed = false;
    for (const carom_engine *const *engine = model->engines; *engine; engine++) {
        const char *own = (*engine)->key ? (*engine)->key->name : NULL;
        if (!own || !starts_with_part(key, own)) continue;
        if (!carom_node_get(model->root, own)) return key_fail(err, change, "the scene has no %s; remove this", own);
        is_fixed |=
            !key[strlen(own)] || ((*engine)->is_initial_key && (*engine)->is_initial_key(key + strlen(own) + 1));
    }
    for (size_t k = 0; k < COUNT_OF(FIXED); k++) is_fixed |= starts_with_part(key, FIXED[k]);
    if (!is_fixed) return CAROM_OK;
    return key_fail(err, change,
                    "'%.80s' belongs to the initial state, which a stage cannot change; change it at the top level",
                    key);
}

carom_status carom_model_apply_changes(carom_model *model, const carom_node *stage, carom_node **root,
                                       carom_error *err) {
    const carom_node *set = carom_node_get(stage, "set");
    for (int k = 0; set && set->kind == NODE_MAP && k < set->count; k++) {
        TRY(check_settable(model, set->items[k], err));
        if (stage == carom_node_get(model->root, "run")->items[0] && set->items[k]->kind == NODE_NULL)
            carom_model_warn(model, set->items[k]->key_place, "the first stage removes '%s', so no stage uses it",
                             set->items[k]->key);
        TRY(carom_scene_assign(&model->arena, &model->scene_section, root, set->items[k], err));
    }
    return CAROM_OK;
}

static carom_status check_set_matters(const carom_model *model, const carom_node *set, const int *last_use, int stage,
                                      carom_error *err) {
    for (int k = 0; set && k < set->count; k++) {
        const int parameter = parameter_set_by(model, set->items[k]->key);
        if (parameter >= 0 && last_use[parameter] <= stage)
            return key_fail(err, set->items[k],
                            "no stage from here on uses '%s'; use it in a key that a stage can set, or remove it here",
                            set->items[k]->key);
    }
    return CAROM_OK;
}

carom_status carom_model_check_changes_matter(const carom_model *model, carom_error *err) {
    /* Release 1.0 let some such changes pass, and its runs must resume. */
    if (model->keeps_1_0_defaults) return CAROM_OK;
    for (int k = 0; k < model->stage_count; k++)
        TRY(check_set_matters(model, carom_node_get(model->stages[k].node, "set"), model->last_use, k, err));
    return CAROM_OK;
}

carom_status carom_model_check_live_changes(const carom_model *model, const carom_node *set, int stage,
                                            carom_error *err) {
    return check_set_matters(model, set, model->last_live_use, stage, err);
}
