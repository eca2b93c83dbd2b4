#include "model/fixed_types.h"

#include "io/hdf5.h"
#include "io/records.h"
#include "model/yaml/yaml_text.h"

typedef struct {
    carom_arena *arena;
    char *text;
    size_t length;
} scene_text;

static void load_scene(carom_archive *a, void *context) {
    scene_text *scene = context;
    scene->length = a->length_of(a, "scene");
    scene->text = carom_arena_take(scene->arena, scene->length + 1, 1);
    if (carom_archive_expect(a, scene->text, "scene"))
        carom_archive_values(a, "scene", ITEM_BYTE, scene->text, scene->length);
}

/* Leaves `types` as it is for any file but a checkpoint. */
static carom_status read_earlier_types(carom_model *model, const carom_source *source, const carom_node **types,
                                       carom_error *err) {
    const char *path;
    FILE *stream;
    TRY(carom_inputs_open(&model->inputs, carom_node_get(source->node, "file"), &path, &stream, err));
    fclose(stream);
    if (!carom_file_begins_with(path, "\x89HDF")) return CAROM_OK;
    scene_text scene = {.arena = &model->arena};
    carom_node *root;
    TRY(carom_hdf5_load(path, load_scene, &scene, err));
    TRY(carom_yaml_parse(&model->arena, scene.text, scene.length, path, true, &root, err));
    *types = carom_node_get(root, "types");
    return CAROM_OK;
}

static carom_type_set types_given_by(const carom_model *model, const carom_source *source) {
    carom_type_set given = {0};
    for (size_t i = 0; source->type_of_species && i < source->snapshot->frame.count; i++)
        type_set_add(&given, source->type_of_species[source->snapshot->frame.type[i]]);
    for (int type = 0; source->shares && type < model->type_count; type++)
        if (source->shares[type] > 0) type_set_add(&given, type);
    return given;
}

/* For each type, a source whose particles of it were fixed, and one whose were not; or NULL. */
typedef struct {
    const carom_source *fixed[CAROM_MAX_TYPES], *free[CAROM_MAX_TYPES];
} witnesses;

static carom_status survey(carom_model *model, const carom_source *source, witnesses *found, carom_error *err) {
    const carom_node *earlier = NULL;
    if (source->kind == SOURCE_FILE && source->type_of_species) TRY(read_earlier_types(model, source, &earlier, err));
    const carom_type_set given = types_given_by(model, source);
    for (int type = 0; type < model->type_count; type++) {
        if (!type_set_has(&given, type)) continue;
        const carom_node *key = carom_node_get(carom_node_get(earlier, model->type_names[type]), "fixed");
        bool was_fixed = false;
        if (key) TRY(carom_read_boolean(key, "fixed", &was_fixed, err));
        (was_fixed ? found->fixed : found->free)[type] = source;
    }
    return CAROM_OK;
}

/* The types before it are declared too, so that the saved scene gives each the same number. */
static carom_status fix(carom_model *model, int type, carom_error *err) {
    carom_node *types = carom_node_get(model->root, "types");
    carom_node *entry = NULL;
    for (int k = 0; k <= type; k++) {
        entry = carom_node_put(&model->arena, types, model->type_names[k], NODE_MAP, "");
        if (!entry) return carom_out_of_memory(err);
    }
    if (!carom_node_put(&model->arena, entry, "fixed", NODE_TEXT, "true")) return carom_out_of_memory(err);
    model->types[type].fixed = true;
    type_set_add(&model->fixed, type);
    return CAROM_OK;
}

carom_status carom_model_inherit_fixed_types(carom_model *model, carom_error *err) {
    if (model->keeps_1_0_defaults) return CAROM_OK;
    witnesses found = {0};
    for (int k = 0; k < model->source_count; k++) TRY(survey(model, &model->sources[k], &found, err));
    for (int type = 0; type < model->type_count; type++) {
        if (!found.fixed[type] || carom_node_get(model->types[type].node, "fixed")) continue;
        const char *name = model->type_names[type];
        if (found.free[type])
            return node_fail(err, found.free[type]->node,
                             "this source gives particles of the type '%s', which was fixed in %.500s; give the source "
                             "another `type`, or give '%s' `fixed: true` or `fixed: false` under `types`",
                             name, found.fixed[type]->given.file, name);
        TRY(fix(model, type, err));
    }
    return CAROM_OK;
}
