/* All that lies behind a plane, whose normal is the shape's axis. */
#include "geometry/shapes/type.h"

static bool contains(const carom_shape *shape, dvec offset) { return dvec_dot(offset, dvec_from(shape->axis)) <= 0; }

static double half_extent(const carom_shape *shape, int axis) {
    (void)shape;
    (void)axis;
    return HUGE_VAL;
}

static double width(const carom_shape *shape, bool is_hollow) {
    (void)shape;
    (void)is_hollow;
    return HUGE_VAL;
}

static carom_sdf_primitive sdf(const carom_shape_node *placed) {
    return (carom_sdf_primitive){.kind = SDF_HALF_SPACE,
                                 .center = placed_center(placed),
                                 .axis = pose_turn(&placed->pose, dvec_from(placed->shape->axis))};
}

static carom_status add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    carom_sdf_primitive p = sdf(placed);
    if (placed->shape->is_hollow) p.axis = dvec_scale(p.axis, -1);
    return sdf_append(list, p, err);
}

static int convex_bounds(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]) {
    bounds[0] = sdf(placed);
    bounds[0].size.x = growth;
    return 1;
}

static void sample(const carom_shape_node *placed, carom_sampler *sampler) {
    const carom_sdf_primitive p = sdf(placed);
    const dvec first = dvec_across(p.axis);
    carom_sample_rectangle(sampler, placed->def->box, p.center, (dvec[]){first, dvec_cross(p.axis, first)},
                           (double[]){HUGE_VAL, HUGE_VAL});
}

static double reach(const carom_csg_primitive *p) {
    (void)p;
    return HUGE_VAL;
}

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) {
    const dvec first = dvec_scale(dvec_across(p->axis), t->radius);
    carom_tessellate_parallelogram(t, dvec_add_scaled(t->center, p->axis, -plane_distance(p, t->center)), first,
                                   dvec_cross(p->axis, first));
}

static const carom_csg_type CSG = CSG_TYPE(.surface = SURFACE_OF_PLANE, .reach = reach, .tessellate = tessellate);

const carom_shape_type carom_plane_type =
    SHAPE_TYPE(.is_half_space = true, .may_be_shell = false, .contains = contains, .half_extent = half_extent,
               .width = width, .sdf = sdf, .add_sdf = add_sdf, .convex_bounds = convex_bounds, .pieces = NULL,
               .csg_type = &CSG, .csg_parts = NULL, .sample = sample);

carom_shape carom_shape_of_face(const carom_box *box, int face) {
    carom_shape shape = {.type = &carom_plane_type};
    double fractions[3] = {0.5, 0.5, box->dimensions == 3 ? 0.5 : 0};
    fractions[face / 2] = face % 2;
    carom_box_from_fractions(box, fractions, shape.center);
    carom_box_normal(box, face / 2, shape.axis);
    for (int k = 0; k < 3 && face % 2; k++) shape.axis[k] = 0 - shape.axis[k];
    return shape;
}
