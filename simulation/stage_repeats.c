#include "simulation/stage_repeats.h"

#include <string.h>

/* Each is read, kept and checkpointed by itself. */
enum { MOST_STAGES = 10000 };

static carom_status check_group(const carom_node *group, const carom_node *stages, carom_error *err) {
    for (int k = 0; k < group->count; k++) {
        const carom_node *item = group->items[k];
        if (item != stages && item->kind != NODE_NULL && strcmp(item->key, "repeat") != 0)
            return key_fail(err, item, "a group of stages has only `stages` and `repeat`; move '%.80s' into its stages",
                            item->key);
    }
    if (stages->kind != NODE_LIST)
        return node_fail(err, stages, "'stages' is %s; give a list, such as [{steps: 100}, {steps: 200}]",
                         carom_node_describe(stages));
    return stages->count > 0 ? CAROM_OK
                             : node_fail(err, stages, "the group has no stage; add one, or remove the group");
}

static const carom_node *given(const carom_node *map, const char *key) {
    const carom_node *node = carom_node_get(map, key);
    return node && node->kind != NODE_NULL ? node : NULL;
}

/* Each copy is a deep one, as reading a stage gives it its own default name. */
static carom_status append_stage(carom_arena *arena, const carom_node *stage, carom_node *plain, carom_error *err) {
    carom_node *copy = carom_node_copy(arena, stage, true);
    if (!copy || !carom_node_append(arena, plain, copy)) return carom_out_of_memory(err);
    if (given(copy, "repeat")) carom_node_remove(copy, carom_node_find(copy, "repeat"));
    return CAROM_OK;
}

static carom_status append_entry(carom_arena *arena, carom_reader *reader, const carom_node *entry, carom_node *plain,
                                 carom_error *err) {
    const carom_node *repeat = given(entry, "repeat"), *stages = given(entry, "stages");
    int64_t times = 1;
    if (repeat) TRY(carom_read_integer(reader, repeat, "repeat", POSITIVE, &times, err));
    if (stages) TRY(check_group(entry, stages, err));
    for (int64_t round = 0; round < times; round++) {
        for (int k = 0; stages && k < stages->count; k++)
            TRY(append_entry(arena, reader, stages->items[k], plain, err));
        if (!stages) TRY(append_stage(arena, entry, plain, err));
        if (repeat && plain->count > MOST_STAGES)
            return node_fail(err, repeat,
                             "that makes over %d stages; repeat less often, or drive one stage by a formula of `t`",
                             MOST_STAGES);
    }
    return CAROM_OK;
}

carom_status carom_run_expand(carom_arena *arena, carom_reader *reader, carom_node *run, carom_error *err) {
    carom_node plain = *run;
    plain.items = NULL;
    plain.count = plain.capacity = 0;
    for (int k = 0; k < run->count; k++) TRY(append_entry(arena, reader, run->items[k], &plain, err));
    *run = plain;
    return CAROM_OK;
}
