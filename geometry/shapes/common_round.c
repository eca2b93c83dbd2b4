/* What solids of revolution share. */
#include "geometry/shapes/type.h"

double carom_round_width(const carom_shape *shape, bool is_hollow) {
    (void)is_hollow;
    return 2 * fmax(shape->radii[0], shape->radii[1]);
}

carom_sdf_primitive carom_round_sdf(const carom_shape_node *placed, carom_sdf_kind kind) {
    const carom_shape *shape = placed->shape;
    dvec axis = pose_turn(&placed->pose, dvec_from(shape->axis));
    if (dvec_dot(axis, axis) == 0) axis = dvec_of(1, 0, 0);
    const dvec first = dvec_across(axis);
    return (carom_sdf_primitive){.kind = kind,
                                 .center = placed_center(placed),
                                 .first = first,
                                 .second = dvec_cross(axis, first),
                                 .axis = axis,
                                 .size = dvec_of(shape->radii[0], shape->radii[1], shape->half_length)};
}

carom_status carom_round_add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    const carom_shape *shape = placed->shape;
    carom_sdf_primitive p = shape->type->sdf(placed);
    const bool is_rod = p.kind == SDF_ROD;
    p.is_container = shape->is_hollow;
    if (shape->is_hollow) p.kind = is_rod ? SDF_AROUND_ROD : SDF_AROUND_SIDE;
    if (shape->is_shell) p.kind = is_rod ? SDF_ROD_SHELL : SDF_SIDE_SHELL;
    TRY(sdf_append(list, p, err));
    return shape->is_hollow && !is_rod ? carom_slab_add_outside(p, 2, list, err) : CAROM_OK;
}

int carom_round_bounds(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]) {
    carom_sdf_primitive side = placed->shape->type->sdf(placed);
    const int ends = side.kind == SDF_ROD ? 0 : 2;
    if (ends > 0) {
        carom_slab_bounds(side, 2, growth, bounds);
        side.kind = SDF_WITHIN_SIDE;
    }
    side.size.x += growth;
    side.size.y += growth;
    bounds[ends] = side;
    return ends + 1;
}

/* The ring stands for a `length` of the meridian. */
static void sample_ring(const carom_sampler *s, const carom_sdf_primitive *p, bool is_flat, carom_ring r,
                        double length) {
    const int n = is_flat ? 2 : 2 * s->along + 1;
    const dvec center = dvec_add_scaled(p->center, p->axis, r.height);
    for (int k = 0; k < n; k++) {
        const double angle = 2 * CAROM_PI * k / n;
        const dvec out = dvec_add_scaled(dvec_scale(p->first, cos(angle)), p->second, sin(angle));
        s->take(s->context, dvec_add_scaled(center, out, r.radius),
                dvec_add_scaled(dvec_scale(out, r.outward), p->axis, r.along),
                is_flat ? length : length * 2 * CAROM_PI * r.radius / n);
    }
}

/* `sense` is 1 or -1, along the axis; `share` runs from the axis to the rim. */
static void sample_end(const carom_sampler *s, const carom_sdf_primitive *p, bool is_flat, double sense, double share) {
    const double radius = sense < 0 ? p->size.x : p->size.y;
    const double height = sense * p->size.z;
    const double angle = share * CAROM_PI / 2;
    const carom_ring disk = {.radius = share * radius, .height = height, .along = sense};
    const carom_ring dome = {.radius = radius * sin(angle),
                             .height = height + sense * radius * cos(angle),
                             .outward = sin(angle),
                             .along = sense * cos(angle)};
    const bool is_rod = p->kind == SDF_ROD;
    sample_ring(s, p, is_flat, is_rod ? dome : disk, (is_rod ? radius * CAROM_PI / 2 : radius) / s->along);
}

void carom_round_sample(const carom_shape_node *placed, carom_sampler *s) {
    const carom_sdf_primitive p = placed->shape->type->sdf(placed);
    const bool is_flat = placed->def->box->dimensions == 2;
    const double slope = p.size.x == p.size.y ? 0 : (p.size.y - p.size.x) / (2 * p.size.z);
    const double slant = hypot(1, slope);
    const carom_interval side = carom_interval_in_box(placed->def->box, p.center, p.axis, p.size.z);
    const bool has_ends = isfinite(p.size.z) && (p.kind == SDF_ROD || !placed->shape->is_shell);
    for (int k = 0; k < s->along; k++) {
        const double share = (k + 0.5) / s->along;
        const double height = side.from + side.length * share;
        const carom_ring ring = {.radius = (p.size.x + p.size.y) / 2 + slope * height,
                                 .height = height,
                                 .outward = 1 / slant,
                                 .along = -slope / slant};
        sample_ring(s, &p, is_flat, ring, side.length * slant / s->along);
        for (int sense = -1; sense <= 1 && has_ends; sense += 2) sample_end(s, &p, is_flat, sense, share);
    }
}

int carom_tessellator_sides(const carom_tessellator *t, double radius) {
    return 2 * (int)fmin(128, fmax(4, ceil(CAROM_PI / 2 * sqrt(radius / (2 * t->sag)))));
}

void carom_tessellate_band(const carom_tessellator *t, dvec axis, int sides, carom_ring low, carom_ring high) {
    const dvec first = dvec_across(axis), second = dvec_cross(axis, first);
    for (int side = 0; side < sides; side++) {
        carom_corner c[4];
        for (int k = 0; k < 4; k++) {
            const carom_ring r = k & 2 ? high : low;
            const double angle = 2 * CAROM_PI * ((side + k % 2) % sides) / sides;
            const dvec outward = dvec_add_scaled(dvec_scale(first, cos(angle)), second, sin(angle));
            c[k] = (carom_corner){.at = dvec_add_scaled(dvec_scale(outward, r.radius), axis, r.height),
                                  .normal = dvec_add_scaled(dvec_scale(outward, r.outward), axis, r.along)};
        }
        if (low.radius > 0) t->add(t->context, c[0], c[1], c[2]);
        if (high.radius > 0) t->add(t->context, c[2], c[1], c[3]);
    }
}
