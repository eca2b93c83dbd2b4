#include "geometry/csg/tree.h"

#include "core/vector.h"
#include "geometry/csg/mesh_leaf.h"
#include "geometry/mask/mask.h"

#include <stdlib.h>

/* In units of the resolution. Points this near a surface are on it, and crossings this near each other are one. */
static const double ON_SURFACE = 1e-9, SAME_CROSSING = 1e-7;

bool carom_csg_tree_reserve(const carom_csg_tree *whole, carom_csg_tree *part) {
    *part = *whole;
    part->nodes = malloc((whole->state == CSG_MIXED ? (size_t)whole->nodes[0].length : 1) * sizeof *part->nodes);
    part->entries = malloc((whole->triangle_count + 1) * sizeof *part->entries);
    return part->nodes && part->entries;
}

void carom_csg_tree_destroy(carom_csg_tree *tree) {
    free(tree->nodes);
    free(tree->entries);
    *tree = (carom_csg_tree){0};
}

static carom_mesh_leaf leaf_of(const carom_csg_tree *tree, const carom_csg_node *node) {
    return (carom_mesh_leaf){.mesh = tree->primitives[node->primitive].mesh,
                             .entries = tree->entries + node->first_entry,
                             .count = node->entry_count};
}

static carom_segment segment_between(const carom_csg_primitive *primitive, dvec from, dvec to) {
    const dvec start = csg_localise(primitive, from);
    return (carom_segment){.start = start, .way = dvec_sub(csg_localise(primitive, to), start)};
}

static int winding_about(const carom_csg_tree *tree, const carom_csg_node *node, dvec point) {
    const carom_segment segment = segment_between(&tree->primitives[node->primitive], tree->reference, point);
    return node->winding + carom_mesh_leaf_winding(leaf_of(tree, node), segment);
}

static bool is_wound(const carom_mesh *mesh, int winding) {
    return mesh->is_oriented ? winding != 0 : winding % 2 != 0;
}

typedef struct {
    const carom_csg_tree *whole;
    carom_csg_tree *part;
    dvec center;
    double radius;
    size_t entry_count; /* so far */
} pruning;

static carom_csg_state prune_mesh(pruning *n, const carom_csg_node *node, dvec local, carom_csg_node *kept) {
    const carom_mesh_leaf leaf = leaf_of(n->whole, node);
    for (int k = 0; k < 3; k++)
        if (fabs(dvec_along(local, k)) > leaf.mesh->high[k] + n->radius) return CSG_EMPTY;
    carom_kept_entries near = {.entries = n->part->entries + n->entry_count};
    carom_mesh_leaf_prune(leaf, local, n->radius, &near);
    kept->first_entry = n->entry_count;
    kept->entry_count = near.count;
    kept->winding = winding_about(n->whole, node, n->part->reference);
    n->entry_count += (size_t)near.count;
    n->part->triangle_count += (size_t)near.triangles;
    return near.count > 0 ? CSG_MIXED : is_wound(leaf.mesh, kept->winding) ? CSG_FULL : CSG_EMPTY;
}

static carom_csg_state prune_primitive(pruning *n, const carom_csg_node *node, carom_csg_node *kept) {
    const carom_csg_primitive *primitive = &n->whole->primitives[node->primitive];
    const dvec local = csg_localise(primitive, n->center);
    if (primitive->mesh) return prune_mesh(n, node, local, kept);
    if (primitive->image) return carom_mask_state_in_ball(primitive->image, local, n->radius);
    const double distance = surface_distance(primitive, local);
    return distance > n->radius ? CSG_EMPTY : distance < -n->radius ? CSG_FULL : CSG_MIXED;
}

/* What it leaves at `kept` counts only if it returns CSG_MIXED. */
static carom_csg_state prune_node(pruning *n, const carom_csg_node *node, carom_csg_node *kept) {
    *kept = *node;
    kept->length = 1;
    carom_csg_state state = node->primitive == CSG_UNION ? CSG_EMPTY : prune_primitive(n, node, kept);
    for (const carom_csg_node *part = node + 1; part < node + node->length && state != CSG_FULL; part += part->length) {
        const carom_csg_state of_part = prune_node(n, part, kept + kept->length);
        if (of_part == CSG_MIXED) kept->length += kept[kept->length].length;
        if (of_part != CSG_EMPTY) state = of_part;
    }
    if (state == CSG_MIXED || !node->is_complement) return state;
    return state == CSG_FULL ? CSG_EMPTY : CSG_FULL;
}

void carom_csg_prune(const carom_csg_tree *whole, const double center[3], double radius, carom_csg_tree *part) {
    /* Cells and meshes are often aligned. From a point that is not, no segment runs through an edge. */
    static const dvec ASKEW = {0.1414213562373, 0.2718281828459, 0.1732050807569};
    part->reference = dvec_add_scaled(dvec_from(center), ASKEW, radius);
    part->triangle_count = 0;
    pruning n = {.whole = whole, .part = part, .center = dvec_from(center), .radius = radius};
    part->state = whole->state == CSG_MIXED ? prune_node(&n, whole->nodes, part->nodes) : whole->state;
}

static bool primitive_contains(const carom_csg_tree *tree, const carom_csg_node *node, dvec point) {
    const carom_csg_primitive *primitive = &tree->primitives[node->primitive];
    const dvec local = csg_localise(primitive, point);
    const double rounding = ON_SURFACE * tree->resolution;
    if (primitive->image) return carom_mask_contains(primitive->image, local, rounding);
    if (!primitive->mesh) return surface_distance(primitive, local) <= rounding;
    return is_wound(primitive->mesh, winding_about(tree, node, point)) ||
           carom_mesh_leaf_next_near(leaf_of(tree, node), local, rounding, -1) >= 0;
}

static bool node_contains(const carom_csg_tree *tree, const carom_csg_node *node, dvec point) {
    bool contains = node->primitive != CSG_UNION && primitive_contains(tree, node, point);
    for (const carom_csg_node *part = node + 1; part < node + node->length && !contains; part += part->length)
        contains = node_contains(tree, part, point);
    return contains != node->is_complement;
}

bool carom_csg_tree_contains(const carom_csg_tree *tree, const double point[3]) {
    return tree->state == CSG_MIXED ? node_contains(tree, tree->nodes, dvec_from(point)) : tree->state == CSG_FULL;
}

typedef struct {
    const carom_csg_tree *tree;
    dvec start, end;
    const int *precedences;
} ray;

static void offer(const ray *r, carom_hit offered, double after, carom_hit *next) {
    if (offered.fraction <= after || offered.fraction > next->fraction + SAME_CROSSING) return;
    if (!next->primitive || offered.fraction < next->fraction - SAME_CROSSING ||
        r->precedences[offered.primitive->wall] > r->precedences[next->primitive->wall])
        *next = offered;
}

static void offer_crossings(const ray *r, const carom_csg_node *node, double after, carom_hit *next) {
    const carom_csg_tree *tree = r->tree;
    const carom_csg_primitive *primitive = &tree->primitives[node->primitive];
    const carom_segment segment = segment_between(primitive, r->start, r->end);
    if (primitive->mesh || primitive->image) {
        const double fraction = primitive->mesh
                                    ? carom_mesh_leaf_next_crossing(leaf_of(tree, node), segment, after, SAME_CROSSING)
                                    : carom_mask_next_crossing(primitive->image, segment, after, 1 + SAME_CROSSING,
                                                               ON_SURFACE * tree->resolution);
        offer(r, (carom_hit){.fraction = fraction, .primitive = primitive}, after, next);
        return;
    }
    double fractions[MAX_CROSSINGS];
    const int count = surface_crossings(primitive, segment, fractions);
    for (int k = 0; k < count; k++) {
        const dvec at = dvec_add_scaled(segment.start, segment.way, fractions[k]);
        if (fabs(surface_distance(primitive, at)) < 100 * SAME_CROSSING * tree->resolution)
            offer(r, (carom_hit){.fraction = fractions[k], .primitive = primitive}, after, next);
    }
}

/* Its primitive is NULL if there is none before the end. */
static carom_hit next_crossing(const ray *r, double after) {
    carom_hit next = {.fraction = 1};
    for (const carom_csg_node *node = r->tree->nodes; node < r->tree->nodes + r->tree->nodes[0].length; node++)
        if (node->primitive != CSG_UNION) offer_crossings(r, node, after, &next);
    return next;
}

bool carom_csg_tree_cast(const carom_csg_tree *tree, const double start[3], const double way[3], const int *precedences,
                         carom_hit *hit) {
    if (tree->state != CSG_MIXED) return false;
    const ray r = {.tree = tree,
                   .start = dvec_from(start),
                   .end = dvec_add_scaled(dvec_from(start), dvec_from(way), 1),
                   .precedences = precedences};
    for (carom_hit at = next_crossing(&r, -SAME_CROSSING); at.primitive;) {
        const carom_hit next = next_crossing(&r, at.fraction + SAME_CROSSING);
        const double between = at.fraction < 1 - SAME_CROSSING ? (at.fraction + next.fraction) / 2 : 1;
        if (node_contains(tree, tree->nodes, dvec_add_scaled(r.start, dvec_sub(r.end, r.start), between))) {
            *hit = (carom_hit){.fraction = fmin(1, fmax(0, at.fraction)), .primitive = at.primitive};
            return true;
        }
        at = next;
    }
    return false;
}

/* In units of the resolution: within a shell's skin, and so short that a curved surface does not fall away from its
 * tangent. */
static const double STEP = 3e-6;

/* Adds a face's normal, turned towards the fluid, if the face has fluid on just one side. */
static void add_if_exposed(const carom_csg_tree *tree, const carom_csg_primitive *primitive, dvec point,
                           dvec local_normal, double sum[3]) {
    double own[3] = {local_normal.x, local_normal.y, local_normal.z};
    if (!vector_normalise(own)) return;
    const dvec normal = pose_turn(&primitive->frame, dvec_from(own));
    const int sign = node_contains(tree, tree->nodes, dvec_add_scaled(point, normal, -STEP * tree->resolution)) -
                     node_contains(tree, tree->nodes, dvec_add_scaled(point, normal, STEP * tree->resolution));
    dvec_store(dvec_add_scaled(dvec_from(sum), normal, sign), sum);
}

static void add_normals(const carom_csg_tree *tree, const carom_csg_node *node, dvec point, double sum[3]) {
    const double tolerance = SAME_CROSSING * tree->resolution;
    const carom_csg_primitive *primitive = &tree->primitives[node->primitive];
    const dvec local = csg_localise(primitive, point);
    if (primitive->mesh) {
        for (int k = -1; (k = carom_mesh_leaf_next_near(leaf_of(tree, node), local, tolerance, k)) >= 0;)
            add_if_exposed(tree, primitive, point, triangle_normal(&primitive->mesh->triangles[k]), sum);
    } else if (primitive->image) {
        carom_corner faces[MAX_FACES_AT_POINT];
        for (int k = carom_mask_faces_at(primitive->image, local, tolerance, STEP * tree->resolution, faces); k-- > 0;)
            add_if_exposed(tree, primitive, pose_place(&primitive->frame, faces[k].at), faces[k].normal, sum);
    } else if (fabs(surface_distance(primitive, local)) < tolerance) {
        dvec faces[3];
        for (int k = surface_normals(primitive, local, tolerance, faces); k-- > 0;)
            add_if_exposed(tree, primitive, point, faces[k], sum);
    }
}

bool carom_csg_tree_normal(const carom_csg_tree *tree, const double point[3], double normal[3]) {
    normal[0] = normal[1] = normal[2] = 0;
    for (int k = 0; tree->state == CSG_MIXED && k < tree->nodes[0].length; k++)
        if (tree->nodes[k].primitive != CSG_UNION) add_normals(tree, &tree->nodes[k], dvec_from(point), normal);
    return vector_normalise(normal);
}
