/* The part of the box that a source fills. */
#include "model/init/crystal.h"
#include "model/init/placer.h"
#include "model/init/placing.h"
#include "model/init/properties.h"

carom_span carom_span_of_region(const carom_box *box, const carom_shape *region) {
    carom_span span = {.low = {0, 0, 0}, .high = {1, 1, box->dimensions == 3}};
    if (!region) return span;
    double low[3], high[3];
    carom_shape_bounds(region, low, high);
    for (int axis = 0; axis < box->dimensions; axis++) {
        double normal[3], least = 0, most = 0;
        carom_box_normal(box, axis, normal);
        for (int k = 0; k < box->dimensions; k++) {
            if (normal[k] == 0) continue;
            const double per_length = normal[k] / carom_box_width(box, axis);
            const double from = (low[k] - box->origin[k]) * per_length, to = (high[k] - box->origin[k]) * per_length;
            least += fmin(from, to);
            most += fmax(from, to);
        }
        if (!box->periodic[axis]) {
            least = fmin(1, fmax(0, least));
            most = fmax(0, fmin(1, most));
        }
        if (most - least < 1) {
            span.low[axis] = least - floor(least);
            span.high[axis] = most - floor(least);
        }
    }
    return span;
}

void carom_span_point(const carom_box *box, double point[3]) {
    for (int k = 0; k < 3; k++)
        if (box->periodic[k] && point[k] >= 1) point[k] -= floor(point[k]);
    carom_box_from_fractions(box, point, point);
}

void carom_span_draw(const carom_box *box, carom_span span, carom_random *stream, double point[3]) {
    const random_bits bits = random_draw(stream);
    for (int k = 0; k < 3; k++) point[k] = span.low[k] + (span.high[k] - span.low[k]) * random_uniform(bits.word[k]);
    carom_span_point(box, point);
}

static double share_in_region(const carom_box *box, const carom_source *source) {
    enum { SAMPLES = 4096 };
    if (!source->region) return 1;
    carom_random stream = random_stream(0, RANDOM_POSITION, 0, 0);
    int inside = 1;
    for (int k = 1; k < SAMPLES; k++) {
        double point[3];
        carom_span_draw(box, source->span, &stream, point);
        inside += carom_shape_contains(source->region, box, point);
    }
    return (double)inside / SAMPLES;
}

static double room_of(const carom_model *model, const carom_source *source) {
    const carom_box *box = &model->box;
    double volume = carom_box_volume(box) * share_in_region(box, source);
    for (int k = 0; k < box->dimensions; k++) volume *= source->span.high[k] - source->span.low[k];
    return fmax(1, volume / carom_ball_volume(box->dimensions, carom_source_largest_diameter(model, source)));
}

/* The parts of a union may lie far apart, with nothing to place between them. */
static int separate_parts(const carom_shape *region) {
    return region && !region->is_rotated && !region->is_hollow && !region->repeats ? region->part_count : 0;
}

static double sites_near_parts(const carom_box *box, const carom_source *source) {
    double sites = 0;
    for (int part = 0; part < separate_parts(source->region); part++) {
        const carom_span span = carom_span_of_region(box, &source->region->parts[part]);
        double cells = 1;
        for (int k = 0; k < box->dimensions; k++) cells *= (span.high[k] - span.low[k]) / source->cell[k] + 1;
        sites += cells * carom_crystals[source->given.lattice].sites;
    }
    return sites > 0 ? sites : HUGE_VAL;
}

bool carom_span_may_hold_sites(const carom_box *box, const carom_source *source, const int64_t cell[3],
                               int first_axis) {
    const int parts = separate_parts(source->region);
    for (int part = 0; part < parts; part++) {
        const carom_span span = carom_span_of_region(box, &source->region->parts[part]);
        bool meets = true;
        for (int k = first_axis; k < (box->dimensions == 2 ? 2 : 3); k++) {
            const double past_low = source->span.low[k] + (double)(cell[k] + 1) * source->cell[k] - span.low[k];
            meets &= past_low - floor(past_low) <= span.high[k] - span.low[k] + source->cell[k];
        }
        if (meets) return true;
    }
    return parts == 0;
}

carom_status carom_source_lay_out(carom_model *model, carom_source *source, carom_error *err) {
    const double *copies = source->given.replicate;
    source->span = carom_span_of_region(&model->box, source->region);
    source->expected = (double)source->given.random + (double)source->given.chains * chain_beads(&source->given);
    for (int k = 0; k < model->box.dimensions && source_has(source, "rate"); k++)
        if (source->span.high[k] <= source->span.low[k])
            return key_fail(
                err, carom_node_get(source->node, "region"),
                "the region lies outside the box along %c; move it in, and see that all lengths are in one unit",
                "xyz"[k]);
    if (source_has(source, "rate")) source->room = room_of(model, source);
    if (source->snapshot) source->expected = (double)source->snapshot->frame.count * copies[0] * copies[1] * copies[2];
    for (int k = 0; k < 3 && source->snapshot && source->snapshot->file.has_box; k++) {
        const double length = source->snapshot->frame.box.size[k] * copies[k];
        if (model->box.periodic[k] && length > model->box.size[k] * (1 + 1e-6))
            carom_model_warn(model, source->node->place,
                             "the file fills %g along %c, and is folded into a box of %g, where particles may overlap",
                             length, "xyz"[k], model->box.size[k]);
    }
    if (source->kind != SOURCE_LATTICE) return CAROM_OK;
    TRY(carom_crystal_lay_out(model, source, err));
    const double sites =
        source->cells[0] * source->cells[1] * source->cells[2] * carom_crystals[source->given.lattice].sites;
    source->expected = fmin(sites * share_in_region(&model->box, source), sites_near_parts(&model->box, source));
    return CAROM_OK;
}
