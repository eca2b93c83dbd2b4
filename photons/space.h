/* photons/space.h: what fills each point, and where a ray next meets a surface. For the host and for kernels.
 *
 * A k-d tree divides the box. Each leaf has the solids that cross it, as CSG trees that are pruned to it. A photon's
 * medium is always found from its place, and never from the surfaces that it has crossed, so no error can last. */
#pragma once

#include "geometry/csg/surfaces.h"

/* A content is a medium, from 0; or a wall, from FIRST_WALL downward. */
enum { UNFILLED = -1, FIRST_WALL = -2, DEEPEST_CSG = 16 };

typedef struct {
    int primitive; /* or negative, for the union of the nodes that follow */
    int length;    /* in nodes, with its own */
    int first_triangle, triangle_count, winding;
    bool is_complement, is_mesh, is_oriented;
} carom_solid_node;

typedef struct {
    int content, first_node;
} carom_solid;

typedef struct {
    double split;
    int axis, low; /* the axis is negative in a leaf; and `low` is the leaf, or the first of two children */
} carom_kd_node;

typedef struct {
    int first_solid, solid_count; /* those that lie over others come first */
    int content;                  /* of what none of them holds */
    dvec reference;               /* about which the meshes' windings are known */
} carom_leaf;

typedef struct {
    const uint16_t *media; /* NULL without any */
    int size[3];
    double origin[3], spacing;
} carom_voxel_image;

typedef struct {
    const carom_kd_node *tree;
    const carom_leaf *leaves;
    const carom_solid *solids;
    const carom_solid_node *nodes;
    const int *listed; /* triangles */
    const carom_csg_primitive *primitives;
    const carom_triangle *triangles;
    carom_voxel_image voxels;
    double low[3], high[3];
    double nudge; /* a length far above rounding, and far below any that matters */
} carom_photon_space;

/* A block within which only the solids of one leaf change the medium. */
typedef struct {
    double low[3], high[3];
    int leaf;
} carom_space_cell;

CAROM_SHARED bool primitive_holds(const carom_photon_space *s, const carom_solid_node *node, dvec reference,
                                  dvec point) {
    const carom_csg_primitive *p = &s->primitives[node->primitive];
    if (!node->is_mesh) return csg_distance(p, point) <= 0;
    const dvec start = csg_localise(p, reference);
    const carom_segment segment = {.start = start, .way = dvec_sub(csg_localise(p, point), start)};
    int winding = node->winding;
    for (int k = 0; k < node->triangle_count; k++) {
        double fraction = 0;
        const int side = triangle_crossing(&s->triangles[s->listed[node->first_triangle + k]], segment, 0, &fraction);
        if (fraction > 0 && fraction <= 1) winding += side;
    }
    return node->is_oriented ? winding != 0 : winding % 2 != 0;
}

CAROM_SHARED bool solid_holds(const carom_photon_space *s, int first_node, dvec reference, dvec point) {
    int unions[DEEPEST_CSG], depth = 0;
    for (int at = first_node;;) {
        const carom_solid_node *node = &s->nodes[at];
        bool holds = node->primitive >= 0 && primitive_holds(s, node, reference, point) != node->is_complement;
        if (node->primitive < 0) unions[depth++] = at;
        at++;
        while (depth > 0 && (holds || at == unions[depth - 1] + s->nodes[unions[depth - 1]].length)) {
            const int ended = unions[--depth];
            at = ended + s->nodes[ended].length;
            holds = holds != s->nodes[ended].is_complement;
        }
        if (depth == 0) return holds;
    }
}

CAROM_SELDOM int content_in_leaf(const carom_photon_space *s, const carom_leaf *leaf, dvec point) {
    for (int k = leaf->first_solid; k < leaf->first_solid + leaf->solid_count; k++)
        if (solid_holds(s, s->solids[k].first_node, leaf->reference, point)) return s->solids[k].content;
    return leaf->content;
}

CAROM_INLINE void find_leaf(const carom_photon_space *s, int root, dvec point, carom_space_cell *cell) {
    carom_kd_node node = s->tree[root];
    while (node.axis >= 0) {
        const bool is_above = dvec_along(point, node.axis) >= node.split;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            if (axis == node.axis && is_above) cell->low[axis] = node.split;
            if (axis == node.axis && !is_above) cell->high[axis] = node.split;
        }
        node = s->tree[node.low + is_above];
    }
    cell->leaf = node.low;
}

/* Narrows the cell to the voxel, or to one side of the image. */
CAROM_INLINE int find_voxel(const carom_voxel_image *v, dvec point, carom_space_cell *cell) {
    double at[3];
    int outside = -1;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = larger(-1, smaller(floor((dvec_along(point, axis) - v->origin[axis]) / v->spacing), v->size[axis]));
        if (at[axis] < 0 || at[axis] == v->size[axis]) outside = axis;
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (outside >= 0 && axis != outside) continue;
        if (at[axis] >= 0) cell->low[axis] = larger(cell->low[axis], v->origin[axis] + at[axis] * v->spacing);
        if (at[axis] < v->size[axis])
            cell->high[axis] = smaller(cell->high[axis], v->origin[axis] + (at[axis] + 1) * v->spacing);
    }
    return outside >= 0 ? 0 : v->media[(size_t)((at[2] * v->size[1] + at[1]) * v->size[0] + at[0])];
}

/* Of a point in the box. `has_parts` says whether it holds any solid or voxel, and is a constant in a kernel. */
CAROM_INLINE int locate(const carom_photon_space *s, bool has_parts, dvec point, carom_space_cell *cell) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        cell->low[axis] = s->low[axis];
        cell->high[axis] = s->high[axis];
    }
    cell->leaf = 0;
    if (!has_parts) return 0;
    find_leaf(s, 0, point, cell);
    const carom_leaf *leaf = &s->leaves[cell->leaf];
    const int content = leaf->solid_count > 0 ? content_in_leaf(s, leaf, point) : leaf->content;
    return content != UNFILLED ? content : s->voxels.media ? find_voxel(&s->voxels, point, cell) : 0;
}

typedef struct {
    double distance;
    dvec normal;      /* of any length and sign; 0 if nothing is met */
    double clearance; /* no surface is nearer to the start */
} carom_surface_hit;

CAROM_SHARED void meet_primitive(const carom_photon_space *s, const carom_solid_node *node, dvec point, dvec direction,
                                 carom_surface_hit *hit) {
    const carom_csg_primitive *p = &s->primitives[node->primitive];
    const dvec *axes = p->frame.axes;
    const carom_segment ray = {
        .start = csg_localise(p, point),
        .way = dvec_of(dvec_dot(axes[0], direction), dvec_dot(axes[1], direction), dvec_dot(axes[2], direction))};
    const double away = node->is_mesh ? 0 : fabs(surface_distance(p, ray.start));
    double distances[MAX_CROSSINGS];
    hit->clearance = smaller(hit->clearance, away);
    for (int k = 0; k < node->triangle_count; k++) {
        const carom_triangle *triangle = &s->triangles[s->listed[node->first_triangle + k]];
        if (!triangle_crossing(triangle, ray, 1e-9, distances) || *distances <= 0 || *distances >= hit->distance)
            continue;
        hit->distance = *distances;
        hit->normal = pose_turn(&p->frame, triangle_normal(triangle));
    }
    for (int k = node->is_mesh || away > hit->distance ? 0 : surface_crossings(p, ray, distances); k-- > 0;) {
        if (distances[k] <= 0 || distances[k] >= hit->distance) continue;
        const dvec at = dvec_add_scaled(ray.start, ray.way, distances[k]);
        dvec normals[3];
        if (surface_distance(p, at) > s->nudge || surface_normals(p, at, s->nudge, normals) == 0) continue;
        hit->distance = distances[k];
        hit->normal = pose_turn(&p->frame, normals[0]);
    }
}

/* The first surface of any primitive within some distance, whether or not the medium changes there. */
CAROM_SELDOM carom_surface_hit meet_surface(const carom_photon_space *s, const carom_leaf *leaf, dvec point,
                                            dvec direction, double within) {
    carom_surface_hit hit = {.distance = within, .normal = {0, 0, 0}, .clearance = DBL_MAX};
    for (int k = leaf->first_solid; k < leaf->first_solid + leaf->solid_count; k++) {
        const carom_solid_node *first = &s->nodes[s->solids[k].first_node];
        for (const carom_solid_node *node = first; node < first + first->length; node++)
            if (node->primitive >= 0) meet_primitive(s, node, point, direction, &hit);
    }
    return hit;
}
