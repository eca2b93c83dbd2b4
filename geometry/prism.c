/* A trapezoidal decomposition, by a sweep along x. Between two corners' x the edges lie one above another, unless the
 * polygon crosses itself, and part the slab into solid and gaps. */
#include "geometry/prism.h"

#include "core/arena.h"
#include "core/periodic.h"

#include <stdlib.h>

typedef struct edge {
    carom_point_2d left, right;
    int sense;   /* 1 if the polygon runs along it to the right, -1 if to the left; 0 for a side of the bounds */
    double y[2]; /* at the two sides of the present slab */
    /* The trapezium that last lay on it, which grows if the next slab has the same edge above. */
    const struct edge *above;
    size_t piece;
} edge;

typedef struct {
    carom_prism *prism;
    carom_point_2d center;
    double half[3], rounding;
    int winding; /* about the inside: 1 or -1, or 0 until it is known */
    edge **active;
    int active_count;
    double x[2]; /* the sides of the present slab */
} sweep;

static int by_left_end(const void *first, const void *second) {
    const carom_point_2d a = ((const edge *)first)->left, b = ((const edge *)second)->left;
    return a.x != b.x ? (a.x > b.x) - (a.x < b.x) : (a.y > b.y) - (a.y < b.y);
}

static double height_at(const edge *e, double x) {
    if (x == e->right.x) return e->right.y;
    return e->left.y + (e->right.y - e->left.y) * ((x - e->left.x) / (e->right.x - e->left.x));
}

/* They are nearly in order from the slab before. */
static void order_edges(sweep *s) {
    for (int k = 0; k < s->active_count; k++) {
        edge *e = s->active[k];
        for (int side = 0; side < 2; side++) e->y[side] = height_at(e, s->x[side]);
        int at = k;
        for (; at > 0 && s->active[at - 1]->y[0] + s->active[at - 1]->y[1] > e->y[0] + e->y[1]; at--)
            s->active[at] = s->active[at - 1];
        s->active[at] = e;
    }
}

/* `share` is of the way across the slab. */
static carom_status refuse_crossing(const sweep *s, const edge *e, double share, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the polygon crosses itself near (%g, %g), so it has no one inside; list its points in their "
                      "order around it, or join several polygons with `union`",
                      s->center.x + s->x[0] + share * (s->x[1] - s->x[0]),
                      s->center.y + e->y[0] + share * (e->y[1] - e->y[0]));
}

static bool add_trapezium(const sweep *s, edge *below, const edge *above, carom_pieces *list) {
    carom_piece *last = below->above == above && below->piece < list->count ? &list->items[below->piece] : NULL;
    if (last && last->x[1] == s->x[0]) {
        last->x[1] = s->x[1];
        last->y[0][1] = below->y[1];
        last->y[1][1] = above->y[1];
        return true;
    }
    const carom_piece piece = {.x = {s->x[0], s->x[1]},
                               .y = {{below->y[0], below->y[1]}, {above->y[0], above->y[1]}},
                               .z = {-s->half[2], s->half[2]}};
    below->above = above;
    below->piece = list->count;
    return APPEND(*list, piece);
}

/* Edges that cross at a corner, or along y, keep their order in every slab, but leave a third winding number. */
static carom_status divide_slab(sweep *s, carom_error *err) {
    order_edges(s);
    for (int k = 0, winding = 0; k + 1 < s->active_count; k++) {
        edge *below = s->active[k];
        const edge *above = s->active[k + 1];
        const double left = above->y[0] - below->y[0], right = above->y[1] - below->y[1];
        if (smaller(left, right) < -s->rounding) return refuse_crossing(s, below, left / (left - right), err);
        winding += below->sense;
        if (larger(left, right) <= s->rounding) continue;
        if (s->winding == 0 && abs(winding) == 1) s->winding = winding;
        if (winding != 0 && winding != s->winding) return refuse_crossing(s, below, 0, err);
        if (!add_trapezium(s, below, above, winding ? &s->prism->solid : &s->prism->gaps))
            return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

static carom_status sweep_edges(sweep *s, edge *edges, int count, carom_error *err) {
    qsort(edges, (size_t)count, sizeof *edges, by_left_end);
    s->x[1] = count > 0 ? edges->left.x : 0;
    for (int next = 0;;) {
        s->x[0] = s->x[1];
        int kept = 0;
        for (int k = 0; k < s->active_count; k++)
            if (s->active[k]->right.x > s->x[0]) s->active[kept++] = s->active[k];
        while (next < count && edges[next].left.x == s->x[0]) s->active[kept++] = &edges[next++];
        s->active_count = kept;
        if (kept == 0) return CAROM_OK;
        s->x[1] = next < count ? edges[next].left.x : HUGE_VAL;
        for (int k = 0; k < kept; k++) s->x[1] = smaller(s->x[1], s->active[k]->right.x);
        TRY(divide_slab(s, err));
    }
}

/* Edges along y part nothing within a slab. */
static int add_edge(edge *edges, int count, carom_point_2d from, carom_point_2d to, int sense) {
    if (from.x == to.x) return count;
    edges[count] = from.x < to.x ? (edge){.left = from, .right = to, .sense = sense}
                                 : (edge){.left = to, .right = from, .sense = -sense};
    return count + 1;
}

/* Corners whose x differ by rounding leave these. */
static void drop_slivers(carom_pieces *list, double width) {
    size_t kept = 0;
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k].x[1] - list->items[k].x[0] > width) list->items[kept++] = list->items[k];
    list->count = kept;
}

static carom_status decompose(sweep *s, const carom_point_2d *points, int count, carom_arena *scratch,
                              carom_error *err) {
    edge *edges;
    TRY_TAKE(scratch, edges, count + 2, err);
    s->active = (edge **)carom_arena_take(scratch, (size_t)count + 2, sizeof(edge *));
    if (!s->active) return carom_out_of_memory(err);
    int edge_count = 0;
    double left = 0, right = 0;
    for (int k = 0; k < count; k++) {
        edge_count = add_edge(edges, edge_count, points[k], points[(k + 1) % count], 1);
        left = smaller(left, points[k].x);
        right = larger(right, points[k].x);
    }
    for (int side = -1; side <= 1; side += 2)
        edge_count = add_edge(edges, edge_count, (carom_point_2d){left, side * s->half[1]},
                              (carom_point_2d){right, side * s->half[1]}, 0);
    TRY(sweep_edges(s, edges, edge_count, err));
    drop_slivers(&s->prism->solid, s->rounding);
    drop_slivers(&s->prism->gaps, s->rounding);
    if (s->prism->solid.count > 0) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "the polygon has no area; give three or more points that are not in line");
}

static void add_triangle(carom_mesh *mesh, dvec a, dvec b, dvec c) {
    carom_triangle *triangle = &mesh->triangles[mesh->count++];
    dvec_store(a, triangle->corners[0]);
    dvec_store(b, triangle->corners[1]);
    dvec_store(c, triangle->corners[2]);
}

static void add_caps(const sweep *s, const carom_piece *p) {
    for (int top = 0; top < 2; top++) {
        /* Anticlockwise, as seen from outside. */
        const int from = !top, to = top;
        const dvec corners[4] = {{p->x[from], p->y[0][from], p->z[top]},
                                 {p->x[to], p->y[0][to], p->z[top]},
                                 {p->x[to], p->y[1][to], p->z[top]},
                                 {p->x[from], p->y[1][from], p->z[top]}};
        if (corners[2].y - corners[1].y > s->rounding)
            add_triangle(&s->prism->mesh, corners[0], corners[1], corners[2]);
        if (corners[3].y - corners[0].y > s->rounding)
            add_triangle(&s->prism->mesh, corners[0], corners[2], corners[3]);
    }
}

/* The caps have corners within the edges of their neighbours. So it is closed, though carom_mesh_check would not say
 * so. */
static carom_status build_mesh(const sweep *s, const carom_point_2d *points, int count, carom_error *err) {
    carom_mesh *mesh = &s->prism->mesh;
    const carom_pieces *solid = &s->prism->solid;
    mesh->triangles = calloc(2 * (size_t)count + 4 * solid->count, sizeof *mesh->triangles);
    if (!mesh->triangles) return carom_out_of_memory(err);
    for (int k = 0; k < count; k++) {
        const carom_point_2d a = points[(k + (s->winding < 0)) % count], b = points[(k + (s->winding > 0)) % count];
        if (a.x == b.x && a.y == b.y) continue;
        const double z = s->half[2];
        add_triangle(mesh, dvec_of(a.x, a.y, -z), dvec_of(b.x, b.y, -z), dvec_of(b.x, b.y, z));
        add_triangle(mesh, dvec_of(a.x, a.y, -z), dvec_of(b.x, b.y, z), dvec_of(a.x, a.y, z));
    }
    for (size_t k = 0; k < solid->count; k++) add_caps(s, &solid->items[k]);
    mesh->is_oriented = true;
    for (int k = 0; k < 3; k++) {
        mesh->low[k] = -s->half[k];
        mesh->high[k] = s->half[k];
    }
    TRY(carom_mesh_index(mesh, err));
    return carom_mesh_link_corners(mesh, err);
}

static carom_status create(sweep *s, const carom_point_2d *given, int count, carom_arena *scratch, carom_error *err) {
    carom_point_2d low = {HUGE_VAL, HUGE_VAL}, high = {-HUGE_VAL, -HUGE_VAL}, *points;
    for (int k = 0; k < count; k++) {
        low = (carom_point_2d){smaller(low.x, given[k].x), smaller(low.y, given[k].y)};
        high = (carom_point_2d){larger(high.x, given[k].x), larger(high.y, given[k].y)};
    }
    s->center = (carom_point_2d){(low.x + high.x) / 2, (low.y + high.y) / 2};
    s->half[0] = (high.x - low.x) / 2;
    s->half[1] = (high.y - low.y) / 2;
    s->rounding = 1e-11 * larger(s->half[0], s->half[1]);
    if (s->half[2] == 0) s->half[2] = s->half[0] + s->half[1];
    TRY_TAKE(scratch, points, count, err);
    for (int k = 0; k < count; k++) points[k] = (carom_point_2d){given[k].x - s->center.x, given[k].y - s->center.y};
    TRY(decompose(s, points, count, scratch, err));
    return build_mesh(s, points, count, err);
}

carom_status carom_prism_create(const carom_point_2d *points, int count, double depth, carom_prism *prism,
                                carom_point_2d *center, carom_error *err) {
    carom_arena scratch = {0};
    sweep s = {.prism = prism, .half[2] = depth / 2};
    const carom_status status = create(&s, points, count, &scratch, err);
    carom_arena_destroy(&scratch);
    *center = s.center;
    return status;
}

void carom_prism_destroy(carom_prism *prism) {
    carom_mesh_destroy(&prism->mesh);
    free(prism->solid.items);
    free(prism->gaps.items);
    *prism = (carom_prism){0};
}
