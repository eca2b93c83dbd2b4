#include "model/init/molecules/walks.h"

#include "core/spelling.h"
#include "model/init/properties.h"

enum { BEND_STEPS = 1024, MAX_TRIES = 1000, MAX_WALKS = 1000 };

/* The first stage that has each decides. */
static void find_stiffness(carom_walker *w) {
    const carom_model *model = w->placer->model;
    w->temperature = w->placer->source->given.temperature;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (!w->bending) w->bending = stage->bending;
        if (w->temperature == 0) w->temperature = stage->first_temperature;
    }
    if (w->temperature == 0 || model->keeps_1_0_defaults) w->bending = NULL;
}

static carom_status find_wall(carom_walker *w, carom_error *err) {
    carom_placer *p = w->placer;
    const carom_wall_set walls = p->model->walls;
    carom_spelling spelling = {.word = p->source->given.graft};
    for (int k = 0; k < walls.count; k++) {
        if (strcmp(walls.each[k].name, spelling.word) == 0) w->wall = k;
        carom_spelling_offer(&spelling, walls.each[k].name);
    }
    if (w->wall < 0)
        return node_fail(err, carom_node_get(p->source->node, "graft"), "there is no wall '%.80s'; %s", spelling.word,
                         carom_spelling_advice(&spelling, "add one under `walls`, or close an axis of the box"));
    return carom_occupancy_create(&p->scratch, &p->frame->box, p->first, p->frame->count - p->first,
                                  carom_source_largest_diameter(p->model, p->source), &w->anchors, err);
}

carom_status carom_walker_create(carom_walker *w, carom_placer *p, const carom_topology *paths, carom_error *err) {
    const carom_source_keys *given = &p->source->given;
    *w = (carom_walker){.placer = p, .paths = paths, .beads = (size_t)chain_beads(given), .wall = -1};
    find_stiffness(w);
    TRY_TAKE(&p->scratch, w->angle_at, w->beads, err);
    TRY_TAKE(&p->scratch, w->cumulative, p->model->topology.of[ANGLES].types.count, err);
    if (given->ring) TRY_TAKE(&p->scratch, w->steps, w->beads, err);
    memset(w->angle_at, -1, w->beads * sizeof *w->angle_at);
    for (size_t k = 0; k < paths->of[ANGLES].list.count; k++)
        w->angle_at[paths->of[ANGLES].list.items[k].member[1]] = (int)k;
    return given->graft ? find_wall(w, err) : CAROM_OK;
}

/* Negative where the bead bends freely. */
static int stiff_type_at(const carom_walker *w, size_t bead) {
    if (!w->bending || w->angle_at[bead] < 0) return -1;
    const uint32_t type = w->paths->of[ANGLES].list.items[w->angle_at[bead]].type;
    return w->bending[type].cosine_k > 0 || w->bending[type].harmonic_k > 0 ? (int)type : -1;
}

/* Over the temperature. */
static double bend_energy(const carom_walker *w, int type, double theta) {
    const carom_bending b = w->bending[type];
    return (b.cosine_k * (1 + cos(theta)) + b.harmonic_k * pow(theta - b.theta0, 2) / 2) / w->temperature;
}

static carom_status weigh_angles(carom_walker *w, int type, carom_error *err) {
    double *sums, least = HUGE_VAL;
    TRY_TAKE(&w->placer->scratch, sums, BEND_STEPS + 1, err);
    for (int k = 0; k < BEND_STEPS; k++) least = fmin(least, bend_energy(w, type, (k + 0.5) * CAROM_PI / BEND_STEPS));
    for (int k = 0; k < BEND_STEPS; k++) {
        const double theta = (k + 0.5) * CAROM_PI / BEND_STEPS;
        sums[k + 1] = sums[k] + exp(least - bend_energy(w, type, theta)) *
                                    (w->placer->frame->box.dimensions == 3 ? sin(theta) : 1);
    }
    w->cumulative[type] = sums;
    return CAROM_OK;
}

static double draw_angle(const double *sums, carom_random *stream) {
    const double wanted = sums[BEND_STEPS] * random_uniform(random_draw(stream).word[0]);
    int low = 0;
    for (int step = BEND_STEPS / 2; step > 0; step /= 2) low += sums[low + step] < wanted ? step : 0;
    return (low + (wanted - sums[low]) / (sums[low + 1] - sums[low])) * CAROM_PI / BEND_STEPS;
}

static dvec unit_of(dvec v) { return dvec_scale(v, 1 / fmax(dvec_length(v), DBL_MIN)); }

static dvec draw_across(dvec along, int dimensions, carom_random *stream) {
    const dvec way = dvec_of_vec3(random_normal_vector(stream, dimensions));
    return unit_of(dvec_add_scaled(way, along, -dvec_dot(way, along)));
}

static bool has_room(const carom_placer *p, size_t i) {
    const double *point = p->frame->position + 3 * i;
    return carom_placer_allows(p, point, p->frame->diameter[i]) &&
           (!p->walls.walls.starts || carom_placer_clears_walls(p, point, p->source->given.bond_length));
}

static bool step_from(const carom_placer *p, size_t from, size_t i, dvec way) {
    carom_frame *frame = p->frame;
    dvec_store(dvec_add_scaled(dvec_from(frame->position + 3 * from), way,
                               p->source->given.bond_length / fmax(dvec_length(way), DBL_MIN)),
               frame->position + 3 * i);
    memcpy(frame->image + 3 * i, frame->image + 3 * from, sizeof(int32_t[3]));
    carom_box_wrap(&frame->box, frame->position + 3 * i, frame->image + 3 * i);
    return has_room(p, i);
}

/* Moves a point onto a face; or else says whether it lies within a thin layer on the wall. */
static bool meets_wall(const carom_walker *w, double point[3], double diameter) {
    const carom_placer *p = w->placer;
    const carom_box *box = &p->frame->box;
    const double height = fmax(diameter, p->source->given.bond_length) / 2;
    for (int face = 0, wall = 0; face < 2 * box->dimensions; face++) {
        if (box->periodic[face / 2] || wall++ != w->wall) continue;
        const double depth = height / carom_box_width(box, face / 2);
        carom_box_to_fractions(box, point, point);
        point[face / 2] = face % 2 ? 1 - depth : depth;
        carom_box_from_fractions(box, point, point);
        return true;
    }
    int nearest = -1;
    return carom_walls_clearance(&p->walls.walls, box, point, &nearest) < 1.1 * height && nearest >= 0 &&
           strcmp(p->shapes.each[nearest].name, p->source->given.graft) == 0;
}

/* Anchors never move, so they may not overlap. */
static bool place_first(const carom_walker *w, size_t first, carom_random *stream) {
    const carom_placer *p = w->placer;
    double *point = p->frame->position + 3 * first;
    const double diameter = p->frame->diameter[first];
    for (int tries = 0; tries < (w->wall < 0 ? MAX_TRIES : 10 * MAX_TRIES); tries++) {
        carom_span_draw(&p->frame->box, p->span, stream, point);
        if (w->wall >= 0 &&
            (!meets_wall(w, point, diameter) || carom_occupancy_overlaps(&w->anchors, p->frame, point, diameter)))
            continue;
        if (has_room(p, first)) return true;
    }
    return false;
}

/* A step that would leave the region, or pass into or through a wall, is drawn again. */
static bool walk(const carom_walker *w, size_t first, carom_random *stream) {
    const carom_placer *p = w->placer;
    const int dimensions = p->frame->box.dimensions;
    dvec way = {0};
    for (size_t bead = 1; bead < w->beads; bead++) {
        const size_t from = w->paths->of[BONDS].list.items[bead - 1].member[0];
        const int type = from > 0 ? stiff_type_at(w, from) : -1;
        const dvec along = unit_of(way);
        int tries = 0;
        do {
            if (tries++ == MAX_TRIES) return false;
            const double theta = type < 0 ? 0 : draw_angle(w->cumulative[type], stream);
            way = type < 0 ? dvec_of_vec3(random_normal_vector(stream, dimensions))
                           : dvec_add_scaled(dvec_scale(along, -cos(theta)), draw_across(along, dimensions, stream),
                                             sin(theta));
        } while (!step_from(p, first + from, first + bead, way));
    }
    return true;
}

/* Of the angles at both ends of a ring's step. */
static double energy_around(const carom_walker *w, size_t step) {
    double energy = 0;
    for (size_t k = step; k < step + 2; k++) {
        const size_t bead = k % w->beads;
        const int type = stiff_type_at(w, bead);
        const double cosine = -dvec_dot(w->steps[(bead + w->beads - 1) % w->beads], w->steps[bead]);
        if (type >= 0) energy += bend_energy(w, type, acos(fmax(-1, fmin(1, cosine))));
    }
    return energy;
}

/* Turns two steps about their sum, which keeps the ring closed, if Metropolis's rule allows. In a plane they swap. */
static void turn_two_steps(const carom_walker *w, carom_random *stream) {
    const random_bits bits = random_draw(stream);
    const size_t i = bits.word[0] % w->beads, j = bits.word[1] % w->beads;
    if (i == j) return;
    const dvec a = w->steps[i], b = w->steps[j], sum = dvec_add_scaled(a, b, 1);
    const double before = energy_around(w, i) + energy_around(w, j),
                 angle = CAROM_PI * pow(2 * random_uniform(bits.word[2]) - 1, w->bending ? 3 : 1);
    w->steps[i] = w->placer->frame->box.dimensions == 2
                      ? b
                      : unit_of(quaternion_rotate(quaternion_of_turn(dvec_scale(unit_of(sum), angle)), a));
    w->steps[j] = dvec_sub(sum, w->steps[i]);
    if (log(random_uniform(bits.word[3])) < before - energy_around(w, i) - energy_around(w, j)) return;
    w->steps[i] = a;
    w->steps[j] = b;
}

/* It begins as a polygon. Each later try goes on from the last. */
static bool walk_ring(const carom_walker *w, size_t first, bool is_first_try, carom_random *stream) {
    const int dimensions = w->placer->frame->box.dimensions;
    const dvec u = draw_across(dvec_of(0, 0, 0), dimensions, stream), v = draw_across(u, dimensions, stream);
    for (size_t k = 0; k < w->beads && is_first_try; k++) {
        const double angle = 2 * CAROM_PI * (double)k / (double)w->beads;
        w->steps[k] = dvec_add_scaled(dvec_scale(u, cos(angle)), v, sin(angle));
    }
    for (size_t move = 0; move < w->beads * (!is_first_try ? 2 : w->bending ? 200 : 10); move++)
        turn_two_steps(w, stream);
    for (size_t bead = 1; bead < w->beads; bead++)
        if (!step_from(w->placer, first + bead - 1, first + bead, w->steps[bead - 1])) return false;
    return true;
}

carom_status carom_walker_place(carom_walker *w, size_t first, carom_random stream, carom_error *err) {
    const carom_placer *p = w->placer;
    for (size_t bead = 0; bead < w->beads && w->bending; bead++) {
        const int type = stiff_type_at(w, bead);
        if (type >= 0 && !w->cumulative[type]) TRY(weigh_angles(w, type, err));
    }
    bool is_first_try = true;
    for (int walks = 0; walks < MAX_WALKS; walks++) {
        if (!place_first(w, first, &stream)) continue;
        if (w->steps ? walk_ring(w, first, is_first_try, &stream) : walk(w, first, &stream)) {
            if (w->wall >= 0) carom_occupancy_add(&w->anchors, p->frame, first);
            return CAROM_OK;
        }
        is_first_try = false;
    }
    return node_fail(err, p->source->node,
                     "there is no room for a chain with bonds of %g; enlarge the region, %sor shorten `bond_length`",
                     p->source->given.bond_length, w->wall >= 0 ? "graft fewer, " : "");
}
