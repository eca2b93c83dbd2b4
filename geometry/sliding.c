#include "geometry/sliding.h"

#include "geometry/shapes/type.h"

#include <stdlib.h>

typedef struct {
    const carom_box *box;
    const carom_shape *shape;
    carom_sliding motion;
    const carom_wall *walls;
    DYNARRAY(int) others; /* the walls that may bury a part of it */
    int samples_along;
    carom_sampler sampler; /* of the primitive in hand, as are the next two */
    dvec pivot;
    bool is_shell;
    double tested_share; /* of the samples; 0 while they are only counted */
    double samples, crossings;
    double sliding_area, crossing_area; /* of what is exposed */
    dvec crossed_at;
} sampling;

static double depth_of_test(const carom_box *box) {
    return 1e-5 * fmin(fmin(box->size[0], box->size[1]), box->dimensions == 3 ? box->size[2] : HUGE_VAL);
}

static bool is_exposed(const sampling *s, dvec point, dvec normal) {
    double sides[2][3];
    bool is_solid[2];
    for (int side = 0; side < 2; side++) {
        dvec_store(dvec_add_scaled(point, normal, (2 * side - 1) * depth_of_test(s->box)), sides[side]);
        is_solid[side] = carom_shape_contains(s->shape, s->box, sides[side]);
    }
    for (int side = 0; side < 2; side++) {
        bool is_free = !is_solid[side] && (is_solid[1 - side] || s->is_shell || s->sampler.is_sheet) &&
                       carom_box_clearance(s->box, sides[side]) > 0;
        for (size_t k = 0; k < s->others.count && is_free; k++)
            is_free = !carom_shape_contains(&s->walls[s->others.items[k]].shape, s->box, sides[side]);
        if (is_free) return true;
    }
    return false;
}

/* How fast a facet of a round surface may cross it. Its normal strays by up to half the angle that it spans about the
 * axis, which is less than a rib's does. A drum needs 16 facets. */
static double faceting_at(const sampling *s, dvec turning) {
    const dvec *edges = s->sampler.facet;
    const double speed = dvec_length(turning), first = dvec_dot(edges[0], turning),
                 second = dvec_dot(edges[1], turning);
    if (speed == 0 || dvec_length(edges[0]) == 0) return 0;
    const double width = fmax(fabs(first - second), fmax(fabs(first), fabs(second))) / speed;
    return s->motion.is_strict ? fmin(0.2 * speed, width * dvec_length(s->motion.spin)) : 0.2 * speed;
}

static void take_sample(void *context, dvec point, dvec normal, double area) {
    sampling *s = context;
    const double rounding = 0.01; /* allows for directions that were typed with few digits */
    const dvec arm = dvec_sub(point, s->pivot);
    const dvec turning = dvec_cross(s->motion.spin, arm);
    const double scale = dvec_length(s->motion.velocity) + dvec_length(s->motion.spin) * dvec_length(arm);
    const bool crosses = fabs(dvec_dot(dvec_add_scaled(s->motion.velocity, turning, 1), normal)) >
                         rounding * scale + faceting_at(s, turning);
    if (!(area > 0) || (!crosses && !s->motion.may_have_ends)) return;
    s->samples++;
    s->crossings += crosses;
    const double golden_ratio = 0.6180339887498949;
    if (fmod(s->samples * golden_ratio, 1) >= s->tested_share || !is_exposed(s, point, normal)) return;
    if (crosses && s->crossing_area == 0) s->crossed_at = point;
    *(crosses ? &s->crossing_area : &s->sliding_area) += area;
}

/* Copies move alike, so a few stand for all. A primitive comes after its cuts. */
static void sample_node(sampling *s, carom_shape_node node) {
    enum { MAX_COPIES = 8 };
    const int64_t all = node.children;
    const int64_t tried = node.kind == PLACED_COPIES && all > MAX_COPIES ? MAX_COPIES : all;
    const int first = node.kind == PLACED_DIFFERENCE && node.shape->type;
    for (int64_t k = 0; k < tried; k++)
        sample_node(s, carom_shape_node_child(&node, (first + (k == 0 ? 0 : k * (all - 1) / (tried - 1))) % all));
    if (node.kind != PLACED_PRIMITIVE) return;
    s->pivot = node.is_clipped && !s->motion.is_wetted ? node.pivot : placed_center(&node);
    s->is_shell = node.shape->is_shell;
    s->sampler =
        (carom_sampler){.take = take_sample, .context = s, .along = s->samples_along, .thin = depth_of_test(s->box)};
    node.shape->type->sample(&node, &s->sampler);
}

/* Lists the other walls whose bounds meet this one's, and counts the primitives of them all. */
static bool find_others(sampling *s, carom_wall_set walls, int wall, double *primitives) {
    double low[3], high[3];
    carom_shape_bounds(s->shape, low, high);
    *primitives = carom_shape_count_primitives(s->shape);
    for (int k = 0; k < walls.count; k++) {
        const carom_shape *other = &walls.each[k].shape;
        double other_low[3], other_high[3];
        carom_shape_bounds(other, other_low, other_high);
        bool meets = k != wall && !walls.each[k].is_face;
        for (int axis = 0; axis < s->box->dimensions; axis++)
            meets &= s->box->periodic[axis] ||
                     fmax(low[axis], other_low[axis]) <= fmin(high[axis], other_high[axis]) + depth_of_test(s->box);
        if (!meets) continue;
        if (!APPEND(s->others, k)) return false;
        *primitives += carom_shape_count_primitives(other);
    }
    return true;
}

/* A test of exposure visits every primitive nearby, so the more there are, the fewer samples are tested. */
carom_status carom_wall_find_crossing(carom_wall_set walls, int wall, const carom_box *box, carom_sliding motion,
                                      carom_crossing *crossing, carom_error *err) {
    enum { SAMPLES = 40000, VISITS = 4000000, MIN_TESTS = 32 };
    const carom_flatten_def def = {.box = box};
    const carom_shape_node root = carom_flatten(&def, &walls.each[wall].shape, dvec_of(0, 0, 0));
    sampling s = {.box = box, .shape = &walls.each[wall].shape, .motion = motion, .walls = walls.each};
    s.samples_along = (int)fmax(3, fmin(48, sqrt(SAMPLES / (walls.count * carom_shape_count_primitives(s.shape)))));
    *crossing = (carom_crossing){0};
    sample_node(&s, root);
    if (s.crossings == 0) return CAROM_OK;
    double primitives;
    const bool has_memory = find_others(&s, walls, wall, &primitives);
    s.tested_share = fmax(MIN_TESTS, VISITS / (walls.count * primitives)) / s.samples;
    if (has_memory) sample_node(&s, root);
    free(s.others.items);
    crossing->is_crossed = s.crossing_area > (motion.may_have_ends ? 1.01 * s.sliding_area : 0);
    dvec_store(s.crossed_at, crossing->at);
    return has_memory ? CAROM_OK : carom_out_of_memory(err);
}
