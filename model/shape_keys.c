#include "core/vector.h"
#include "geometry/shapes/type.h"
#include "io/stl.h"
#include "model/model.h"
#include "model/sections.h"
#include "model/shapes/image_shapes.h"
#include "model/yaml/arrays.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double center[3], point[3], normal[3], axis[3], from[3], to[3], min[3], max[3], translate[3], radius, length, angle,
        scale;
    carom_node *radii, *vertices, *faces;
    const char *file;
} measures;

#define VECTOR(member, text) {KEY(measures, member, KEY_VECTOR), .required = true, .doc = (text)}
#define RADIUS {KEY(measures, radius, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "Its radius."}

static const carom_key PLANE_KEYS[] = {VECTOR(point, "Any point of the plane."),
                                       VECTOR(normal, "Points away from the solid side.")};
static const carom_key SPHERE_KEYS[] = {VECTOR(center, "Its centre."), RADIUS};
static const carom_key CYLINDER_KEYS[] = {
    VECTOR(center, "Its midpoint."),
    VECTOR(axis, "Its direction."),
    RADIUS,
    {KEY(measures, length, KEY_NUMBER), .range = POSITIVE, .doc = "Without it the cylinder is endless."}};
static const carom_key CONE_KEYS[] = {
    VECTOR(center, "Its midpoint."),
    VECTOR(axis, "From the first end to the second."),
    {KEY(measures, radii, KEY_LIST), .form = "`[r0, r1]`", .required = true, .doc = "At the two ends."},
    {KEY(measures, length, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "Between the ends."}};
static const carom_key CAPSULE_KEYS[] = {VECTOR(from, "The centre of one round end."),
                                         VECTOR(to, "The centre of the other."), RADIUS};
static const carom_key BLOCK_KEYS[] = {VECTOR(min, "The low corner."), VECTOR(max, "The high corner.")};
static const carom_key MESH_KEYS[] = {
    {KEY(measures, file, KEY_TEXT), .group = 1, .required = true,
     .doc = "An [STL file](files.md#meshes), from the scene's folder. In 2D the mesh is cut half way up its z."},
    {KEY(measures, vertices, KEY_OTHER), .form = "[array](files.md#arrays) of points", .group = 1, .required = true,
     .doc = "With three coordinates each, even in 2D."},
    {KEY(measures, faces, KEY_OTHER), .form = "array of triples",
     .doc = "With `vertices`: the corners of each triangle, as indices that count from 0."},
    {KEY(measures, scale, KEY_NUMBER), .range = POSITIVE, .fallback = "1",
     .doc = "Multiplies the coordinates; 0.001 takes millimetres to metres."},
    {KEY(measures, translate, KEY_VECTOR), .doc = "Is added to them after that. Default: 0."}};
static const carom_key ROTATION_KEYS[] = {VECTOR(axis, "The direction to turn about."),
                                          {KEY(measures, angle, KEY_NUMBER), .required = true,
                                           .doc = "In degrees, anticlockwise as seen from the axis's tip."}};

#define SHAPE(name, one, table, text)      \
    static const char name##_doc[] = text; \
    const carom_section carom_##name##_section = {.title = #name, .noun = (one), KEYS(table)}

SHAPE(plane, "a plane", PLANE_KEYS, "All that lies behind a [plane](#plane).");
SHAPE(sphere, "a sphere", SPHERE_KEYS, "A [sphere](#sphere); a disk in 2D.");
SHAPE(cylinder, "a cylinder", CYLINDER_KEYS, "A [cylinder](#cylinder); a strip in 2D.");
SHAPE(cone, "a cone", CONE_KEYS, "A [cone](#cone) with flat ends; a trapezium in 2D.");
SHAPE(capsule, "a capsule", CAPSULE_KEYS, "A [capsule](#capsule); a stadium in 2D.");
SHAPE(block, "a block", BLOCK_KEYS, "A [block](#block) along the axes.");
SHAPE(mesh, "a mesh", MESH_KEYS,
      "The inside of a closed [mesh](#mesh); to particles an open one is a sheet. Its centre is that of its bounds.");
static const char voxels_doc[] = "The solid [voxels](#voxels) of an image. Its centre is that of the image.";
static const char extrude_doc[] =
    "A polygon or an image that is [extruded](#extrude) along z. Its centre is that of its bounds.";

static const struct {
    const carom_section *section;
    const carom_shape_type *type;
} KINDS[] = {
#define KIND(name) {.section = &carom_##name##_section, .type = &carom_##name##_type},
    CAROM_SHAPES(KIND)};

const carom_section carom_rotation_section = {.title = "rotate", .noun = "'rotate'", .doc = NULL, KEYS(ROTATION_KEYS)};

typedef struct {
    carom_node *primitive, *parts, *rotate, *minus, *repeat, *count, *step;
    bool hollow, shell;
} shape_keys;

#define PRIMITIVE(key)                          \
    {.name = #key,                              \
     .offset = offsetof(shape_keys, primitive), \
     .kind = KEY_MAP,                           \
     .group = 1,                                \
     .required = true,                          \
     .doc = key##_doc},

static const carom_key SHAPE_KEYS[] = {
    CAROM_SHAPES(PRIMITIVE) /* and then: */
    {.name = "union",
     .offset = offsetof(shape_keys, parts),
     .kind = KEY_LIST,
     .group = 1,
     .required = true,
     .doc = "All that lies in any of these shapes."},
    {KEY(shape_keys, minus, KEY_LIST), .doc = "Shapes to cut out."},
    {KEY(shape_keys, rotate, KEY_OTHER), .form = "degrees in 2D; a [map](#rotate) in 3D",
     .doc = "Turns the shape, with its cuts, about its centre. A union's centre is the mean of its parts'."},
    {KEY(shape_keys, repeat, KEY_MAP), .doc = "An [array](#repeat) of copies of the turned shape."},
    {KEY(shape_keys, shell, KEY_BOOLEAN), .fallback = "false",
     .doc =
         "For a round wall: only its curved surface is solid, as in a funnel. Without a fluid, a mesh can be one too."},
    {KEY(shape_keys, hollow, KEY_BOOLEAN), .fallback = "false",
     .doc = "Applied last: the shape is all that lies outside."},
};
const carom_section carom_shape_section = {.title = "Shapes",
                                           .noun = "a shape",
                                           .doc = "Every shape but a plane wraps across periodic faces.",
                                           KEYS(SHAPE_KEYS)};

static const carom_key REPEAT_KEYS[] = {
    {KEY(shape_keys, count, KEY_LIST), .form = "one to three whole numbers", .required = true,
     .doc = "The copies in each direction, with the first."},
    {KEY(shape_keys, step, KEY_LIST), .form = "as many numbers or vectors", .required = true,
     .doc = "From one copy to the next. The numbers are along x, y and z in turn."},
};
const carom_section carom_repeat_section = {.title = "repeat", .noun = "'repeat'", .doc = NULL, KEYS(REPEAT_KEYS)};

static carom_status read_repeat(carom_reader *reader, carom_node *node, carom_shape *shape, carom_error *err) {
    enum { MAX_COPIES = 1000000 };
    shape_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_repeat_section, &keys, err));
    if (keys.count->count < 1 || keys.count->count > reader->dimensions)
        TRY(carom_expect_list(keys.count, "count", reader->dimensions, err));
    TRY(carom_expect_list(keys.step, "step", keys.count->count, err));
    for (int k = 0; k < 3 && k < keys.count->count; k++) {
        const carom_node *step = keys.step->items[k];
        TRY(carom_read_integer(reader, keys.count->items[k], "count", POSITIVE, &shape->repeat_count[k], err));
        if (shape->repeat_count[k] > MAX_COPIES / carom_shape_copies(shape))
            return node_fail(err, keys.count, "that is over %d copies; use fewer", MAX_COPIES);
        TRY(step->kind == NODE_LIST
                ? carom_read_numbers(reader, step, "step", ANY_VALUE, reader->dimensions, shape->repeat_step[k], err)
                : carom_read_number(reader, step, "step", ANY_VALUE, &shape->repeat_step[k][k], err));
        shape->repeats++;
    }
    return CAROM_OK;
}

static carom_status set_direction(const carom_node *map, const char *key, const double given[3], double direction[3],
                                  carom_error *err) {
    memcpy(direction, given, sizeof(double[3]));
    if (!carom_node_get(map, key) || vector_normalise(direction)) return CAROM_OK;
    return node_fail(err, carom_node_get(map, key), "'%s' has no direction; give a vector that is not zero", key);
}

static void release_mesh(void *mesh) { carom_mesh_destroy(mesh); }

static carom_status read_triangles(carom_reader *reader, const measures *m, carom_arena *scratch, carom_mesh *mesh,
                                   carom_error *err) {
    carom_tensor vertices = {.axes = 2, .shape = {ANY_LENGTH, 3}}, faces = vertices;
    TRY(carom_read_array(reader, m->vertices, "vertices", scratch, &vertices, err));
    TRY(carom_read_indices(reader, m->faces, "faces", (size_t)vertices.shape[0], "vertices", scratch, &faces, err));
    if (faces.shape[0] > INT32_MAX / 3)
        return node_fail(err, m->faces, "that is over %d triangles; use fewer", INT32_MAX / 3);
    mesh->triangles = calloc((size_t)faces.shape[0] + 1, sizeof *mesh->triangles);
    if (!mesh->triangles) return carom_out_of_memory(err);
    mesh->count = (int)faces.shape[0];
    for (size_t corner = 0; corner < 3 * (size_t)mesh->count; corner++)
        for (size_t k = 0; k < 3; k++)
            mesh->triangles[corner / 3].corners[corner % 3][k] =
                tensor_value(&vertices, 3 * (size_t)tensor_value(&faces, corner) + k);
    const carom_status status = carom_mesh_check(mesh, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(m->faces->place, err);
    return status;
}

/* `place` gets where the triangles were given. */
static carom_status load_mesh(carom_reader *reader, carom_node *map, const measures *m, carom_mesh *mesh,
                              carom_place *place, carom_error *err) {
    if (!m->vertices != !m->faces)
        return node_fail(err, map, "`vertices` and `faces` go together; give both, or a `file` alone");
    if (m->faces) {
        carom_arena scratch = {0};
        *place = m->faces->place;
        const carom_status status = read_triangles(reader, m, &scratch, mesh, err);
        carom_arena_destroy(&scratch);
        return status;
    }
    FILE *stream;
    TRY(carom_inputs_open(reader->inputs, carom_node_get(map, "file"), &place->file, &stream, err));
    const carom_status status = carom_stl_read(stream, place->file, mesh, err);
    fclose(stream);
    return status;
}

static carom_status read_mesh(carom_reader *reader, carom_node *map, const measures *m, carom_shape *shape,
                              carom_error *err) {
    carom_mesh *mesh = carom_arena_take_object(reader->scope.arena, sizeof *mesh, release_mesh);
    if (!mesh) return carom_out_of_memory(err);
    carom_place place = {0};
    TRY(load_mesh(reader, map, m, mesh, &place, err));
    if (!reader->leaves_meshes_unwelded) TRY(carom_mesh_weld(mesh, err));
    /* To particles an open mesh is a sheet. */
    if ((reader->needs_closed_meshes || !reader->reads_walls || shape->is_hollow) &&
        carom_mesh_expect_closed(mesh, err) != CAROM_OK) {
        carom_place_prefix(place, err);
        return CAROM_BAD_INPUT;
    }
    carom_mesh_center(mesh, m->scale, shape->center);
    TRY(carom_mesh_index(mesh, err));
    if (reader->has_particles && reader->reads_walls) TRY(carom_mesh_link_corners(mesh, err));
    shape->mesh = mesh;
    for (int k = 0; k < 3; k++) {
        shape->center[k] = k < reader->dimensions ? shape->center[k] + m->translate[k] : 0;
        shape->half_size[k] = k < reader->dimensions ? mesh->high[k] : 0;
    }
    return CAROM_OK;
}

/* A key means the same in every kind that has it, and is zero in the others. */
static carom_status read_primitive(carom_reader *reader, carom_node *map, const carom_section *section,
                                   carom_shape *shape, carom_error *err) {
    if (section == &carom_voxels_section) return carom_model_read_voxels(reader, map, shape, err);
    if (section == &carom_extrude_section) return carom_model_read_extrude(reader, map, shape, err);
    measures m = {0};
    TRY(carom_keys_read(reader, map, section, &m, err));
    if (m.file || m.vertices) return read_mesh(reader, map, &m, shape, err);
    for (int k = 0; k < 3; k++) {
        shape->center[k] = m.center[k] + m.point[k] + (m.from[k] + m.to[k] + m.min[k] + m.max[k]) / 2;
        shape->half_size[k] = (m.max[k] - m.min[k]) / 2;
        if (shape->half_size[k] < 0)
            return node_fail(err, map, "the block's 'max' lies below its 'min' along %c; swap them", "xyz"[k]);
    }
    shape->radii[0] = shape->radii[1] = m.radius;
    shape->half_length = carom_node_get(map, "axis") && m.length == 0 ? HUGE_VAL : m.length / 2;
    if (m.radii) TRY(carom_read_numbers(reader, m.radii, "radii", NOT_NEGATIVE, 2, shape->radii, err));
    if (carom_node_get(map, "normal")) return set_direction(map, "normal", m.normal, shape->axis, err);
    if (!carom_node_get(map, "to")) return set_direction(map, "axis", m.axis, shape->axis, err);
    vector_difference(m.to, m.from, shape->axis);
    shape->half_length = vector_length(shape->axis) / 2;
    vector_normalise(shape->axis);
    return CAROM_OK;
}

static carom_status read_shapes(carom_reader *reader, carom_node *list, const carom_shape **shapes, int *count,
                                carom_error *err) {
    carom_shape *read;
    TRY_TAKE(reader->scope.arena, read, list->count, err);
    for (int k = 0; k < list->count; k++) TRY(carom_model_read_shape(reader, list->items[k], &read[k], err));
    *shapes = read;
    *count = list->count;
    return CAROM_OK;
}

static carom_status read_union(carom_reader *reader, carom_node *list, carom_shape *shape, carom_error *err) {
    if (list->count == 0) return node_fail(err, list, "the union is empty; give it a shape");
    TRY(read_shapes(reader, list, &shape->parts, &shape->part_count, err));
    for (int part = 0; part < shape->part_count; part++)
        for (int k = 0; k < 3; k++) shape->center[k] += shape->parts[part].center[k] / shape->part_count;
    return CAROM_OK;
}

static carom_status read_rotation(carom_reader *reader, carom_node *node, carom_shape *shape, carom_error *err) {
    measures m = {0};
    if (reader->dimensions == 2) {
        TRY(carom_read_number(reader, node, "rotate", ANY_VALUE, &m.angle, err));
        shape->rotation_axis[2] = 1;
    } else {
        TRY(carom_keys_read(reader, node, &carom_rotation_section, &m, err));
        TRY(set_direction(node, "axis", m.axis, shape->rotation_axis, err));
    }
    shape->is_rotated = true;
    shape->rotation_angle = m.angle * CAROM_PI / 180;
    return CAROM_OK;
}

carom_status carom_model_read_shape(carom_reader *reader, carom_node *node, carom_shape *shape, carom_error *err) {
    shape_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_shape_section, &keys, err));
    *shape = (carom_shape){.is_hollow = keys.hollow, .is_shell = keys.shell};
    if (keys.parts) TRY(read_union(reader, keys.parts, shape, err));
    for (size_t k = 0; k < COUNT_OF(KINDS); k++) {
        if (!carom_node_get(node, KINDS[k].section->title)) continue;
        shape->type = KINDS[k].type;
        TRY(read_primitive(reader, keys.primitive, KINDS[k].section, shape, err));
    }
    if (keys.shell && (!reader->reads_walls || !shape->type || !shape->type->may_be_shell ||
                       (shape->mesh && reader->needs_closed_meshes)))
        return key_fail(err, carom_node_get(node, "shell"),
                        "only a round wall can be a shell, or without a fluid a mesh; remove the key%s",
                        reader->reads_walls ? "" : ", or cut the region with `minus`");
    if (keys.repeat) TRY(read_repeat(reader, keys.repeat, shape, err));
    if (keys.minus) TRY(read_shapes(reader, keys.minus, &shape->cuts, &shape->cut_count, err));
    return keys.rotate ? read_rotation(reader, keys.rotate, shape, err) : CAROM_OK;
}
