#include "integrators/stepper.h"

#include "core/gpu.h"
#include "core/simd.h"
#include "integrators/stirring.h"
#include "neighbour/skin.h"

#include <inttypes.h>
#include <stdlib.h>

double carom_stepper_degrees(const carom_box *box, const carom_stepper_def *def, double particles) {
    const bool keeps_momentum =
        def->walls.count == 0 && def->thermostat != CAROM_LANGEVIN && dvec_length(dvec_from(def->gravity)) == 0;
    return box->dimensions * fmax(0, particles - keeps_momentum);
}

static carom_list_def list_def_of(const carom_box *box, const carom_stepper_def *def, double unit) {
    const double cutoff = carom_pair_longest_cutoff(def->pairs);
    return (carom_list_def){.box = *box,
                            .unit = unit,
                            .cutoff = cutoff,
                            .skin = carom_skin_initial(box, cutoff),
                            .dt = def->dt,
                            .memory = def->thermostat == CAROM_LANGEVIN ? def->tau : HUGE_VAL};
}

double carom_stepper_bytes(const carom_box *box, const carom_stepper_def *def, double particles) {
    carom_particles sample = {.count = 1 << 20, .reflects = def->walls.count > 0};
    const carom_list_def list = list_def_of(box, def, 1);
    double each = (double)carom_particles_lay_out(&sample, NULL) / sample.count + (double)sizeof(double[SUMS]) / CHUNK;
    if (thermostat_scales(def->thermostat) || !def->has_only_plain_faces) each += sizeof(carom_motion);
    return particles * each + carom_list_bytes(&list, particles);
}

/* When particles are few, several threads share each, until the GPU has about this many to a multiprocessor. */
static int team_log2_of(const carom_device *dev, int particles) {
    enum { BUSY_THREADS = 512, LARGEST_TEAM_LOG2 = 3 };
    int log2 = 0;
    while (log2 < LARGEST_TEAM_LOG2 && (int64_t)particles << (log2 + 1) <= (int64_t)BUSY_THREADS * dev->multiprocessors)
        log2++;
    return log2;
}

carom_status carom_stepper_allocate(carom_stepper *s, int64_t step, carom_error *err) {
    carom_device *dev = s->device;
    carom_verlet *v = &s->verlet;
    v->particles = particles_at(v->particles, step);
    v->closed_at = step;
    v->team_log2 = team_log2_of(dev, v->particles.count);
    const size_t groups = (size_t)chunks_of(v->particles.count << v->team_log2) + 1;
    TRY(carom_array_create(dev, CAROM_DEVICE, groups * sizeof(double[SUMS]), &s->partials, err));
    TRY(carom_array_create(dev, CAROM_MAPPED, sizeof(double[SUMS]), &s->sums, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_clock), &s->device_clock, err));
    TRY(carom_array_create(dev, CAROM_PINNED, sizeof(carom_clock), &s->host_clock, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_bath[BATH_STEPS]), &s->device_bath, err));
    TRY(carom_array_create(dev, CAROM_PINNED, sizeof(carom_bath[BATH_STEPS]), &s->host_bath, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_scaling), &s->scaling, err));
    v->clock = s->device_clock.data, v->bath = s->device_bath.data;
    v->scaling = s->scaling.data, v->partials = s->partials.data;
    s->clock = s->host_clock.data;
    *s->clock = (carom_clock){.tick = {{.step = step}}, .stale_at = {-1, -1}, .failed_at = CAROM_NEVER};
    return CAROM_OK;
}

carom_status carom_stepper_create(carom_device *dev, const carom_frame *frame, int64_t step, carom_tallies *tallies,
                                  carom_stepper **stepper, carom_error *err) {
    carom_stepper *s = *stepper = calloc(1, sizeof *s);
    if (!s) return carom_out_of_memory(err);
    s->device = dev;
    s->box = frame->box;
    s->tallies = tallies;
    for (size_t i = 0; i < frame->count; i++) s->population[frame->type[i]]++, s->mass += frame->mass[i];
    s->largest_diameter = carom_frame_largest_diameter(frame, 0, frame->count);
    carom_status status =
        carom_particles_create(dev, frame, tallies->walls > 0, &s->verlet.particles, &s->particles, err);
    if (status == CAROM_OK) status = carom_stepper_allocate(s, step, err);
    if (status != CAROM_OK) {
        carom_stepper_destroy(s);
        *stepper = NULL;
    }
    return status;
}

void carom_stepper_destroy(carom_stepper *s) {
    if (!s) return;
    carom_array *arrays[] = {&s->particles, &s->device_clock, &s->host_clock, &s->device_bath, &s->host_bath,
                             &s->scaling,   &s->kicks,        &s->partials,   &s->sums,        &s->pairs.storage};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_wall_table_destroy(&s->walls);
    carom_rounds_forget(&s->rounds);
    carom_list_destroy(&s->list);
    free(s);
}

static carom_status fetch_clock(carom_stepper *s, carom_error *err) {
    carom_array_copy(&s->host_clock, &s->device_clock);
    TRY(carom_device_wait(s->device, err));
    if (s->clock->failed_at == CAROM_NEVER) return CAROM_OK;
    return carom_fail(
        err, CAROM_RUN_FAILED,
        "the run blew up at step %" PRId64 ": particle %d (counting from 0) met a force that is not finite, "
        "would cross half the box in one step, or is wedged between walls; %s",
        s->clock->failed_at, s->clock->culprit,
        s->clock->failed_at <= 1 ? "see that no particles start on top of each other, and that dt suits their speed"
                                 : "lower dt, and see that no particles start too close together");
}

static void adopt_rows(carom_stepper *s) {
    s->verlet.rows = s->list.rebuild.rows;
    carom_rounds_forget(&s->rounds);
}

/* Ends at the target with a valid list. */
static carom_status run_to(carom_stepper *s, int64_t target, carom_error *err) {
    carom_clock *clock = s->clock;
    clock->target = target;
    s->is_observed = false;
    carom_array_copy(&s->device_clock, &s->host_clock);
    while (clock->tick[0].step < target || clock_is_stale(clock, clock->tick[0])) {
        carom_rounds_queue(&s->rounds, &s->list, &s->verlet, clock);
        TRY(fetch_clock(s, err));
        if (!clock->tick[0].overflowed) continue;
        TRY(carom_list_grow(&s->list, clock->longest_row, err));
        adopt_rows(s);
        clock->tick[0].overflowed = 0;
        carom_array_copy(&s->device_clock, &s->host_clock);
    }
    return carom_device_wait(s->device, err);
}

static carom_status renew_list(carom_stepper *s, carom_list_def def, bool keeps_anchors, carom_error *err) {
    TRY(carom_list_configure(&s->list, s->device, &def, s->verlet.particles, s->verlet.clock, err));
    adopt_rows(s);
    s->list.rebuild.keeps_anchors = keeps_anchors;
    s->clock->tick[0].built_at = s->clock->stale_at[0] = s->clock->stale_at[1] = -1;
    s->clock->longest_row = 0;
    if (def.cutoff > 0) clock_mark_stale(s->clock, stepper_step(s));
    TRY(run_to(s, stepper_step(s), err));
    s->reviewed = s->clock->tick[0];
    s->list.rebuild.keeps_anchors = false;
    if (keeps_anchors) carom_rounds_forget(&s->rounds);
    return CAROM_OK;
}

static carom_status review_skin(carom_stepper *s, carom_error *err) {
    const carom_tick now = s->clock->tick[0];
    const carom_list_record record = {now.step - s->reviewed.step, now.rebuilds - s->reviewed.rebuilds,
                                      s->clock->longest_row};
    carom_list_def def = s->list.def;
    def.skin = carom_skin_review(&s->list, record);
    s->reviewed = now;
    s->clock->longest_row = 0;
    return def.skin == s->list.def.skin ? CAROM_OK : renew_list(s, def, false, err);
}

static carom_status observe(carom_stepper *s, carom_error *err) {
    if (s->is_observed) return CAROM_OK;
    carom_trace_begin("observe");
    carom_rounds_observe(s->device, &s->verlet, s->sums.data);
    carom_status status = fetch_clock(s, err);
    carom_trace_end();
    s->is_observed = status == CAROM_OK;
    return status;
}

/* The particles with their present velocities, once they have been observed. */
static carom_particles observed_particles(const carom_stepper *s) {
    carom_particles p = particles_at(s->verlet.particles, stepper_step(s));
    p.motion = (carom_motion *)p.next_site;
    return p;
}

/* Stores the closing kick, so that what follows may change the forces, the time step or the velocities. */
static carom_status close_step(carom_stepper *s, carom_error *err) {
    if (s->verlet.closed_at == stepper_step(s)) return CAROM_OK;
    TRY(observe(s, err));
    const carom_particles p = observed_particles(s);
    carom_copy(s->device, s->verlet.particles.motion, p.motion, (size_t)p.count * sizeof *p.motion);
    s->verlet.closed_at = stepper_step(s);
    carom_rounds_forget(&s->rounds);
    return CAROM_OK;
}

static carom_thermostat thermostat_of(const carom_stepper *s) {
    const carom_stepper_def *def = &s->def;
    const double dt_over_tau = def->thermostat == CAROM_NO_THERMOSTAT ? 0 : def->dt / def->tau;
    return (carom_thermostat){.method = def->thermostat,
                              .seed = def->seed,
                              .dimensions = s->box.dimensions,
                              .degrees = carom_stepper_degrees(&s->box, def, s->verlet.particles.count),
                              .inverse_mass = def->walls.count == 0 && s->mass > 0 ? 1 / s->mass : 0,
                              .dt_over_tau = dt_over_tau,
                              .decay = exp(-dt_over_tau),
                              .friction = (real)-expm1(-dt_over_tau)};
}

static carom_status configure_surroundings(carom_stepper *s, const carom_stepper_def *def, carom_error *err) {
    carom_verlet *v = &s->verlet;
    const carom_wall_set shaped = def->has_only_plain_faces ? (carom_wall_set){0} : def->walls;
    TRY(carom_wall_table_fill(&s->walls, s->device, shaped, &s->box, s->largest_diameter / 2, err));
    v->confinement = (carom_confinement){carom_torus_of(&s->box), s->walls.walls, def->dt, def->seed};
    v->absorbed_tag = def->pairs.last_is_inert ? (coord)def->pairs.types - 1 : (coord)-1;
    const dvec g = dvec_from(def->gravity);
    const dmatrix edges = v->confinement.torus.from_edges;
    v->fall = vec3_of_dvec(dvec_scale(g, def->dt / 2));
    v->fall_work =
        dvec_of(g.x * edges.xx, g.x * edges.xy + g.y * edges.yy, g.x * edges.xz + g.y * edges.yz + g.z * edges.zz);
    v->fall_to_origin = dvec_dot(g, dvec_from(s->box.origin));
    /* A sound step moves a particle by about a hundredth of the length in which things change. */
    const double length =
        s->largest_diameter > 0 ? fmin(s->largest_diameter, s->pairs.length_unit) : s->pairs.length_unit;
    carom_tallies_scale(s->tallies, (s->mass > 0 ? s->mass / v->particles.count : 1) * 1e-3 * length / def->dt, length);
    v->tally = s->tallies->tally;
    return CAROM_OK;
}

carom_status carom_stepper_adopt(carom_stepper *s, const carom_stepper_def *def, carom_error *err) {
    static const carom_scaling at_rest;
    carom_verlet *v = &s->verlet;
    if (def->thermostat != s->def.thermostat || def->tau != s->def.tau)
        carom_copy(s->device, v->scaling, &at_rest, sizeof at_rest);
    s->def = *def;
    s->def.pairs = (carom_pair_set){0};
    s->configured_at = stepper_step(s);
    s->bath_filled_with = -1;
    if (thermostat_scales(def->thermostat) || !def->has_only_plain_faces)
        TRY(carom_array_reserve(s->device, (size_t)v->particles.count * sizeof *v->kicks, &s->kicks, err));
    TRY(carom_pair_table_fill(&s->pairs, s->device, def->pairs, &s->box, s->population, err));
    TRY(configure_surroundings(s, def, err));
    const double unit = s->pairs.length_unit;
    v->kicks = s->kicks.data;
    v->pairs = s->pairs.pairs;
    v->to_length = carom_metric_of(&s->box, unit).to_length;
    v->drift = carom_drift_of(&s->box, unit, def->dt);
    v->thermostat = thermostat_of(s);
    v->half_kick = (real)(def->dt / 2 * s->pairs.energy_unit / unit);
    return CAROM_OK;
}

carom_status carom_stepper_configure(carom_stepper *s, const carom_stepper_def *def, carom_error *err) {
    TRY(close_step(s, err));
    TRY(carom_stepper_adopt(s, def, err));
    return renew_list(s, list_def_of(&s->box, def, s->pairs.length_unit), false, err);
}

carom_status carom_stepper_list_anchors(carom_stepper *s, const carom_stepper_def *def, double skin, carom_error *err) {
    carom_list_def list = list_def_of(&s->box, def, s->pairs.length_unit);
    list.skin = skin;
    return renew_list(s, list, true, err);
}

/* Tabulates the temperature for the steps up to `end`, at most BATH_STEPS ahead. */
static carom_status fill_bath(carom_stepper *s, carom_temperature temperature, int64_t end, carom_error *err) {
    if (s->def.thermostat == CAROM_NO_THERMOSTAT) return CAROM_OK;
    carom_bath *bath = s->host_bath.data;
    const double refreshed = -expm1(-2 * s->verlet.thermostat.dt_over_tau);
    const int64_t first = stepper_step(s);
    double value;
    TRY(temperature.at(temperature.context, first, &value, err));
    if (!temperature.varies && value == s->bath_filled_with) return CAROM_OK;
    for (int64_t step = first; step < (temperature.varies ? end : first + BATH_STEPS); step++) {
        if (temperature.varies) TRY(temperature.at(temperature.context, step, &value, err));
        bath[step % BATH_STEPS] = (carom_bath){value, (real)sqrt(value * refreshed)};
    }
    s->bath_filled_with = temperature.varies ? -1 : value;
    carom_array_copy(&s->device_bath, &s->host_bath);
    return CAROM_OK;
}

static carom_status advance(carom_stepper *s, int64_t target, carom_temperature temperature, carom_error *err) {
    while (stepper_step(s) < target) {
        const int64_t review = carom_skin_next_review(s->configured_at, stepper_step(s));
        int64_t end = target < review ? target : review;
        if (end > stepper_step(s) + BATH_STEPS) end = stepper_step(s) + BATH_STEPS;
        TRY(fill_bath(s, temperature, end, err));
        TRY(run_to(s, end, err));
        if (end == review) TRY(review_skin(s, err));
    }
    return CAROM_OK;
}

carom_status carom_stepper_advance(carom_stepper *s, int64_t target, carom_temperature temperature, carom_error *err) {
    carom_trace_begin("advance");
    carom_status status = advance(s, target, temperature, err);
    if (status == CAROM_OK && s->tallies->walls > 0) status = carom_tallies_collect(s->tallies, err);
    carom_trace_end();
    return status;
}

carom_status carom_stepper_observe(carom_stepper *s, carom_totals *totals, carom_error *err) {
    TRY(observe(s, err));
    const double *sums = s->sums.data, per_listing = s->pairs.energy_unit / 2;
    totals->particles = sums[SUM_COUNT];
    totals->degrees = carom_stepper_degrees(&s->box, &s->def, sums[SUM_COUNT]);
    totals->filled_volume = sums[SUM_VOLUME] * carom_ball_volume(s->box.dimensions, 1);
    totals->potential_energy = sums[SUM_ENERGY] * per_listing + s->pairs.tail_energy - sums[SUM_FALL];
    totals->kinetic_energy = (sums[SUM_KINETIC] + sums[SUM_KINETIC + 1] + sums[SUM_KINETIC + 2]) / 2;
    for (int k = 0; k < 3; k++) totals->momentum[k] = sums[SUM_MOMENTUM + k];
    for (int k = 0; k < 6; k++)
        totals->pressure[k] = (sums[SUM_KINETIC + k] + sums[SUM_VIRIAL + k] * per_listing) / carom_box_volume(&s->box) +
                              (k < s->box.dimensions ? s->pairs.tail_pressure : 0);
    return CAROM_OK;
}

carom_status carom_stepper_expose(carom_stepper *s, carom_particles *particles, carom_error *err) {
    TRY(observe(s, err));
    *particles = observed_particles(s);
    return CAROM_OK;
}

carom_status carom_stepper_read(carom_stepper *s, carom_frame *frame, carom_error *err) {
    TRY(observe(s, err));
    frame->box = s->box;
    TRY(carom_particles_download(s->device, observed_particles(s), frame, err));
    return carom_particles_drop_absorbed(frame, s->verlet.absorbed_tag, err);
}

carom_status carom_stepper_set_velocities(carom_stepper *s, const carom_frame *frame, carom_error *err) {
    TRY(close_step(s, err));
    s->is_observed = false;
    return carom_particles_upload_velocities(s->device, s->verlet.particles, frame, err);
}

void carom_stepper_stir(carom_stepper *s, carom_stir stir) {
    stir.point = dvec_less(stir.point, dvec_from(s->box.origin));
    const carom_stirring stirring = {particles_at(s->verlet.particles, stepper_step(s)), s->verlet.confinement.torus,
                                     stir};
    carom_stirring_run(s->device, &stirring);
    s->is_observed = false;
}
