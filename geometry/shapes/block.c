/* A block along its own axes. In two dimensions it has no end along z. */
#include "geometry/shapes/type.h"

static bool contains(const carom_shape *shape, dvec offset) {
    const double *half = shape->half_size;
    return fabs(offset.x) <= half[0] && fabs(offset.y) <= half[1] && fabs(offset.z) <= half[2];
}

double carom_block_half_extent(const carom_shape *shape, int axis) { return shape->half_size[axis]; }

/* What matters of a solid is its breadth, as a plate is thin by design; of a hollow, its least side. */
double carom_block_width(const carom_shape *shape, bool is_hollow) {
    const double *half = shape->half_size;
    const double lesser = fmin(half[0], half[1]), greater = fmax(half[0], half[1]);
    const double third = half[2] > 0 ? half[2] : HUGE_VAL;
    return 2 * (is_hollow ? fmin(lesser, third) : fmax(lesser, fmin(greater, third)));
}

carom_sdf_primitive carom_block_sdf(const carom_shape_node *placed) {
    const double *half = placed->shape->half_size;
    return (carom_sdf_primitive){.kind = SDF_BLOCK,
                                 .center = placed_center(placed),
                                 .first = placed->pose.axes[0],
                                 .second = placed->pose.axes[1],
                                 .axis = placed->pose.axes[2],
                                 .size =
                                     dvec_of(half[0], half[1], placed->def->box->dimensions == 3 ? half[2] : HUGE_VAL)};
}

static carom_status add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    if (!placed->shape->is_hollow) return sdf_append(list, carom_block_sdf(placed), err);
    for (int k = 0; k < 3 && k < placed->def->box->dimensions; k++)
        TRY(carom_slab_add_outside(carom_block_sdf(placed), k, list, err));
    return CAROM_OK;
}

int carom_block_bounds(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]) {
    for (int k = 0; k < MAX_CONVEX_BOUNDS; k += 2)
        carom_slab_bounds(carom_block_sdf(placed), k / 2, growth, &bounds[k]);
    return 2 * placed->def->box->dimensions;
}

static void sample(const carom_shape_node *placed, carom_sampler *sampler) {
    const carom_box *box = placed->def->box;
    const carom_sdf_primitive p = carom_block_sdf(placed);
    const dvec *axes = placed->pose.axes;
    sampler->is_sheet = fmin(p.size.x, fmin(p.size.y, p.size.z)) <= sampler->thin;
    for (int face = 0; face < 2 * box->dimensions; face++) {
        const int axis = face / 2;
        const int u = axis == 0 ? 1 : 0;
        const int v = axis == 2 ? 1 : 2;
        const double height = (face % 2 ? 1 : -1) * dvec_along(p.size, axis);
        carom_sample_rectangle(sampler, box, dvec_add_scaled(p.center, axes[axis], height), (dvec[]){axes[u], axes[v]},
                               (double[]){dvec_along(p.size, u), dvec_along(p.size, v)});
    }
}

double carom_block_reach(const carom_csg_primitive *p) { return dvec_length(dvec_from(p->half_size)); }

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) {
    const dvec halves[3] = {{p->half_size[0], 0, 0}, {0, p->half_size[1], 0}, {0, 0, p->half_size[2]}};
    for (int k = 0; k < 6; k++)
        carom_tessellate_parallelogram(t, dvec_scale(halves[k % 3], k < 3 ? -1 : 1), halves[(k + 1) % 3],
                                       halves[(k + 2) % 3]);
}

static const carom_csg_type CSG =
    CSG_TYPE(.surface = SURFACE_OF_BLOCK, .reach = carom_block_reach, .tessellate = tessellate);

const carom_shape_type carom_block_type =
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = false, .contains = contains,
               .half_extent = carom_block_half_extent, .width = carom_block_width, .sdf = carom_block_sdf,
               .add_sdf = add_sdf, .convex_bounds = carom_block_bounds, .pieces = NULL, .csg_type = &CSG,
               .csg_parts = NULL, .sample = sample);
