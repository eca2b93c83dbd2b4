#include "lattice/boundary/link_cuts.h"

#include "core/vector.h"
#include "lattice/boundary/ports.h"

#include <string.h>

enum { NO_WALL = -1 };
static const double HALF_WAY = 0.5, ROUNDING = 1e-6;

/* A moving wall must have both diagonals of each of its cells, or they pump mass and drive an oscillation from step to
 * step. An inflow that has them gives exactly the flow rate asked for. */
int carom_surface_precedence(carom_lbm_surface surface) {
    static const int PRECEDENCES[] = {
        [SURFACE_SLIP] = 0, [SURFACE_OPEN] = 1, [SURFACE_NO_SLIP] = 2, [SURFACE_INFLOW] = 3};
    return surface.moves ? 4 : PRECEDENCES[surface.kind];
}

typedef struct {
    int wall;
    carom_hit hit; /* without a primitive at a face */
    bool is_at_edge;
    bool is_along_face; /* it was found on the way inside */
} cut;

/* Where a link leads. At a face it may go on along the face. */
typedef struct {
    int face;
    double way[3], way_inside[3];
    carom_cell reached;
} route;

static route route_of(const carom_cutter *c, carom_cell at, int i) {
    const carom_grid *layout = c->def->layout;
    route r = {.face = NO_WALL};
    int reached[3] = {at.x, at.y, at.z};
    for (int k = 0; k < layout->box.dimensions; k++) {
        const int next = reached[k] - direction_along(i, k), low_face = c->voxels->faces[k];
        r.way[k] = -direction_along(i, k) * layout->spacing;
        if (low_face < 0 || (next >= 0 && next < layout->size[k])) {
            reached[k] = wrapped(next, layout->size[k]);
            r.way_inside[k] = r.way[k];
            continue;
        }
        const int face = carom_wall_at_face(layout, c->def->walls, low_face + (next > 0), at);
        if (r.face == NO_WALL || c->precedences[face] > c->precedences[r.face]) r.face = face;
    }
    r.reached = cell_of(reached[0], reached[1], reached[2]);
    return r;
}

/* For a solid cell that no surface was found before: a shape does not match itself across a periodic face, or rounding
 * has put a cell's centre on either side of a surface. */
static cut cut_before_solid(const carom_cutter *c, const carom_csg_tree *tree, const route *r) {
    const carom_csg_primitive *primitive = NULL;
    for (int k = 0; tree->state == CSG_MIXED && k < tree->nodes[0].length && !primitive; k++)
        if (tree->nodes[k].primitive != CSG_UNION) primitive = &tree->primitives[tree->nodes[k].primitive];
    if (primitive) return (cut){.wall = primitive->wall, .hit = {.fraction = 1, .primitive = primitive}};
    double center[3], nearest = HUGE_VAL;
    grid_point(c->def->layout, r->reached.x, r->reached.y, r->reached.z, center);
    primitive = c->csg->primitives;
    for (const carom_csg_primitive *other = primitive; other < c->csg->primitives + c->csg->primitive_count; other++) {
        const double distance = fabs(csg_distance(other, dvec_from(center)));
        if (distance < nearest) {
            nearest = distance;
            primitive = other;
        }
    }
    return (cut){.wall = primitive->wall, .hit = {.fraction = HALF_WAY, .primitive = primitive}};
}

static cut cut_inside(const carom_cutter *c, const carom_csg_tree *tree, const double start[3], const route *r) {
    carom_hit hit;
    if (vector_length(r->way_inside) > 0 && carom_csg_tree_cast(tree, start, r->way_inside, c->precedences, &hit))
        return (cut){.wall = hit.primitive->wall, .hit = hit};
    const bool is_solid = voxels_is_solid(c->voxels, c->def->layout, cell_index(c->def->layout->size, r->reached));
    return is_solid ? cut_before_solid(c, tree, r) : (cut){.wall = NO_WALL};
}

/* Beyond a face that lets fluid through, the walls go on as they are at the last cells. So a pipe that is just as long
 * as the box has no lid. */
static cut cut_link(const carom_cutter *c, const carom_csg_tree *tree, carom_cell at, const double start[3], int i) {
    const route r = route_of(c, at, i);
    if (r.face == NO_WALL) return cut_inside(c, tree, start, &r);
    const carom_surface_kind kind = c->def->surfaces[r.face].kind;
    const bool is_diagonal = vector_length(r.way) > 1.2 * c->def->layout->spacing;
    const cut at_face = {
        .wall = r.face, .hit = {.fraction = HALF_WAY}, .is_at_edge = is_diagonal && vector_length(r.way_inside) == 0};
    carom_hit hit;
    if (!surface_is_opening(kind) && carom_csg_tree_cast(tree, start, r.way, c->precedences, &hit)) {
        const bool wins_tie = !c->def->surfaces[r.face].moves || c->def->surfaces[hit.primitive->wall].moves;
        if (hit.fraction < HALF_WAY + (wins_tie ? ROUNDING : -ROUNDING))
            return (cut){.wall = hit.primitive->wall, .hit = hit, .is_at_edge = at_face.is_at_edge};
    }
    if (kind == SURFACE_NO_SLIP) return at_face;
    const cut inside = cut_inside(c, tree, start, &r);
    const bool is_face_first = kind == SURFACE_INFLOW && inside.hit.fraction > HALF_WAY - ROUNDING;
    return inside.wall == NO_WALL || is_face_first
               ? at_face
               : (cut){.wall = inside.wall, .hit = inside.hit, .is_at_edge = true, .is_along_face = true};
}

static bool is_same(vec3 a, vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

/* Where a wall has no clear normal, the fluid cannot slip along the link. */
static vec3 normal_at(const carom_cutter *c, const carom_csg_tree *tree, carom_cell at, int i, cut found) {
    route r = route_of(c, at, i);
    double point[3], normal[3];
    grid_point(c->def->layout, at.x, at.y, at.z, point);
    for (int k = 0; k < 3; k++) point[k] += found.hit.fraction * (found.is_along_face ? r.way_inside[k] : r.way[k]);
    bool is_clear = carom_csg_tree_normal(tree, point, normal);
    if (c->def->layout->box.dimensions == 2) {
        normal[2] = 0;
        is_clear = is_clear && vector_normalise(normal);
    }
    vector_normalise(r.way);
    return vec3_from(is_clear ? normal : r.way, 1);
}

/* Returns its place among the cell's, which begin at `first`, or -1 if memory runs out. */
static int add_patch(const carom_cutter *c, cut found, const double center[3], vec3 normal, size_t first,
                     carom_cut_lists *lists) {
    if (!found.hit.primitive && !c->def->surfaces[found.wall].turns) return NO_PATCH;
    double arm[3];
    vector_difference(
        center, found.hit.primitive ? found.hit.primitive->pivot : c->def->walls.each[found.wall].shape.center, arm);
    const carom_patch patch = {.arm = vec3_from(arm, 1 / c->def->layout->spacing), .normal = normal};
    for (size_t k = first; k < lists->patches.count; k++)
        if (is_same(lists->patches.items[k].arm, patch.arm) && is_same(lists->patches.items[k].normal, patch.normal))
            return (int)(k - first);
    return APPEND(lists->patches, patch) ? (int)(lists->patches.count - 1 - first) : -1;
}

bool carom_cut_cell(const carom_cutter *c, const carom_csg_tree *tree, carom_cell at, carom_cut_lists *lists) {
    const int directions = directions_in(c->def->layout->box.dimensions);
    carom_boundary_cell cell = {
        .at = at, .cut = 0, .first_link = (uint32_t)lists->links.count, .first_patch = (uint32_t)lists->patches.count};
    cut cuts[DIRECTIONS];
    double center[3];
    grid_point(c->def->layout, at.x, at.y, at.z, center);
    for (int i = 1; i < directions; i++) {
        cuts[i] = cut_link(c, tree, at, center, i);
        if (cuts[i].wall != NO_WALL) cell.cut |= 1U << i;
    }
    for (int k = 0; k < 2 * directions; k++) {
        const int i = k % directions, out = direction_opposite(i);
        if (!(cell.cut >> i & 1) || (cuts[i].hit.primitive != NULL) != (k >= directions)) continue;
        const carom_lbm_surface *surface = &c->def->surfaces[cuts[i].wall];
        const bool needs_normal =
            cuts[i].hit.primitive && (surface->kind == SURFACE_SLIP || surface->has_flux || surface->is_wetted_by_two);
        const int patch =
            add_patch(c, cuts[i], center, needs_normal ? normal_at(c, tree, at, i, cuts[i]) : vec3_of(0, 0, 0),
                      cell.first_patch, lists);
        /* Interpolation needs what comes from behind; in a gap one cell wide the wall is taken to be half way. */
        const double q = cell.cut >> out & 1 && cuts[out].hit.primitive ? HALF_WAY : cuts[i].hit.fraction;
        const double share = fabs(q - HALF_WAY) < ROUNDING ? 0 : (1 - 2 * q) / (1 + 2 * q);
        const carom_link link = {.value = (float)share,
                                 .wall = (uint16_t)cuts[i].wall,
                                 .patch = (uint8_t)patch,
                                 .direction = (unsigned)i & 31U,
                                 .is_at_edge = cuts[i].is_at_edge};
        if (patch < 0 || !APPEND(lists->links, link)) return false;
    }
    return cell.cut == 0 || APPEND(lists->cells, cell);
}
