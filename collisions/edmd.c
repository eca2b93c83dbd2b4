#include "collisions/edmd.h"

#include "collisions/overlap.h"
#include "collisions/parallel/window.h"
#include "collisions/scales.h"
#include "core/vector.h"

#include <stdlib.h>

/* In crossing times. Points need no lists, and so make an epoch's work on the host count for more. */
enum { EPOCH = 256, EPOCH_OF_POINTS = 4096 };
/* Growing particles have jammed when their pressure is this many times an ideal gas's: within about 0.1% of the end. */
static const double JAMMED_COMPRESSIBILITY = 3000;
static const double CONTACT_TIME_IN_CROSSINGS = 3e-4;

static double collisions_so_far(const carom_edmd *e) {
    return e->tallies->totals[TALLY_PAIR_HALVES] + e->tallies->totals[TALLY_WALL_COLLISIONS];
}

/* The frame's particles go to the device as flights from time 0. */
static carom_status upload_epoch(carom_edmd *e, carom_scales scales, carom_error *err) {
    const carom_frame *frame = &e->frame;
    carom_rules *rules = &e->epoch.rules;
    carom_body *bodies = (carom_body *)e->fetched;
    e->mass = 0;
    for (size_t i = 0; i < frame->count; i++) {
        e->mass += frame->mass[i];
        bodies[i] = (carom_body){.diameter = frame->diameter[i], .mass = frame->mass[i]};
        if (frame->mass[i] > 0) rules->common = bodies[i];
    }
    if (!scales.is_uniform)
        TRY(carom_array_upload(e->epoch.device, &e->bodies, bodies, frame->count * sizeof *bodies, err));
    rules->bodies = scales.is_uniform ? NULL : e->bodies.data;
    size_t count = 0;
    double *diameters = (double *)e->fetched;
    for (size_t i = 0; i < frame->count; i++)
        if (frame->mass[i] > 0) diameters[count++] = frame->diameter[i];
    e->epoch.levels = rules->bodies ? carom_levels_by_diameter(NULL, diameters, count, 0, 0)
                                    : carom_levels_of_one(scales.largest, (double)count);
    count = 0;
    for (size_t i = 0; i < frame->count; i++)
        if (frame->mass[i] > 0)
            e->fetched[count++] = (carom_flight){.t = 0,
                                                 .x = dvec_sub(dvec_from(frame->position + 3 * i), rules->origin),
                                                 .v = dvec_from(frame->velocity + 3 * i),
                                                 .id = (uint32_t)i,
                                                 .cause = 0};
    TRY(carom_array_upload(e->epoch.device, &e->flights, e->fetched, count * sizeof *e->fetched, err));
    e->epoch.flights = e->flights.data;
    e->epoch.count = (int)count;
    return CAROM_OK;
}

static double fall_through_faces(const carom_edmd *e) {
    double work = 0;
    for (size_t i = 0; i < e->frame.count && e->epoch.rules.has_gravity; i++) {
        const int32_t *image = e->frame.image + 3 * i;
        work += e->frame.mass[i] *
                dvec_dot(e->epoch.rules.gravity,
                         dmatrix_apply(e->epoch.rules.pbc.from_edges, dvec_of(image[0], image[1], image[2])));
    }
    return work;
}

carom_status carom_edmd_lay_out_epoch(carom_edmd *e, const carom_scales *given, carom_error *err) {
    const carom_scales scales = *given;
    carom_epoch *c = &e->epoch;
    carom_rules *rules = &c->rules;
    rules->growth = e->def.growth / (1 + e->def.growth * (e->def.growth_age + e->epoch_start));
    rules->seed = e->def.seed + ((uint64_t)e->epochs++ << 20 | (uint64_t)e->def.occasion) * 0x9e3779b97f4a7c15U;
    c->now = 0;
    e->thermal_speed = scales.thermal_speed;
    c->crossing = scales.length / scales.speed;
    c->length =
        fmin((scales.largest > 0 ? EPOCH : EPOCH_OF_POINTS) * c->crossing, e->growth_allowance / fabs(rules->growth));
    const double largest = fmax(scales.largest, rules_grown(rules, scales.largest, c->length));
    c->reach = largest * fmax(1, rules->well_range);
    if (carom_epoch_widest_skin(c) < 1e-3 * c->reach)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "particles meet at %g, nearly half the box's width or more; enlarge the box", c->reach);
    e->collisions_before = collisions_so_far(e);
    e->fall_before = fall_through_faces(e);
    carom_tallies_scale(e->tallies, scales.impulse, scales.length);
    rules->tally = e->tallies->tally;
    if (!e->walls.walls.starts || e->walls_radius != largest / 2)
        TRY(carom_wall_table_fill(&e->walls, c->device, e->def.walls, &e->frame.box, largest / 2, err));
    e->walls_radius = largest / 2;
    rules->walls = e->walls.walls;
    TRY(upload_epoch(e, scales, err));
    if (c->count == 0) e->scheduler = &carom_points_scheduler;
    return CAROM_OK;
}

static carom_status begin_epoch(carom_edmd *e, carom_scales scales, carom_error *err) {
    TRY(carom_edmd_lay_out_epoch(e, &scales, err));
    return e->scheduler->create(&e->epoch, &e->scheduling, err);
}

/* Brings a copy of the engine's frame, or that frame itself, to the present. The absorbed get a mass of 0. */
static carom_status fetch(carom_edmd *e, carom_frame *frame, carom_error *err) {
    const carom_epoch *c = &e->epoch;
    carom_copy(c->device, e->fetched, c->flights, (size_t)c->count * sizeof *c->flights);
    TRY(carom_device_wait(c->device, err));
#pragma omp parallel for num_threads(c->device->threads) if (c->count > 10000)
    for (int k = 0; k < c->count; k++) {
        const carom_flight *f = &e->fetched[k];
        const size_t i = f->id;
        dvec_store(dvec_add_scaled(c->rules.origin, flight_position(&c->rules, f, c->now), 1), frame->position + 3 * i);
        dvec_store(flight_velocity(&c->rules, f, c->now), frame->velocity + 3 * i);
        carom_box_wrap(&frame->box, frame->position + 3 * i, frame->image + 3 * i);
        frame->diameter[i] = rules_grown(&c->rules, frame->diameter[i], c->now);
        if (flight_kind(f) == EVENT_ABSORBED) frame->mass[i] = 0;
    }
    return CAROM_OK;
}

/* Near a jam the diameters have about 1 / Z of themselves left to grow, and an epoch must not reach that. */
static void mind_growth(carom_edmd *e, carom_scales scales) {
    if (e->def.growth == 0) return;
    const double rate = (collisions_so_far(e) - e->collisions_before) / fmax(1, scales.count) / e->epoch.length;
    const double compressibility =
        rate > 0 && e->def.growth > 0
            ? 0.3 * rate * scales.length /
                  fmax(fmin(scales.thermal_speed, e->thermal_speed), e->def.growth * scales.length)
            : 0;
    e->is_jammed = compressibility > JAMMED_COMPRESSIBILITY;
    e->growth_allowance = fmin(fmin(3 * e->growth_allowance, 0.05), 0.1 / compressibility);
}

static carom_status end_epoch(carom_edmd *e, carom_error *err) {
    TRY(fetch(e, &e->frame, err));
    e->scheduler->destroy(e->scheduling);
    e->scheduling = NULL;
    return CAROM_OK;
}

carom_status carom_edmd_stir(carom_edmd *e, carom_stir stir, carom_error *err) {
    TRY(end_epoch(e, err));
    for (size_t i = 0; i < e->frame.count; i++) {
        double *velocity = e->frame.velocity + 3 * i;
        dvec_store(stir_velocity(&stir, dvec_from(e->frame.position + 3 * i), dvec_from(velocity)), velocity);
    }
    e->epoch_start += e->epoch.now;
    return begin_epoch(e, carom_scales_of(&e->frame, &e->def), err);
}

static carom_status turn_epoch(carom_edmd *e, carom_error *err) {
    TRY(end_epoch(e, err));
    const carom_scales scales = carom_scales_of(&e->frame, &e->def);
    mind_growth(e, scales);
    e->epoch_start += e->epoch.length;
    return begin_epoch(e, scales, err);
}

carom_status carom_edmd_advance(carom_edmd *e, double target, double deadline, carom_error *err) {
    /* The tallies are collected long before they could overflow. */
    static const double COLLECTING_SECONDS = 0.5;
    carom_epoch *c = &e->epoch;
    while (!edmd_has_reached(e, target) && !e->is_jammed) {
        TRY(e->scheduler->advance(e->scheduling, fmin(target - e->epoch_start, c->length),
                                  fmin(deadline, carom_host_seconds() + COLLECTING_SECONDS), err));
        TRY(carom_tallies_collect(e->tallies, err));
        e->is_jammed = c->is_stuck;
        if (c->now >= c->length) TRY(turn_epoch(e, err));
        if (carom_host_seconds() > deadline) break;
    }
    return CAROM_OK;
}

static carom_status list_wells(carom_edmd *e, carom_scales scales, carom_error *err) {
    enum { MAX_SLOTS = 4096 };
    carom_rules *rules = &e->epoch.rules;
    /* No more of the smallest particles fit within the largest well than fill the ball around it. */
    const double across = rules->well_range * (scales.largest / scales.least + 1) + 1;
    const double slots = fmin(scales.count, pow(across, e->frame.box.dimensions)) + 1;
    if (!(slots <= MAX_SLOTS))
        return carom_fail(err, CAROM_RUN_FAILED,
                          "a well could hold over %d particles; narrow its range, or the spread of diameters",
                          MAX_SLOTS);
    rules->well_slots = (int)slots;
    uint32_t *partners = calloc(e->frame.count + 1, (size_t)rules->well_slots * sizeof *partners);
    if (!partners) return carom_out_of_memory(err);
    carom_status status =
        carom_overlap_list_wells(&e->frame, rules->well_range, rules->well_slots, partners, &e->well_pairs_before, err);
    if (status == CAROM_OK)
        status = carom_array_upload(e->epoch.device, &e->well_partners, partners,
                                    e->frame.count * (size_t)rules->well_slots * sizeof *partners, err);
    free(partners);
    rules->well_partners = e->well_partners.data;
    e->well_pairs_before -= e->tallies->totals[TALLY_WELL_HALVES] / 2;
    return status;
}

static carom_rules rules_of(const carom_edmd_def *def, const carom_box *box, carom_scales scales) {
    const bool has_gravity = vector_length(def->gravity) > 0;
    return (carom_rules){.pbc = carom_periodic_box_of(box),
                         .origin = dvec_from(box->origin),
                         .restitution = def->restitution,
                         .contact_time = def->contact_time > 0
                                             ? def->contact_time
                                             : CONTACT_TIME_IN_CROSSINGS * scales.length / scales.speed,
                         .is_general = has_gravity || def->growth != 0 || def->well_range > 0 || def->bath_tau > 0 ||
                                       def->walls.count > 0,
                         .has_gravity = has_gravity,
                         .gravity = dvec_from(def->gravity),
                         .well_range = def->well_range,
                         .well_depth = def->well_depth,
                         .bath_temperature = def->bath_temperature,
                         .bath_tau = def->bath_tau};
}

carom_status carom_edmd_set_up(carom_edmd *e, const carom_scales *scales, carom_error *err) {
    carom_device *dev = e->epoch.device;
    const carom_frame *frame = &e->frame;
    e->fetched = calloc(frame->count + 1, sizeof *e->fetched);
    if (!e->fetched) return carom_out_of_memory(err);
    e->epoch.box = frame->box;
    e->epoch.rules = rules_of(&e->def, &frame->box, *scales);
    if (!e->scheduler)
        e->scheduler = e->are_points ? &carom_points_scheduler
                       : dev->is_gpu ? &carom_window_scheduler
                                     : &carom_calendar_scheduler;
    TRY(carom_array_upload(e->epoch.device, &e->types, frame->type, frame->count * sizeof *frame->type, err));
    e->epoch.rules.types = e->types.data;
    TRY(carom_array_create(dev, CAROM_DEVICE, (frame->count / 128 + 1) * sizeof(double[FLIGHT_SUMS]), &e->partials,
                           err));
    TRY(carom_array_create(dev, CAROM_MAPPED, sizeof(double[FLIGHT_SUMS]), &e->sums, err));
    if (dev->is_gpu && !e->are_points)
        TRY(carom_array_create(dev, CAROM_DEVICE, frame->count * sizeof(int), &e->slots, err));
    e->epoch.slots = e->slots.data;
    e->epoch.ids = (int)frame->count;
    if (e->are_points) e->epoch.rules.well_range = 0;
    return CAROM_OK;
}

static carom_status start(carom_edmd *e, const carom_frame *frame, carom_error *err) {
    if (frame->count >= CAROM_MAX_FLIGHTS)
        return carom_fail(err, CAROM_RUN_FAILED, "`events` takes under %d particles; use fewer", CAROM_MAX_FLIGHTS);
    TRY(carom_frame_copy(&e->frame, frame, err));
    const carom_scales scales = carom_scales_of(frame, &e->def);
    e->are_points = scales.largest == 0;
    TRY(carom_edmd_set_up(e, &scales, err));
    if (e->epoch.rules.well_range > 0) TRY(list_wells(e, scales, err));
    return begin_epoch(e, scales, err);
}

carom_status carom_edmd_create(carom_device *dev, const carom_frame *frame, const carom_edmd_def *def,
                               carom_tallies *tallies, const carom_scheduler *scheduler, carom_edmd **events,
                               carom_error *err) {
    carom_edmd *e = *events = calloc(1, sizeof *e);
    if (!e) return carom_out_of_memory(err);
    *e = (carom_edmd){.def = *def,
                      .tallies = tallies,
                      .epoch = {.device = dev},
                      .scheduler = scheduler,
                      .epoch_start = def->start,
                      .growth_allowance = 1e-5};
    const carom_status status = start(e, frame, err);
    if (status != CAROM_OK) {
        carom_edmd_destroy(e);
        *events = NULL;
    }
    return status;
}

void carom_edmd_destroy(carom_edmd *e) {
    if (!e) return;
    if (e->scheduler) e->scheduler->destroy(e->scheduling);
    carom_array *arrays[] = {&e->flights, &e->bodies, &e->types, &e->well_partners, &e->partials, &e->sums, &e->slots};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_wall_table_destroy(&e->walls);
    carom_frame_destroy(&e->frame);
    free(e->fetched);
    free(e);
}

static bool keeps_momentum(const carom_edmd_def *def) {
    return def->walls.count == 0 && def->bath_tau == 0 && vector_length(def->gravity) == 0;
}

carom_status carom_edmd_observe(carom_edmd *e, carom_totals *totals, carom_error *err) {
    const carom_epoch *c = &e->epoch;
    const double *sums = e->sums.data, *kinetic = sums + FLIGHT_SUM_KINETIC;
    const int d = c->box.dimensions;
    carom_epoch_sums(c, e->partials.data, e->sums.data);
    TRY(carom_device_wait(c->device, err));
    const double well_pairs = e->well_pairs_before + e->tallies->totals[TALLY_WELL_HALVES] / 2;
    *totals = (carom_totals){
        .particles = sums[FLIGHT_SUM_COUNT],
        .degrees = carom_edmd_degrees(&e->def, &c->box, sums[FLIGHT_SUM_COUNT]),
        .potential_energy = 0 - e->def.well_depth * well_pairs - sums[FLIGHT_SUM_FALL] - e->fall_before,
        .kinetic_energy = (kinetic[0] + kinetic[1] + kinetic[2]) / 2,
        .filled_volume = sums[FLIGHT_SUM_VOLUME] * carom_ball_volume(d, rules_grown(&c->rules, 1, c->now))};
    for (int k = 0; k < 3; k++) totals->momentum[k] = sums[FLIGHT_SUM_MOMENTUM + k];
    for (int k = 0; k < 6; k++) totals->pressure[k] = kinetic[k] / carom_box_volume(&c->box);
    if (keeps_momentum(&e->def) && !e->def.keeps_1_0_defaults)
        totals_set_drift_apart(totals, e->mass, carom_box_volume(&c->box));
    return CAROM_OK;
}

carom_status carom_edmd_read(carom_edmd *e, carom_frame *frame, carom_error *err) {
    TRY(carom_frame_copy(frame, &e->frame, err));
    TRY(fetch(e, frame, err));
    return carom_frame_drop_massless(frame, err);
}

double carom_edmd_degrees(const carom_edmd_def *def, const carom_box *box, double particles) {
    return box->dimensions * fmax(0, particles - keeps_momentum(def));
}

double carom_edmd_bytes(bool is_gpu, bool are_points, double particles) {
    enum { CALENDAR_BYTES = 240 };
    const double own = particles * (sizeof(carom_flight) + sizeof(carom_body) + sizeof(int32_t));
    return own + (are_points ? 0 : is_gpu ? carom_window_bytes(particles) : particles * CALENDAR_BYTES);
}
