/* geometry/sdf/seams.h: whether the nearest point of a primitive, its foot, is a local minimum of the distance to all
 * the walls. One that is not lies on a seam, or within another primitive, and would not be there if the surface were
 * cut otherwise. */
#pragma once

#include "geometry/sdf/clipped.h"

/* The cosine of 15 degrees. A fold that is gentler than that counts as a smooth surface. */
#define GENTLE_FOLD 0.9659

/* Whether a sample with this normal has met the inside of a flat face. */
CAROM_INLINE bool sdf_is_flat_at(const carom_sdf_primitive *p, dvec normal) {
    const double parallel = 1 - 1e-12;
    if (p->kind == SDF_TRIANGLE) return fabs(dvec_dot(normal, p->size)) > parallel;
    if (p->kind != SDF_BLOCK) return p->kind == SDF_HALF_SPACE;
    const double across = larger(fabs(dvec_dot(normal, p->first)), fabs(dvec_dot(normal, p->second)));
    return larger(across, fabs(dvec_dot(normal, p->axis))) > parallel;
}

typedef struct {
    const carom_sdf_primitive *triangle;
    int index;
} triangle_corner;

CAROM_INLINE dvec corner_point(const carom_sdf_primitive *triangle, int index) {
    return index == 0 ? triangle->first : index == 1 ? triangle->second : triangle->axis;
}

/* The same point in the next triangle that has it. After the last comes the first. */
CAROM_INLINE triangle_corner corner_next(triangle_corner at) {
    const int link = at.triangle->corner_links[at.index];
    const int turn = link & 3;
    const triangle_corner next = {.triangle = at.triangle + (link - turn) / 4, .index = (at.index + turn) % 3};
    return next;
}

CAROM_INLINE bool triangle_has_corner(const carom_sdf_primitive *triangle, dvec point) {
    bool has = false;
    for (int k = 0; k < 3; k++) {
        const dvec apart = dvec_sub(corner_point(triangle, k), point);
        has |= dvec_dot(apart, apart) == 0;
    }
    return has;
}

/* Of a triangle that holds the foot: whether it comes nearer from there. */
CAROM_INLINE bool triangle_rises_from(const carom_sdf_primitive *triangle, dvec foot, dvec normal, double tolerance) {
    bool rises = false;
    for (int k = 0; k < 3; k++) rises |= dvec_dot(dvec_sub(corner_point(triangle, k), foot), normal) > tolerance;
    return rises;
}

/* Each facet of a smooth hollow has a minimum of its own, even those on the far side; so has each edge of a round rim.
 * Only the nearest stands for the surface. */
CAROM_INLINE bool triangle_has_nearer_smooth_neighbour(const carom_sdf_primitive *p, dvec offset, double distance,
                                                       dvec normal) {
    const bool is_facet = sdf_is_flat_at(p, normal);
    for (int k = 0; k < 3; k++) {
        const triangle_corner own = {.triangle = p, .index = k};
        for (triangle_corner at = corner_next(own); at.triangle != p; at = corner_next(at)) {
            const carom_sdf_sample sample = sdf_triangle(at.triangle, offset);
            if (!(sample.distance < (1 - 1e-9) * distance)) continue;
            const dvec facing =
                dvec_scale(at.triangle->size, copysign(1.0, dvec_dot(at.triangle->size, sample.normal)));
            if (dvec_dot(sample.normal, normal) > GENTLE_FOLD || (is_facet && dvec_dot(facing, normal) > GENTLE_FOLD))
                return true;
        }
    }
    return false;
}

/* Whether the mesh comes nearer just beside a foot that lies on a triangle's edge, or at its corner. */
CAROM_SELDOM bool mesh_rises_beside_foot(const carom_sdf_primitive *p, dvec offset, double distance, dvec normal) {
    const dvec foot = dvec_add_scaled(offset, normal, -distance);
    const double tolerance = 1e-9 * distance;
    /* The ends of that edge are in the plane that touches the foot. */
    int first = -1;
    int last = -1;
    for (int k = 0; k < 3; k++) {
        if (dvec_dot(dvec_sub(corner_point(p, k), foot), normal) < -tolerance) continue;
        if (first < 0) first = k;
        last = k;
    }
    if (first < 0) return false;
    const triangle_corner own = {.triangle = p, .index = first};
    for (triangle_corner at = corner_next(own); at.triangle != p; at = corner_next(at))
        if (triangle_rises_from(at.triangle, foot, normal, tolerance) &&
            triangle_has_corner(at.triangle, corner_point(p, last)))
            return true;
    return false;
}

/* It asks only the triangles that share a corner. */
CAROM_SELDOM bool triangle_yields_to_neighbour(const carom_sdf_primitive *p, dvec offset, double distance,
                                               dvec normal) {
    return (!sdf_is_flat_at(p, normal) && mesh_rises_beside_foot(p, offset, distance, normal)) ||
           triangle_has_nearer_smooth_neighbour(p, offset, distance, normal);
}

/* How near another primitive must come to hold a foot, as a share of the distance. For a foot on an edge, this closes
 * the gaps that rounding leaves between the parts of a surface. One within a face must last right into a crease, as
 * only there has its energy fallen to 0. */
CAROM_INLINE double foot_tolerance(const carom_sdf_primitive *p, dvec normal) {
    return sdf_is_rod(p) || sdf_is_flat_at(p, normal) ? 1e-6 : 1e-3;
}

/* Whether a primitive holds the foot of another, and comes nearer than that. A triangle, which has no inside, also
 * covers what lies behind it. `offset` is from this primitive's centre; the distance and the normal are the other's. */
CAROM_SELDOM bool sdf_covers_foot(const carom_sdf_primitive *p, dvec offset, double distance, dvec normal,
                                  double tolerance) {
    dvec point = dvec_add_scaled(offset, normal, -distance);
    if (p->kind == SDF_TRIANGLE) {
        const double height = dvec_dot(dvec_sub(offset, p->first), p->size);
        const double foot_height = dvec_dot(dvec_sub(point, p->first), p->size);
        if (fabs(foot_height) > tolerance) {
            if (height * foot_height > 0) return false;
            point = dvec_add_scaled(offset, normal, -distance * height / (height - foot_height));
        }
    }
    return !clipped_is_beyond(p, point, tolerance) && sdf_evaluate(p, point, true).distance <= tolerance &&
           sdf_evaluate(p, offset, true).distance < (1 - 1e-9) * distance;
}
