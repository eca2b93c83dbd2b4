#include "core/vector.h"
#include "simulation/plan.h"
#include "simulation/sections.h"

#include <string.h>

static const char *const FACE_NAMES[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};

static int face_named(const char *name) {
    for (int face = 0; face < 6; face++)
        if (strcmp(name, FACE_NAMES[face]) == 0) return face;
    return -1;
}

static carom_shape shape_of_face(const carom_box *box, int face) {
    carom_shape shape = {.kind = SHAPE_PLANE};
    double fractions[3] = {0.5, 0.5, box->dimensions == 3 ? 0.5 : 0};
    fractions[face / 2] = face % 2;
    carom_box_from_fractions(box, fractions, shape.center);
    carom_box_normal(box, face / 2, shape.axis);
    for (int k = 0; k < 3 && face % 2; k++) shape.axis[k] = 0 - shape.axis[k];
    return shape;
}

/* A map with those of a wall's keys that describe its shape. */
static carom_node *shape_part(carom_arena *arena, const carom_node *wall) {
    carom_node *part = carom_node_copy(arena, wall, false);
    for (size_t k = 0; k < carom_wall_section.count && part; k++) {
        const int index = carom_node_find(part, carom_wall_section.keys[k].name);
        if (index >= 0) carom_node_remove(part, index);
    }
    return part;
}

static carom_status check_solid(const carom_shape *shape, const carom_node *node, bool is_part, carom_error *err) {
    if (shape->cut_count > 0)
        return node_fail(
            err, node,
            "a wall for particles cannot be cut with `minus`; build it from a `union` of shapes around the opening");
    if (shape->is_hollow && (is_part || shape->is_shell || shape->part_count > 0 || carom_shape_copies(shape) > 1))
        return node_fail(err, node,
                         "a hollow wall must be one simple shape; remove `hollow`, or use `shell` for a thin one");
    for (int k = 0; k < shape->part_count; k++) TRY(check_solid(&shape->parts[k], node, true, err));
    return CAROM_OK;
}

/* What wraps across a periodic face must not find itself inside a plane. */
static carom_status check_planes(const carom_plan *plan, carom_arena *arena, const carom_wall *wall,
                                 const carom_node *node, carom_error *err) {
    enum { MOST_PIECES = 1000000 };
    const carom_wall_set alone = {wall, 1};
    if (carom_shape_count_primitives(&wall->shape) > MOST_PIECES)
        return node_fail(err, node, "the wall has over %d shapes; use fewer", MOST_PIECES);
    const size_t count = carom_wall_pieces(alone, &plan->box, NULL);
    carom_piece *pieces;
    TRY_TAKE(arena, pieces, count, err);
    carom_wall_pieces(alone, &plan->box, pieces);
    for (size_t k = 0; k < count; k++)
        for (int axis = 0; axis < 3 && pieces[k].kind == PIECE_HALF_SPACE && !pieces[k].contains; axis++) {
            double edge[3] = {axis == 0, axis == 1, axis == 2};
            carom_box_from_edges(&plan->box, edge, edge);
            if (plan->box.periodic[axis] &&
                fabs(dvec_dot(dvec_from(edge), pieces[k].axis)) > 1e-12 * vector_length(edge))
                return node_fail(err, node,
                                 "the plane lies across the periodic %c axis, and cannot wrap; make that axis "
                                 "non-periodic, or use a block",
                                 "xyz"[axis]);
        }
    return CAROM_OK;
}

static carom_status read_shape(carom_plan *plan, carom_reader *reader, carom_node *node, carom_wall *wall,
                               carom_error *err) {
    const int face = face_named(node->key);
    carom_node *part = shape_part(&plan->arena, node);
    if (!part) return carom_out_of_memory(err);
    if (face >= 0 && (face / 2 >= plan->box.dimensions || plan->box.periodic[face / 2]))
        return key_fail(err, node, "the box has no face '%s'; make that axis non-periodic with `box.periodic`",
                        node->key);
    if (face >= 0)
        return part->count == 0 ? CAROM_OK
                                : key_fail(err, part->items[0],
                                           "a face of the box has its own shape; remove '%s', or rename the wall",
                                           part->items[0]->key);
    reader->reads_walls = true;
    TRY(carom_plan_read_shape(reader, part, &wall->shape, err));
    reader->reads_walls = false;
    if (!plan_has_fluid(plan)) TRY(check_solid(&wall->shape, node, false, err));
    return check_planes(plan, &plan->arena, wall, node, err);
}

static carom_status check_name(const carom_node *node, carom_error *err) {
    if (carom_is_identifier(node->key)) return CAROM_OK;
    return key_fail(
        err, node,
        "'%.80s' cannot name a wall, as it heads thermo columns; use a letter, and then letters, digits and '_'",
        node->key);
}

carom_status carom_plan_read_walls(carom_plan *plan, carom_reader *reader, carom_error *err) {
    carom_node *named = carom_node_get(plan->root, "walls");
    enum { MOST_WALLS = 10000 };
    if (named && named->count > MOST_WALLS)
        return key_fail(err, named, "there are over %d walls; gather them with `union` or `repeat`", MOST_WALLS);
    carom_wall *walls;
    TRY_TAKE(&plan->arena, walls, 6 + (named ? named->count : 0), err);
    int count = 0;
    for (int face = 0; face < 2 * plan->box.dimensions; face++)
        if (!plan->box.periodic[face / 2])
            walls[count++] = (carom_wall){FACE_NAMES[face], shape_of_face(&plan->box, face)};
    plan->face_count = count;
    for (int k = 0; named && k < named->count; k++) {
        carom_wall wall = {named->items[k]->key};
        TRY(check_name(named->items[k], err));
        TRY(carom_plan_check_wall_keys(plan, reader, named->items[k], err));
        TRY(read_shape(plan, reader, named->items[k], &wall, err));
        if (face_named(wall.name) < 0) walls[count++] = wall;
    }
    plan->walls = (carom_wall_set){walls, count};
    return CAROM_OK;
}
