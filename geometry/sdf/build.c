/* The primitives that particles meet, from the trees of the walls. */
#include "geometry/sdf/csg_clip.h"
#include "geometry/shapes/type.h"

carom_extent carom_sdf_extent(const carom_sdf_primitive *p, double margin) {
    carom_extent e;
    for (int k = 0; k < 3; k++) {
        e.low[k] = dvec_along(p->center, k) - sdf_reach(p, k, -1) - margin;
        e.high[k] = dvec_along(p->center, k) + sdf_reach(p, k, 1) + margin;
    }
    return e;
}

/* A complement that is not clipped holds one primitive, which makes itself hollow. */
static carom_status add_node(carom_shape_node node, carom_sdf_primitives *primitives, carom_error *err) {
    if (node.is_clipped) return carom_shape_node_clip(&node, primitives, err);
    if (node.kind == PLACED_PRIMITIVE) return node.shape->type->add_sdf(&node, primitives, err);
    for (int64_t k = 0; k < node.children; k++) TRY(add_node(carom_shape_node_child(&node, k), primitives, err));
    return CAROM_OK;
}

carom_status carom_wall_primitives(carom_wall_set set, const carom_box *box, carom_sdf_primitives *primitives,
                                   carom_error *err) {
    for (int k = 0; k < set.count; k++) {
        const carom_wall *wall = &set.each[k];
        if (wall->surface.is_driven != set.is_driven || wall->is_left_out) continue;
        const carom_flatten_def def = {.box = box, .turns = set.is_driven || dvec_length(wall->surface.spin) > 0};
        const carom_shape shape = wall->is_face ? carom_shape_of_face(box, wall->face) : wall->shape;
        const size_t first = primitives->count;
        TRY(add_node(carom_flatten(&def, &shape, dvec_sub(wall->shift, dvec_from(box->origin))), primitives, err));
        for (size_t n = first; n < primitives->count; n++) primitives->items[n].wall = k;
    }
    return CAROM_OK;
}

int carom_walls_enclosing_mesh(carom_wall_set set, const carom_box *box, const double point[3]) {
    for (int k = 0; k < set.count; k++) {
        /* A point between two blocks of voxels is inside neither. */
        if (carom_shape_count_triangles(&set.each[k].shape) == 0 && !carom_shape_has_image(&set.each[k].shape))
            continue;
        double unmoved[3];
        dvec_store(dvec_sub(dvec_from(point), set.each[k].shift), unmoved);
        if (carom_shape_contains(&set.each[k].shape, box, unmoved)) return k;
    }
    return -1;
}

bool carom_wall_slides_in_place(const carom_wall *wall, const double velocity[3], const double spin[3]) {
    if (!carom_shape_is_half_space(&wall->shape) || wall->shape.is_rotated) return true;
    const dvec normal = dvec_from(wall->shape.axis), v = dvec_from(velocity), w = dvec_from(spin);
    return fabs(dvec_dot(v, normal)) <= 1e-9 * dvec_length(v) &&
           dvec_length(dvec_cross(w, normal)) <= 1e-9 * dvec_length(w);
}
