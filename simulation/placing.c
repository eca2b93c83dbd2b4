#include "simulation/placing.h"

#include "neighbour/occupancy.h"
#include "simulation/lattice.h"
#include "simulation/linking.h"
#include "simulation/traits.h"

#include <stdlib.h>
#include <string.h>

static carom_span span_of_region(const carom_box *box, const carom_shape *region) {
    carom_span span = {{0, 0, 0}, {1, 1, box->dimensions == 3}};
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
            least += fmin(from, to), most += fmax(from, to);
        }
        if (!box->periodic[axis]) least = fmin(1, fmax(0, least)), most = fmax(0, fmin(1, most));
        if (most - least < 1) span.low[axis] = least - floor(least), span.high[axis] = most - floor(least);
    }
    return span;
}

/* Turns fractions of the box into a point within it. */
static void point_at(const carom_box *box, double point[3]) {
    for (int k = 0; k < 3; k++)
        if (box->periodic[k] && point[k] >= 1) point[k] -= floor(point[k]);
    carom_box_from_fractions(box, point, point);
}

static void random_point(const carom_box *box, carom_span span, carom_random *stream, double point[3]) {
    const random_bits bits = random_draw(stream);
    for (int k = 0; k < 3; k++) point[k] = span.low[k] + (span.high[k] - span.low[k]) * random_uniform(bits.word[k]);
    point_at(box, point);
}

static bool is_in_region(const carom_box *box, const carom_source *source, const double point[3]) {
    return !source->region || carom_shape_contains(source->region, box, point);
}

static double share_in_region(const carom_box *box, const carom_source *source) {
    enum { SAMPLES = 4096 };
    if (!source->region) return 1;
    carom_random stream = random_stream(0, RANDOM_POSITION, 0, 0);
    int inside = 1;
    for (int k = 1; k < SAMPLES; k++) {
        double point[3];
        random_point(box, source->span, &stream, point);
        inside += is_in_region(box, source, point);
    }
    return (double)inside / SAMPLES;
}

/* The parts of a union may lie far apart, with nothing to place between them. */
static int separate_parts(const carom_shape *region) {
    return region && !region->is_rotated && !region->is_hollow && !region->repeats ? region->part_count : 0;
}

static double sites_near_parts(const carom_box *box, const carom_source *source) {
    double sites = 0;
    for (int part = 0; part < separate_parts(source->region); part++) {
        const carom_span span = span_of_region(box, &source->region->parts[part]);
        double cells = 1;
        for (int k = 0; k < box->dimensions; k++) cells *= (span.high[k] - span.low[k]) / source->cell[k] + 1;
        sites += cells * carom_lattices[source->given.lattice].sites;
    }
    return sites > 0 ? sites : HUGE_VAL;
}

/* Whether a slice of cells across an axis, and what lies across the later axes, may reach the region. */
static bool may_hold_sites(const carom_box *box, const carom_source *source, const int64_t cell[3], int first_axis) {
    const int parts = separate_parts(source->region);
    for (int part = 0; part < parts; part++) {
        const carom_span span = span_of_region(box, &source->region->parts[part]);
        bool meets = true;
        for (int k = first_axis; k < (box->dimensions == 2 ? 2 : 3); k++) {
            const double past_low = source->span.low[k] + (double)(cell[k] + 1) * source->cell[k] - span.low[k];
            meets &= past_low - floor(past_low) <= span.high[k] - span.low[k] + source->cell[k];
        }
        if (meets) return true;
    }
    return parts == 0;
}

carom_status carom_source_lay_out(carom_plan *plan, carom_source *source, carom_error *err) {
    const double *copies = source->given.replicate;
    source->span = span_of_region(&plan->box, source->region);
    source->expected = (double)source->given.random;
    if (source->snapshot) source->expected = (double)source->snapshot->frame.count * copies[0] * copies[1] * copies[2];
    for (int k = 0; k < 3 && source->snapshot && source->snapshot->file.has_box; k++) {
        const double length = source->snapshot->frame.box.size[k] * copies[k];
        if (plan->box.periodic[k] && length > plan->box.size[k] * (1 + 1e-6))
            carom_plan_warn(plan, source->node->place,
                            "the file fills %g along %c, and is folded into a box of %g, where particles may overlap",
                            length, "xyz"[k], plan->box.size[k]);
    }
    if (source->kind != SOURCE_LATTICE) return CAROM_OK;
    TRY(carom_lattice_lay_out(plan, source, err));
    const double sites =
        source->cells[0] * source->cells[1] * source->cells[2] * carom_lattices[source->given.lattice].sites;
    source->expected = fmin(sites * share_in_region(&plan->box, source), sites_near_parts(&plan->box, source));
    return CAROM_OK;
}

/* What a source needs while it places its particles. */
typedef struct {
    carom_plan *plan;
    const carom_source *source;
    int index;
    carom_frame *frame;
    size_t first;
    carom_arena scratch;
    carom_wall_table walls;
    carom_occupancy *earlier; /* one for each source, as their sizes may differ widely */
} placer;

static carom_status index_earlier_sources(placer *p, const size_t *starts, carom_error *err) {
    const double own = carom_traits_largest_diameter(p->plan, p->source);
    TRY_TAKE(&p->scratch, p->earlier, p->index, err);
    for (int k = 0; k < p->index; k++) {
        const double largest = carom_frame_largest_diameter(p->frame, starts[k], starts[k + 1]);
        TRY(carom_occupancy_create(&p->scratch, &p->frame->box, starts[k], starts[k + 1] - starts[k],
                                   (own + largest) / 2, &p->earlier[k], err));
        for (size_t i = starts[k]; i < starts[k + 1]; i++) carom_occupancy_add(&p->earlier[k], p->frame, i);
    }
    return CAROM_OK;
}

static bool clears_faces(const placer *p, const double point[3], double diameter) {
    return carom_box_clearance(&p->frame->box, point) >= diameter / 2 * (1 - 1e-9);
}

static bool clears_walls(const placer *p, const double point[3], double diameter) {
    return carom_walls_clearance(&p->walls.walls, &p->frame->box, point, NULL) >=
           fmax(diameter / 2 * (1 - 1e-9), p->walls.walls.least_radius);
}

static bool clears_earlier(const placer *p, const double point[3], double diameter) {
    for (int k = 0; k < p->index; k++)
        if (carom_occupancy_overlaps(&p->earlier[k], p->frame, point, diameter)) return false;
    return true;
}

static carom_status place_cell(placer *p, const int64_t cell[3], double diameter, size_t *lost_to_faces,
                               carom_error *err) {
    const carom_source *source = p->source;
    const carom_lattice *lattice = &carom_lattices[source->given.lattice];
    for (int site = 0; site < lattice->sites; site++) {
        double point[3];
        bool is_reached = true;
        for (int k = 0; k < 3; k++) {
            const double along = (double)cell[k] + lattice->basis[site][k];
            is_reached &= along <= source->reach[k];
            point[k] = source->span.low[k] + along * source->cell[k];
        }
        if (!is_reached) continue;
        point_at(&p->frame->box, point);
        if (!is_in_region(&p->frame->box, source, point) || !clears_walls(p, point, diameter) ||
            !clears_earlier(p, point, diameter))
            continue;
        if (!clears_faces(p, point, diameter)) {
            ++*lost_to_faces;
            continue;
        }
        TRY(carom_frame_resize(p->frame, p->frame->count + 1, err));
        memcpy(p->frame->position + 3 * (p->frame->count - 1), point, sizeof point);
    }
    return CAROM_OK;
}

static carom_status place_lattice(placer *p, carom_error *err) {
    const double diameter = carom_traits_largest_diameter(p->plan, p->source), *cells = p->source->cells;
    size_t lost_to_faces = 0;
    int64_t cell[3];
    for (cell[2] = 0; (double)cell[2] < cells[2] && p->source->expected > 0; cell[2]++) {
        if (!may_hold_sites(&p->frame->box, p->source, cell, 2)) continue;
        for (cell[1] = 0; (double)cell[1] < cells[1]; cell[1]++) {
            if (!may_hold_sites(&p->frame->box, p->source, cell, 1)) continue;
            for (cell[0] = 0; (double)cell[0] < cells[0]; cell[0]++)
                TRY(place_cell(p, cell, diameter, &lost_to_faces, err));
        }
    }
    if (lost_to_faces > 0 && source_has(p->source, "cells"))
        carom_plan_warn(p->plan, p->source->node->place,
                        "%zu sites stay empty, as their particles would overlap a reflecting face", lost_to_faces);
    carom_traits_assign(p->plan, p->index, p->frame, p->first);
    return CAROM_OK;
}

static int by_falling_diameter(const void *a, const void *b, void *diameters) {
    const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    const double *of = diameters;
    if (of[i] != of[j]) return of[i] > of[j] ? -1 : 1;
    return i < j ? -1 : 1;
}

static bool find_room(const placer *p, const carom_occupancy *own, size_t i, int64_t tries) {
    enum { MOST_DRAWS = 1 << 23 };
    const carom_box *box = &p->frame->box;
    const double diameter = p->frame->diameter[i];
    double *point = p->frame->position + 3 * i;
    carom_random stream = random_stream(p->plan->seed, RANDOM_POSITION, p->index, (uint32_t)(i - p->first));
    for (int draw = 0; draw < MOST_DRAWS && tries > 0; draw++) {
        random_point(box, p->source->span, &stream, point);
        if (!is_in_region(box, p->source, point) || !clears_faces(p, point, diameter) ||
            !clears_walls(p, point, diameter))
            continue;
        if (!carom_occupancy_overlaps(own, p->frame, point, diameter) && clears_earlier(p, point, diameter))
            return true;
        tries--;
    }
    return false;
}

/* Random sequential addition, with the largest first, while there is still room for them. */
static carom_status place_at_random(placer *p, carom_error *err) {
    const size_t count = (size_t)p->source->given.random;
    if (count == 0) return CAROM_OK;
    TRY(carom_frame_resize(p->frame, p->first + count, err));
    carom_traits_assign(p->plan, p->index, p->frame, p->first);
    uint32_t *order;
    TRY_TAKE(&p->scratch, order, count, err);
    for (size_t k = 0; k < count; k++) order[k] = (uint32_t)k;
    qsort_r(order, count, sizeof *order, by_falling_diameter, p->frame->diameter + p->first);
    carom_occupancy own;
    TRY(carom_occupancy_create(&p->scratch, &p->frame->box, p->first, count, p->frame->diameter[p->first + order[0]],
                               &own, err));
    const int64_t tries = (int64_t)fmin(1e6, fmax(2e4, 1e8 / (double)count));
    for (size_t k = 0; k < count; k++) {
        if (!find_room(p, &own, p->first + order[k], tries))
            return node_fail(err, carom_node_get(p->source->node, "random"),
                             "there is room at random for only %zu of the %zu particles; use fewer or smaller ones, "
                             "more space, or a lattice",
                             k, count);
        carom_occupancy_add(&own, p->frame, p->first + order[k]);
    }
    return CAROM_OK;
}

static carom_status place_copy(placer *p, const double shift[3], uint32_t *places, carom_error *err) {
    const carom_frame *given = &p->source->snapshot->frame;
    carom_frame *frame = p->frame;
    for (size_t j = 0; j < given->count; j++) {
        const size_t i = frame->count;
        TRY(carom_frame_resize(frame, i + 1, err));
        carom_frame_copy_particle(frame, i, given, j);
        double *point = frame->position + 3 * i, fractions[3];
        const carom_node *at =
            p->source->kind == SOURCE_POSITIONS ? p->source->given.positions->items[j] : p->source->node;
        if (frame->box.dimensions == 2 && (point[2] != 0 || frame->velocity[3 * i + 2] != 0))
            return node_fail(err, at, "particle %zu of the file leaves the plane z = 0; give the box three sizes", j);
        for (int k = 0; k < 3; k++) point[k] += shift[k];
        carom_box_to_fractions(&frame->box, point, fractions);
        if (!(fabs(fractions[0]) + fabs(fractions[1]) + fabs(fractions[2]) < 1e9))
            return node_fail(err, at, "particle %zu lies a billion boxes away; check the units", j);
        carom_box_wrap(&frame->box, point, frame->image + 3 * i);
        int wall = 0;
        const bool is_kept = is_in_region(&frame->box, p->source, point);
        if (places) places[j] = is_kept ? (uint32_t)i : LEFT_OUT;
        if (!is_kept)
            TRY(carom_frame_resize(frame, i, err));
        else if (carom_walls_clearance(&p->walls.walls, &frame->box, point, &wall) < -p->walls.walls.least_radius)
            return node_fail(err, at,
                             "particle %zu lies inside the wall '%s'; move it, or leave it out with a `region`", j,
                             p->plan->walls.each[p->plan->face_count + wall].name);
        else if (carom_box_clearance(&frame->box, point) < -1e-9 * frame->box.size[0])
            return node_fail(
                err, at,
                "particle %zu, at (%g, %g, %g), lies outside a face that is not periodic; move it, or enlarge the box",
                j, point[0], point[1], point[2]);
    }
    return CAROM_OK;
}

/* Images count the file's own box, so a molecule is made whole before it is copied into a larger one. */
static void unwrap(carom_frame *frame) {
    for (size_t i = 0; i < frame->count; i++) {
        int32_t *image = frame->image + 3 * i;
        double shift[3] = {image[0], image[1], image[2]};
        carom_box_from_edges(&frame->box, shift, shift);
        for (size_t k = 0; k < 3; k++) frame->position[3 * i + k] += shift[k], image[k] = 0;
    }
}

static carom_status place_given(placer *p, carom_error *err) {
    const double *copies = p->source->given.replicate;
    carom_snapshot *snapshot = p->source->snapshot;
    uint32_t *places = NULL;
    size_t placed = 0;
    if (!topology_is_empty(&snapshot->topology)) TRY_TAKE(&p->scratch, places, p->source->expected, err);
    if (copies[0] * copies[1] * copies[2] > 1) unwrap(&snapshot->frame);
    for (int64_t z = 0; (double)z < copies[2] && p->source->expected > 0; z++)
        for (int64_t y = 0; (double)y < copies[1]; y++)
            for (int64_t x = 0; (double)x < copies[0]; x++) {
                double shift[3] = {(double)x, (double)y, (double)z};
                carom_box_from_edges(&p->source->snapshot->frame.box, shift, shift);
                TRY(place_copy(p, shift, places ? places + placed : NULL, err));
                placed += snapshot->frame.count;
            }
    if (places) TRY(carom_source_link(p->plan, p->source, places, err));
    carom_traits_assign(p->plan, p->index, p->frame, p->first);
    return CAROM_OK;
}

static carom_status place(placer *p, carom_device *host, const size_t *starts, carom_error *err) {

    const carom_plan *plan = p->plan;
    const carom_wall_set shaped = {plan->walls.each + plan->face_count, plan->walls.count - plan->face_count};
    TRY(carom_wall_table_fill(&p->walls, host, shaped, &plan->box,
                              p->source->snapshot ? 0 : carom_traits_largest_diameter(plan, p->source) / 2, err));
    if (p->source->snapshot) return place_given(p, err);
    TRY(index_earlier_sources(p, starts, err));
    return p->source->kind == SOURCE_LATTICE ? place_lattice(p, err) : place_at_random(p, err);
}

carom_status carom_source_place(carom_plan *plan, int index, const size_t *starts, carom_frame *frame,
                                carom_error *err) {
    placer p = {.plan = plan, .source = &plan->sources[index], .index = index, .frame = frame, .first = frame->count};
    carom_device host = {0};
    const carom_status status = place(&p, &host, starts, err);
    carom_wall_table_destroy(&p.walls);
    carom_arena_destroy(&p.scratch);
    return status;
}
