#include "core/spelling.h"
#include "core/vector.h"
#include "geometry/shapes/type.h"
#include "model/model.h"
#include "model/sections.h"
#include "model/surface_keys.h"

#include <stdlib.h>
#include <string.h>

static int face_named(const char *name) {
    for (int face = 0; face < 6; face++)
        if (strcmp(name, carom_face_names[face]) == 0) return face;
    return -1;
}

static carom_status check_solid(const carom_shape *shape, const carom_node *node, bool is_part, bool is_clipped,
                                carom_error *err) {
    is_clipped |= carom_shape_is_clipped(shape, is_part);
    if ((is_clipped && (shape->mesh || shape->is_shell)) || (shape->is_hollow && shape->is_shell))
        return node_fail(
            err, node,
            "for particles, a mesh or a shell cannot be cut, cut another shape, or be part of a hollow one; "
            "make it a wall of its own, or the whole wall one mesh");
    for (int k = 0; k < shape->part_count; k++) TRY(check_solid(&shape->parts[k], node, true, is_clipped, err));
    for (int k = 0; k < shape->cut_count; k++) TRY(check_solid(&shape->cuts[k], node, true, true, err));
    return CAROM_OK;
}

/* What wraps across a periodic face must not find itself inside a plane. */
static carom_status check_planes(const carom_box *box, const carom_shape *shape, const carom_pose *outer,
                                 const carom_node *node, carom_error *err) {
    const carom_pose pose = carom_pose_of_copy(outer, shape, 0);
    for (int k = 0; k < shape->part_count; k++) TRY(check_planes(box, &shape->parts[k], &pose, node, err));
    for (int axis = 0; axis < 3 && carom_shape_is_half_space(shape); axis++) {
        double edge[3] = {axis == 0, axis == 1, axis == 2};
        carom_box_from_edges(box, edge, edge);
        if (box->periodic[axis] &&
            fabs(dvec_dot(dvec_from(edge), pose_turn(&pose, dvec_from(shape->axis)))) > 1e-12 * vector_length(edge))
            return node_fail(err, node,
                             "the plane lies across the periodic %c axis, and cannot wrap; make that axis "
                             "non-periodic, or use a block",
                             "xyz"[axis]);
    }
    return CAROM_OK;
}

static carom_status check_primitives(const carom_model *model, const carom_wall *wall, const carom_node *node,
                                     carom_error *err) {
    enum { MAX_PRIMITIVES = 1000000, MAX_TRIANGLES = 20000000 };
    const carom_shape *shape = &wall->shape;
    if (carom_shape_count_primitives(shape) > MAX_PRIMITIVES)
        return node_fail(err, node, "the wall has over %d shapes; use fewer", MAX_PRIMITIVES);
    TRY(check_planes(&model->box, shape, &(carom_pose){.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, node, err));
    if (!model_has_particles(model)) return CAROM_OK;
    if (carom_shape_count_triangles(shape) > MAX_TRIANGLES)
        return node_fail(err, node, "the wall has over %d triangles; use fewer", MAX_TRIANGLES);
    TRY(check_solid(shape, node, false, false, err));
    carom_sdf_primitives primitives = {0};
    const carom_status status =
        carom_wall_primitives((carom_wall_set){.each = wall, .count = 1}, &model->box, &primitives, err);
    free(primitives.items);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(node->place, err);
    return status;
}

static carom_status check_face(const carom_model *model, int face, const carom_node *node, carom_error *err) {
    if (face / 2 < model->box.dimensions && !model->box.periodic[face / 2]) return CAROM_OK;
    return key_fail(err, node, "the box has no face '%s'; make that axis non-periodic with `box.periodic`",
                    carom_face_names[face]);
}

static bool is_port(const carom_node *node) { return carom_node_get(node, "face") || carom_node_get(node, "within"); }

static carom_status read_port(carom_model *model, carom_reader *reader, carom_node *node, carom_wall_keys keys,
                              carom_wall *wall, carom_error *err) {
    static const char *const OF_SOLIDS[] = {"velocity", "angular_velocity", "restitution", "temperature", NULL};
    const carom_node *shape = carom_keys_left_over(&model->arena, node, &carom_wall_section);
    if (!shape) return carom_out_of_memory(err);
    if (face_named(node->key) >= 0)
        return key_fail(err, node, "'%s' is the whole face; give the port a name of its own, such as `inlet`",
                        node->key);
    if (!keys.within || !carom_node_get(node, "face") || shape->count > 0)
        return key_fail(err, node,
                        "a port has a `face` and a shape `within` which it lies, and no other shape; write it like "
                        "{face: x_min, within: {sphere: {center: ..., radius: ...}}, pressure: 0}");
    for (int k = 0; k < node->count; k++)
        if (carom_name_is_among(node->items[k]->key, OF_SOLIDS))
            return key_fail(err, node->items[k], "a port cannot have '%s'; remove it, or give it to the whole face",
                            node->items[k]->key);
    TRY(check_face(model, keys.face, carom_node_get(node, "face"), err));
    carom_shape *within;
    TRY_TAKE(&model->arena, within, 1, err);
    wall->face = keys.face;
    wall->within = within;
    return carom_model_read_shape(reader, keys.within, within, err);
}

/* It is moved inward, as the port's shape may end at the face from either side. */
carom_status carom_model_cover_port(carom_model *model, const carom_node *node, carom_wall *port, carom_error *err) {
    const double half = 0.02 * model->grid.spacing;
    const carom_box *box = &model->box;
    carom_shape *outside;
    TRY_TAKE(&model->arena, outside, 1, err);
    *outside = *port->within;
    outside->is_hollow = !outside->is_hollow;
    port->shape = (carom_shape){.type = &carom_block_type, .cuts = outside, .cut_count = 1};
    double shift[3] = {0};
    for (int k = 0; k < box->dimensions; k++) {
        const bool is_across = k == port->face / 2;
        port->shape.center[k] = box->origin[k] + box->size[k] * (is_across ? port->face % 2 : 0.5);
        port->shape.half_size[k] = is_across ? half : box->size[k] / 2;
        if (is_across) shift[k] = (port->face % 2 ? -2 : 2) * half;
    }
    port->shift = dvec_from(shift);
    return check_primitives(model, port, node, err);
}

static carom_status read_shape(carom_model *model, carom_reader *reader, carom_node *node, carom_wall *wall,
                               carom_error *err) {
    const int face = face_named(node->key);
    carom_node *part = carom_keys_left_over(&model->arena, node, &carom_wall_section);
    if (!part) return carom_out_of_memory(err);
    if (face >= 0) TRY(check_face(model, face, node, err));
    if (face >= 0)
        return part->count == 0 ? CAROM_OK
                                : key_fail(err, part->items[0],
                                           "a face of the box has its own shape; remove '%s', or rename the wall",
                                           part->items[0]->key);
    if (part->count == 0) {
        carom_spelling faces = {.word = node->key};
        for (int k = 0; k < 2 * model->box.dimensions; k++) carom_spelling_offer(&faces, carom_face_names[k]);
        return key_fail(err, node,
                        "the wall '%s' has no shape; give it one, such as a `plane` or a `sphere`, or if it is a face "
                        "of the box, %s",
                        node->key, carom_spelling_advice(&faces, ""));
    }
    if (model->box.dimensions == 1)
        return key_fail(err, node, "a line has no walls but its ends; name this one x_min or x_max, with no shape");
    reader->reads_walls = true;
    reader->leaves_meshes_unwelded = model->keeps_1_0_defaults;
    TRY(carom_model_read_shape(reader, part, &wall->shape, err));
    reader->reads_walls = false;
    return check_primitives(model, wall, node, err);
}

static carom_status check_name(const carom_node *node, carom_error *err) {
    if (carom_is_identifier(node->key)) return CAROM_OK;
    return key_fail(
        err, node,
        "'%.80s' cannot name a wall, as it heads thermo columns; use a letter, and then letters, digits and '_'",
        node->key);
}

carom_status carom_model_read_walls(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_node *named = carom_node_get(model->root, "walls");
    enum { MAX_WALLS = 10000 };
    if (named && named->count > MAX_WALLS)
        return key_fail(err, named, "there are over %d walls; gather them with `union` or `repeat`", MAX_WALLS);
    carom_wall *walls;
    TRY_TAKE(&model->arena, walls, 6 + (named ? named->count : 0), err);
    int count = 0;
    for (int face = 0; face < 2 * model->box.dimensions; face++)
        if (!model->box.periodic[face / 2])
            walls[count++] = (carom_wall){.name = carom_face_names[face],
                                          .shape = carom_shape_of_face(&model->box, face),
                                          .is_face = true,
                                          .face = face};
    model->face_count = count;
    model->opening_count = count;
    for (int k = 0; named && k < named->count; k++) model->opening_count += is_port(named->items[k]);
    int ports = count;
    count = model->opening_count;
    for (int k = 0; named && k < named->count; k++) {
        carom_node *node = named->items[k];
        carom_wall wall = {.name = node->key};
        carom_wall_keys keys = {0};
        TRY(check_name(node, err));
        TRY(carom_wall_keys_read(model, reader, node, &keys, err));
        TRY(is_port(node) ? read_port(model, reader, node, keys, &wall, err)
                          : read_shape(model, reader, node, &wall, err));
        if (face_named(wall.name) < 0) walls[wall.within ? ports++ : count++] = wall;
    }
    model->walls = (carom_wall_set){.each = walls, .count = count};
    return CAROM_OK;
}
