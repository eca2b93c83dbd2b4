#include "core/walls.h"

#include "core/vector.h"

/* A rigid motion: x goes to origin + x.x axes[0] + x.y axes[1] + x.z axes[2]. */
typedef struct {
    dvec origin, axes[3];
} pose;

static dvec pose_turn(const pose *p, dvec v) {
    return dvec_add_scaled(dvec_add_scaled(dvec_scale(p->axes[0], v.x), p->axes[1], v.y), p->axes[2], v.z);
}

static dvec pose_place(const pose *p, dvec point) { return dvec_add_scaled(p->origin, pose_turn(p, point), 1); }

/* The pose of one copy of a shape, within the pose of whatever holds it. */
static pose pose_of_copy(const pose *outer, const carom_shape *shape, int64_t copy) {
    double axes[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, shift[3];
    pose own = {0};
    for (int k = 0; k < 3; k++) {
        if (shape->is_rotated) vector_rotate(shape->rotation_axis, shape->rotation_angle, axes[k]);
        own.axes[k] = pose_turn(outer, dvec_from(axes[k]));
    }
    carom_shape_shift_of_copy(shape, copy, shift);
    const dvec center = dvec_from(shape->center);
    own.origin = dvec_less(pose_place(outer, dvec_add_scaled(center, dvec_from(shift), 1)), pose_turn(&own, center));
    return own;
}

typedef struct {
    carom_piece *pieces;
    size_t count;
    int wall, dimensions;
} collection;

static void add(collection *c, carom_piece piece, carom_piece_kind kind) {
    piece.kind = kind;
    if (c->pieces) c->pieces[c->count] = piece;
    c->count++;
}

static void add_facing_planes(collection *c, carom_piece piece, dvec axis, double half_distance) {
    piece.size.x = -half_distance;
    for (int side = -1; side <= 1; side += 2) {
        piece.axis = dvec_scale(axis, side);
        add(c, piece, PIECE_HALF_SPACE);
    }
}

static void add_block(collection *c, const carom_shape *shape, const pose *p, carom_piece piece) {
    piece.first = p->axes[0], piece.second = p->axes[1], piece.axis = p->axes[2];
    piece.size = dvec_of(shape->half_size[0], shape->half_size[1], c->dimensions == 3 ? shape->half_size[2] : HUGE_VAL);
    if (!shape->is_hollow) add(c, piece, PIECE_BLOCK);
    for (int k = 0; k < 3 && shape->is_hollow; k++)
        if (k < c->dimensions) add_facing_planes(c, piece, p->axes[k], shape->half_size[k]);
}

static void add_round(collection *c, const carom_shape *shape, carom_piece piece) {
    if (dvec_dot(piece.axis, piece.axis) == 0) piece.axis = dvec_of(1, 0, 0);
    /* In two dimensions `first` then lies in the plane. */
    const dvec across = dvec_cross(piece.axis, fabs(piece.axis.z) < 0.5 ? dvec_of(0, 0, 1) : dvec_of(1, 0, 0));
    piece.first = dvec_scale(across, 1 / dvec_length(across));
    piece.second = dvec_cross(piece.axis, piece.first);
    piece.size = dvec_of(shape->radii[0], shape->radii[1], shape->kind == SHAPE_SPHERE ? 0 : shape->half_length);
    if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE || isinf(piece.size.z)) {
        add(c, piece, shape->is_shell ? PIECE_ROD_SKIN : shape->is_hollow ? PIECE_AROUND_ROD : PIECE_ROD);
        return;
    }
    add(c, piece, shape->is_shell ? PIECE_SIDE_SKIN : shape->is_hollow ? PIECE_AROUND_SIDE : PIECE_FRUSTUM);
    if (shape->is_hollow) add_facing_planes(c, piece, piece.axis, shape->half_length);
}

static void add_shape(collection *c, const carom_shape *shape, const pose *outer) {
    for (int64_t copy = 0; copy < carom_shape_copies(shape); copy++) {
        const pose p = pose_of_copy(outer, shape, copy);
        carom_piece piece = {.wall = c->wall,
                             .contains = shape->is_hollow && shape->kind != SHAPE_PLANE,
                             .center = pose_place(&p, dvec_from(shape->center)),
                             .axis = pose_turn(&p, dvec_from(shape->axis))};
        switch (shape->kind) {
        case SHAPE_UNION:
            for (int k = 0; k < shape->part_count; k++) add_shape(c, &shape->parts[k], &p);
            break;
        case SHAPE_PLANE:
            piece.axis = dvec_scale(piece.axis, shape->is_hollow ? -1 : 1);
            add(c, piece, PIECE_HALF_SPACE);
            break;
        case SHAPE_MESH: break;
        case SHAPE_BLOCK: add_block(c, shape, &p, piece); break;
        default: add_round(c, shape, piece);
        }
    }
}

size_t carom_wall_pieces(carom_wall_set set, const carom_box *box, carom_piece *pieces) {
    const pose from_origin = {dvec_scale(dvec_from(box->origin), -1), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    collection c = {.pieces = pieces, .dimensions = box->dimensions};
    for (c.wall = 0; c.wall < set.count; c.wall++) add_shape(&c, &set.each[c.wall].shape, &from_origin);
    return c.count;
}

bool carom_wall_slides_in_place(const carom_wall *wall, const double velocity[3], const double spin[3]) {
    if (wall->shape.kind != SHAPE_PLANE || wall->shape.is_rotated) return true;
    const dvec normal = dvec_from(wall->shape.axis), v = dvec_from(velocity), w = dvec_from(spin);
    return fabs(dvec_dot(v, normal)) <= 1e-9 * dvec_length(v) &&
           dvec_length(dvec_cross(w, normal)) <= 1e-9 * dvec_length(w);
}
