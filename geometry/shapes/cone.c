/* A cone with flat ends, and a cylinder, which is a cone with equal radii and may be endless. */
#include "geometry/shapes/type.h"

static bool contains(const carom_shape *shape, dvec offset) {
    const double along = dvec_dot(offset, dvec_from(shape->axis));
    const double radius = shape->radii[0] + (shape->radii[1] - shape->radii[0]) * (along / shape->half_length + 1) / 2;
    return fabs(along) <= shape->half_length && dvec_dot(offset, offset) - along * along <= radius * radius;
}

static double half_extent(const carom_shape *shape, int axis) {
    const double along = fabs(shape->axis[axis]);
    return (along > 0 ? along * shape->half_length : 0) +
           fmax(shape->radii[0], shape->radii[1]) * sqrt(fmax(0, 1 - along * along));
}

static carom_sdf_primitive sdf(const carom_shape_node *placed) {
    return carom_round_sdf(placed, isinf(placed->shape->half_length) ? SDF_ROD : SDF_FRUSTUM);
}

static double reach(const carom_csg_primitive *p) {
    return hypot(p->radius + (p->slope != 0 ? fabs(p->slope) * p->half_length : 0), p->half_length);
}

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) {
    const double half = p->half_length;
    carom_ring ends[2];
    for (int k = 0; k < 2; k++) {
        const double height = fmax(-half, fmin(half, dvec_dot(t->center, p->axis) + (2 * k - 1) * t->radius));
        ends[k] = (carom_ring){.radius = fmax(0, p->radius + p->slope * height),
                               .height = height,
                               .outward = 1 / slant_of(p),
                               .along = -p->slope / slant_of(p)};
    }
    const int sides = carom_tessellator_sides(t, fmax(ends[0].radius, ends[1].radius));
    for (int k = 0; k < 2; k++)
        if (fabs(ends[k].height) == half)
            carom_tessellate_band(t, p->axis, sides, (carom_ring){.height = ends[k].height, .along = 1},
                                  (carom_ring){.radius = ends[k].radius, .height = ends[k].height, .along = 1});
    t->is_curved = true;
    carom_tessellate_band(t, p->axis, sides, ends[0], ends[1]);
}

static const carom_csg_type CSG = CSG_TYPE(.surface = SURFACE_OF_CONE, .reach = reach, .tessellate = tessellate);

/* The inside of a shell is a little longer, or it would leave the ends shut. */
static int csg_parts(const carom_shape_node *placed, carom_csg_primitive base, double swell,
                     carom_csg_primitive *parts) {
    const carom_shape *shape = placed->shape;
    base.type = &CSG;
    base.slope = (shape->radii[1] - shape->radii[0]) / (2 * shape->half_length);
    base.radius = (shape->radii[0] + shape->radii[1]) / 2 + swell * slant_of(&base);
    base.half_length = shape->half_length - fmin(0, swell);
    parts[0] = base;
    return 1;
}

#define CONE                                                                                                   \
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = true, .contains = contains, .half_extent = half_extent, \
               .width = carom_round_width, .sdf = sdf, .add_sdf = carom_round_add_sdf,                         \
               .convex_bounds = carom_round_bounds, .pieces = NULL, .csg_type = &CSG, .csg_parts = csg_parts,  \
               .sample = carom_round_sample)

const carom_shape_type carom_cone_type = CONE;
const carom_shape_type carom_cylinder_type = CONE;
