#include "model/yaml/arrays.h"

#include "io/npy.h"

#include <string.h>

static const carom_key FILE_KEYS[] = {
    {.name = "file", .kind = KEY_TEXT, .required = true, .doc = "An NPY file, from the scene's folder."}};
static const carom_section FILE_SECTION = {.title = "array", .noun = "an array", KEYS(FILE_KEYS)};

static carom_status check_lists(const carom_node *node, const char *name, const int64_t *shape, int axes,
                                carom_error *err) {
    TRY(carom_expect_list(node, name, (int)*shape, err));
    for (int k = 0; k < node->count && axes > 1; k++) TRY(check_lists(node->items[k], name, shape + 1, axes - 1, err));
    return CAROM_OK;
}

static carom_status read_lists(carom_reader *reader, const carom_node *node, const char *name, int axes, double **next,
                               carom_error *err) {
    if (axes == 0) return carom_read_number(reader, node, name, ANY_VALUE, (*next)++, err);
    for (int k = 0; k < node->count; k++) TRY(read_lists(reader, node->items[k], name, axes - 1, next, err));
    return CAROM_OK;
}

static carom_status read_file(carom_reader *reader, carom_node *node, const char *name, carom_arena *arena,
                              carom_tensor *array, carom_error *err) {
    const char *shown;
    FILE *stream;
    TRY(carom_keys_read(reader, node, &FILE_SECTION, (void *)&shown, err));
    TRY(carom_inputs_open(reader->inputs, carom_node_get(node, "file"), &shown, &stream, err));
    carom_tensor wanted = *array;
    carom_status status = carom_npy_read(stream, shown, arena, array, err);
    fclose(stream);
    if (wanted.shape[0] == ANY_LENGTH) wanted.shape[0] = array->shape[0];
    if (status == CAROM_OK) status = carom_tensor_check(NULL, array, &wanted, name, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(node->place, err);
    TRY(status);
    const size_t count = carom_tensor_count(array);
    for (size_t k = 0; k < count; k++)
        if (!(fabs(tensor_load(array, (int64_t)k)) <= LARGEST_IN_SCENE))
            return node_fail(err, node, "'%s' holds %g; keep its numbers finite, and below %g", name,
                             tensor_load(array, (int64_t)k), LARGEST_IN_SCENE);
    return CAROM_OK;
}

carom_status carom_read_array(carom_reader *reader, carom_node *node, const char *name, carom_arena *arena,
                              carom_tensor *array, carom_error *err) {
    if (node_is_array_file(node)) return read_file(reader, node, name, arena, array, err);
    if (node->kind != NODE_LIST)
        return node_fail(err, node, "'%s' is %s; give a list in brackets, or {file: NAME.npy}", name,
                         carom_node_describe(node));
    if (array->shape[0] == ANY_LENGTH) array->shape[0] = node->count;
    TRY(check_lists(node, name, array->shape, array->axes, err));
    *array = carom_tensor_of(CAROM_FLOAT64, array->axes, array->shape);
    double *next;
    TRY_TAKE(arena, next, carom_tensor_count(array), err);
    array->data = next;
    return read_lists(reader, node, name, array->axes, &next, err);
}

carom_status carom_read_indices(carom_reader *reader, carom_node *node, const char *name, size_t size, const char *noun,
                                carom_arena *arena, carom_tensor *array, carom_error *err) {
    TRY(carom_read_array(reader, node, name, arena, array, err));
    const size_t count = carom_tensor_count(array);
    for (size_t k = 0; k < count; k++) {
        const double index = tensor_load(array, (int64_t)k);
        if (index < 0 || index >= (double)size || index != rint(index))
            return node_fail(err, node,
                             "'%s' holds %g, and the %s number %zu; give whole numbers that count them from 0", name,
                             index, noun, size);
    }
    return CAROM_OK;
}
