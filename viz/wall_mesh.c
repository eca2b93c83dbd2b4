#include "viz/wall_mesh.h"

#include "geometry/csg/build.h"
#include "viz/camera.h"

enum { DEEPEST = 28, MAX_TRIMMED_PRIMITIVES = 5000, MAX_TRIMMED_TRIANGLES = 20000 };
/* In radii of the box: how far a facet may stray from its surface, and the triangles at which trimming ends. */
static const double SAG = 4e-4, FINEST[] = {[2] = 1.0 / 700, [3] = 1.0 / 100}, FINEST_IN_SECTION = 1.0 / 200;

typedef carom_corner corner;

typedef struct {
    const carom_drawables *drawables;
    const carom_box *box;
    const carom_wall_section_def *section; /* or NULL */
    carom_unit_space space;
    double finest, area;
    float tone;
    int wall_cursor;
    /* Whose surface is being cut; NULL for a section, which keeps what lies in the wall. */
    const carom_csg_primitive *primitive;
    carom_tessellator tessellator;
    bool trims;
    carom_csg_tree trees[DEEPEST + 1]; /* each pruned from the one before; the first is about the primitive */
    carom_wall_mesh *mesh;
    bool has_failed;
} mesher;

static corner between(corner a, corner b, double share) {
    return (corner){.at = dvec_add_scaled(a.at, dvec_sub(b.at, a.at), share),
                    .normal = dvec_add_scaled(a.normal, dvec_sub(b.normal, a.normal), share)};
}

static bool is_in_box(const mesher *m, dvec point, double margin) {
    double fractions[3];
    dvec_store(point, fractions);
    carom_box_to_fractions(m->box, fractions, fractions);
    for (int k = 0; k < m->box->dimensions; k++)
        if (fabs(fractions[k] - 0.5) > 0.5 + margin / carom_box_width(m->box, k) + 1e-9) return false;
    return true;
}

static void emit(mesher *m, corner a, corner b, corner c) {
    const corner corners[] = {a, b, c};
    if (m->primitive && is_in_box(m, a.at, 0))
        m->area += dvec_length(dvec_cross(dvec_sub(b.at, a.at), dvec_sub(c.at, a.at))) / 2;
    for (int k = 0; k < 3; k++) {
        const carom_vertex at = unit_vertex(m->space, corners[k].at, 0);
        const dvec n = corners[k].normal;
        const carom_wall_vertex vertex = {
            .position = {at.x, at.y, at.z}, .normal = {(float)n.x, (float)n.y, (float)n.z}, .tone = m->tone};
        m->has_failed |= !APPEND(m->mesh->vertices, vertex);
    }
}

static bool contains(const carom_csg_tree *tree, dvec point) {
    return carom_csg_tree_contains(tree, (const double[3]){point.x, point.y, point.z});
}

static bool is_kept(const mesher *m, const carom_csg_tree *tree, corner c) {
    if (!m->primitive) return contains(tree, c.at);
    const dvec normal = dvec_unit(c.normal);
    for (int k = 0; k < 3 && m->tessellator.is_curved; k++)
        c.at = dvec_add_scaled(c.at, normal, -csg_distance(m->primitive, c.at));
    const double step = FLUID_SKIN * tree->resolution / 3;
    return contains(tree, dvec_add_scaled(c.at, normal, step)) != contains(tree, dvec_add_scaled(c.at, normal, -step));
}

/* The corners are tested a little within the triangle, as one on the edge of a primitive is on two faces. */
static void emit_kept_part(mesher *m, const carom_csg_tree *tree, const corner t[3], corner middle) {
    corner kept[4];
    carom_vertex cut[3] = {[2] = {.w = NO_VALUE}};
    int count = 0;
    bool keeps[3];
    for (int k = 0; k < 3; k++) keeps[k] = is_kept(m, tree, between(t[k], middle, 1e-3));
    for (int k = 0; k < 3; k++) {
        const corner from = t[k], to = t[(k + 1) % 3];
        if (keeps[k]) kept[count++] = from;
        if (keeps[k] == keeps[(k + 1) % 3]) continue;
        double share = 0.5;
        for (int halving = 2; halving < 10; halving++)
            share +=
                ldexp(is_kept(m, tree, between(between(from, to, share), middle, 1e-3)) == keeps[k] ? 1 : -1, -halving);
        kept[count++] = between(from, to, share);
        cut[keeps[k]] = unit_vertex(m->space, kept[count - 1].at, 0);
    }
    const bool is_outline = (m->box->dimensions == 2 || m->section) && is_in_box(m, middle.at, 0) &&
                            (keeps[0] != keeps[1] || keeps[1] != keeps[2]);
    for (int k = 0; k < 3 && is_outline; k++) m->has_failed |= !APPEND(m->mesh->outline, cut[k]);
    for (int k = 2; k < count; k++) emit(m, kept[0], kept[k - 1], kept[k]);
}

static int primitives_in(const carom_csg_tree *tree) {
    int count = 0;
    for (int k = 0; tree->state == CSG_MIXED && k < tree->nodes[0].length; k++)
        count += tree->nodes[k].primitive != CSG_UNION;
    return count;
}

static void trim(mesher *m, int depth, const corner t[3]) {
    int longest = 0;
    double lengths[3];
    for (int k = 0; k < 3; k++) {
        lengths[k] = dvec_length(dvec_sub(t[(k + 1) % 3].at, t[k].at));
        if (lengths[k] > lengths[longest]) longest = k;
    }
    const corner middle = between(between(t[0], t[1], 0.5), t[2], 1.0 / 3);
    const double radius = 0.7 * lengths[longest] + (m->tessellator.is_curved ? m->finest : 0);
    if (m->has_failed || !is_in_box(m, middle.at, radius)) return;
    carom_csg_tree *tree = &m->trees[depth];
    carom_csg_prune(tree - 1, (const double[3]){middle.at.x, middle.at.y, middle.at.z}, radius, tree);
    if (primitives_in(tree) <= (m->primitive != NULL)) {
        if (m->primitive ? tree->state == CSG_MIXED : tree->state == CSG_FULL) emit(m, t[0], t[1], t[2]);
    } else if (lengths[longest] < m->finest || depth == DEEPEST) {
        emit_kept_part(m, tree, t, middle);
    } else {
        const corner a = t[longest], b = t[(longest + 1) % 3], c = t[(longest + 2) % 3], half = between(a, b, 0.5);
        trim(m, depth + 1, (const corner[3]){a, half, c});
        trim(m, depth + 1, (const corner[3]){half, b, c});
    }
}

/* The corners of a primitive's face are in its frame. */
static void add_triangle(void *context, corner a, corner b, corner c) {
    mesher *m = context;
    corner t[3] = {a, b, c};
    for (int k = 0; k < 3 && m->primitive; k++)
        t[k] = (corner){.at = pose_place(&m->primitive->frame, t[k].at),
                        .normal = pose_turn(&m->primitive->frame, t[k].normal)};
    if (m->trims)
        trim(m, 1, t);
    else
        emit(m, t[0], t[1], t[2]);
}

/* Whether a primitive's block at most touches the box. */
static bool is_beside_box(const mesher *m, const carom_csg_primitive *primitive) {
    const double *half = primitive->half_size;
    unsigned beyond_faces = ~0U;
    for (int k = 0; k < 8; k++) {
        const dvec own = {k & 1 ? half[0] : -half[0], k & 2 ? half[1] : -half[1], k & 4 ? half[2] : -half[2]};
        double fractions[3];
        dvec_store(pose_place(&primitive->frame, own), fractions);
        carom_box_to_fractions(m->box, fractions, fractions);
        unsigned beyond = 0;
        for (int axis = 0; axis < 3; axis++)
            beyond |= (fractions[axis] < 1e-9 ? 1U : fractions[axis] > 1 - 1e-9 ? 2U : 0) << 2 * axis;
        beyond_faces &= beyond;
    }
    return beyond_faces != 0;
}

static void add_surface(mesher *m, const carom_csg *csg, const carom_csg_primitive *primitive) {
    /* A scan that fills a periodic box has 26 such copies, each with millions of faces. */
    if (primitive->image && is_beside_box(m, primitive)) return;
    const double reach = primitive->type->reach(primitive);
    double center[3];
    dvec_store(reach < m->space.radius ? primitive->frame.origin : m->space.center, center);
    m->trims = csg->primitive_count <= MAX_TRIMMED_PRIMITIVES && csg->whole.triangle_count <= MAX_TRIMMED_TRIANGLES;
    if (m->trims) carom_csg_prune(&csg->whole, center, 1.1 * fmin(reach, m->space.radius), &m->trees[0]);
    m->primitive = primitive;
    m->tessellator.center = csg_localise(primitive, m->space.center);
    m->tessellator.is_curved = false;
    primitive->type->tessellate(primitive, &m->tessellator);
}

static void add_plane(mesher *m) {
    const dvec normal = m->section->normal;
    const dvec a = dvec_unit(dvec_cross(normal, fabs(normal.x) < 0.7 ? dvec_of(1, 0, 0) : dvec_of(0, 1, 0)));
    const dvec center =
        dvec_add_scaled(m->space.center, normal, dvec_dot(dvec_sub(m->section->point, m->space.center), normal));
    carom_tessellate_parallelogram(&m->tessellator, center, dvec_scale(a, m->space.radius),
                                   dvec_scale(dvec_cross(normal, a), m->space.radius));
}

/* Where the wall meets the section's plane, or else the box's faces; in two dimensions, the plane. */
static void add_sections(mesher *m, const carom_csg *csg) {
    dvec halves[3];
    double center[3];
    dvec_store(m->space.center, center);
    for (int k = 0; k < 3; k++)
        halves[k] = dvec_scale(dvec_sub(carom_box_corner(m->box, 1 << k), carom_box_corner(m->box, 0)), 0.5);
    m->primitive = NULL;
    m->tessellator.is_curved = false;
    m->trims = true;
    carom_csg_prune(&csg->whole, center, 1.1 * m->space.radius, &m->trees[0]);
    if (m->section) add_plane(m);
    if (m->box->dimensions == 2) carom_tessellate_parallelogram(&m->tessellator, m->space.center, halves[0], halves[1]);
    /* A little within the box, as a wall may end on its face. */
    for (int k = 0; k < 6 && m->box->dimensions == 3 && !m->section; k++)
        carom_tessellate_parallelogram(&m->tessellator,
                                       dvec_add_scaled(m->space.center, halves[k % 3], k < 3 ? -0.9999 : 0.9999),
                                       halves[(k + 1) % 3], halves[(k + 2) % 3]);
}

static bool is_container(const carom_shape *shape) {
    bool holds = shape->is_hollow || shape->is_shell || carom_shape_is_half_space(shape);
    for (int k = 0; k < shape->part_count; k++) holds |= is_container(&shape->parts[k]);
    return holds;
}

static carom_status add_wall(mesher *m, const carom_wall *wall, carom_error *err) {
    const int dimensions = m->box->dimensions;
    const double resolution = (m->section ? FINEST_IN_SECTION : FINEST[dimensions]) * m->space.radius;
    carom_csg csg;
    /* In two dimensions a wall of no thickness is given some, or it would not be seen. */
    const carom_status status = carom_csg_create(m->box, resolution, (carom_wall_set){.each = wall, .count = 1}, 0,
                                                 &(const bool){false}, dimensions == 2 ? 0.75 : FLUID_SKIN, &csg, err);
    m->tone = (float)(wall->surface.absorbs + 2 * carom_shape_holds_fluid_still(m->drawables, wall, &m->wall_cursor));
    m->finest = resolution * fmax(1, (double)csg.primitive_count / MAX_TRIMMED_PRIMITIVES);
    for (int k = 0; k <= DEEPEST && status == CAROM_OK; k++)
        m->has_failed |= !carom_csg_tree_reserve(&csg.whole, &m->trees[k]);
    if (status == CAROM_OK && !m->has_failed) {
        for (size_t k = 0; k < csg.primitive_count && dimensions == 3 && !m->section; k++)
            add_surface(m, &csg, &csg.primitives[k]);
        if (dimensions == 2 || m->section || !is_container(&wall->shape)) add_sections(m, &csg);
    }
    for (int k = 0; k <= DEEPEST; k++) carom_csg_tree_destroy(&m->trees[k]);
    carom_csg_destroy(&csg);
    return m->has_failed ? carom_out_of_memory(err) : status;
}

carom_status carom_wall_mesh_create(const carom_drawables *drawables, const carom_wall_section_def *section,
                                    carom_wall_mesh *mesh, carom_error *err) {
    const carom_wall_set shapes = drawables->shapes;
    const carom_box *box = &drawables->box;
    mesher m = {
        .drawables = drawables, .box = box, .section = section, .space = carom_unit_space_of(box), .mesh = mesh};
    m.tessellator =
        (carom_tessellator){.add = add_triangle, .context = &m, .radius = m.space.radius, .sag = SAG * m.space.radius};
    for (int k = 0; k < shapes.count && (!section || section->cuts[0]); k++)
        if (!is_container(&shapes.each[k].shape)) TRY(add_wall(&m, &shapes.each[k], err));
    /* A surface's mean shadow is in proportion to its area (Cauchy). */
    const double *size = box->size;
    mesh->obstacles_hide = m.area > 0.8 * (size[0] * size[1] + size[1] * size[2] + size[2] * size[0]);
    mesh->obstacle_vertices = mesh->vertices.count;
    for (int k = 0; k < shapes.count && (!section || section->cuts[1]); k++)
        if (is_container(&shapes.each[k].shape)) TRY(add_wall(&m, &shapes.each[k], err));
    return CAROM_OK;
}
