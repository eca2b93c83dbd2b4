#include "geometry/csg/mesh_leaf.h"

static bool is_beyond(dvec offset, dvec direction, double reach) {
    const double along = dvec_dot(offset, direction);
    return along > 0 && along * along > reach * reach * dvec_dot(direction, direction);
}

/* May be true a little beyond `reach`. */
static bool is_near(const carom_triangle *triangle, dvec point, double reach) {
    dvec to[3];
    for (int k = 0; k < 3; k++) to[k] = dvec_sub(point, dvec_from(triangle->corners[k]));
    for (int axis = 0; axis < 3; axis++) {
        const double a = dvec_along(to[0], axis), b = dvec_along(to[1], axis), c = dvec_along(to[2], axis);
        if (smaller(a, smaller(b, c)) > reach || larger(a, larger(b, c)) < -reach) return false;
    }
    const dvec normal = triangle_normal(triangle);
    if (is_beyond(to[0], normal, reach) || is_beyond(to[0], dvec_scale(normal, -1), reach)) return false;
    /* Long, slanting triangles have wide bounds. */
    for (int k = 0; k < 3; k++)
        if (is_beyond(to[k], dvec_cross(dvec_sub(to[k], to[(k + 1) % 3]), normal), reach)) return false;
    return true;
}

static carom_mesh_search search_about(carom_mesh_leaf leaf, dvec point, double reach) {
    return mesh_search(leaf.mesh, leaf.entries, leaf.count, point, dvec_of(0, 0, 0), reach);
}

/* The reach is far more than rounding, or the margin of a triangle, can move a crossing. */
static carom_mesh_search search_along(carom_mesh_leaf leaf, carom_segment segment) {
    const double reach = 1e-6 * (fabs(segment.way.x) + fabs(segment.way.y) + fabs(segment.way.z)) +
                         1e-8 * (leaf.mesh->high[0] + leaf.mesh->high[1] + leaf.mesh->high[2]);
    return mesh_search(leaf.mesh, leaf.entries, leaf.count, segment.start, segment.way, reach);
}

typedef struct {
    const carom_mesh *mesh;
    carom_mesh_search bounds; /* of the ball */
    dvec center;
    double radius;
    carom_kept_entries *kept;
} pruning;

static void keep(const pruning *p, int entry, int triangles) {
    p->kept->entries[p->kept->count++] = entry;
    p->kept->triangles += triangles;
}

static void prune_triangle(const pruning *p, int triangle) {
    if (is_near(&p->mesh->triangles[triangle], p->center, p->radius)) keep(p, triangle, 1);
}

static bool is_small(const carom_cluster *cluster, double radius) {
    bool fits = true;
    for (int k = 0; k < 3; k++) fits &= (double)(cluster->high[k] - cluster->low[k]) <= radius;
    return fits;
}

/* Long triangles end up listed singly, where a closer test than that of their bounds rules most of them out. */
static void prune_cluster(const pruning *p, const carom_cluster *top) {
    for (const carom_cluster *cluster = top; cluster < top + top->length;) {
        const bool meets = mesh_search_meets(&p->bounds, cluster), opens = meets && !is_small(cluster, p->radius);
        if (meets && !opens) keep(p, ~(int)(cluster - p->mesh->clusters), cluster->count);
        for (int k = 0; opens && cluster->length == 1 && k < cluster->count; k++)
            prune_triangle(p, p->mesh->clustered[cluster->first + k]);
        cluster += opens ? 1 : cluster->length;
    }
}

static bool has_any_near(carom_mesh_leaf leaf, dvec point, double reach) {
    carom_mesh_search search = search_about(leaf, point, reach);
    for (int t; (t = mesh_search_next(&search)) >= 0;)
        if (is_near(&leaf.mesh->triangles[t], point, reach)) return true;
    return false;
}

void carom_mesh_leaf_prune(carom_mesh_leaf leaf, dvec center, double radius, carom_kept_entries *kept) {
    const pruning p = {.mesh = leaf.mesh,
                       .bounds = search_about(leaf, center, radius),
                       .center = center,
                       .radius = radius,
                       .kept = kept};
    kept->count = kept->triangles = 0;
    for (const int *entry = leaf.entries; entry < leaf.entries + leaf.count; entry++)
        if (*entry >= 0)
            prune_triangle(&p, *entry);
        else
            prune_cluster(&p, &leaf.mesh->clusters[~*entry]);
    const carom_mesh_leaf left = {.mesh = leaf.mesh, .entries = kept->entries, .count = kept->count};
    if (!has_any_near(left, center, radius)) kept->count = kept->triangles = 0;
}

int carom_mesh_leaf_winding(carom_mesh_leaf leaf, carom_segment segment) {
    carom_mesh_search search = search_along(leaf, segment);
    int winding = 0;
    for (int t; (t = mesh_search_next(&search)) >= 0;) {
        double fraction;
        const int side = triangle_crossing(&leaf.mesh->triangles[t], segment, 0, &fraction);
        if (side != 0 && fraction > 0 && fraction <= 1) winding += side;
    }
    return winding;
}

int carom_mesh_leaf_next_near(carom_mesh_leaf leaf, dvec point, double reach, int after) {
    carom_mesh_search search = search_about(leaf, point, reach);
    int next = -1;
    for (int t; (t = mesh_search_next(&search)) >= 0;)
        if (t > after && (next < 0 || t < next) && is_near(&leaf.mesh->triangles[t], point, reach)) next = t;
    return next;
}

double carom_mesh_leaf_next_crossing(carom_mesh_leaf leaf, carom_segment segment, double after, double tie) {
    /* As a share of a triangle's size, so that no segment slips between two. */
    static const double MARGIN = 1e-9;
    carom_mesh_search search = search_along(leaf, segment);
    double next = HUGE_VAL;
    for (int t, crossed = -1; (t = mesh_search_next(&search)) >= 0;) {
        double fraction;
        if (!triangle_crossing(&leaf.mesh->triangles[t], segment, MARGIN, &fraction) || fraction <= after) continue;
        if (fraction < next - tie || (fraction <= next + tie && t < crossed)) {
            next = fraction;
            crossed = t;
        }
    }
    return next;
}
