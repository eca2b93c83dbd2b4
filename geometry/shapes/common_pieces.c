/* What shapes share that particles meet as convex pieces. */
#include "geometry/sdf/csg_clip.h"
#include "geometry/shapes/type.h"

static dvec turned_with(carom_sdf_primitive whole, dvec v) {
    return pose_turn(&(carom_pose){.axes = {whole.first, whole.second, whole.axis}}, v);
}

carom_sdf_primitive carom_piece_block(carom_sdf_primitive whole, const carom_piece *piece) {
    const dvec low = {piece->x[0], smaller(piece->y[0][0], piece->y[0][1]), piece->z[0]};
    const dvec high = {piece->x[1], larger(piece->y[1][0], piece->y[1][1]), piece->z[1]};
    const dvec half = dvec_scale(dvec_sub(high, low), 0.5);
    carom_sdf_primitive block = whole;
    block.center = dvec_add_scaled(whole.center, turned_with(whole, dvec_add_scaled(low, half, 1)), 1);
    block.size = dvec_of(half.x, half.y, isinf(whole.size.z) ? HUGE_VAL : half.z);
    return block;
}

/* The sides along the axes keep normals of just 1, by which a cut is seen to be flush. */
void carom_piece_bounds(carom_sdf_primitive whole, const carom_piece *piece, double growth,
                        carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]) {
    for (int side = 0; side < 2; side++) {
        const double sense = 2 * side - 1;
        const double slope = (piece->y[side][1] - piece->y[side][0]) / (piece->x[1] - piece->x[0]);
        const dvec corner = {piece->x[side], piece->y[side][side], piece->z[side]};
        const dvec normals[3] = {{sense, 0, 0}, dvec_unit(dvec_of(-sense * slope, sense, 0)), {0, 0, sense}};
        for (int k = 0; k < 3; k++) {
            carom_sdf_primitive *bound = &bounds[2 * k + side];
            *bound = whole;
            bound->kind = SDF_HALF_SPACE;
            bound->axis = turned_with(whole, normals[k]);
            bound->size.x = dvec_dot(normals[k], corner) + growth;
        }
    }
}

carom_status carom_pieces_add_clipped(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    carom_shape_node whole = *placed;
    whole.is_complement = placed->shape->is_hollow;
    whole.pivot = placed_center(placed);
    return carom_shape_node_clip(&whole, list, err);
}
