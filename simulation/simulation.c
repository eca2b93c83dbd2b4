#include "simulation/simulation.h"

#include "core/device/gpu.h"
#include "model/yaml/yaml_text.h"
#include "simulation/advance.h"
#include "simulation/checkpoint.h"

#include <stdlib.h>
#include <string.h>

const char *carom_model_prefers_cpu(const carom_model *model) {
    const char *reason = NULL;
    for (int k = 0; k < model->stage_count && (k == 0 || reason); k++)
        reason = model->stages[k].engine->prefers_cpu ? model->stages[k].engine->prefers_cpu(model) : NULL;
    return reason;
}

static carom_status open_device(carom_simulation *sim, carom_ranks *ranks, const char *request, int threads,
                                carom_error *err) {
    const char *why_not_gpu = strcmp(request, "auto") == 0 ? carom_model_prefers_cpu(&sim->model) : NULL;
    TRY(carom_device_open_among(ranks, why_not_gpu ? "cpu" : request, threads, &sim->device, err));
    if (why_not_gpu) snprintf(sim->device.why_not_gpu, sizeof sim->device.why_not_gpu, "%s", why_not_gpu);
    return CAROM_OK;
}

static carom_status check_same_scene(carom_ranks *ranks, const carom_model *model, carom_error *err) {
    char *text = carom_yaml_text(model->root);
    const carom_status status = carom_ranks_match(ranks, text ? text : "", "scenes", err);
    free(text);
    return status;
}

static carom_status check_divisible(const carom_model *model, carom_error *err) {
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (stage->engine->check_ranks) TRY(stage->engine->check_ranks(model, stage, err));
        if (!stage->engine->runs_on_ranks)
            return node_fail(err, stage->node, "`%s` cannot be shared among ranks; run it on one", stage->engine->name);
    }
    return CAROM_OK;
}

static carom_status prepare(carom_simulation *sim, carom_ranks *ranks, const carom_scene *scene, const char *device,
                            int threads, carom_error *err) {
    TRY(carom_model_read(&sim->model, scene, &sim->warnings, err));
    if (ranks) TRY(check_same_scene(ranks, &sim->model, err));
    if (ranks) TRY(check_divisible(&sim->model, err));
    TRY(open_device(sim, ranks, device, threads, err));
    sim->patience = sim->pause = HUGE_VAL;
    sim->slice = 1;
    sim->state.callbacks.simulation = sim;
    TRY(carom_state_create(&sim->state, &sim->model, &sim->device, err));
    for (const carom_part *part = sim->state.engines; part; part = part->next)
        TRY(part->engine->prepare(part->memory, &sim->state, &sim->model, err));
    return carom_outputs_create(&sim->outputs, &sim->state, err);
}

carom_status carom_simulation_prepare_among(carom_ranks *ranks, const carom_scene *scene, const char *device,
                                            int threads, carom_simulation **simulation, carom_error *err) {
    *simulation = calloc(1, sizeof **simulation);
    if (!*simulation) return carom_out_of_memory(err);
    const carom_status status = carom_ranks_agree(ranks, prepare(*simulation, ranks, scene, device, threads, err), err);
    if (status != CAROM_OK) {
        carom_simulation_destroy(*simulation);
        *simulation = NULL;
    }
    return status;
}

carom_status carom_simulation_prepare(const carom_scene *scene, const char *device, int threads,
                                      carom_simulation **simulation, carom_error *err) {
    return carom_simulation_prepare_among(NULL, scene, device, threads, simulation, err);
}

void carom_simulation_destroy(carom_simulation *simulation) {
    if (!simulation) return;
    carom_device_enter(&simulation->device);
    carom_outputs_destroy(&simulation->outputs);
    carom_state_destroy(&simulation->state);
    carom_arena_destroy(&simulation->revisions.present);
    carom_arena_destroy(&simulation->revisions.before);
    carom_model_destroy(&simulation->model);
    carom_device_close(&simulation->device);
    free(simulation->description);
    free(simulation);
}

static carom_status begin_stage(carom_simulation *sim, carom_error *err) {
    carom_state *state = &sim->state;
    const carom_stage *stage = present_stage(state);
    const bool restarts_means = stage->restarts_means || stage->engine != state->running->engine;
    state->stage_has_begun = true;
    TRY(carom_recorder_wait(&sim->outputs.recorder, err));
    TRY(carom_state_choose_engine(state, err));
    if (stage->engine->begin_stage) TRY(stage->engine->begin_stage(state->running->memory, err));
    if (stage->reconfigures || stage->scales_velocities || stage->redraws_velocities)
        carom_outputs_outdate(&sim->outputs);
    TRY(carom_outputs_begin_stage(&sim->outputs, err));
    return restarts_means ? carom_state_restart_means(state, err) : CAROM_OK;
}

static carom_status conclude(carom_simulation *sim, carom_outcome outcome, carom_error *err) {
    carom_state *state = &sim->state;
    const carom_part *running = state->running;
    if (running->engine->check_result) TRY(running->engine->check_result(running->memory, err));
    TRY(carom_outputs_finish(&sim->outputs, err));
    if (sim->outputs.image_writer) TRY(carom_image_writer_finish(sim->outputs.image_writer, err));
    state->outcome = outcome;
    if (!sim->outputs.recorder.files) return CAROM_OK;
    uint64_t hash;
    TRY(carom_state_fetch(state, err));
    TRY(carom_state_hash(state, &hash, err));
    return carom_summary_write(&sim->outputs, &hash, err);
}

static bool is_last_stage(const carom_simulation *sim) { return sim->state.stage == sim->model.stage_count - 1; }

/* A stage of no length is there to be looked at, and so is a jam. */
static bool stage_ends_with_all(const carom_simulation *sim) {
    return is_last_stage(sim) || stage_is_empty(present_stage(&sim->state)) ||
           sim->state.records[sim->state.stage].has_jammed;
}

static carom_status end_stage(carom_simulation *sim, carom_error *err) {
    const carom_part *running = sim->state.running;
    TRY(carom_outputs_end_stage(&sim->outputs, stage_ends_with_all(sim), err));
    if (running->engine->end_stage) TRY(running->engine->end_stage(running->memory, err));
    if (is_last_stage(sim)) return conclude(sim, RUN_FINISHED, err);
    sim->state.start = sim->state.now;
    sim->state.stage++;
    sim->position = 0;
    sim->start_shift = 0;
    sim->state.stage_has_begun = sim->has_ended_early = false;
    return CAROM_OK;
}

bool carom_simulation_is_at_pause(const carom_simulation *sim) {
    const double rounding =
        present_stage(&sim->state)->has_steps ? present_stage(&sim->state)->dt / 2 : 1e-15 * sim->state.now.time;
    return sim->state.now.time + rounding >= sim->pause;
}

static carom_status advance_stage(carom_simulation *sim, int64_t limit, bool *ends_stage, carom_error *err) {
    const carom_stage *stage = present_stage(&sim->state);
    const double began = carom_host_seconds();
    carom_trace_begin(stage->name);
    const carom_status status = carom_advance(sim, limit, ends_stage, err);
    carom_trace_end();
    sim->state.records[sim->state.stage].wall_seconds += carom_host_seconds() - began;
    sim->has_ended_early =
        *ends_stage && (sim->state.records[sim->state.stage].time < stage->duration || sim->position < stage->steps);
    return status;
}

/* The closing checkpoint comes before the closing outputs, which a run that is then made longer must not have. */
static carom_status run(carom_simulation *sim, carom_error *err) {
    const double deadline = carom_host_seconds() + sim->patience;
    if (!sim->outputs.has_written) {
        if (!carom_callbacks_update(&sim->state)) return CAROM_OK;
        TRY(carom_outputs_write_all(&sim->outputs, err));
        sim->outputs.has_written = true;
        TRY(carom_checkpoints_write_due(sim, (carom_occasion){0}, err));
    }
    while (sim->state.outcome == RUN_GOING &&
           (sim->steps_left > 0 || sim->owes_outputs || stage_is_empty(present_stage(&sim->state)))) {
        if (!sim->state.stage_has_begun) TRY(begin_stage(sim, err));
        if (!carom_callbacks_update(&sim->state)) break;
        const int64_t from = sim->position, left = sim->steps_left;
        bool ends_stage = sim->has_ended_early;
        if (!ends_stage) TRY(advance_stage(sim, left < INT64_MAX - from ? from + left : INT64_MAX, &ends_stage, err));
        if (!stage_is_empty(present_stage(&sim->state))) sim->steps_left -= sim->position - from;
        if (sim->owes_outputs) break;
        const carom_occasion occasion = {.ends_stage = ends_stage,
                                         .shows_all = ends_stage && stage_ends_with_all(sim),
                                         .is_last = ends_stage && is_last_stage(sim)};
        TRY(carom_checkpoints_write_due(sim, occasion, err));
        if (ends_stage) TRY(end_stage(sim, err));
        bool is_late = carom_host_seconds() > deadline;
        TRY(carom_allreduce_any(sim->device.ranks, &is_late, err));
        if (is_late || carom_simulation_is_at_pause(sim)) break;
    }
    return CAROM_OK;
}

carom_status carom_simulation_settle(carom_simulation *sim, carom_status status, carom_error *err) {
    if (status == CAROM_OK) return CAROM_OK;
    if (sim->state.outcome != RUN_FAILED) {
        sim->state.outcome = RUN_FAILED;
        carom_ranks_agree(sim->device.ranks, status, &sim->state.failure);
        carom_outputs_finish(&sim->outputs, NULL);
        sim->outputs.recorder.results.manifest.failed_at_start =
            sim->state.stage == 0 && !sim->outputs.has_results && !sim->was_resumed;
        if (sim->outputs.recorder.files) carom_summary_write(&sim->outputs, NULL, NULL);
    }
    return carom_fail(err, CAROM_RUN_FAILED, "%s", sim->state.failure.message);
}

static carom_status ready(carom_simulation *sim, bool wants_stage, carom_error *err) {
    if (sim->state.outcome == RUN_FAILED) return carom_simulation_settle(sim, CAROM_RUN_FAILED, err);
    if (!wants_stage || sim->state.stage_has_begun) return CAROM_OK;
    return carom_simulation_settle(sim, begin_stage(sim, &sim->state.failure), err);
}

carom_status carom_simulation_ready(carom_simulation *sim, carom_error *err) {
    return ready(sim, sim->state.stage == 0, err);
}

carom_status carom_simulation_enter_stage(carom_simulation *sim, carom_error *err) { return ready(sim, true, err); }

carom_status carom_simulation_run(carom_simulation *sim, int64_t steps, carom_error *err) {
    sim->steps_left = steps;
    TRY(carom_simulation_ready(sim, err));
    return carom_simulation_settle(sim, run(sim, &sim->state.failure), err);
}

static carom_status run_in_slices(carom_simulation *sim, int64_t steps, carom_watcher *watch, void *context,
                                  carom_error *err) {
    for (bool is_interrupted = false; !is_interrupted;) {
        const int64_t asked = watch && sim->slice < steps ? sim->slice : steps;
        const double began = carom_host_seconds();
        TRY(carom_simulation_run(sim, asked, err));
        const int64_t taken = asked - sim->steps_left;
        double verdict[] = {carom_host_seconds() - began, 0};
        steps -= taken;
        if (steps <= 0 || sim->state.outcome != RUN_GOING || sim->state.callbacks.has_failed ||
            carom_simulation_is_at_pause(sim))
            break;
        verdict[1] = watch && watch(sim, context);
        carom_device_enter(&sim->device);
        TRY(carom_simulation_settle(sim, carom_allreduce_max(sim->device.ranks, verdict, 2, &sim->state.failure), err));
        if (verdict[0] < sim->patience / 2 && taken >= sim->slice && sim->slice < INT32_MAX) sim->slice *= 2;
        if (verdict[0] > 2 * sim->patience && sim->slice > 1) sim->slice /= 2;
        is_interrupted = verdict[1] > 0;
    }
    return CAROM_OK;
}

carom_status carom_simulation_run_watched(carom_simulation *sim, int64_t steps, double time, carom_watcher *watch,
                                          void *context, carom_error *err) {
    static const double SLICE_SECONDS = 0.1;
    sim->patience = watch ? SLICE_SECONDS : HUGE_VAL;
    /* A loop of equal times must not add up their roundings to whole steps. */
    const bool is_loop = time == sim->last_time && present_stage(&sim->state)->has_steps &&
                         fabs(sim->state.now.time - sim->last_pause) <= present_stage(&sim->state)->dt / 2;
    sim->pause = sim->last_pause = (is_loop ? sim->last_pause : sim->state.now.time) + time;
    sim->last_time = time;
    const carom_status status = run_in_slices(sim, time > 0 ? steps : 0, watch, context, err);
    sim->patience = sim->pause = HUGE_VAL;
    return status;
}

carom_status carom_simulation_thermo(carom_simulation *sim, carom_error *err) {
    TRY(carom_simulation_ready(sim, err));
    return carom_simulation_settle(
        sim, carom_state_measure(&sim->state, carom_outputs_first_thermo(&sim->model), false, &sim->state.failure),
        err);
}

carom_status carom_simulation_sample_thermo(carom_simulation *sim, carom_error *err) {
    TRY(carom_simulation_ready(sim, err));
    return carom_simulation_settle(
        sim, carom_state_sample(&sim->state, carom_outputs_first_thermo(&sim->model), &sim->state.failure), err);
}

carom_status carom_simulation_fetch(carom_simulation *sim, carom_error *err) {
    TRY(carom_simulation_ready(sim, err));
    return carom_simulation_settle(sim, carom_state_fetch(&sim->state, &sim->state.failure), err);
}

static carom_status stop(carom_simulation *sim, carom_error *err) {
    if (!sim->state.stage_has_begun) TRY(begin_stage(sim, err));
    TRY(carom_checkpoints_write_due(sim, (carom_occasion){.is_last = true}, err));
    TRY(carom_outputs_write_all(&sim->outputs, err));
    /* The run's own checkpoint must not follow the closing outputs. */
    sim->checkpoints.keeps_own = false;
    sim->state.outcome = RUN_STOPPED;
    TRY(carom_checkpoints_write_due(sim, (carom_occasion){0}, err));
    return conclude(sim, RUN_STOPPED, err);
}

carom_status carom_simulation_halt(carom_simulation *sim, carom_error *err) {
    TRY(carom_simulation_ready(sim, err));
    return carom_simulation_settle(sim, stop(sim, &sim->state.failure), err);
}
