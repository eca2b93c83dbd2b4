/* geometry/csg/surfaces.h: the surfaces of the primitives, for the host and for kernels. All is in a primitive's frame.
 */
#pragma once

#include "geometry/csg/primitive.h"

CAROM_SHARED int slab_crossings(double start, double way, double half_width, double crossings[2]) {
    if (way == 0 || isinf(half_width)) return 0;
    crossings[0] = (half_width - start) / way;
    crossings[1] = (-half_width - start) / way;
    return 2;
}

/* The roots of a t^2 + 2 b t + c, in a form that holds when `a` is 0. */
CAROM_SHARED int quadric_crossings(double a, double b, double c, double crossings[2]) {
    if (b * b < a * c) return 0;
    const double q = -b - copysign(sqrt(b * b - a * c), b);
    int count = 0;
    if (a != 0) crossings[count++] = q / a;
    if (q != 0) crossings[count++] = c / q;
    return count;
}

CAROM_SHARED double slant_of(const carom_csg_primitive *p) { return sqrt(1 + p->slope * p->slope); }

CAROM_SHARED double plane_distance(const carom_csg_primitive *p, dvec local) { return dvec_dot(local, p->axis); }

CAROM_SHARED int plane_crossings(const carom_csg_primitive *p, carom_segment s, double fractions[MAX_CROSSINGS]) {
    return slab_crossings(plane_distance(p, s.start), plane_distance(p, s.way), 0, fractions) / 2;
}

CAROM_SHARED int plane_normals(const carom_csg_primitive *p, dvec local, double tolerance, dvec found[3]) {
    found[0] = p->axis;
    return fabs(plane_distance(p, local)) < tolerance;
}

CAROM_SHARED double sphere_distance(const carom_csg_primitive *p, dvec local) { return dvec_length(local) - p->radius; }

CAROM_SHARED int sphere_crossings(const carom_csg_primitive *p, carom_segment s, double fractions[MAX_CROSSINGS]) {
    return quadric_crossings(dvec_dot(s.way, s.way), dvec_dot(s.start, s.way),
                             dvec_dot(s.start, s.start) - p->radius * p->radius, fractions);
}

CAROM_SHARED int sphere_normals(const carom_csg_primitive *p, dvec local, double tolerance, dvec found[3]) {
    found[0] = local;
    return dvec_length(local) > p->radius - tolerance;
}

CAROM_SHARED double cone_distance(const carom_csg_primitive *p, dvec local) {
    const double along = dvec_dot(local, p->axis);
    return larger(fabs(along) - p->half_length,
                  (dvec_length(dvec_cross(local, p->axis)) - p->radius - p->slope * along) / slant_of(p));
}

CAROM_SHARED int cone_crossings(const carom_csg_primitive *p, carom_segment s, double fractions[MAX_CROSSINGS]) {
    const double along = dvec_dot(s.start, p->axis), rise = dvec_dot(s.way, p->axis);
    const double radius = p->radius + p->slope * along, growth = p->slope * rise;
    const dvec start = dvec_cross(s.start, p->axis), way = dvec_cross(s.way, p->axis);
    const int count = quadric_crossings(dvec_dot(way, way) - growth * growth, dvec_dot(start, way) - radius * growth,
                                        dvec_dot(start, start) - radius * radius, fractions);
    return count + slab_crossings(along, rise, p->half_length, fractions + count);
}

CAROM_SHARED int cone_normals(const carom_csg_primitive *p, dvec local, double tolerance, dvec found[3]) {
    const double along = dvec_dot(local, p->axis);
    const dvec outward = dvec_add_scaled(local, p->axis, -along);
    const double across = dvec_length(outward);
    int count = 0;
    if (fabs(along) > p->half_length - tolerance) found[count++] = p->axis;
    if (across > p->radius + p->slope * along - tolerance)
        found[count++] = dvec_add_scaled(outward, p->axis, -p->slope * across);
    return count;
}

CAROM_SHARED double block_distance(const carom_csg_primitive *p, dvec local) {
    const double *half = p->half_size;
    return larger(fabs(local.x) - half[0], larger(fabs(local.y) - half[1], fabs(local.z) - half[2]));
}

CAROM_SHARED int block_crossings(const carom_csg_primitive *p, carom_segment s, double fractions[MAX_CROSSINGS]) {
    int count = 0;
    for (int k = 0; k < 3; k++)
        count += slab_crossings(dvec_along(s.start, k), dvec_along(s.way, k), p->half_size[k], fractions + count);
    return count;
}

CAROM_SHARED int block_normals(const carom_csg_primitive *p, dvec local, double tolerance, dvec found[3]) {
    int count = 0;
    for (int k = 0; k < 3; k++)
        if (fabs(dvec_along(local, k)) > p->half_size[k] - tolerance) found[count++] = dvec_of(k == 0, k == 1, k == 2);
    return count;
}

#define BY_SURFACE(surface, what, ...)                             \
    ((surface) == SURFACE_OF_PLANE    ? plane_##what(__VA_ARGS__)  \
     : (surface) == SURFACE_OF_SPHERE ? sphere_##what(__VA_ARGS__) \
     : (surface) == SURFACE_OF_CONE   ? cone_##what(__VA_ARGS__)   \
                                      : block_##what(__VA_ARGS__))

/* Negative inside, and never too far from 0. A mesh or an image has that of its bounds. */
CAROM_SHARED double surface_distance(const carom_csg_primitive *p, dvec local) {
    return BY_SURFACE(p->surface, distance, p, local);
}

/* Fractions of the way, among which are all where it crosses the surface. Returns their number. */
CAROM_SHARED int surface_crossings(const carom_csg_primitive *p, carom_segment s, double fractions[MAX_CROSSINGS]) {
    return BY_SURFACE(p->surface, crossings, p, s, fractions);
}

/* The normals, of any length or sign, of the faces on which a point of the surface lies. Returns their number. */
CAROM_SHARED int surface_normals(const carom_csg_primitive *p, dvec local, double tolerance, dvec found[3]) {
    return BY_SURFACE(p->surface, normals, p, local, tolerance, found);
}

CAROM_SHARED double csg_distance(const carom_csg_primitive *p, dvec point) {
    return surface_distance(p, csg_localise(p, point));
}

CAROM_SHARED dvec edge_to(const carom_triangle *triangle, int corner) {
    return dvec_sub(dvec_from(triangle->corners[corner]), dvec_from(triangle->corners[0]));
}

/* Twice as long as its area. */
CAROM_SHARED dvec triangle_normal(const carom_triangle *triangle) {
    return dvec_cross(edge_to(triangle, 1), edge_to(triangle, 2));
}

/* Moeller and Trumbore's test. Returns 1 or -1, by the side from which the segment's line passes through the triangle,
 * or 0 if it misses. `margin` widens the triangle by that share of its size. */
CAROM_SHARED int triangle_crossing(const carom_triangle *triangle, carom_segment segment, double margin,
                                   double *fraction) {
    const dvec first = edge_to(triangle, 1), second = edge_to(triangle, 2);
    const dvec offset = dvec_sub(segment.start, dvec_from(triangle->corners[0]));
    const dvec p = dvec_cross(segment.way, second);
    const double determinant = dvec_dot(first, p);
    if (determinant == 0) return 0;
    const double u = dvec_dot(offset, p) / determinant;
    if (u < -margin || u > 1 + margin) return 0;
    const dvec q = dvec_cross(offset, first);
    const double v = dvec_dot(segment.way, q) / determinant;
    if (v < -margin || u + v > 1 + margin) return 0;
    *fraction = dvec_dot(second, q) / determinant;
    return determinant > 0 ? 1 : -1;
}
