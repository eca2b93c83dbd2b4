#include "lattice/reports/contour.h"

#include "engine/field_view.h"
#include "geometry/csg/block_traversal.h"

#include <stdlib.h>

enum { MAX_CELLS = 8, MAX_MEETINGS = 3 * MAX_CELLS }; /* around a corner */

typedef struct {
    const carom_crossings *crossings;
    const bool *wanted;
    carom_wall_contour *mesh;
    int dimensions;
    carom_grid dual;        /* whose cells are centred on the corners of the fluid's; it is whole on every rank */
    carom_cell_set corners; /* of the polygons */
    size_t *first_vertices; /* of each of those, and the end */
    size_t *polygon_of;     /* each crossing that is wanted */
} builder;

/* A crossing between two of the cells around a corner. */
typedef struct {
    const carom_crossing *crossing;
    int cell; /* as corner_cell numbers them */
    dvec place;
    unsigned wet;
    bool has_vertex;
} meeting;

typedef struct {
    carom_cell at;
    meeting meetings[MAX_MEETINGS];
    int count;
} corner;

static bool is_wanted(const builder *b, const carom_crossing *crossing) {
    return b->wanted ? b->wanted[crossing->wall] : crossing->bounces;
}

/* The cells that whole links join to one of fluid. `cut` has a bit for each axis of each cell. */
static unsigned flood(int dimensions, const unsigned cut[MAX_CELLS], int from, unsigned wet) {
    wet |= 1U << from;
    for (int axis = 0; axis < dimensions; axis++) {
        const int next = from ^ 1 << axis;
        if (!(cut[from] >> axis & 1) && !(wet >> next & 1)) wet = flood(dimensions, cut, next, wet);
    }
    return wet;
}

static void find_meetings(const builder *b, corner *c) {
    unsigned cut[MAX_CELLS] = {0};
    for (int k = 0; k < 1 << b->dimensions; k++) {
        const carom_cell at = corner_cell(b->dimensions, c->at, k);
        const carom_crossing_range range = carom_crossings_of(b->crossings, at);
        for (int axis = 0; axis < b->dimensions; axis++) {
            const carom_crossing *crossing = crossing_on_side(range, 2 * axis + !(k >> axis & 1));
            if (!crossing) continue;
            cut[k] |= 1U << axis;
            c->meetings[c->count++] = (meeting){.crossing = crossing, .cell = k, .place = crossing_place(crossing, at)};
        }
    }
    for (meeting *m = c->meetings; m < c->meetings + c->count; m++) m->wet = flood(b->dimensions, cut, m->cell, 0);
}

/* The point nearest to the tangent planes of a body of fluid's crossings, which is on the edge where walls meet.
 * Landweber's iteration from their mean goes no way along a direction that the planes leave open. */
static dvec meet_planes(const builder *b, const corner *c, unsigned wet) {
    enum { ITERATIONS = 64 };
    const meeting *own[MAX_MEETINGS];
    int count = 0;
    for (const meeting *m = c->meetings; m < c->meetings + c->count; m++)
        if (m->wet == wet) own[count++] = m;
    const dvec low = cell_center(corner_cell(b->dimensions, c->at, 0)), high = cell_center(c->at);
    dvec x = dvec_of(0, 0, 0);
    for (int k = 0; k < count; k++) x = dvec_add_scaled(x, own[k]->place, 1.0 / count);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        const dvec before = x;
        for (int k = 0; k < count; k++) {
            const dvec normal = own[k]->crossing->normal;
            x = dvec_add_scaled(x, normal, dvec_dot(normal, dvec_sub(own[k]->place, before)) / count);
        }
        x = dvec_of(larger(low.x, smaller(high.x, x.x)), larger(low.y, smaller(high.y, x.y)),
                    larger(low.z, smaller(high.z, x.z)));
    }
    return x;
}

/* Round the rim of a thin plate one body of fluid meets both faces, whose normals would cancel. */
static bool shares_vertex(const meeting *first, const meeting *other) {
    return other->wet == first->wet && other->crossing->wall == first->crossing->wall &&
           dvec_dot(other->crossing->normal, first->crossing->normal) > -0.5;
}

/* Which of its polygon's corners this one is. */
static int place_in_polygon(int dimensions, const meeting *m) {
    const int axis = m->crossing->side / 2, is_high = m->crossing->side % 2;
    const int u = !(m->cell >> (axis + 1) % dimensions & 1);
    if (dimensions == 2) return u ^ is_high ^ (axis == 0);
    const int v = !(m->cell >> (axis + 2) % 3 & 1), anticlockwise = v ? 3 - u : u;
    return is_high ? 3 - anticlockwise : anticlockwise;
}

/* A cell beyond a periodic face helps to place a vertex, but has its polygon on the other side of the box. */
static bool has_polygon(const builder *b, const corner *c, const meeting *m) {
    const carom_cell at = corner_cell(b->dimensions, c->at, m->cell);
    const carom_cell own = cell_at_index(b->crossings->def.layout->size, m->crossing->cell);
    return is_wanted(b, m->crossing) && at.x == own.x && at.y == own.y && at.z == own.z;
}

static carom_status add_vertex(const builder *b, corner *c, const meeting *first, carom_error *err) {
    carom_wall_contour *mesh = b->mesh;
    if (mesh->vertices.count == INT32_MAX)
        return carom_fail(err, CAROM_RUN_FAILED, "the surface has over %d vertices; name fewer `walls`", INT32_MAX);
    carom_wall_vertex vertex = {
        .place = meet_planes(b, c, first->wet), .corner = c->at, .wet = first->wet, .wall = first->crossing->wall};
    for (meeting *m = c->meetings; m < c->meetings + c->count; m++) {
        if (m->has_vertex || !shares_vertex(first, m)) continue;
        m->has_vertex = true;
        vertex.normal = dvec_add_scaled(vertex.normal, m->crossing->normal, 1);
        if (!has_polygon(b, c, m)) continue;
        const size_t polygon = b->polygon_of[m->crossing - b->crossings->each];
        mesh->polygons[polygon * (size_t)mesh->corners + (size_t)place_in_polygon(b->dimensions, m)] =
            (int32_t)mesh->vertices.count;
    }
    vertex.normal = dvec_unit(vertex.normal);
    const dvec center = cell_center(corner_cell(b->dimensions, c->at, first->cell));
    vertex.arm = dvec_add_scaled(first->crossing->arm, dvec_sub(vertex.place, center), 1);
    return APPEND(mesh->vertices, vertex) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status list_polygons(builder *b, carom_error *err) {
    const carom_crossings *crossings = b->crossings;
    carom_wall_contour *mesh = b->mesh;
    TRY(carom_cell_set_create(&b->corners, grid_cells(&b->dual), err));
    b->polygon_of = calloc(crossings->count + 1, sizeof *b->polygon_of);
    if (!b->polygon_of) return carom_out_of_memory(err);
    for (size_t k = 0; k < crossings->count; k++) {
        const carom_crossing *crossing = &crossings->each[k];
        if (!is_wanted(b, crossing)) continue;
        b->polygon_of[k] = mesh->polygon_count++;
        const carom_cell at = cell_at_index(crossings->def.layout->size, crossing->cell);
        for (int j = 0; j < 1 << b->dimensions; j++)
            if ((j >> crossing->side / 2 & 1) == crossing->side % 2)
                cell_set_add(&b->corners, cell_index(b->dual.size, field_corner(at, j)));
    }
    carom_cell_set_number(&b->corners);
    b->first_vertices = calloc(b->corners.count + 1, sizeof *b->first_vertices);
    mesh->polygons = calloc(mesh->polygon_count + 1, (size_t)mesh->corners * sizeof *mesh->polygons);
    return b->first_vertices && mesh->polygons ? CAROM_OK : carom_out_of_memory(err);
}

/* Tangent planes meet a little off a curved wall. */
static void move_onto_wall(const builder *b, const carom_csg_tree *tree, carom_wall_vertex *vertex) {
    static const double REACH = 0.25;
    const carom_grid *layout = b->crossings->def.layout;
    const dvec outside = dvec_add_scaled(vertex->place, vertex->normal, REACH);
    double start[3], way[3];
    grid_point(layout, outside.x, outside.y, outside.z, start);
    dvec_store(dvec_scale(vertex->normal, -2 * REACH * layout->spacing), way);
    carom_hit hit;
    if (carom_csg_tree_contains(tree, start) ||
        !carom_csg_tree_cast(tree, start, way, b->crossings->precedences, &hit) || hit.primitive->wall != vertex->wall)
        return;
    const double rise = REACH * (1 - 2 * hit.fraction);
    vertex->place = dvec_add_scaled(vertex->place, vertex->normal, rise);
    vertex->arm = dvec_add_scaled(vertex->arm, vertex->normal, rise);
}

static bool move_in_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    const builder *b = context;
    for (int z = block.low[2]; z < block.end[2] && tree->state == CSG_MIXED; z++)
        for (int y = block.low[1]; y < block.end[1]; y++) {
            const size_t row = cell_index(b->dual.size, cell_of(0, y, z));
            const size_t first = b->first_vertices[cell_set_place(&b->corners, row + (size_t)block.low[0])];
            const size_t end = b->first_vertices[cell_set_place(&b->corners, row + (size_t)block.end[0])];
            for (size_t k = first; k < end; k++) move_onto_wall(b, tree, &b->mesh->vertices.items[k]);
        }
    return true;
}

static carom_status build(builder *b, carom_error *err) {
    const carom_crossings_def *def = &b->crossings->def;
    TRY(list_polygons(b, err));
    for (size_t k = 0, index = 0; k < b->corners.count; k++, index++) {
        index = carom_cell_set_next(&b->corners, index);
        corner c = {.at = cell_at_index(b->dual.size, index)};
        find_meetings(b, &c);
        for (const meeting *m = c.meetings; m < c.meetings + c.count; m++)
            if (!m->has_vertex && has_polygon(b, &c, m)) TRY(add_vertex(b, &c, m, err));
        b->first_vertices[k + 1] = b->mesh->vertices.count;
    }
    return carom_traverse_blocks(&b->dual, &def->solid->whole, def->device->threads, move_in_block, b)
               ? CAROM_OK
               : carom_out_of_memory(err);
}

carom_status carom_wall_contour_create(carom_wall_contour *mesh, const carom_crossings *crossings, const bool *wanted,
                                       carom_error *err) {
    const carom_grid *layout = crossings->def.layout;
    builder b = {
        .crossings = crossings, .wanted = wanted, .mesh = mesh, .dimensions = layout->box.dimensions, .dual = *layout};
    b.dual.slab = (carom_slab){0};
    for (int k = 0; k < b.dimensions; k++) {
        b.dual.size[k]++;
        b.dual.box.origin[k] -= layout->spacing / 2;
    }
    mesh->corners = b.dimensions == 2 ? 2 : 4;
    const carom_status status = build(&b, err);
    carom_cell_set_destroy(&b.corners);
    free(b.first_vertices);
    free(b.polygon_of);
    return status;
}

void carom_wall_contour_destroy(carom_wall_contour *mesh) {
    free(mesh->vertices.items);
    free(mesh->polygons);
}
