/* A shape with cuts as a union of cells, each of which is all that lies within some smooth bounds. Every cell has a
 * block that holds it, by which most cuts can be seen to miss it. Only what lies near the box is kept. */
#include "geometry/sdf/csg_clip.h"

#include "core/arena.h"
#include "geometry/shapes/type.h"

#include <stdlib.h>

enum { MAX_CELLS = 100000 };

typedef struct bound_link {
    carom_sdf_primitive bound;
    const struct bound_link *earlier;
} bound_link;

typedef struct {
    carom_extent extent;
    const bound_link *bounds;
} cell;

typedef DYNARRAY(cell) cells;

typedef struct {
    const carom_box *box;
    carom_periodic_box pbc;
    double scale;
    carom_arena arena;
    bool is_out_of_memory, has_too_many_cells;
} clipper;

static void add_cell(clipper *c, cells *list, cell added) {
    if (list->count >= MAX_CELLS)
        c->has_too_many_cells = true;
    else if (!APPEND(*list, added))
        c->is_out_of_memory = true;
}

/* This and the next leave `from` empty. */
static void replace_cells(cells *to, cells *from) {
    free(to->items);
    *to = *from;
    *from = (cells){0};
}

static void move_cells(clipper *c, cells *to, cells *from) {
    for (size_t k = 0; k < from->count; k++) add_cell(c, to, from->items[k]);
    replace_cells(from, &(cells){0});
}

static cells copy_cells(clipper *c, const cells *list) {
    cells copy = {0};
    for (size_t k = 0; k < list->count; k++) add_cell(c, &copy, list->items[k]);
    return copy;
}

static bool narrow(carom_extent *e, carom_extent by) {
    for (int k = 0; k < 3; k++) {
        e->low[k] = fmax(e->low[k], by.low[k]);
        e->high[k] = fmin(e->high[k], by.high[k]);
    }
    return e->low[0] <= e->high[0] && e->low[1] <= e->high[1] && e->low[2] <= e->high[2];
}

/* Keeps what lies within a convex bound, or without it. Returns false if that is seen to be nothing. */
static bool clip(clipper *c, cell *own, carom_sdf_primitive convex, bool keeps_outside) {
    carom_extent *e = &own->extent;
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (int k = 0; k < 8; k++) {
        const dvec corner = {(k & 1 ? e->high : e->low)[0], (k & 2 ? e->high : e->low)[1],
                             (k & 4 ? e->high : e->low)[2]};
        const double distance = sdf_simple(&convex, dvec_sub(corner, convex.center)).distance;
        least = fmin(least, distance);
        most = fmax(most, distance);
    }
    if (most < 0) return !keeps_outside;
    if (least > 0 && convex.kind == SDF_HALF_SPACE) return keeps_outside;
    bound_link *link = carom_arena_take(&c->arena, 1, sizeof *link);
    c->is_out_of_memory |= !link;
    if (!link) return false;
    *link = (bound_link){.bound = keeps_outside ? sdf_complement(convex) : convex, .earlier = own->bounds};
    own->bounds = link;
    for (int k = 0; k < 3 && convex.kind == SDF_HALF_SPACE; k++) {
        const double along = dvec_along(link->bound.axis, k);
        const double at = dvec_along(convex.center, k) + along * link->bound.size.x;
        if (along == 1) e->high[k] = fmin(e->high[k], at);
        if (along == -1) e->low[k] = fmax(e->low[k], at);
    }
    return true;
}

static carom_extent extent_of(const clipper *c, carom_sdf_primitive solid) {
    return carom_sdf_extent(&solid, 1e-8 * c->scale);
}

static void intersect_convex(clipper *c, const cells *given, const carom_sdf_primitive *bounds, int count,
                             carom_extent extent, bool cuts, cells *result) {
    for (size_t k = 0; k < given->count; k++) {
        cell inside = given->items[k];
        carom_extent common = inside.extent;
        bool is_left = narrow(&common, extent);
        if (!is_left && cuts) add_cell(c, result, inside);
        for (int b = 0; b < count && is_left; b++) {
            cell outside = inside;
            if (cuts && clip(c, &outside, bounds[b], true)) add_cell(c, result, outside);
            is_left = clip(c, &inside, bounds[b], false);
        }
        if (is_left && !cuts && narrow(&inside.extent, extent)) add_cell(c, result, inside);
    }
}

static void intersect_pieces(clipper *c, const cells *given, carom_sdf_primitive whole, const carom_pieces *pieces,
                             double growth, cells *result) {
    cells near = {0};
    for (size_t k = 0; k < given->count; k++) {
        carom_extent common = extent_of(c, whole);
        if (narrow(&common, given->items[k].extent)) add_cell(c, &near, given->items[k]);
    }
    for (size_t k = 0; k < pieces->count && near.count > 0 && !c->has_too_many_cells; k++) {
        carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS];
        carom_piece_bounds(whole, &pieces->items[k], growth, bounds);
        intersect_convex(c, &near, bounds, 2 * c->box->dimensions,
                         extent_of(c, carom_piece_block(whole, &pieces->items[k])), false, result);
    }
    free(near.items);
}

/* A cut is made a little larger, or one that is flush with a face would leave a skin. Outside a shape that is not
 * convex is what lies outside its bounds, and the pieces of its gaps. The slits between those stay too narrow for any
 * particle: see `min_radius` in geometry/sdf/walls.h. */
static void intersect_image(clipper *c, const cells *given, const carom_shape_node *node, carom_sdf_primitive image,
                            const carom_pieces *pieces, bool cuts, cells *result) {
    const carom_shape_type *type = node->shape->type;
    const double growth = cuts ? (type->pieces ? 4e-10 : 4e-9) * c->scale : 0;
    if (cuts || !type->pieces) {
        carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS];
        const int count = type->convex_bounds(node, growth, bounds);
        for (int b = 0; b < count; b++) bounds[b].center = image.center;
        intersect_convex(c, given, bounds, count, extent_of(c, image), cuts, result);
    }
    if (type->pieces) intersect_pieces(c, given, image, pieces, -growth, result);
}

static void intersect_primitive(clipper *c, cells *list, const carom_shape_node *node, bool cuts) {
    carom_pieces pieces = {0};
    if (node->shape->type->pieces) {
        const carom_status status = node->shape->type->pieces(node->shape, !cuts, &pieces, NULL);
        c->has_too_many_cells |= status == CAROM_BAD_INPUT;
        c->is_out_of_memory |= status == CAROM_RUN_FAILED;
    }
    carom_sdf_primitive p = node->shape->type->sdf(node);
    const dvec middle = dmatrix_apply(c->pbc.from_edges, dvec_of(0.5, 0.5, 0.5));
    const bool wraps = !node->shape->type->is_half_space;
    const dvec nearest =
        wraps ? dvec_sub(p.center, minimum_image_shift(&c->pbc, dvec_sub(p.center, middle))) : p.center;
    cells result = {0};
    for (int image = 0; image < 27; image++) {
        const int turns[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        bool is_new = true;
        for (int k = 0; k < 3; k++) {
            const dvec edge = dmatrix_apply(c->pbc.from_edges, dvec_of(k == 0, k == 1, k == 2));
            is_new &= turns[k] == 0 || (wraps && c->box->periodic[k] && !sdf_is_own_image(&p, edge));
        }
        if (!is_new) continue;
        p.center = dvec_add_scaled(nearest, dmatrix_apply(c->pbc.from_edges, dvec_of(turns[0], turns[1], turns[2])), 1);
        intersect_image(c, list, node, p, &pieces, cuts, &result);
        if (cuts) replace_cells(list, &result);
    }
    if (!cuts) replace_cells(list, &result);
    free(pieces.items);
}

/* These keep what of the cells lies in a node or, if it `cuts`, what lies outside. */
static void intersect(clipper *c, cells *list, carom_shape_node node, bool cuts);

/* For the union of the children from `first` on. */
static void intersect_any(clipper *c, cells *list, const carom_shape_node *node, int first, bool cuts) {
    cells result = {0};
    for (int64_t k = first; k < node->children && !c->has_too_many_cells; k++) {
        cells own = cuts ? (cells){0} : copy_cells(c, list);
        intersect(c, cuts ? list : &own, carom_shape_node_child(node, k), cuts);
        move_cells(c, &result, &own);
    }
    if (!cuts) replace_cells(list, &result);
    free(result.items);
}

/* Outside a difference is what lies outside its first child, and what the others take from that child. */
static void intersect_difference(clipper *c, cells *list, const carom_shape_node *node, bool cuts) {
    cells own = copy_cells(c, list);
    intersect(c, &own, carom_shape_node_child(node, 0), false);
    intersect_any(c, &own, node, 1, !cuts);
    if (cuts) {
        intersect(c, list, carom_shape_node_child(node, 0), true);
        move_cells(c, list, &own);
    } else {
        replace_cells(list, &own);
    }
}

static void intersect(clipper *c, cells *list, carom_shape_node node, bool cuts) {
    cuts = cuts != node.is_complement;
    if (node.kind == PLACED_PRIMITIVE)
        intersect_primitive(c, list, &node, cuts);
    else if (node.kind == PLACED_DIFFERENCE)
        intersect_difference(c, list, &node, cuts);
    else
        intersect_any(c, list, &node, 0, cuts);
}

static bool add_primitive(const clipper *c, const cell *own, dvec center, carom_sdf_primitives *primitives) {
    const size_t at = primitives->count;
    const carom_sdf_primitive clipped = {.kind = SDF_CLIPPED,
                                         .center = center,
                                         .first = dvec_sub(dvec_from(own->extent.low), center),
                                         .second = dvec_sub(dvec_from(own->extent.high), center),
                                         .size = {0, 1e-13 * c->scale, c->box->dimensions}};
    if (!APPEND(*primitives, clipped)) return false;
    for (const bound_link *link = own->bounds; link; link = link->earlier) {
        carom_sdf_primitive bound = link->bound;
        bound.center = dvec_sub(bound.center, center);
        bound.is_bound = true;
        if (!APPEND(*primitives, bound)) return false;
        primitives->items[at].size.x++;
    }
    return true;
}

carom_status carom_shape_node_clip(const carom_shape_node *node, carom_sdf_primitives *primitives, carom_error *err) {
    const carom_box *box = node->def->box;
    /* In boxes: a wall may be displaced along an axis that is not periodic. */
    enum { FARTHEST = 16 };
    clipper c = {.box = box,
                 .pbc = carom_periodic_box_of(box),
                 .scale = fmax(box->size[0], fmax(box->size[1], box->dimensions == 3 ? box->size[2] : 0))};
    cell all = {0};
    const double lean = (fabs(box->tilt[0]) + fabs(box->tilt[1]) + fabs(box->tilt[2])) * c.scale;
    for (int k = 0; k < box->dimensions; k++) {
        const double margin = (box->periodic[k] ? box->size[k] / 2 : FARTHEST * c.scale) + 2 * lean;
        all.extent.low[k] = -margin;
        all.extent.high[k] = box->size[k] + margin;
    }
    cells list = {0};
    add_cell(&c, &list, all);
    intersect(&c, &list, *node, false);
    for (size_t k = 0; k < list.count && !c.has_too_many_cells; k++)
        c.is_out_of_memory |= !add_primitive(&c, &list.items[k], node->pivot, primitives);
    free(list.items);
    carom_arena_destroy(&c.arena);
    if (c.has_too_many_cells)
        return carom_fail(err, CAROM_BAD_INPUT, "the cuts leave over %d pieces; %s", MAX_CELLS,
                          carom_shape_has_image(node->shape)
                              ? "let `solid` select the whole wall, with no `hollow`, `minus` or motion"
                              : "give the wall as a `mesh`");
    return c.is_out_of_memory ? carom_out_of_memory(err) : CAROM_OK;
}
