#include "model/shapes/image_shapes.h"

#include "geometry/mask/mask.h"
#include "geometry/prism.h"
#include "io/image.h"
#include "model/sections.h"
#include "model/shapes/threshold.h"
#include "model/yaml/arrays.h"

typedef struct {
    carom_node *file, *polygon, *spacing, *origin, *solid, *shape;
    int dtype, byte_order;
    double from, to;
} image_keys;

static const char *const DTYPES[] = {"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64", NULL};
static const carom_number_type TYPES[] = {CAROM_UINT8,  CAROM_INT8,  CAROM_UINT16,  CAROM_INT16,
                                          CAROM_UINT32, CAROM_INT32, CAROM_FLOAT32, CAROM_FLOAT64};
static const char *const BYTE_ORDERS[] = {"little", "big", NULL};

/* clang-format off */
#define IMAGE_KEYS(are_required, axes)                                                                               \
    {KEY(image_keys, solid, KEY_OTHER), .form = "number, or formula of `value`", .required = (are_required),        \
     .doc = "The value that is solid, such as 255; or a test, such as \"value > 128\"."},                           \
    {KEY(image_keys, spacing, KEY_OTHER), .form = "number > 0, or one for each axis", .required = (are_required),   \
     .doc = "The side of a voxel; or its sides, with that along x first."},                                         \
    {KEY(image_keys, origin, KEY_LIST), .form = "a number for each axis",                                           \
     .doc = "The image's low corner. Default: 0."},                                                                 \
    {KEY(image_keys, shape, KEY_LIST), .form = (axes), .doc = "Of a raw file, in which x runs fastest."},           \
    {KEY(image_keys, dtype, KEY_CHOICE), .choices = DTYPES, .doc = "The kind of number in a raw file."},            \
    {KEY(image_keys, byte_order, KEY_CHOICE), .choices = BYTE_ORDERS,                                               \
     .doc = "Of a raw file. Default: `little`. ImageJ writes `big` unless it is told otherwise."}
/* clang-format on */

static const carom_key VOXEL_KEYS[] = {{KEY(image_keys, file, KEY_OTHER), .form = "file, or [array](files.md#arrays)",
                                        .required = true, .doc = "An [image](files.md#images): TIFF, NPY, raw or PNG."},
                                       IMAGE_KEYS(true, "`[nz, ny, nx]`; in 2D `[ny, nx]`")};
const carom_section carom_voxels_section = {.title = "voxels", .noun = "'voxels'", KEYS(VOXEL_KEYS)};

static const carom_key EXTRUDE_KEYS[] = {
    {KEY(image_keys, polygon, KEY_OTHER), .form = "[array](files.md#arrays) of `[x, y]`", .group = 1, .required = true,
     .doc = "The corners of a [polygon](files.md#polygons), in their order around it."},
    {KEY(image_keys, file, KEY_OTHER), .form = "file, or array", .group = 1, .required = true,
     .doc = "A table of those corners; or, with `solid` and `spacing`, one [image](files.md#images)."},
    {KEY(image_keys, from, KEY_NUMBER), .doc = "The z at which it begins. In 2D both ends may be left out."},
    {KEY(image_keys, to, KEY_NUMBER), .doc = "The z at which it ends."},
    IMAGE_KEYS(false, "`[ny, nx]`")};
const carom_section carom_extrude_section = {.title = "extrude", .noun = "'extrude'", KEYS(EXTRUDE_KEYS)};

/* An image that is being read. */
typedef struct {
    carom_reader *reader;
    carom_node *map;
    image_keys keys;
    int axes; /* that it must have */
    carom_arena scratch;
    carom_tensor values;
    const char *name;
} image_source;

/* The first of the keys that a map has, or NULL. They end with NULL. */
static const carom_node *any_key(const carom_node *map, const char *const *keys) {
    while (*keys && !carom_node_get(map, *keys)) keys++;
    return *keys ? carom_node_get(map, *keys) : NULL;
}

static const char *const KEYS_OF_IMAGES[] = {"solid", "spacing", "origin", "shape", "dtype", "byte_order", NULL};
static const char *const KEYS_OF_RAW[] = {"shape", "dtype", "byte_order", NULL};

static carom_status read_raw_layout(image_source *s, carom_error *err) {
    const carom_node *shape = s->keys.shape;
    if (!shape || !carom_node_get(s->map, "dtype"))
        return key_fail(err, any_key(s->map, KEYS_OF_RAW),
                        "a raw file needs both `shape` and `dtype`; give both, or neither if the file is not raw");
    if (shape->count != 2 && shape->count != 3) TRY(carom_expect_list(shape, "shape", s->axes, err));
    s->values = (carom_tensor){.type = TYPES[s->keys.dtype], .axes = shape->count};
    for (int k = 0; k < shape->count; k++)
        TRY(carom_read_integer(s->reader, shape->items[k], "shape", POSITIVE, &s->values.shape[k], err));
    return CAROM_OK;
}

static carom_status load_lists(image_source *s, carom_error *err) {
    const carom_node *of_raw = any_key(s->map, KEYS_OF_RAW);
    if (of_raw) return key_fail(err, of_raw, "'%s' is for a raw file, and this is an array; remove it", of_raw->key);
    s->name = "the array";
    for (const carom_node *list = s->keys.file; list && list->kind == NODE_LIST && s->values.axes < CAROM_MAX_AXES;
         list = list->count > 0 ? list->items[0] : NULL)
        s->values.shape[s->values.axes++] = ANY_LENGTH;
    return carom_read_array(s->reader, s->keys.file, "file", &s->scratch, &s->values, err);
}

/* Python gives a large array as {file: NAME}. */
static carom_status load_file(image_source *s, carom_error *err) {
    carom_node *file = s->keys.file;
    if (file->kind == NODE_MAP && file->count == 1 && node_is_array_file(file)) file = file->items[0];
    if (file->kind != NODE_TEXT)
        return node_fail(err, file, "'file' is %s; give the name of an image, or an array", carom_node_describe(file));
    const bool is_raw = any_key(s->map, KEYS_OF_RAW);
    if (is_raw) TRY(read_raw_layout(s, err));
    FILE *stream;
    TRY(carom_inputs_open(s->reader->inputs, file, &s->name, &stream, err));
    const carom_status status =
        is_raw ? carom_image_read_raw(stream, s->name, s->keys.byte_order, &s->scratch, &s->values, err)
               : carom_image_read(stream, s->name, &s->scratch, &s->values, err);
    fclose(stream);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(file->place, err);
    return status;
}

static carom_status check_axes(const image_source *s, carom_error *err) {
    const carom_tensor *values = &s->values;
    char shape[SHAPE_TEXT];
    if (values->axes == 2 && s->axes == 3)
        return node_fail(err, s->keys.file,
                         "%s is a single image, and the scene has three dimensions; give a stack, or use `extrude` "
                         "with `from` and `to` in place of `voxels`",
                         s->name);
    if (values->axes != s->axes && !(values->axes == 3 && values->shape[0] == 1))
        return node_fail(err, s->keys.file, "%s has the shape %s; give %s", s->name,
                         carom_tensor_shape_text(values, shape),
                         s->axes == 3 ? "a stack, of the shape (nz, ny, nx), with one number for each voxel"
                                      : "a single image, of the shape (ny, nx), with one number for each pixel");
    const carom_status status = carom_image_check_size(s->name, values, err);
    if (status != CAROM_OK) carom_place_prefix(s->keys.file->place, err);
    return status;
}

static carom_status load_mask(image_source *s, carom_mask *mask, carom_error *err) {
    TRY(s->keys.file->kind == NODE_LIST ? load_lists(s, err) : load_file(s, err));
    TRY(check_axes(s, err));
    return carom_model_threshold(s->reader, s->keys.solid, &s->values, s->name, mask, err);
}

static void release_mask(void *mask) { carom_mask_destroy(mask); }

static carom_status read_spacing(const image_source *s, double spacing[3], carom_error *err) {
    const carom_node *node = s->keys.spacing;
    if (node->kind == NODE_LIST) return carom_read_numbers(s->reader, node, "spacing", POSITIVE, s->axes, spacing, err);
    TRY(carom_read_number(s->reader, node, "spacing", POSITIVE, spacing, err));
    spacing[1] = spacing[2] = spacing[0];
    return CAROM_OK;
}

/* A single image reaches along z as `from` and `to` say. In 2D any depth will do that keeps its ends out of the way. */
static carom_status read_image(image_source s, carom_shape *shape, carom_error *err) {
    carom_mask *mask = carom_arena_take_object(s.reader->scope.arena, sizeof *mask, release_mask);
    if (!mask) return carom_out_of_memory(err);
    double origin[3] = {0, 0, s.keys.from};
    TRY(read_spacing(&s, mask->spacing, err));
    if (s.keys.origin) TRY(carom_read_numbers(s.reader, s.keys.origin, "origin", ANY_VALUE, s.axes, origin, err));
    const carom_status status = load_mask(&s, mask, err);
    carom_arena_destroy(&s.scratch);
    TRY(status);
    if (s.axes == 2)
        mask->spacing[2] = s.reader->dimensions == 3
                               ? s.keys.to - s.keys.from
                               : mask->size[0] * mask->spacing[0] + mask->size[1] * mask->spacing[1];
    shape->type = &carom_voxels_type;
    shape->image = mask;
    for (int k = 0; k < s.reader->dimensions && k < 3; k++) {
        shape->half_size[k] = -mask_plane(mask, k, 0);
        shape->center[k] = origin[k] + shape->half_size[k];
    }
    return CAROM_OK;
}

carom_status carom_model_read_voxels(carom_reader *reader, carom_node *map, carom_shape *shape, carom_error *err) {
    image_source s = {.reader = reader, .map = map, .axes = reader->dimensions == 3 ? 3 : 2};
    TRY(carom_keys_read(reader, map, &carom_voxels_section, &s.keys, err));
    return read_image(s, shape, err);
}

static void release_prism(void *prism) { carom_prism_destroy(prism); }

static carom_status load_corners(carom_reader *reader, const image_keys *keys, carom_arena *scratch,
                                 carom_tensor *corners, carom_error *err) {
    static const carom_point_table TABLE = {
        .names = "xy",
        .listed = "x and y",
        .why_no_more = ", and give z by `from` and `to`",
        .otherwise = "`polygon: {file: NAME.npy}`; or for an image, add `solid` and `spacing`"};
    *corners = (carom_tensor){.axes = 2, .shape = {ANY_LENGTH, 2}};
    if (keys->polygon) return carom_read_array(reader, keys->polygon, "polygon", scratch, corners, err);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): one of the two keys is required. */
    if (keys->file->kind == NODE_TEXT) return carom_read_point_table(reader, keys->file, &TABLE, scratch, corners, err);
    return node_fail(err, keys->file,
                     "'file' is %s; give an image its `solid` and `spacing`, or give corners as `polygon`",
                     carom_node_describe(keys->file));
}

static carom_status read_polygon(carom_reader *reader, const image_keys *keys, carom_arena *scratch, carom_shape *shape,
                                 carom_error *err) {
    enum { MAX_CORNERS = 100000 };
    const carom_node *node = keys->polygon ? keys->polygon : keys->file;
    /* Reading a file makes its path absolute. */
    const char *file = keys->file ? keys->file->text : "", *colon = keys->file ? ": " : "";
    carom_tensor given;
    TRY(load_corners(reader, keys, scratch, &given, err));
    const size_t count = (size_t)given.shape[0];
    if (count < 3 || count > MAX_CORNERS)
        return node_fail(err, node, "%s%sthe polygon has %zu points; give from 3 to %d", file, colon, count,
                         MAX_CORNERS);
    carom_point_2d *corners, center;
    TRY_TAKE(scratch, corners, count, err);
    for (size_t k = 0; k < count; k++)
        corners[k] = (carom_point_2d){.x = tensor_value(&given, 2 * k), .y = tensor_value(&given, 2 * k + 1)};
    carom_prism *prism = carom_arena_take_object(reader->scope.arena, sizeof *prism, release_prism);
    if (!prism) return carom_out_of_memory(err);
    const double depth = reader->dimensions == 3 ? keys->to - keys->from : 0;
    const carom_status status = carom_prism_create(corners, (int)count, depth, prism, &center, err);
    if (status == CAROM_BAD_INPUT) {
        carom_error_prefix(err, "%s%s", file, colon);
        carom_place_prefix(node->place, err);
    }
    TRY(status);
    shape->type = &carom_extrude_type;
    shape->prism = prism;
    dvec_store(dvec_of(center.x, center.y, depth > 0 ? (keys->from + keys->to) / 2 : 0), shape->center);
    dvec_store(dvec_of(prism->mesh.high[0], prism->mesh.high[1], depth / 2), shape->half_size);
    return CAROM_OK;
}

static carom_status check_ends(const carom_reader *reader, const carom_node *map, const image_keys *keys,
                               carom_error *err) {
    const carom_node *from = carom_node_get(map, "from"), *to = carom_node_get(map, "to");
    if (!from && !to && reader->dimensions < 3) return CAROM_OK;
    if (!from || !to)
        return node_fail(err, map, "'extrude' lacks '%s'; give `from` and `to`, the z of its two ends",
                         from ? "to" : "from");
    if (keys->to > keys->from) return CAROM_OK;
    return node_fail(err, to, "'to' is %g, and 'from' is %g; give a 'to' that is the higher", keys->to, keys->from);
}

carom_status carom_model_read_extrude(carom_reader *reader, carom_node *map, carom_shape *shape, carom_error *err) {
    image_source s = {.reader = reader, .map = map, .axes = 2};
    TRY(carom_keys_read(reader, map, &carom_extrude_section, &s.keys, err));
    TRY(check_ends(reader, map, &s.keys, err));
    const carom_node *of_image = any_key(map, KEYS_OF_IMAGES);
    if (of_image && s.keys.polygon)
        return key_fail(err, of_image, "'%s' is for an image, and has no use with 'polygon'; remove it", of_image->key);
    if (of_image && !(s.keys.solid && s.keys.spacing))
        return key_fail(err, of_image,
                        "'%s' is for an image, which needs `solid` and `spacing`; give both, or for a table of points "
                        "remove it",
                        of_image->key);
    if (of_image) return read_image(s, shape, err);
    const carom_status status = read_polygon(reader, &s.keys, &s.scratch, shape, err);
    carom_arena_destroy(&s.scratch);
    return status;
}
