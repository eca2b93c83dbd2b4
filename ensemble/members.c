/* Which members an ensemble has, and the names of their quantities. */
#include "ensemble/system.h"
#include "model/yaml/arrays.h"

enum { MAX_IN_RANGE = 100000000, MAX_OBSERVABLES = 1000 };

typedef struct {
    double from, to;
    int64_t count;
    bool log;
    carom_tensor listed; /* without axes for a range */
} range_keys;

static const carom_key RANGE_KEYS[] = {
    {KEY(range_keys, from, KEY_NUMBER), .required = true, .doc = "The first value."},
    {KEY(range_keys, to, KEY_NUMBER), .required = true, .doc = "The last."},
    {KEY(range_keys, count, KEY_INTEGER), .range = POSITIVE, .required = true, .doc = "The number of values."},
    {KEY(range_keys, log, KEY_BOOLEAN), .fallback = "false", .doc = "Spaces them evenly in their logarithm."}};
const carom_section carom_vary_section = {.title = "range", .noun = "a range", .doc = NULL, KEYS(RANGE_KEYS)};

static carom_status read_range(carom_reader *reader, carom_node *node, range_keys *keys, carom_error *err) {
    if (node->kind == NODE_LIST || node_is_array_file(node)) {
        keys->listed = (carom_tensor){.axes = 1, .shape = {ANY_LENGTH}};
        TRY(carom_read_array(reader, node, node->key, reader->scope.arena, &keys->listed, err));
        keys->count = keys->listed.shape[0];
        if (keys->count > 0) return CAROM_OK;
    }
    if (node->kind != NODE_MAP || keys->listed.axes > 0)
        return node_fail(
            err, node, "'%s' has no values to take; give a list, as [1, 2], or {from: 0, to: 1, count: 10}", node->key);
    TRY(carom_keys_read(reader, node, &carom_vary_section, keys, err));
    if (keys->count > MAX_IN_RANGE)
        return node_fail(err, carom_node_get(node, "count"), "that is over %d values; give fewer", MAX_IN_RANGE);
    if (keys->count == 1 && keys->from != keys->to)
        return node_fail(err, carom_node_get(node, "count"),
                         "one value cannot be both ends; give a count of 2 or more, or a list, as [%g]", keys->from);
    if (keys->log && !(keys->from * keys->to > 0))
        return node_fail(err, node, "a logarithmic range cannot reach 0; give both ends one sign");
    return CAROM_OK;
}

/* Multiplying before dividing makes whole values exact. */
static double value_in_range(range_keys keys, int64_t k) {
    if (keys.listed.axes > 0) return tensor_value(&keys.listed, (size_t)k);
    const double steps = (double)(keys.count - 1);
    if (k == 0 || k == keys.count - 1) return k == 0 ? keys.from : keys.to;
    if (keys.log) return keys.from * pow(10, log10(keys.to / keys.from) * (double)k / steps);
    return keys.from + (keys.to - keys.from) * (double)k / steps;
}

static carom_status read_axes(carom_model *model, carom_reader *reader, carom_ensemble *ensemble, carom_error *err) {
    carom_member_set *set = &model->members;
    const carom_node *vary = ensemble->keys.vary;
    range_keys ranges[MAX_VARIED] = {0};
    double count = (double)ensemble->keys.copies;
    for (int k = 0; k < set->varied; k++) {
        TRY(read_range(reader, vary->items[k], &ranges[k], err));
        count *= (double)ranges[k].count;
        ensemble->axis_value_count += (size_t)ranges[k].count;
    }
    if (count > LARGEST_ENSEMBLE)
        return node_fail(err, carom_node_get(model->root, carom_ensemble_key.name),
                         "the ensemble has %.3g members; use at most %d", count, LARGEST_ENSEMBLE);
    set->count = (int64_t)count;
    set->copies = (int32_t)ensemble->keys.copies;
    TRY_TAKE(&model->arena, set->axes, set->varied, err);
    TRY_TAKE(&model->arena, ensemble->axis_counts, set->varied + 1, err);
    TRY_TAKE(&model->arena, ensemble->axis_values, ensemble->axis_value_count + 1, err);
    double *values = ensemble->axis_values;
    for (int k = 0; vary && k < set->varied; values += ranges[k++].count) {
        const int32_t own = ensemble->axis_counts[k] = (int32_t)ranges[k].count;
        set->axes[k] = (carom_varied){
            .count = own, .values = values, .is_range = ranges[k].listed.axes == 0, .is_log = ranges[k].log};
        for (int j = 0; j < own; j++) values[j] = value_in_range(ranges[k], j);
    }
    return CAROM_OK;
}

static carom_status add_names(carom_member_set *set, const carom_node *map, carom_error *err) {
    static const char *const OWN[] = {"time", "copy", "stop_time", "status", NULL};
    for (int k = 0; map && k < map->count; k++) {
        const char *name = set->names[set->quantities++] = map->items[k]->key;
        if (carom_name_is_among(name, OWN) || strncmp(name, "lyapunov_", strlen("lyapunov_")) == 0)
            return key_fail(err, map->items[k], "'%s' is the name of a column of the results; choose another", name);
    }
    return CAROM_OK;
}

static carom_status check_sizes(const carom_model *model, const carom_ensemble_keys *keys, carom_error *err) {
    const carom_member_set *set = &model->members;
    const carom_node *lyapunov = carom_node_get(carom_node_get(model->root, carom_ensemble_key.name), "lyapunov");
    if (set->varied > MAX_VARIED) return node_fail(err, keys->vary, "over %d names are varied; use fewer", MAX_VARIED);
    if (set->variables > MAX_SIZE)
        return node_fail(err, keys->variables, "there are over %d variables; use fewer", MAX_SIZE);
    if (set->observables > MAX_OBSERVABLES)
        return node_fail(err, keys->observe, "there are over %d observables; use fewer", MAX_OBSERVABLES);
    if (keys->lyapunov > set->variables)
        return node_fail(err, lyapunov, "there is one exponent for each variable; ask for %d at most", set->variables);
    if (set->variables * (1 + keys->lyapunov) > MAX_SIZE)
        return node_fail(err, lyapunov,
                         "with a tangent vector for each exponent, that is over %d variables; ask for %d", MAX_SIZE,
                         MAX_SIZE / set->variables - 1);
    return CAROM_OK;
}

carom_status carom_ensemble_read_members(carom_model *model, carom_reader *reader, carom_ensemble *ensemble,
                                         carom_error *err) {
    const carom_ensemble_keys *keys = &ensemble->keys;
    carom_member_set *set = &model->members;
    set->varied = keys->vary ? keys->vary->count : 0;
    set->variables = keys->variables->count;
    set->observables = keys->observe ? keys->observe->count : 0;
    TRY(check_sizes(model, keys, err));
    set->exponents = (int)keys->lyapunov;
    TRY(read_axes(model, reader, ensemble, err));
    set->names = (const char **)carom_arena_take(
        &model->arena, (size_t)(set->varied + set->variables + set->observables + set->exponents) + 4, sizeof(char *));
    if (!set->names) return carom_out_of_memory(err);
    TRY(add_names(set, keys->vary, err));
    set->names[set->quantities++] = "copy";
    TRY(add_names(set, keys->variables, err));
    TRY(add_names(set, keys->observe, err));
    set->names[set->quantities++] = "stop_time";
    for (int k = 1; k <= set->exponents; k++) {
        set->names[set->quantities] = carom_arena_print(&model->arena, "lyapunov_%d", k);
        if (!set->names[set->quantities++]) return carom_out_of_memory(err);
    }
    set->names[set->quantities++] = "status";
    return CAROM_OK;
}
