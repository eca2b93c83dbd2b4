#include "state/state.h"

#include <inttypes.h>
#include <stdlib.h>

carom_status carom_state_create(carom_state *state, const carom_model *model, carom_device *dev, carom_error *err) {
    carom_arena *arena = &state->arena;
    state->model = model;
    state->device = dev;
    TRY_TAKE(arena, state->row, model->columns.count + 2, err);
    TRY_TAKE(arena, state->records, model->stage_count, err);
    TRY_TAKE(arena, state->marks, model->output_count + 2, err);
    state->marks[model->output_count + 1].last.time = -HUGE_VAL;
    TRY_TAKE(arena, state->insertions, model->source_count, err);
    for (int k = 0; k < model->output_count + 2; k++) {
        TRY_TAKE(arena, state->marks[k].last.tallies, state_tally_length(state), err);
        TRY_TAKE(arena, state->marks[k].before.tallies, state_tally_length(state), err);
    }
    for (int k = 0; k < model->stage_count; k++) {
        const carom_engine *engine = model->stages[k].engine;
        TRY_TAKE(arena, state->records[k].averages, model->columns.count, err);
        if (!part_of(state->engines, engine) && !carom_part_add(arena, &state->engines, engine, engine->self_bytes))
            return carom_out_of_memory(err);
    }
    state->running = state->engines;
    return CAROM_OK;
}

void carom_state_destroy(carom_state *state) {
    for (const carom_part *part = state->engines; part; part = part->next)
        if (part->engine->destroy) part->engine->destroy(part->memory);
    carom_kernels_destroy(&state->kernels, state->device);
    carom_tallies_destroy(&state->tallies);
    carom_frame_destroy(&state->frame);
    carom_stage_time_destroy(&state->stage_time);
    carom_callbacks_destroy(&state->callbacks);
    carom_array_destroy(&state->rows);
    carom_array_destroy(&state->scan_scratch);
    carom_array_destroy(&state->gathered);
    carom_tensor_intake_destroy(&state->intake);
    free(state->changes.items);
    carom_arena_destroy(&state->arena);
}

carom_status carom_state_choose_engine(carom_state *state, carom_error *err) {
    const carom_part *last = state->running;
    state->running = state->engines;
    while (state->running->engine != present_stage(state)->engine) state->running = state->running->next;
    return last != state->running && last->engine->hand_over ? last->engine->hand_over(last->memory, err) : CAROM_OK;
}

static void move_mark(const carom_state *state, carom_marks *marks) {
    carom_mark next = marks->before;
    next.time = state->now.time;
    memcpy(next.kinetic_pressure, state->kinetic_pressure, sizeof next.kinetic_pressure);
    if (state->tallies.totals)
        memcpy(next.tallies, state->tallies.totals, (size_t)state_tally_length(state) * sizeof *next.tallies);
    *marks = (carom_marks){.last = next, .before = marks->last};
}

carom_status carom_state_measure(carom_state *state, int marks, bool moves_mark, carom_error *err) {
    carom_marks *own = &state->marks[marks];
    /* At the time of a row, its own means still stand. */
    const bool repeats = !moves_mark && state->now.time == own->last.time;
    state->row[COLUMN_STEP] = (double)state->now.step;
    state->row[COLUMN_TIME] = state->now.time;
    TRY(state->running->engine->observe(state->running->memory, repeats ? &own->before : &own->last, err));
    if (moves_mark) move_mark(state, own);
    return CAROM_OK;
}

carom_status carom_state_sample(carom_state *state, int marks, carom_error *err) {
    const int own = state->model->output_count + 1;
    carom_marks *sampled = &state->marks[own];
    const bool repeats = sampled->last.time == state->now.time;
    const double since = repeats ? sampled->before.time : sampled->last.time;
    TRY(carom_state_measure(state, since >= state->marks[marks].last.time ? own : marks, false, err));
    if (!repeats) move_mark(state, sampled);
    return CAROM_OK;
}

carom_status carom_state_restart_samples(carom_state *state, carom_error *err) {
    TRY(carom_state_measure(state, 0, false, err));
    for (int twice = 0; twice < 2; twice++) move_mark(state, &state->marks[state->model->output_count + 1]);
    return CAROM_OK;
}

carom_status carom_state_restart_means(carom_state *state, carom_error *err) {
    TRY(carom_state_measure(state, 0, false, err));
    for (int k = 0; k <= state->model->output_count; k++) {
        move_mark(state, &state->marks[k]);
        move_mark(state, &state->marks[k]);
    }
    return CAROM_OK;
}

carom_status carom_state_fetch(carom_state *state, carom_error *err) {
    return state->particles ? state->particles->read(state->particle_owner, &state->frame, err) : CAROM_OK;
}

carom_status carom_state_hash(carom_state *state, uint64_t *hash, carom_error *err) {
    const carom_engine *engine = state->running->engine;
    uint64_t of_engine = 0;
    if (engine->hash) TRY(engine->hash(state->running->memory, &of_engine, err));
    *hash = engine->has_particles ? carom_frame_hash(&state->frame) : 0;
    TRY(carom_allreduce_sum_int(state->device->ranks, hash, 1, err));
    *hash += of_engine;
    return CAROM_OK;
}

void carom_stage_describe_length(const carom_stage *stage, FILE *stream) {
    const char *limit = stage_may_end_early(stage) ? "up to " : "";
    if (stage->has_steps)
        fprintf(stream, "stage      %s: %s%" PRId64 " steps of %g, time %g", stage->name, limit, stage->steps,
                stage->dt, stage->duration);
    else
        fprintf(stream, "stage      %s: %s for a time of %s%g", stage->name, stage->engine->name, limit,
                stage->duration);
}

void carom_stage_report_speed(const carom_stage *stage, const carom_stage_record *record, double count,
                              const char *noun, FILE *stream) {
    fprintf(stream, "%s: %.0f %s in %.2f s, %.4g million %s/s", stage->name, count, noun, record->wall_seconds,
            1e-6 * record_rate(record, stage->engine->work_count), stage->engine->work_unit);
}

static void archive_mark(carom_archive *a, carom_mark *mark, const char *list, int index, int tallies) {
    char name[64];
    ARCHIVE(a, carom_item_name(name, list, index, "time"), mark->time);
    ARCHIVE_SOME(a, carom_item_name(name, list, index, "kinetic_pressure"), mark->kinetic_pressure, 6);
    ARCHIVE_SOME(a, carom_item_name(name, list, index, "tallies"), mark->tallies, tallies);
}

void carom_state_archive_marks(carom_state *state, int marks, carom_archive *a) {
    archive_mark(a, &state->marks[marks].last, "marks", marks, state_tally_length(state));
    archive_mark(a, &state->marks[marks].before, "marks_before", marks, state_tally_length(state));
}
