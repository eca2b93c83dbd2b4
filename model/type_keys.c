#include "core/spelling.h"
#include "model/model.h"
#include "model/sections.h"

#include <string.h>

static const carom_key TYPE_KEYS[] = {
    {KEY(carom_type, mass, KEY_NUMBER), .range = POSITIVE, .group = 1, .doc = "Default: the file's, or 1."},
    {KEY(carom_type, density, KEY_NUMBER), .range = POSITIVE, .group = 1,
     .doc = "Weighs each particle by its volume, or in 2D its area."},
    {KEY(carom_type, diameter, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "For contacts, and for placing and reflecting particles; of pair forces, only a formula may use it. "
            "Default: the file's, or 1. "
            "To replace a file's, give that source `resize`."},
    {.name = "charge",
     .offset = offsetof(carom_type, attribute[ATTRIBUTE_charge]),
     .kind = KEY_NUMBER,
     .doc = "For `coulomb`, fields and formulas. Default: the file's, or 0."},
    {KEY(carom_type, rigid, KEY_BOOLEAN), .doc = "Those of each molecule that have it are one [rigid "
                                                 "body](molecules.md#rigid-bodies). Default: the file's, or false."},
    {KEY(carom_type, fixed, KEY_BOOLEAN),
     .doc =
         "It keeps its velocity, whatever the forces and thermostats, and "
         "counts in no temperature. Not under `events`. Default: as in a checkpoint that brings the type, or false."},
};
const carom_section carom_type_section = {
    .title = "types",
    .noun = "a type",
    .doc = "A map from names to these. Species that only a file names are types too.",
    KEYS(TYPE_KEYS)};

static int index_of(const carom_model *model, const char *name) {
    for (int k = 0; k < model->type_count; k++)
        if (strcmp(model->type_names[k], name) == 0) return k;
    return -1;
}

static carom_status add_type(carom_model *model, const char *name, carom_place place, int *index, carom_error *err) {
    *index = index_of(model, name);
    if (*index >= 0) return CAROM_OK;
    if (!carom_is_type_name(name)) return place_fail(err, place, "'%.80s' cannot name a type; " TYPE_NAME_RULE, name);
    if (model->type_count == CAROM_MAX_TYPES)
        return place_fail(err, place, "there are over %d types; use fewer", CAROM_MAX_TYPES);
    *index = model->type_count++;
    model->type_names[*index] = name;
    model->types[*index] = (carom_type){.mass = -1, .density = -1, .diameter = -1};
    return CAROM_OK;
}

carom_status carom_model_find_type(const carom_model *model, const char *name, carom_place place, int *type,
                                   carom_error *err) {
    *type = index_of(model, name);
    if (*type >= 0) return CAROM_OK;
    carom_spelling spelling = {.word = name};
    carom_spelling_offer_all(&spelling, model->type_names);
    return place_fail(err, place, "there is no type '%.80s'; declare it under `types`, or %s", name,
                      carom_spelling_advice(&spelling, "remove it"));
}

carom_status carom_model_read_type(const carom_model *model, const carom_node *name, int *type, carom_error *err) {
    if (name->kind != NODE_TEXT)
        return node_fail(err, name, "%s stands where a type should; give its name", carom_node_describe(name));
    return carom_model_find_type(model, name->text, name->place, type, err);
}

static carom_status declare_type(carom_model *model, carom_reader *reader, carom_node *node, bool fills_in,
                                 carom_error *err) {
    int index;
    TRY(add_type(model, node->key, node->key_place, &index, err));
    carom_type *type = &model->types[index];
    type->node = node;
    if (node->kind == NODE_NULL) node->kind = NODE_MAP;
    TRY(carom_keys_read(reader, node, &carom_type_section, type, err));
    type->attributes = attributes_given(node);
    type->attribute[ATTRIBUTE_rigid] = type->rigid;
    if (type->fixed) type_set_add(&model->fixed, index);
    if (!fills_in) return CAROM_OK;
    if (type->density < 0 && !carom_node_put(&model->arena, node, "mass", NODE_TEXT, "1"))
        return carom_out_of_memory(err);
    return carom_node_put(&model->arena, node, "diameter", NODE_TEXT, "1") ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status adopt_species(carom_model *model, carom_source *source, carom_error *err) {
    const carom_snapshot *snapshot = source->snapshot;
    TRY_TAKE(&model->arena, source->type_of_species, snapshot->type_count, err);
    for (int k = 0; k < snapshot->type_count; k++) {
        TRY(add_type(model, snapshot->type_names[k], source->node->place, &source->type_of_species[k], err));
        model->types[source->type_of_species[k]].is_used = true;
    }
    return CAROM_OK;
}

static bool keeps_own_types(const carom_source *source) {
    const carom_node *type = carom_node_get(source->node, "type");
    return source->snapshot && (!type || type->kind == NODE_NULL);
}

carom_status carom_model_read_types(carom_model *model, carom_reader *reader, carom_error *err) {
    bool has_file = false, wants_default = false;
    for (int k = 0; k < model->source_count; k++) {
        const carom_node *type = carom_node_get(model->sources[k].node, "type");
        has_file |= model->sources[k].snapshot != NULL;
        wants_default |=
            !keeps_own_types(&model->sources[k]) && (!type || !strcmp(type->text, "A") || carom_node_get(type, "A"));
    }
    carom_node *types = carom_node_put(&model->arena, model->root, "types", NODE_MAP, "");
    if (!types) return carom_out_of_memory(err);
    if (types->count == 0 && (wants_default || !has_file) && !carom_node_put(&model->arena, types, "A", NODE_MAP, ""))
        return carom_out_of_memory(err);
    /* A default that was written out would replace what a file says. */
    for (int k = 0; k < types->count; k++) TRY(declare_type(model, reader, types->items[k], !has_file, err));
    for (int k = 0; k < model->source_count; k++)
        if (keeps_own_types(&model->sources[k])) TRY(adopt_species(model, &model->sources[k], err));
    int index;
    return model->type_count > 0 ? CAROM_OK : add_type(model, "A", types->place, &index, err);
}

carom_status carom_model_check_types(carom_model *model, carom_error *err) {
    for (int k = 0; k < model->type_count && model->source_count > 0; k++) {
        const carom_type *type = &model->types[k];
        if (type->is_used || !type->node) continue;
        const int last = model->type_count - 1;
        if (!model->types[last].node)
            return key_fail(err, type->node,
                            "no particle has the type '%s', while a file brings '%s'; use the file's name, or give "
                            "that source `type: %s`",
                            model->type_names[k], model->type_names[last], model->type_names[k]);
        carom_model_warn(model, type->node->key_place, "no source gives particles of the type '%s'",
                         model->type_names[k]);
    }
    return CAROM_OK;
}
