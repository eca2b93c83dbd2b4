#include "collisions/engine.h"

#include "collisions/overlap.h"
#include "collisions/samples.h"
#include "state/particle_columns.h"
#include "state/particles.h"

#include <jansson.h>

enum { TENSOR = 0x3f << THERMO_pressure_xx }; /* its six components */

static void declare_columns(const carom_model *model, carom_column_list *columns) {
    if (!columns->headline && model->walls.count == 0) columns->headline = "pressure";
    carom_particle_columns_declare(model, columns);
    carom_particle_columns_declare_set(columns, COLUMN_SET(CAROM_EVENT_COLUMNS), NULL);
    carom_particle_columns_declare_set(columns, 1U << THERMO_pressure | TENSOR, &carom_edmd_engine);
}

static double degrees_of_freedom(const carom_stage *stage, const carom_box *box, double particles) {
    return carom_edmd_degrees(edmd_stage(stage), box, particles);
}

static carom_status prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    ((carom_edmd_run *)self)->state = state;
    return carom_particles_prepare(state, model, err);
}

static void destroy(void *self) {
    carom_edmd_run *run = self;
    carom_edmd_destroy(run->edmd);
    run->edmd = NULL;
    carom_array_destroy(&run->images);
    carom_array_destroy(&run->samples);
    carom_array_destroy(&run->unwrapped);
}

/* From the state's frame. */
static carom_status start(carom_edmd_run *run, carom_error *err) {
    carom_state *state = run->state;
    carom_edmd_def def = *edmd_stage(present_stage(state));
    if (def.growth != run->growth) run->growth_since = state->now.time;
    run->growth = def.growth;
    def.start = state->now.time - state->start.time;
    def.growth_age = state->start.time - run->growth_since;
    def.occasion = state->stage + state->restarts * state->model->stage_count;
    carom_edmd_destroy(run->edmd);
    return carom_edmd_create(state->device, &state->frame, &def, &state->tallies, run->scheduler, &run->edmd, err);
}

static carom_status read_frame(void *self, carom_frame *frame, carom_error *err) {
    return carom_edmd_read(((carom_edmd_run *)self)->edmd, frame, err);
}

static carom_status capture(void *self, carom_capture *capture, carom_error *err) {
    capture->is_raw = false;
    return read_frame(self, &capture->frame, err);
}

static carom_status view(void *self, carom_view_need need, carom_particle_view *view, carom_error *err) {
    const bool unwraps = need == NEEDS_UNWRAPPED;
    carom_edmd_run *run = self;
    carom_device *dev = run->state->device;
    const carom_epoch *epoch = &run->edmd->epoch;
    const carom_frame *first = &run->edmd->frame;
    run->state->frame.box = first->box;
    TRY(carom_array_reserve(dev, (size_t)epoch->count * sizeof(carom_particle_sample), &run->samples, err));
    if (unwraps) TRY(carom_array_reserve(dev, (size_t)epoch->count * sizeof(dvec), &run->unwrapped, err));
    if (unwraps) TRY(carom_array_upload(dev, &run->images, first->image, first->count * sizeof(int32_t[3]), err));
    const carom_flight_sampling s = {.rules = epoch->rules,
                                     .flights = epoch->flights,
                                     .count = epoch->count,
                                     .now = epoch->now,
                                     .origin = dvec_from(first->box.origin),
                                     .images = unwraps ? run->images.data : NULL,
                                     .samples = run->samples.data,
                                     .unwrapped = run->unwrapped.data};
    carom_flights_sample(dev, &s);
    *view = (carom_particle_view){.count = s.count,
                                  .pbc = carom_periodic_box_of(&first->box),
                                  .origin = s.origin,
                                  .storage = VIEW_OF_SAMPLES,
                                  .samples = s.samples,
                                  .unwrapped = s.unwrapped};
    return CAROM_OK;
}

static carom_status insert(void *self, carom_frame *newcomers, carom_error *err) {
    carom_state *state = ((carom_edmd_run *)self)->state;
    TRY(carom_state_fetch(state, err));
    for (size_t k = 0; k < newcomers->count; k++) TRY(carom_frame_append(&state->frame, newcomers, k, err));
    state->restarts++;
    return start(self, err);
}

static carom_status replace(void *self, const carom_frame *frame, carom_error *err) {
    carom_state *state = ((carom_edmd_run *)self)->state;
    TRY(carom_overlap_refuse(frame, present_stage(state)->walls, state->device->threads, "keep hard particles apart",
                             err));
    TRY(carom_frame_copy(&state->frame, frame, err));
    state->restarts++;
    return start(self, err);
}

static void hold_particles(carom_edmd_run *run) {
    static const carom_particle_access ACCESS = {
        .read = read_frame, .capture = capture, .view = view, .insert = insert, .replace = replace};
    run->state->particles = &ACCESS;
    run->state->particle_owner = run;
}

static carom_status check_hard_start(const carom_state *state, carom_error *err) {
    const carom_stage *stage = present_stage(state);
    if (carom_overlap_refuse(&state->frame, stage->walls, state->device->threads,
                             "put a `minimize` stage before it, with a force that parts them", err) == CAROM_OK)
        return CAROM_OK;
    carom_error_prefix(err, "the stage '%s' cannot begin: ", stage->name);
    carom_place_prefix(stage->node->place, err);
    return CAROM_RUN_FAILED;
}

static carom_status begin_stage(void *self, carom_error *err) {
    carom_edmd_run *run = self;
    carom_state *state = run->state;
    TRY(carom_state_fetch(state, err));
    TRY(carom_particles_begin_stage(state, err));
    TRY(carom_particles_change_velocities(state, -1, err));
    if (state->stage > 0 && !run->edmd) TRY(check_hard_start(state, err));
    hold_particles(run);
    return start(run, err);
}

static carom_status reconfigure(void *self, carom_error *err) {
    carom_state *state = ((carom_edmd_run *)self)->state;
    carom_particles_reconfigure(state);
    state->restarts++;
    TRY(carom_state_fetch(state, err));
    return start(self, err);
}

static void count_collisions(carom_stage_record *record, const double *tallies, double sign) {
    record->counts[COUNT_COLLISIONS] += sign * (tallies[TALLY_PAIR_HALVES] / 2 + tallies[TALLY_WALL_COLLISIONS]);
    record->counts[COUNT_SPARED] += sign * tallies[TALLY_ELASTIC_HALVES] / 2;
}

static carom_status advance(void *self, carom_progress *progress, carom_error *err) {
    const carom_edmd_run *run = self;
    carom_stage_record *record = present_record(run->state);
    const double target = progress->target;
    count_collisions(record, run->state->tallies.totals, -1);
    const carom_status status = carom_edmd_advance(run->edmd, target, progress->deadline, err);
    count_collisions(record, run->state->tallies.totals, 1);
    progress->has_stopped = record->has_jammed = run->edmd->is_jammed;
    progress->reached = edmd_has_reached(run->edmd, target) ? target : fmin(edmd_time(run->edmd), nextafter(target, 0));
    return status;
}

/* Hard particles keep the spins that they were given, and their engine knows nothing of them. */
static carom_status total_spins(carom_state *state, carom_totals *totals, carom_error *err) {
    const carom_frame *frame = &state->frame;
    dvec angular = {0, 0, 0};
    TRY(carom_state_fetch(state, err));
    for (size_t i = 0; i < frame->count; i++) {
        const dvec spin = dvec_from(frame->spin + 3 * i);
        double shift[3] = {frame->image[3 * i], frame->image[3 * i + 1], frame->image[3 * i + 2]};
        carom_box_from_edges(&frame->box, shift, shift);
        const dvec at = dvec_add_scaled(dvec_from(frame->position + 3 * i), dvec_from(shift), 1);
        angular = dvec_add_scaled(angular, dvec_cross(at, dvec_from(frame->velocity + 3 * i)), frame->mass[i]);
        angular = dvec_add_scaled(angular, spin, frame_inertia(frame, i));
        totals->rotational_energy += frame_inertia(frame, i) * dvec_dot(spin, spin) / 2;
    }
    dvec_store(angular, totals->angular_momentum);
    return CAROM_OK;
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    const carom_edmd_run *run = self;
    carom_totals totals = {0};
    TRY(carom_edmd_observe(run->edmd, &totals, err));
    if (run->edmd->frame.has_spins) TRY(total_spins(run->state, &totals, err));
    carom_particle_columns_fill(run->state, &totals, dvec_of(0, 0, 0), true, since);
    return CAROM_OK;
}

static void archive(void *self, carom_archive *a) {
    carom_edmd_run *run = self;
    carom_state *state = run->state;
    ARCHIVE(a, "growth", run->growth);
    ARCHIVE(a, "growth_since", run->growth_since);
    if (a->is_loading)
        run->edmd =
            carom_edmd_load(state->device, edmd_stage(present_stage(state)), &state->tallies, run->scheduler, a);
    else
        carom_edmd_save(run->edmd, a);
    hold_particles(run);
}

static carom_status stir(void *self, carom_stir stir, carom_error *err) {
    return carom_edmd_stir(((carom_edmd_run *)self)->edmd, stir, err);
}

/* A jam has had its row measured. */
static carom_status end_stage(void *self, carom_error *err) {
    (void)err;
    const carom_state *state = ((carom_edmd_run *)self)->state;
    if (present_record(state)->has_jammed)
        present_record(state)->counts[COUNT_JAMMED_PACKING] = state->row[THERMO_packing];
    return CAROM_OK;
}

static carom_status hand_over(void *self, carom_error *err) {
    carom_edmd_run *run = self;
    TRY(carom_state_fetch(run->state, err));
    run->state->particles = NULL;
    run->growth = 0;
    destroy(run);
    return CAROM_OK;
}

static carom_status check_result(void *self, carom_error *err) {
    carom_state *state = ((carom_edmd_run *)self)->state;
    TRY(carom_state_fetch(state, err));
    const carom_status status = carom_overlap_refuse(&state->frame, present_stage(state)->walls, state->device->threads,
                                                     "please report this", err);
    if (status != CAROM_BAD_INPUT) return status;
    carom_error_prefix(err, "the run ended in a state that exact dynamics cannot reach, so do not use it: ");
    return CAROM_RUN_FAILED;
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    const double *counts = record->counts;
    if (record->has_jammed && !stage->may_jam)
        fprintf(stream,
                "%s: collisions go on while time does not, so the stage ends jammed; look for particles wedged between "
                "each other or walls\n",
                stage->name);
    else if (record->has_jammed)
        fprintf(stream, "%s: the particles jammed at a packing of %.5f, so the stage ends after a time of %g\n",
                stage->name, counts[COUNT_JAMMED_PACKING], record->time);
    if (is_quiet) return;
    carom_stage_report_speed(stage, record, counts[COUNT_COLLISIONS], "collisions", stream);
    carom_particles_report(record, stream);
    if (counts[COUNT_SPARED] > 0)
        fprintf(stream, "%s: %.3g%% of them came within the contact time of another, and were elastic\n", stage->name,
                100 * counts[COUNT_SPARED] / counts[COUNT_COLLISIONS]);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    (void)stage;
    json_object_update_new(object, json_pack("{sf sI sb}", "collisions_per_second",
                                             record_rate(record, COUNT_COLLISIONS), "collisions_made_elastic",
                                             (json_int_t)record->counts[COUNT_SPARED], "jammed", record->has_jammed));
}

const carom_engine carom_edmd_engine = {
    .name = "events",
    .work_unit = "collisions",
    .work_count = COUNT_COLLISIONS,
    .has_particles = true,
    .self_bytes = sizeof(carom_edmd_run),
    .claims = carom_edmd_claims,
    .read_stage = carom_edmd_read_stage,
    .declare_columns = declare_columns,
    .check_stages = carom_edmd_check_stages,
    .prefers_cpu = carom_edmd_prefers_cpu,
    .check_ranks = carom_edmd_check_ranks,
    .degrees_of_freedom = degrees_of_freedom,
    .particle_memory = carom_edmd_particle_memory,
    .check_frame = carom_edmd_check_frame,
    .prepare = prepare,
    .begin_stage = begin_stage,
    .reconfigure = reconfigure,
    .advance = advance,
    .observe = observe,
    .archive = archive,
    .stir = stir,
    .end_stage = end_stage,
    .hand_over = hand_over,
    .check_result = check_result,
    .destroy = destroy,
    .report = report,
    .summarise = summarise,
};
