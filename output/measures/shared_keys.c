#include "output/measures/shared_keys.h"

#include "core/spelling.h"

carom_status carom_output_read_types(const carom_model *model, const carom_node *type, const carom_node *between,
                                     int types[2], carom_error *err) {
    types[0] = types[1] = CAROM_EVERY_TYPE;
    if (between) TRY(carom_expect_list(between, "between", 2, err));
    for (int k = 0; k < 2 && (type || between); k++)
        TRY(carom_model_read_type(model, type ? type : between->items[k], &types[k], err));
    return CAROM_OK;
}

double carom_model_mean_spacing(const carom_model *model) {
    return pow(carom_box_volume(&model->box) / fmax(1, model->census.count), 1.0 / model->box.dimensions);
}

static double period_in(const carom_stage *stage, carom_schedule schedule) {
    if (schedule.kind == AT_ENDS_ONLY || schedule.kind == EVERY_LOG) return 0;
    return !stage->has_steps ? schedule.interval : (double)schedule.every * stage->dt;
}

carom_status carom_output_find_period(const carom_model *model, const carom_output *output, const char *noun,
                                      double *period, carom_error *err) {
    const carom_stage *first = NULL;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (!output_covers(output, stage) || stage_is_empty(stage)) continue;
        const double own = period_in(stage, stage->schedules[output - model->outputs]);
        if (first && fabs(own - *period) > 1e-9 * own)
            return node_fail(err, output->node,
                             "%s needs even samples, and those of the stages '%s' and '%s' are a time of %g and %g "
                             "apart; narrow it with `stage`",
                             noun, first->name, stage->name, *period, own);
        if (first) continue;
        first = stage;
        *period = own;
    }
    return CAROM_OK;
}

carom_status carom_column_choice_read(carom_model *model, const carom_node *node, carom_column_choice *choice,
                                      carom_error *err) {
    *choice = (carom_column_choice){.node = node, .count = node->kind == NODE_LIST ? node->count : 1};
    if (choice->count == 0) return node_fail(err, node, "'%s' is empty; name some thermo columns", node->key);
    TRY_TAKE(&model->arena, choice->places, choice->count, err);
    return CAROM_OK;
}

static carom_status find_column(const carom_columns *columns, const carom_node *name, int *place, carom_error *err) {
    if (name->kind != NODE_TEXT)
        return node_fail(err, name, "%s stands where a thermo column should; give its name", carom_node_describe(name));
    carom_spelling spelling = {.word = name->text};
    for (int k = 0; k < columns->count; k++) {
        if (strcmp(columns->names[k], name->text) == 0) {
            *place = k;
            return CAROM_OK;
        }
        carom_spelling_offer(&spelling, columns->names[k]);
    }
    return node_fail(err, name, "the run has no thermo column '%.80s'; %s", name->text,
                     carom_spelling_advice(&spelling, ""));
}

carom_status carom_column_choice_find(const carom_model *model, const carom_column_choice *choice, carom_error *err) {
    for (int k = 0; k < choice->count; k++) {
        const carom_node *name = choice->node->kind == NODE_LIST ? choice->node->items[k] : choice->node;
        TRY(find_column(&model->columns, name, &choice->places[k], err));
        for (int j = 0; j < k; j++)
            if (choice->places[j] == choice->places[k])
                return node_fail(err, name, "'%s' is named twice; remove one", name->text);
    }
    return CAROM_OK;
}
