#include "photons/space_builder.h"

#include "geometry/csg/build.h"
#include "geometry/mask/meshed_shape.h"

#include <stdlib.h>

/* One shape, and where its primitives are among all. */
typedef struct {
    carom_csg csg;
    int content, first_primitive;
    int *first_triangles; /* of each primitive's mesh */
} whole_solid;

typedef struct {
    const whole_solid *whole;
    carom_csg_tree tree;
} solid_part;

/* The solids within a block. */
typedef struct {
    double low[3], high[3];
    DYNARRAY(solid_part) parts;
    int content;
    double work; /* their primitives and triangles */
} block;

static void free_block(block *b) {
    for (size_t k = 0; k < b->parts.count; k++) carom_csg_tree_destroy(&b->parts.items[k].tree);
    free(b->parts.items);
}

/* Gives a block what it holds of one solid, unless it is full of one that lies over that. Returns false without memory.
 */
static bool add_part(block *b, const whole_solid *whole, const carom_csg_tree *outer, double nudge, bool *is_full) {
    const dvec low = dvec_from(b->low), diagonal = dvec_sub(dvec_from(b->high), low);
    double center[3];
    dvec_store(dvec_add_scaled(low, diagonal, 0.5), center);
    solid_part part = {.whole = whole};
    bool has_memory = carom_csg_tree_reserve(outer, &part.tree);
    if (has_memory) carom_csg_prune(outer, center, 0.5001 * dvec_length(diagonal) + 8 * nudge, &part.tree);
    *is_full = has_memory && part.tree.state == CSG_FULL;
    if (*is_full) b->content = whole->content;
    if (has_memory && part.tree.state == CSG_MIXED) has_memory = APPEND(b->parts, part);
    if (has_memory && part.tree.state == CSG_MIXED) {
        b->work += (double)part.tree.triangle_count;
        for (int k = 0; k < part.tree.nodes->length; k++) b->work += part.tree.nodes[k].primitive != CSG_UNION;
        return true;
    }
    carom_csg_tree_destroy(&part.tree);
    return has_memory;
}

static bool add_nodes(carom_built_space *s, const solid_part *part) {
    const carom_csg_tree *tree = &part->tree;
    bool has_memory =
        APPEND(s->solids, ((carom_solid){.content = part->whole->content, .first_node = (int)s->nodes.count}));
    for (const carom_csg_node *node = tree->nodes; node < tree->nodes + tree->nodes->length && has_memory; node++) {
        const carom_mesh *mesh = node->primitive == CSG_UNION ? NULL : tree->primitives[node->primitive].mesh;
        const carom_solid_node kept = {
            .primitive = node->primitive == CSG_UNION ? -1 : part->whole->first_primitive + node->primitive,
            .length = node->length,
            .first_triangle = (int)s->listed.count,
            .triangle_count = node->entry_count,
            .winding = node->winding,
            .is_complement = node->is_complement,
            .is_mesh = mesh,
            .is_oriented = mesh && mesh->is_oriented};
        has_memory = APPEND(s->nodes, kept) && s->listed.count + s->nodes.count < INT32_MAX / 2;
        for (int k = 0; k < node->entry_count && has_memory; k++) {
            const int triangle =
                part->whole->first_triangles[node->primitive] + tree->entries[node->first_entry + (size_t)k];
            has_memory = APPEND(s->listed, triangle);
        }
    }
    return has_memory;
}

static bool add_leaf(carom_built_space *s, const block *b, size_t node) {
    s->tree.items[node] = (carom_kd_node){.axis = -1, .low = (int)s->leaves.count};
    carom_leaf leaf = {.first_solid = (int)s->solids.count, .solid_count = (int)b->parts.count, .content = b->content};
    bool has_memory = true;
    for (size_t k = 0; k < b->parts.count && has_memory; k++) {
        leaf.reference = b->parts.items[k].tree.reference;
        has_memory = add_nodes(s, &b->parts.items[k]);
    }
    return has_memory && APPEND(s->leaves, leaf);
}

/* Halves the longest side until little is left to test. The halves share the leaves that are allowed by what they hold,
 * which bounds the tree where no halving helps, as among thin layers. */
static bool divide(carom_built_space *s, const block *b, size_t node, double allowed) {
    enum { LEAST_WORK = 3 };
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (b->high[k] - b->low[k] > b->high[axis] - b->low[axis]) axis = k;
    if (b->work <= LEAST_WORK || allowed < 2 || b->high[axis] - b->low[axis] < 1e3 * s->on_host.nudge)
        return add_leaf(s, b, node);
    const size_t low = s->tree.count;
    const double split = (b->low[axis] + b->high[axis]) / 2;
    s->tree.items[node] = (carom_kd_node){.split = split, .axis = axis, .low = (int)low};
    bool has_memory = true;
    block halves[2];
    for (int side = 0; side < 2; side++) {
        halves[side] = (block){.content = b->content};
        memcpy(halves[side].low, b->low, sizeof b->low);
        memcpy(halves[side].high, b->high, sizeof b->high);
        (side ? halves[side].low : halves[side].high)[axis] = split;
        has_memory = has_memory && APPEND(s->tree, (carom_kd_node){0});
        bool is_full = false;
        for (size_t k = 0; k < b->parts.count && has_memory && !is_full; k++)
            has_memory =
                add_part(&halves[side], b->parts.items[k].whole, &b->parts.items[k].tree, s->on_host.nudge, &is_full);
    }
    for (size_t side = 0; side < 2; side++) {
        has_memory = has_memory && divide(s, &halves[side], low + side,
                                          allowed * halves[side].work / fmax(1, halves[0].work + halves[1].work));
        free_block(&halves[side]);
    }
    return has_memory;
}

/* Those that lie over others come first. The root is the tree's next node. */
static carom_status add_tree(carom_built_space *s, const whole_solid *solids, int count, const double low[3],
                             const double high[3], carom_error *err) {
    static const double LEAVES_FOR_EACH = 16, MOST_LEAVES = 2e6;
    block all = {.low = {low[0], low[1], low[2]}, .high = {high[0], high[1], high[2]}, .content = UNFILLED};
    bool has_memory = APPEND(s->tree, (carom_kd_node){0}), is_full = false;
    for (int k = 0; k < count && has_memory && !is_full; k++)
        has_memory = add_part(&all, &solids[k], &solids[k].csg.whole, s->on_host.nudge, &is_full);
    has_memory = has_memory && divide(s, &all, s->tree.count - 1, fmin(MOST_LEAVES, LEAVES_FOR_EACH * all.work));
    free_block(&all);
    return has_memory ? CAROM_OK : carom_out_of_memory(err);
}

static int depth_of(const carom_csg_node *node) {
    int depth = 0;
    for (const carom_csg_node *part = node + 1; part < node + node->length; part += part->length)
        depth = (int)fmax(depth, depth_of(part));
    return depth + (node->primitive == CSG_UNION);
}

static void release_solid(void *csg) { carom_csg_destroy(*(carom_csg **)csg); }

typedef struct {
    carom_built_space *space;
    const carom_model *model;
    carom_arena arena;
} builder;

/* A flat block or a shell gets a skin, so that a nudge cannot pass it. */
static carom_status make_solid(builder *b, const carom_box *box, const carom_shape *shape, int content,
                               whole_solid *solid, carom_error *err) {
    carom_built_space *s = b->space;
    carom_csg **held = (carom_csg **)carom_arena_take_object(&b->arena, sizeof(carom_csg *), release_solid);
    if (!held) return carom_out_of_memory(err);
    *held = &solid->csg;
    *solid = (whole_solid){.content = content, .first_primitive = (int)s->primitives.count};
    carom_wall wall = {.shape = *shape};
    TRY(carom_shape_mesh_images(&wall.shape, &b->arena, err));
    TRY(carom_csg_create(box, 100 * s->on_host.nudge, (carom_wall_set){.each = &wall, .count = 1}, 0, &(bool){false}, 1,
                         &solid->csg, err));
    TRY(carom_csg_list_triangles(&solid->csg, err));
    if (depth_of(solid->csg.whole.nodes) > DEEPEST_CSG)
        return node_fail(err, optics_of(b->model)->node, "a shape nests `minus` and `hollow` over %d deep; simplify it",
                         DEEPEST_CSG / 2 - 1);
    TRY_TAKE(&b->arena, solid->first_triangles, solid->csg.primitive_count + 1, err);
    for (size_t k = 0; k < solid->csg.primitive_count; k++) {
        const carom_mesh *mesh = solid->csg.primitives[k].mesh;
        const bool is_copy = k > 0 && mesh == solid->csg.primitives[k - 1].mesh;
        solid->first_triangles[k] = is_copy ? solid->first_triangles[k - 1] : (int)s->triangles.count;
        if (!APPEND(s->primitives, solid->csg.primitives[k])) return carom_out_of_memory(err);
        for (int j = 0; mesh && !is_copy && j < mesh->count; j++)
            if (!APPEND(s->triangles, mesh->triangles[j])) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

/* It would have a column of zeros, most often for a slip in its units. */
static carom_status warn_of_absent(builder *b, carom_error *err) {
    const carom_model *model = b->model;
    const carom_built_space *s = b->space;
    const carom_optics *optics = optics_of(model);
    const carom_node *regions = carom_node_get(optics->node, "regions"), *walls = carom_node_get(model->root, "walls");
    bool *is_present;
    TRY_TAKE(&b->arena, is_present, optics->medium_count + model->walls.count - FIRST_WALL, err);
    is_present += model->walls.count - FIRST_WALL;
    for (size_t k = 0; k < s->solids.count; k++) is_present[s->solids.items[k].content] = true;
    for (size_t k = 0; k < s->leaves.count; k++) is_present[s->leaves.items[k].content] = true;
    for (int k = model->face_count - model->walls.count; k < optics->region_count; k++) {
        const carom_node *node =
            k < 0 ? carom_node_get(walls, model->walls.each[model->walls.count + k].name) : regions->items[k];
        if (!is_present[k < 0 ? FIRST_WALL - model->walls.count - k : optics->medium_count - optics->region_count + k])
            carom_model_warn(model, node->place,
                             "no light can reach '%s', as it lies outside the box or under another shape; see to its "
                             "place and its size",
                             node->key);
    }
    return CAROM_OK;
}

static carom_status add_contents(builder *b, carom_error *err) {
    const carom_model *model = b->model;
    const carom_optics *optics = optics_of(model);
    whole_solid *solids;
    int count = 0;
    TRY_TAKE(&b->arena, solids, model->walls.count + optics->region_count + 1, err);
    for (int k = model->walls.count - 1; k >= model->face_count; k--)
        TRY(make_solid(b, &model->box, &model->walls.each[k].shape, FIRST_WALL - k, &solids[count++], err));
    for (int k = optics->region_count - 1; k >= 0; k--)
        TRY(make_solid(b, &model->box, &optics->regions[k], optics->medium_count - optics->region_count + k,
                       &solids[count++], err));
    return add_tree(b->space, solids, count, b->space->on_host.low, b->space->on_host.high, err);
}

static void point_at(const carom_built_space *s, void *const data[SPACE_ARRAYS], carom_photon_space *space) {
    *space = s->on_host;
    space->tree = data[0];
    space->leaves = data[1];
    space->solids = data[2];
    space->nodes = data[3];
    space->listed = data[4];
    space->primitives = data[5];
    space->triangles = data[6];
    space->voxels.media = s->on_host.voxels.media ? data[7] : NULL;
}

static void list_arrays(carom_built_space *s, void *data[SPACE_ARRAYS], size_t bytes[SPACE_ARRAYS]) {
    const carom_voxel_image *image = &s->on_host.voxels;
    int count = 0;
#define LIST(array) (data[count] = s->array.items, bytes[count++] = s->array.count * sizeof *s->array.items)
    LIST(tree), LIST(leaves), LIST(solids), LIST(nodes), LIST(listed), LIST(primitives), LIST(triangles);
    data[count] = (void *)image->media;
    bytes[count] = (size_t)image->size[0] * (size_t)image->size[1] * (size_t)image->size[2] * sizeof *image->media;
    point_at(s, data, &s->on_host);
}

/* Points are drawn within its bounds until one is inside. A shape without end is taken as far as the box goes. */
static carom_status add_source_region(builder *b, int index, carom_error *err) {
    enum { TRIES = 20000, LEAST_HITS = 20 };
    carom_built_space *s = b->space;
    const carom_shape *shape = &optics_of(b->model)->source_regions[index];
    carom_photon_source *source = &s->regions[index];
    double high[3];
    carom_shape_bounds(shape, source->low, high);
    for (int axis = 0; axis < 3; axis++) {
        if (isinf(source->low[axis])) source->low[axis] = s->on_host.low[axis];
        if (isinf(high[axis])) high[axis] = s->on_host.high[axis];
        source->extent[axis] = fmax(0, high[axis] - source->low[axis]);
    }
    carom_box open = b->model->box;
    memset(open.periodic, 0, sizeof open.periodic);
    memcpy(open.origin, source->low, sizeof open.origin);
    for (int axis = 0; axis < 3; axis++) open.size[axis] = source->extent[axis] + s->on_host.nudge;
    whole_solid *solid;
    TRY_TAKE(&b->arena, solid, 1, err);
    TRY(make_solid(b, &open, shape, 0, solid, err));
    source->root = (int)s->tree.count;
    TRY(add_tree(s, solid, 1, source->low, high, err));
    list_arrays(s, (void *[SPACE_ARRAYS]){0}, (size_t[SPACE_ARRAYS]){0});
    int hits = 0;
    carom_random stream = random_stream(0, RANDOM_PHOTON, 0, 0);
    for (int k = 0; k < TRIES && hits < LEAST_HITS; k++)
        hits += region_holds(&s->on_host, source->root, point_in_bounds(source, random_draw(&stream)));
    if (hits == LEAST_HITS) return CAROM_OK;
    return node_fail(err, source_node(optics_of(b->model)->node, index),
                     "the region fills under a thousandth of its bounds; make it thicker, or make each part a source");
}

static carom_status build(builder *b, carom_device *dev, carom_error *err) {
    carom_built_space *s = b->space;
    const carom_optics *optics = optics_of(b->model);
    const carom_box *box = &b->model->box;
    s->on_host = (carom_photon_space){.voxels = optics->voxels,
                                      .nudge = 1e-9 * fmin(box->size[0], fmin(box->size[1], box->size[2]))};
    for (int axis = 0; axis < 3; axis++) {
        s->on_host.low[axis] = box->origin[axis];
        s->on_host.high[axis] = box->origin[axis] + box->size[axis];
        s->on_host.nudge = fmax(s->on_host.nudge, 1e-12 * (fabs(box->origin[axis]) + box->size[axis]));
    }
    TRY(add_contents(b, err));
    TRY(warn_of_absent(b, err));
    s->regions = calloc((size_t)optics->source_count, sizeof *s->regions);
    if (!s->regions) return carom_out_of_memory(err);
    for (int k = 0; k < optics->source_count; k++)
        if (carom_node_get(source_node(optics->node, k), "region")) TRY(add_source_region(b, k, err));
    void *data[SPACE_ARRAYS];
    size_t bytes[SPACE_ARRAYS];
    list_arrays(s, data, bytes);
    for (int k = 0; k < SPACE_ARRAYS && dev->is_gpu; k++) {
        if (bytes[k] > 0) TRY(carom_array_upload(dev, &s->arrays[k], data[k], bytes[k], err));
        data[k] = s->arrays[k].data;
    }
    point_at(s, data, &s->on_device);
    return CAROM_OK;
}

carom_status carom_space_build(carom_built_space *space, const carom_model *model, carom_device *dev,
                               carom_error *err) {
    builder b = {.space = space, .model = model};
    const carom_status status = build(&b, dev, err);
    carom_arena_destroy(&b.arena);
    return status;
}

void carom_space_destroy(carom_built_space *s) {
    void *const lists[] = {s->tree.items,   s->leaves.items,     s->solids.items,    s->nodes.items,
                           s->listed.items, s->primitives.items, s->triangles.items, s->regions};
    for (size_t k = 0; k < COUNT_OF(lists); k++) free(lists[k]);
    for (int k = 0; k < SPACE_ARRAYS; k++) carom_array_destroy(&s->arrays[k]);
}
