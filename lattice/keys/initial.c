/* The fields with which the fluid starts. */
#include "lattice/keys/settings.h"

carom_status carom_model_read_initial_field(carom_model *model, carom_reader *reader, carom_node *node, bool is_vector,
                                            carom_initial_field *fields, carom_error *err) {
    if (!node) return CAROM_OK;
    const int d = reader->dimensions, components = is_vector ? d : 1, *size = model->grid.size;
    carom_formula formulas[3] = {{.node = node}, {.node = node}, {.node = node}};
    carom_tensor *array = NULL;
    if (node_is_array_file(node) || (node->kind == NODE_LIST && node->count > 0 && node->items[0]->kind == NODE_LIST)) {
        const int64_t lengths[] = {size[2], size[1], size[0], d};
        TRY_TAKE(&model->arena, array, 1, err);
        *array = carom_tensor_of(CAROM_FLOAT64, d + is_vector, lengths + 3 - d);
        TRY(carom_read_array(reader, node, node->key, &model->arena, array, err));
    } else {
        TRY(is_vector ? carom_read_formulas(reader, node, node->key, carom_initial_variables, formulas, err)
                      : carom_formula_compile(&reader->scope, node, carom_initial_variables, formulas, err));
    }
    for (int k = 0; k < components; k++)
        fields[k] = (carom_initial_field){
            .formula = formulas[k], .array = array, .component = (size_t)k, .components = (size_t)components};
    return CAROM_OK;
}

/* A cell's random numbers are keyed by its place, which is the same on any rank. */
double carom_initial_field_at(const carom_model *model, const carom_initial_field *field, size_t index,
                              const double point[3]) {
    const carom_formula *formula = &field->formula;
    if (field->earlier) return carom_earlier_flow_at(field->earlier, (int)field->component, point);
    if (field->array) return tensor_value(field->array, index * field->components + field->component);
    if (!formula->tree || formula->tree->draws == 0) return carom_formula_evaluate(formula, point);
    const carom_cell at = cell_at_index(model->grid.size, index);
    uint32_t cell[3] = {(uint32_t)at.x, (uint32_t)at.y, (uint32_t)at.z};
    if (model->box.dimensions == 2) cell[2] = (uint32_t)(int64_t)floor(-model->box.origin[2] / model->grid.spacing);
    const int64_t row = (int64_t)((uint64_t)cell[2] << 32 | cell[1]);
    return carom_formula_draw(formula, point, random_stream(model->seed, RANDOM_FORMULA, row, cell[0]));
}

static carom_status check_same_box(const carom_model *model, const carom_earlier_flow *earlier, const carom_node *at,
                                   carom_error *err) {
    const carom_box *now = &model->box, *then = &earlier->grid.box;
    if (now->dimensions != then->dimensions)
        return node_fail(err, at, "that flow has %d dimensions, and this scene %d; start from one with as many",
                         then->dimensions, now->dimensions);
    for (int k = 0; k < now->dimensions; k++)
        if (fabs(now->origin[k] - then->origin[k]) + fabs(now->size[k] - then->size[k]) > 1e-6 * now->size[k])
            return node_fail(
                err, at,
                "along %c that flow's box reaches from %g to %g; give this scene the same box, with any spacing",
                "xyz"[k], then->origin[k], then->origin[k] + then->size[k]);
    return CAROM_OK;
}

static void release_flow(void *earlier) { carom_earlier_flow_destroy(earlier); }

/* The scene keeps it as `{file: NAME}`, by which inputs are known. */
static carom_status open_earlier_flow(carom_model *model, carom_reader *reader, carom_node *from,
                                      carom_earlier_flow *earlier, carom_error *err) {
    if (from->kind == NODE_TEXT) {
        const char *name = from->text;
        from->kind = NODE_MAP;
        from->text = "";
        carom_node *put = carom_node_put(&model->arena, from, "file", NODE_TEXT, name);
        if (!put) return carom_out_of_memory(err);
        put->is_default = false;
    }
    carom_node *file = carom_node_get(from, "file");
    if (!file || file->kind != NODE_TEXT || from->count > 1)
        return node_fail(err, from, "'from' names a checkpoint; write it like `from: out/coarse/checkpoint.h5`");
    const char *shown;
    FILE *stream;
    TRY(carom_inputs_open(reader->inputs, file, &shown, &stream, err));
    fclose(stream);
    const carom_node *opened = reader->inputs->opened;
    const carom_status status = carom_earlier_flow_load(opened->items[opened->count - 1]->text, earlier, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(from->place, err);
    return status;
}

carom_status carom_model_read_earlier_flow(carom_model *model, carom_reader *reader, carom_node *from,
                                           carom_error *err) {
    carom_lbm_settings *fluid = lbm_settings(model);
    carom_earlier_flow *earlier = carom_arena_take_object(&model->arena, sizeof *earlier, release_flow);
    if (!earlier) return carom_out_of_memory(err);
    TRY(open_earlier_flow(model, reader, from, earlier, err));
    TRY(check_same_box(model, earlier, from, err));
    carom_initial_field taken = {.formula = {.node = from}, .earlier = earlier};
    for (; taken.component < INITIAL_FIELDS; taken.component++)
        if (!carom_node_get(fluid->node, taken.component == INITIAL_PRESSURE ? "pressure" : "velocity"))
            fluid->initial[taken.component] = taken;
    for (; taken.component < INITIAL_FIELDS + (size_t)earlier->grid.scalars; taken.component++) {
        const char *name = earlier->scalar_names[taken.component - INITIAL_FIELDS];
        if (model->grid.has_second_phase && !fluid->second_node && strcmp(name, "second") == 0) {
            fluid->second_field = taken;
            fluid->second_node = from;
        }
        for (int k = 0; k < grid_solutes(&model->grid); k++)
            if (strcmp(model->scalar_names[k], name) == 0 && fluid->initial_scalars[k].formula.node->is_default)
                fluid->initial_scalars[k] = taken;
    }
    return CAROM_OK;
}
