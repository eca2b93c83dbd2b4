#include "model/yaml/arrays.h"

#include "core/dynarray.h"
#include "io/hdf5.h"
#include "io/npy.h"
#include "io/png.h"
#include "io/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file, *dataset;
} file_keys;

static const carom_key FILE_KEYS[] = {
    {KEY(file_keys, file, KEY_TEXT), .required = true, .doc = "An NPY file, from the scene's folder."},
    {KEY(file_keys, dataset, KEY_TEXT), .doc = "Within an HDF5 file."}};
static const carom_section FILE_SECTION = {.title = "array", .noun = "an array", KEYS(FILE_KEYS)};

static carom_status check_lists(const carom_node *node, const char *name, const int64_t *shape, int axes,
                                carom_error *err) {
    TRY(carom_expect_list(node, name, (int)*shape, err));
    for (int k = 0; k < node->count && axes > 1; k++) TRY(check_lists(node->items[k], name, shape + 1, axes - 1, err));
    return CAROM_OK;
}

bool carom_node_is_bit(const carom_node *node, double *value) {
    bool is_true;
    if (node->kind != NODE_TEXT || !isalpha((unsigned char)*node->text) ||
        carom_read_boolean(node, "", &is_true, NULL) != CAROM_OK)
        return false;
    *value = is_true;
    return true;
}

static carom_status read_lists(carom_reader *reader, const carom_node *node, const char *name, int axes, double **next,
                               carom_error *err) {
    if (axes == 0) {
        double *value = (*next)++;
        return carom_node_is_bit(node, value) ? CAROM_OK : carom_read_number(reader, node, name, ANY_VALUE, value, err);
    }
    for (int k = 0; k < node->count; k++) TRY(read_lists(reader, node->items[k], name, axes - 1, next, err));
    return CAROM_OK;
}

static bool ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

/* An image or a dataset may stand for an array whose whole shape is known, as a field's is. */
static carom_status read_file(carom_reader *reader, carom_node *node, const char *name, carom_arena *arena,
                              carom_tensor *array, carom_error *err) {
    file_keys keys = {0};
    const char *shown;
    FILE *stream;
    TRY(carom_keys_read(reader, node, &FILE_SECTION, &keys, err));
    const bool is_field = array->shape[0] != ANY_LENGTH, is_image = is_field && ends_with(keys.file, ".png");
    const bool is_hdf5 = is_field && (ends_with(keys.file, ".h5") || ends_with(keys.file, ".hdf5"));
    if (keys.dataset && !is_hdf5)
        return key_fail(err, carom_node_get(node, "dataset"), "'dataset' is for a field in an .h5 file; remove it");
    TRY(carom_inputs_open(reader->inputs, carom_node_get(node, "file"), &shown, &stream, err));
    carom_tensor wanted = *array;
    carom_status status = is_image  ? carom_png_read(stream, shown, arena, array, err)
                          : is_hdf5 ? carom_hdf5_read_array(stream, shown, keys.dataset, arena, array, err)
                                    : carom_npy_read(stream, shown, arena, array, err);
    fclose(stream);
    for (int k = 0; k < wanted.axes; k++)
        if (wanted.shape[k] == ANY_LENGTH) wanted.shape[k] = array->shape[k];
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
    const carom_node *first = node;
    for (int k = 0; k < array->axes; k++, first = first->count > 0 ? first->items[0] : first)
        if (array->shape[k] == ANY_LENGTH) array->shape[k] = first->count;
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

typedef struct {
    DYNARRAY(double) numbers;
    size_t columns;
} point_list;

static carom_status take_point(void *context, const carom_lines *lines, const char *at, const double *row,
                               carom_error *err) {
    point_list *points = context;
    for (size_t k = 0; k < points->columns; k++) {
        if (!(fabs(row[k]) <= LARGEST_IN_SCENE))
            return lines_fail(err, lines, at, "the point is too far out; keep its numbers below %g", LARGEST_IN_SCENE);
        if (!APPEND(points->numbers, row[k])) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

carom_status carom_read_point_table(carom_reader *reader, carom_node *file, const carom_point_table *table,
                                    carom_arena *arena, carom_tensor *array, carom_error *err) {
    const carom_row_format format = {
        .names = table->names, .listed = table->listed, .why_no_more = table->why_no_more, .take = take_point};
    carom_lines lines = {0};
    point_list points = {.columns = strlen(table->names)};
    TRY(carom_inputs_open(reader->inputs, file, &lines.path, &lines.stream, err));
    carom_status status = carom_rows_read(&lines, &format, &points, err);
    if (lines.fault)
        status = lines_fail(err, &lines, NULL, "%s; give rows of %s, or say %s", lines.fault, table->listed,
                            table->otherwise);
    free(lines.text);
    fclose(lines.stream);
    const size_t count = points.numbers.count;
    *array = carom_tensor_of(CAROM_FLOAT64, 2, (int64_t[]){(int64_t)(count / points.columns), (int64_t)points.columns});
    array->data = carom_arena_take(arena, count, sizeof(double));
    if (array->data && points.numbers.items) memcpy(array->data, points.numbers.items, count * sizeof(double));
    free(points.numbers.items);
    return status != CAROM_OK || array->data ? status : carom_out_of_memory(err);
}
