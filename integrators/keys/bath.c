/* The temperature and the friction of a bath, which may differ between types. */
#include "integrators/keys/stage.h"

/* Gives every type that moves its value, and finds the node of the highest. */
static carom_status read_by_type(const carom_model *model, carom_reader *reader, const carom_node *map,
                                 carom_range range, double *values, const carom_node **highest, carom_error *err) {
    double top = -1;
    for (int type = 0; type < model->type_count; type++) values[type] = -1;
    for (int k = 0; k < map->count; k++) {
        const carom_node *item = map->items[k];
        int type;
        TRY(carom_model_read_type(model, &(carom_node){.kind = NODE_TEXT, .text = item->key, .place = item->key_place},
                                  &type, err));
        TRY(carom_read_number(reader, item, map->key, range, &values[type], err));
        if (values[type] > top) *highest = item;
        top = fmax(top, values[type]);
    }
    for (int type = 0; type < model->type_count; type++) {
        if (values[type] < 0 && (top < 0 || !type_set_has(&model->fixed, type)))
            return node_fail(err, map, "'%s' has no value for the type %s; give one for each, or one number for all",
                             map->key, model->type_names[type]);
        values[type] = values[type] < 0 || top == 0 ? 1 : values[type] / top;
    }
    return CAROM_OK;
}

carom_status carom_stage_read_bath(carom_model *model, carom_reader *reader, const carom_node *temperature,
                                   const carom_node *friction, carom_stage *stage, carom_error *err) {
    carom_md_stage *md = md_stage_to_fill(stage);
    const bool is_drag = md->def.method == STEP_BROWNIAN;
    const bool has_temperatures = temperature->kind == NODE_MAP, has_frictions = friction->kind == NODE_MAP;
    double temperatures[CAROM_MAX_TYPES] = {0}, frictions[CAROM_MAX_TYPES] = {0};
    if (has_temperatures) TRY(read_by_type(model, reader, temperature, NOT_NEGATIVE, temperatures, &temperature, err));
    if (has_frictions) TRY(read_by_type(model, reader, friction, POSITIVE, frictions, &friction, err));
    TRY(carom_read_number(reader, friction, is_drag ? "drag" : "tau", POSITIVE, is_drag ? &md->def.drag : &md->def.tau,
                          err));
    TRY(carom_formula_compile(&reader->scope, temperature, carom_time_variables, &md->bath, err));
    if (!has_temperatures && !has_frictions) return CAROM_OK;
    carom_type_bath_def *baths;
    TRY_TAKE(&model->arena, baths, model->type_count, err);
    for (int type = 0; type < model->type_count; type++)
        baths[type] = (carom_type_bath_def){.temperature = has_temperatures ? temperatures[type] : 1,
                                            .friction = !has_frictions ? 1
                                                        : is_drag      ? frictions[type]
                                                                       : 1 / frictions[type]};
    md->def.baths = baths;
    return CAROM_OK;
}
