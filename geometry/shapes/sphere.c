/* A sphere, and a capsule, which is a sphere swept along a segment. */
#include "geometry/shapes/type.h"

static bool contains(const carom_shape *shape, dvec offset) {
    const double along = dvec_dot(offset, dvec_from(shape->axis));
    const double beyond = fmax(0, fabs(along) - shape->half_length);
    return dvec_dot(offset, offset) - along * along + beyond * beyond <= shape->radii[0] * shape->radii[0];
}

static double half_extent(const carom_shape *shape, int axis) {
    return fabs(shape->axis[axis]) * shape->half_length + shape->radii[0];
}

static carom_sdf_primitive sdf(const carom_shape_node *placed) { return carom_round_sdf(placed, SDF_ROD); }

static int sphere_parts(const carom_shape_node *placed, carom_csg_primitive base, double swell,
                        carom_csg_primitive *parts) {
    parts[0] = base;
    parts[0].radius = placed->shape->radii[0] + swell;
    return 1;
}

static int capsule_parts(const carom_shape_node *placed, carom_csg_primitive base, double swell,
                         carom_csg_primitive *parts) {
    const carom_shape *shape = placed->shape;
    int count = shape->half_length > 0 ? carom_cylinder_type.csg_parts(placed, base, swell, parts) : 0;
    for (int side = -1; side <= 1; side += 2) {
        const dvec end = dvec_add_scaled(dvec_from(shape->center), base.axis, side * shape->half_length);
        base.frame.origin = pose_place_stepwise(&placed->pose, end);
        count += sphere_parts(placed, base, swell, parts + count);
    }
    return count;
}

static double reach(const carom_csg_primitive *p) { return p->radius; }

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) {
    const int sides = carom_tessellator_sides(t, p->radius);
    carom_ring low = {.height = -p->radius, .along = -1};
    t->is_curved = true;
    for (int k = 2; k <= sides; k += 2) {
        const double outward = k < sides ? sin(CAROM_PI * k / sides) : 0, along = -cos(CAROM_PI * k / sides);
        const carom_ring high = {
            .radius = p->radius * outward, .height = p->radius * along, .outward = outward, .along = along};
        carom_tessellate_band(t, dvec_of(0, 0, 1), sides, low, high);
        low = high;
    }
}

static const carom_csg_type CSG = CSG_TYPE(.surface = SURFACE_OF_SPHERE, .reach = reach, .tessellate = tessellate);

#define SWEPT_SPHERE(parts)                                                                                    \
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = true, .contains = contains, .half_extent = half_extent, \
               .width = carom_round_width, .sdf = sdf, .add_sdf = carom_round_add_sdf,                         \
               .convex_bounds = carom_round_bounds, .pieces = NULL, .csg_type = &CSG, .csg_parts = (parts),    \
               .sample = carom_round_sample)

const carom_shape_type carom_sphere_type = SWEPT_SPHERE(sphere_parts);
const carom_shape_type carom_capsule_type = SWEPT_SPHERE(capsule_parts);
