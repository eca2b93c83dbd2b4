#include "state/particles.h"

#include "model/init/body_start.h"
#include "model/init/first_frame.h"
#include "model/init/velocities.h"
#include "state/particle_columns.h"

carom_status carom_particles_prepare(carom_state *state, carom_model *model, carom_error *err) {
    if (state->frame.box.dimensions > 0) return CAROM_OK;
    if (!model_has_particles(model))
        return node_fail(err, carom_node_get(model->root, "particles"),
                         "'particles' has no source; add one, such as {random: 100}");
    TRY(carom_first_frame_create(model, state->device, &state->frame, err));
    state->first_count = state->particle_count = frame_total(&state->frame);
    if (model_absorbs(model)) carom_frame_number(&state->frame, 0);
    const double *ids = state->frame.attribute[ATTRIBUTE_user_id];
    for (size_t i = 0; i < state->frame.count && ids; i++) state->last_first_id = fmax(state->last_first_id, ids[i]);
    return carom_allreduce_max(state->device->ranks, &state->last_first_id, 1, err);
}

static carom_status provide_tallies(carom_state *state, carom_error *err) {
    if (state->tallies.totals) return CAROM_OK;
    return carom_tallies_create(&state->tallies, state->device, state->model->walls.count, state->model->type_count,
                                err);
}

void carom_particles_reconfigure(carom_state *state) {
    const carom_stage *stage = state->stage_time.stage = present_stage(state);
    state->stage_time.start = state->start;
    for (int k = 0; k < state->model->source_count; k++) {
        carom_insertion_set_rate(&state->insertions[k], stage->rates[k], state->now.time);
        carom_insertion_schedule_batch(&state->insertions[k], &state->model->sources[k], state->now.time, 0, stage->dt);
    }
}

carom_status carom_particles_begin_stage(carom_state *state, carom_error *err) {
    TRY(provide_tallies(state, err));
    TRY(carom_stage_time_begin(&state->stage_time, state->model, state->stage, state->now, err));
    carom_particles_reconfigure(state);
    return CAROM_OK;
}

carom_status carom_particles_change_velocities(carom_state *state, double bath, carom_error *err) {
    const carom_model *model = state->model;
    const carom_stage *stage = present_stage(state);
    carom_frame *frame = &state->frame;
    const carom_draw draw = {.end = frame->count,
                             .seed = model->seed,
                             .purpose = RANDOM_REDRAWN_VELOCITY,
                             .occasion = state->stage,
                             .threads = state->device->threads,
                             .fixed = model->fixed};
    if (stage->redraws_velocities || bath >= 0) {
        const double count = carom_draw_count(frame, draw);
        const bool rests = count == 1 && model->keeps_1_0_defaults;
        const double degrees = rests ? 0 : stage->engine->degrees_of_freedom(stage, &frame->box, count);
        const double temperature = bath >= 0 ? bath : stage->redrawn_temperature;
        carom_velocities_thermal(frame, draw, degrees * temperature);
        TRY(carom_stage_thermalise_bodies(stage, frame, draw, degrees, temperature, err));
    }
    if (stage->scales_velocities) carom_velocities_scale(frame, draw, stage->velocity_scale);
    return CAROM_OK;
}

double carom_particles_next_insertion(const carom_state *state) {
    double next = HUGE_VAL;
    for (int k = 0; k < state->model->source_count; k++)
        next = fmin(next, carom_insertion_next_time(&state->insertions[k]));
    return next;
}

size_t carom_particles_ever_added(const carom_state *state) {
    size_t count = state->first_count;
    for (int k = 0; k < state->model->source_count; k++) count += (size_t)state->insertions[k].added;
    return count;
}

carom_status carom_particles_insert_due(carom_state *state, bool ends_stage, carom_error *err) {
    carom_insertion_pass pass = {.model = state->model,
                                 .insertions = state->insertions,
                                 .stage = &state->stage_time,
                                 .time = state->now.time,
                                 .ends_stage = ends_stage,
                                 .device = state->device};
    if (!carom_insertion_pass_is_due(&pass)) return CAROM_OK;
    TRY(state->particles->view(state->particle_owner, NEEDS_PLACES_ALONE, &pass.present, err));
    carom_frame newcomers = {.box = state->frame.box, .attributes = state->frame.attributes};
    carom_status status = carom_insertion_pass_place(&pass, &newcomers, err);
    if (status == CAROM_OK && newcomers.count > 0) {
        carom_frame_number(&newcomers, carom_particles_ever_added(state) - newcomers.count);
        double *ids = newcomers.attribute[ATTRIBUTE_user_id];
        for (size_t i = 0; i < newcomers.count && ids; i++)
            ids[i] = state->last_first_id + (double)(newcomers.serial[i] - state->first_count);
        status = state->particles->insert(state->particle_owner, &newcomers, err);
    }
    carom_frame_destroy(&newcomers);
    return status;
}

/* The scene is as it was, but a file that it reads may not be. */
static void check_same_start(carom_state *state, carom_archive *a) {
    const carom_model *model = state->model;
    double size[3] = {0};
    bool has_changed = false;
    for (int k = 0; k <= state->stage; k++) has_changed |= model->stages[k].changes_box;
    ARCHIVE_SOME(a, "particles.box.size", size, 3);
    bool is_same = a->length_of(a, "particles.type_names") == (size_t)model->type_count * TYPE_NAME_SIZE &&
                   (model_inserts(model) || a->length_of(a, "particles.type") <= frame_total(&state->frame));
    for (int k = 0; k < 3 && !has_changed; k++) is_same &= fabs(size[k] / model->box.size[k] - 1) < 1e-12;
    if (a->status == CAROM_OK && !is_same)
        a->status =
            carom_fail(&a->error, CAROM_BAD_INPUT,
                       "a file that the scene reads has another box, or other particles, than it had; put it back");
    /* Another machine's cube root may differ in its last digit. */
    memcpy(state->frame.box.size, size, sizeof size);
}

void carom_particles_archive(carom_state *state, carom_archive *a) {
    const carom_model *model = state->model;
    carom_error err;
    if (a->is_loading) {
        check_same_start(state, a);
        state->particle_count = a->length_of(a, "particles.type");
        carom_archive_keep_error(a, provide_tallies(state, &err), &err);
        state->stage_time.stage = present_stage(state);
        state->stage_time.start = state->start;
    } else {
        const carom_frame_view view = carom_model_frame_view(model, &state->frame, state->now);
        carom_frame_view_save(a, &view);
        carom_stage_save_faces(&state->stage_time, state->now, &state->frame.box, a);
    }
    carom_stage_time_archive(&state->stage_time, a);
    carom_callbacks_archive(&state->callbacks, a);
    if (model_inserts(model))
        carom_archive_values(a, "feeds", ITEM_DOUBLE, state->insertions,
                             (size_t)model->source_count * sizeof *state->insertions / sizeof(double));
    if (carom_archive_holds(a, "retunings", model_inserts(model) || state->restarts > 0))
        ARCHIVE(a, "retunings", state->restarts);
}

void carom_particles_report(const carom_stage_record *record, FILE *stream) {
    fprintf(stream, "; mean temperature %.5g, pressure %.5g\n", average_mean(&record->averages[THERMO_temperature]),
            average_mean(&record->averages[THERMO_pressure]));
}
