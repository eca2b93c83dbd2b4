/* model/yaml/arrays.h: arrays of numbers in a scene, which are nested lists, or `{file: NAME}`. */
#pragma once

#include "core/tensor.h"
#include "model/yaml/keys.h"

enum { ANY_LENGTH = -1 };

static inline bool node_is_array_file(const carom_node *node) { return carom_node_get(node, "file"); }

static inline bool node_is_array(const carom_node *node) { return node_is_array_file(node) || node->kind == NODE_LIST; }

/* Whether it is `true` or `false`, as Python lists an array of bools. `value` then gets 1 or 0. */
bool carom_node_is_bit(const carom_node *node, double *value);

/* `array` brings the shape that is wanted, whose lengths may be ANY_LENGTH, and gets finite numbers in `arena`:
 * read them with tensor_value. `name` is for messages. */
carom_status carom_read_array(carom_reader *reader, carom_node *node, const char *name, carom_arena *arena,
                              carom_tensor *array, carom_error *err);
/* The same for indices into something of that size, whose `noun` is a plural. */
carom_status carom_read_indices(carom_reader *reader, carom_node *node, const char *name, size_t size, const char *noun,
                                carom_arena *arena, carom_tensor *array, carom_error *err);

typedef struct {
    const char *names, *listed, *why_no_more; /* as in carom_row_format */
    const char *otherwise;                    /* what to say for a file that is no text */
} carom_point_table;

/* The rows of the text that `file` names, as an array with a column for each of the names. */
carom_status carom_read_point_table(carom_reader *reader, carom_node *file, const carom_point_table *table,
                                    carom_arena *arena, carom_tensor *array, carom_error *err);
