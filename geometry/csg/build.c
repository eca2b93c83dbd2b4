#include "geometry/csg/build.h"

#include "geometry/mesh_clusters.h"
#include "geometry/shapes/type.h"

#include <assert.h>
#include <stdlib.h>

enum { MAX_NODES = 50000000 };

typedef struct {
    double skin;
    DYNARRAY(carom_csg_primitive) primitives;
    DYNARRAY(carom_csg_node) nodes;
    size_t triangle_count;
    int wall;
    bool has_failed;
} builder;

static size_t add_node(builder *b, carom_csg_node node) {
    b->has_failed |= b->nodes.count >= MAX_NODES || !APPEND(b->nodes, node);
    return b->nodes.count - 1;
}

static size_t open_union(builder *b, bool is_complement) {
    return add_node(b, (carom_csg_node){.primitive = CSG_UNION, .length = 1, .is_complement = is_complement});
}

static void close_union(builder *b, size_t opened) {
    if (!b->has_failed) b->nodes.items[opened].length = (int)(b->nodes.count - opened);
}

/* All meshes share one list, whose entries mean the same in each. */
static void add_leaf(builder *b, carom_csg_primitive primitive) {
    assert(primitive.type);
    primitive.surface = primitive.type->surface;
    add_node(b, (carom_csg_node){.primitive = (int)b->primitives.count, .length = 1, .entry_count = !!primitive.mesh});
    b->has_failed = b->has_failed || !APPEND(b->primitives, primitive);
    if (primitive.mesh) b->triangle_count += (size_t)primitive.mesh->count;
}

static void add_parts(builder *b, const carom_shape_node *node, double swell) {
    const carom_shape *shape = node->shape;
    carom_csg_primitive base = {.type = shape->type->csg_type,
                                .wall = b->wall,
                                .frame = node->pose,
                                .axis = dvec_from(shape->axis),
                                .mesh = shape->mesh,
                                .image = shape->image};
    base.frame.origin = pose_place_stepwise(&node->pose, dvec_from(shape->center));
    dvec_store(node->pivot, base.pivot);
    for (int k = 0; k < 3; k++)
        base.half_size[k] = k < node->def->box->dimensions ? fmax(b->skin, shape->half_size[k]) : HUGE_VAL;
    carom_csg_primitive parts[MAX_CSG_PARTS] = {base};
    const int count = shape->type->csg_parts ? shape->type->csg_parts(node, base, swell, parts) : 1;
    for (int k = 0; k < count; k++) add_leaf(b, parts[k]);
}

/* A round shell is the shape swollen, less the shape shrunk. */
static void add_shell(builder *b, const carom_shape_node *node) {
    const size_t between = open_union(b, true), outside = open_union(b, true);
    add_parts(b, node, b->skin);
    close_union(b, outside);
    add_parts(b, node, -b->skin);
    close_union(b, between);
}

/* A difference is the complement of: the complement of its first child, and the others. Plain unions merge into the
 * one that holds them. */
static void add_placed(builder *b, carom_shape_node node, bool is_complement) {
    const bool is_difference = node.kind == PLACED_DIFFERENCE;
    is_complement ^= node.is_complement ^ is_difference;
    const size_t opened = is_complement ? open_union(b, true) : 0;
    if (node.kind == PLACED_PRIMITIVE && node.shape->is_shell && !node.shape->mesh)
        add_shell(b, &node);
    else if (node.kind == PLACED_PRIMITIVE)
        add_parts(b, &node, 0);
    for (int64_t k = 0; k < node.children && !b->has_failed; k++)
        add_placed(b, carom_shape_node_child(&node, k), is_difference && k == 0);
    if (is_complement) close_union(b, opened);
}

/* A point outside every mesh, in no special direction from them. */
static dvec choose_reference(const builder *b, dvec origin, double reach) {
    static const dvec ASKEW = {1.1892071150027, 1.3160740129525, 1.4953487812212};
    for (size_t k = 0; k < b->primitives.count; k++) {
        const carom_csg_primitive *p = &b->primitives.items[k];
        if (p->mesh)
            reach = fmax(reach, dvec_length(dvec_sub(p->frame.origin, origin)) + dvec_length(dvec_from(p->mesh->high)));
    }
    return dvec_add_scaled(origin, ASKEW, -reach);
}

carom_status carom_csg_create(const carom_box *box, double resolution, carom_wall_set walls, int first,
                              const bool *turns, double skin, carom_csg *csg, carom_error *err) {
    builder b = {.skin = skin * resolution};
    const size_t all = open_union(&b, false);
    for (b.wall = first; b.wall < walls.count; b.wall++) {
        if (walls.each[b.wall].is_left_out) continue;
        const carom_flatten_def def = {
            .box = box, .lists_images = true, .margin = 2 * resolution, .turns = turns[b.wall]};
        add_placed(&b, carom_flatten(&def, &walls.each[b.wall].shape, walls.each[b.wall].shift), false);
    }
    close_union(&b, all);
    *csg = (carom_csg){.primitives = b.primitives.items,
                       .primitive_count = b.primitives.count,
                       .whole = {.state = CSG_MIXED,
                                 .primitives = b.primitives.items,
                                 .nodes = b.nodes.items,
                                 .entries = malloc(sizeof(int)),
                                 .triangle_count = b.triangle_count,
                                 .reference = choose_reference(&b, dvec_from(box->origin), resolution),
                                 .resolution = resolution}};
    if (!csg->whole.entries) return carom_out_of_memory(err);
    *csg->whole.entries = WHOLE_MESH;
    return b.has_failed ? carom_fail(err, CAROM_BAD_INPUT, "the walls have too many shapes to hold; use fewer")
                        : CAROM_OK;
}

carom_status carom_csg_list_triangles(carom_csg *csg, carom_error *err) {
    carom_csg_tree *tree = &csg->whole;
    int most = 1;
    for (carom_csg_node *node = tree->nodes; node < tree->nodes + tree->nodes->length; node++) {
        const carom_mesh *mesh = node->primitive == CSG_UNION ? NULL : csg->primitives[node->primitive].mesh;
        node->entry_count = mesh ? mesh->count : 0;
        if (node->entry_count > most) most = node->entry_count;
    }
    free(tree->entries);
    tree->entries = calloc((size_t)most, sizeof *tree->entries);
    if (!tree->entries) return carom_out_of_memory(err);
    for (int k = 0; k < most; k++) tree->entries[k] = k;
    return CAROM_OK;
}

void carom_csg_destroy(carom_csg *csg) {
    free(csg->primitives);
    carom_csg_tree_destroy(&csg->whole);
    *csg = (carom_csg){0};
}
