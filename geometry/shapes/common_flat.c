/* What shapes with flat faces share. */
#include "geometry/shapes/type.h"

carom_interval carom_interval_in_box(const carom_box *box, dvec point, dvec along, double half_length) {
    double fractions[3] = {point.x, point.y, point.z};
    carom_box_to_fractions(box, fractions, fractions);
    double middle = 0;
    double half = 0;
    for (int k = 0; k < box->dimensions; k++) {
        double edge[3] = {k == 0, k == 1, k == 2};
        carom_box_from_edges(box, edge, edge);
        const double projected = dvec_dot(dvec_from(edge), along);
        if (!box->periodic[k]) middle += (0.5 - fractions[k]) * projected;
        half += fabs(projected) / 2;
    }
    const double from = fmax(-half_length, middle - half);
    return (carom_interval){.from = from, .length = fmax(0, fmin(half_length, middle + half) - from)};
}

void carom_sample_rectangle(const carom_sampler *s, const carom_box *box, dvec center, const dvec sides[2],
                            const double half_sizes[2]) {
    const bool is_flat = box->dimensions == 2;
    const int n = s->along;
    const int rows = is_flat ? 1 : n;
    const carom_interval u = carom_interval_in_box(box, center, sides[0], half_sizes[0]);
    const carom_interval v = is_flat ? (carom_interval){.from = -0.5, .length = 1}
                                     : carom_interval_in_box(box, center, sides[1], half_sizes[1]);
    for (int row = 0; row < rows; row++)
        for (int k = 0; k < n; k++) {
            const dvec start = dvec_add_scaled(center, sides[1], v.from + v.length * (row + 0.5) / rows);
            s->take(s->context, dvec_add_scaled(start, sides[0], u.from + u.length * (k + 0.5) / n),
                    dvec_cross(sides[0], sides[1]), u.length * v.length / (n * rows));
        }
}

void carom_slab_bounds(carom_sdf_primitive solid, int across, double growth, carom_sdf_primitive bounds[2]) {
    const dvec axes[3] = {solid.first, solid.second, solid.axis};
    for (int side = 0; side < 2; side++) {
        bounds[side] = solid;
        bounds[side].kind = SDF_HALF_SPACE;
        bounds[side].axis = dvec_scale(axes[across], 2 * side - 1);
        bounds[side].size.x = dvec_along(solid.size, across) + growth;
    }
}

carom_status carom_slab_add_outside(carom_sdf_primitive solid, int across, carom_sdf_primitives *list,
                                    carom_error *err) {
    carom_sdf_primitive bounds[2];
    solid.is_container = true;
    carom_slab_bounds(solid, across, 0, bounds);
    TRY(sdf_append(list, sdf_complement(bounds[1]), err));
    return sdf_append(list, sdf_complement(bounds[0]), err);
}

void carom_tessellate_parallelogram(const carom_tessellator *t, dvec middle, dvec half_first, dvec half_second) {
    carom_corner c[4];
    for (int k = 0; k < 4; k++)
        c[k] = (carom_corner){
            .at = dvec_add_scaled(dvec_add_scaled(middle, half_first, k & 1 ? 1 : -1), half_second, k & 2 ? 1 : -1),
            .normal = dvec_unit(dvec_cross(half_first, half_second))};
    t->add(t->context, c[0], c[1], c[2]);
    t->add(t->context, c[2], c[1], c[3]);
}
