/* The arrays of a `positions` source. */
#include "model/model.h"
#include "model/yaml/arrays.h"

static void store_vectors(const carom_tensor *array, double *vectors) {
    for (int64_t i = 0; i < array->shape[0]; i++)
        for (int64_t k = 0; k < array->shape[1]; k++)
            vectors[3 * i + k] = tensor_load(array, i * array->strides[0] + k * array->strides[1]);
}

static carom_status read_numbers(carom_reader *reader, carom_node *node, double least, size_t count,
                                 carom_arena *scratch, double *numbers, carom_error *err) {
    if (!node) return CAROM_OK;
    carom_tensor array = {.axes = 1, .shape = {(int64_t)count}};
    TRY(carom_read_array(reader, node, node->key, scratch, &array, err));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = tensor_value(&array, i);
        if (numbers[i] < least)
            return node_fail(err, node, "'%s' holds %g, for particle %zu; give %g or more", node->key, numbers[i], i,
                             least);
    }
    return CAROM_OK;
}

/* A list is of names if its first entry is one, or is no number. */
static bool lists_names(const carom_model *model, carom_reader *reader, const carom_node *node) {
    if (node->kind != NODE_LIST || node->count == 0) return false;
    return carom_name_is_among(node->items[0]->text, model->type_names) ||
           carom_formula_number(&reader->scope, node->items[0], &(double){0}, NULL) != CAROM_OK;
}

static carom_status read_types(carom_model *model, carom_reader *reader, carom_source *source, carom_arena *scratch,
                               carom_error *err) {
    carom_node *node = source->given.types;
    carom_frame *frame = &source->snapshot->frame;
    carom_tensor indices = {.axes = 1, .shape = {(int64_t)frame->count}};
    const bool are_names = lists_names(model, reader, node);
    TRY(are_names ? carom_expect_list(node, "types", (int)frame->count, err)
                  : carom_read_indices(reader, node, "types", (size_t)model->type_count, "scene's `types`", scratch,
                                       &indices, err));
    for (size_t i = 0; i < frame->count; i++) {
        if (are_names) TRY(carom_model_read_type(model, node->items[i], &frame->type[i], err));
        if (!are_names) frame->type[i] = (int32_t)tensor_value(&indices, i);
        model->types[frame->type[i]].is_used = true;
    }
    TRY_TAKE(&model->arena, source->type_of_species, model->type_count, err);
    for (int type = 0; type < model->type_count; type++) source->type_of_species[type] = type;
    return CAROM_OK;
}

static carom_status read_groups_of_type(carom_reader *reader, carom_node *node, const char *name, int kind,
                                        carom_snapshot *snapshot, carom_arena *scratch, carom_error *err) {
    if (!carom_is_type_name(name)) return key_fail(err, node, "'%.80s' cannot name a type; " TYPE_NAME_RULE, name);
    const size_t members = (size_t)members_of(kind);
    carom_tensor array = {.axes = 2, .shape = {ANY_LENGTH, (int64_t)members}};
    TRY(carom_read_indices(reader, node, node->key, snapshot->frame.count, "positions", scratch, &array, err));
    carom_groups *groups = &snapshot->topology.of[kind];
    carom_group group = {0};
    TRY(carom_groups_find_type(groups, name, &group.type, err));
    for (size_t k = 0; k < (size_t)array.shape[0]; k++) {
        for (size_t m = 0; m < members; m++) group.member[m] = (uint32_t)tensor_value(&array, k * members + m);
        if (group_repeats_member(&group, kind))
            return node_fail(err, node, "%s %zu, counting from 0, names one particle twice; mend it or remove it",
                             carom_group_kinds[kind].noun, k);
        if (!APPEND(groups->list, group)) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

static carom_status read_groups(carom_reader *reader, carom_node *node, int kind, carom_snapshot *snapshot,
                                carom_arena *scratch, carom_error *err) {
    if (node->kind != NODE_MAP || node_is_array_file(node))
        return read_groups_of_type(reader, node, carom_group_kinds[kind].noun, kind, snapshot, scratch, err);
    for (int k = 0; k < node->count; k++)
        TRY(read_groups_of_type(reader, node->items[k], node->items[k]->key, kind, snapshot, scratch, err));
    return CAROM_OK;
}

carom_status carom_source_read_arrays(carom_model *model, carom_reader *reader, carom_source *source,
                                      carom_arena *scratch, carom_error *err) {
    const carom_source_keys *given = &source->given;
    carom_frame *frame = &source->snapshot->frame;
    carom_tensor vectors = {.axes = 2, .shape = {ANY_LENGTH, reader->dimensions}};
    TRY(carom_read_array(reader, given->positions, "positions", scratch, &vectors, err));
    if (given->charges) TRY(carom_frame_set_attributes(frame, ATTRIBUTE_BIT(charge), err));
    TRY(carom_frame_resize(frame, (size_t)vectors.shape[0], err));
    store_vectors(&vectors, frame->position);
    if (given->velocities) {
        TRY(carom_read_array(reader, given->velocities, "velocities", scratch, &vectors, err));
        store_vectors(&vectors, frame->velocity);
    }
    TRY(read_numbers(reader, given->masses, 0, frame->count, scratch, frame->mass, err));
    TRY(read_numbers(reader, given->diameters, 0, frame->count, scratch, frame->diameter, err));
    TRY(read_numbers(reader, given->charges, -HUGE_VAL, frame->count, scratch, frame->attribute[ATTRIBUTE_charge],
                     err));
    if (given->types) TRY(read_types(model, reader, source, scratch, err));
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (given->groups[kind]) TRY(read_groups(reader, given->groups[kind], kind, source->snapshot, scratch, err));
    return CAROM_OK;
}
