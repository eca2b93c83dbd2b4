/* The functions of carom.h that make a simulation, and run it. */
#include "api/entry.h"
#include "simulation/checkpoint.h"

#include <errno.h>

const char *carom_version(void) { return CAROM_VERSION; }

static carom_status open_simulation(carom_scene scene, const carom_options *options, carom_simulation **sim,
                                    carom_error *err) {
    if (options->threads < 0) return carom_fail(err, CAROM_BAD_INPUT, "`threads` is negative; give 1 or more");
    if (options->resumes && options->overwrites)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "--resume keeps the results so far, and --overwrite removes them; give one of the two");
    if (!options->folder && (options->resumes || options->overwrites))
        return carom_fail(err, CAROM_BAD_INPUT, "there is no folder to resume or to overwrite; name one with -o");
    scene.keeps_1_0_defaults = options->resumes && carom_folder_keeps_1_0_defaults(options->folder);
    TRY(carom_simulation_prepare_among(options->ranks, &scene, options->device ? options->device : "auto",
                                       options->threads, sim, err));
    const carom_status status = options->folder ? carom_simulation_record_as(*sim, options, err) : CAROM_OK;
    if (status != CAROM_OK) {
        carom_simulation_destroy(*sim);
        *sim = NULL;
    }
    return status;
}

carom_status carom_simulation_open(const carom_scene *scene, const carom_options *options,
                                   carom_simulation **simulation, carom_error *error) {
    REFUSE_NULL(simulation, error);
    *simulation = NULL;
    REFUSE_NULL(scene, error);
    REFUSE_NULL(options, error);
    RETURN_WITHIN(NULL, error, open_simulation(*scene, options, simulation, error));
}

carom_status carom_simulation_create(const carom_scene *scene, const char *device, carom_simulation **simulation,
                                     carom_error *error) {
    return carom_simulation_open(scene, &(carom_options){.device = device}, simulation, error);
}

carom_status carom_simulation_record(carom_simulation *simulation, const char *folder, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(folder, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    if (simulation->outputs.has_written || simulation->outputs.recorder.files || simulation->state.outcome != RUN_GOING)
        return carom_fail(
            error, CAROM_BAD_INPUT,
            "the run has begun, or is being recorded; call carom_simulation_record once, before advancing");
    char absolute[PATH_MAX];
    if (!carom_path_make_absolute(folder, absolute))
        return carom_fail(error, CAROM_BAD_INPUT, "cannot find %.800s: %s; name another folder", folder,
                          strerror(errno));
    RETURN_WITHIN(simulation, error, carom_simulation_open_results(simulation, absolute, (carom_recording){0}, error));
}

carom_status carom_simulation_advance_watched(carom_simulation *simulation, int64_t steps, double time,
                                              carom_watcher *watch, void *context, carom_error *error) {
    REFUSE_NULL(simulation, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    if (steps < 0 || !(time >= 0))
        return carom_fail(error, CAROM_BAD_INPUT, "a run cannot go back; give %s or more",
                          steps < 0 ? "0 steps" : "a time of 0");
    simulation->state.callbacks.has_failed = false;
    RETURN_WITHIN(simulation, error, carom_simulation_run_watched(simulation, steps, time, watch, context, error));
}

carom_status carom_simulation_advance(carom_simulation *simulation, int64_t steps, carom_error *error) {
    REFUSE_NULL(simulation, error);
    return carom_simulation_advance_watched(simulation, steps, HUGE_VAL, NULL, NULL, error);
}

carom_status carom_simulation_stop(carom_simulation *simulation, carom_error *error) {
    REFUSE_NULL(simulation, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    if (simulation->state.outcome == RUN_FINISHED || simulation->state.outcome == RUN_STOPPED) return CAROM_OK;
    if (!carom_callbacks_are_given(&simulation->state, error)) return CAROM_BAD_INPUT;
    RETURN_WITHIN(simulation, error, carom_simulation_halt(simulation, error));
}

int carom_simulation_ended(const carom_simulation *simulation) {
    return !simulation || simulation->state.outcome != RUN_GOING;
}

carom_run_info carom_simulation_info(const carom_simulation *simulation) {
    if (!simulation) return (carom_run_info){0};
    const carom_state *state = &simulation->state;
    const carom_model *model = &simulation->model;
    const carom_stage *stage = present_stage(state);
    const carom_stage_record *record = present_record(state);
    double time_left = -record->time;
    for (int k = state->stage; k < model->stage_count; k++) time_left += model->stages[k].duration;
    const double done = !record_has_advanced(record) ? 0
                        : stage->steps > 0           ? (double)record->steps / (double)stage->steps
                                                     : record->time / stage->duration;
    const double rest = done == 0 ? 0 : stage->duration > 0 ? time_left / record->time : 1 / done - 1;
    return (carom_run_info){.step = state->now.step,
                            .time = state->now.time,
                            .stage = state->stage,
                            .stage_count = model->stage_count,
                            .stage_name = stage->name,
                            .stage_done = fmin(1, done),
                            .work_rate = record_rate(record, stage->engine->work_count),
                            .seconds_left = record->wall_seconds * fmax(0, rest),
                            .stopping_seconds = carom_simulation_stopping_seconds(simulation),
                            .counts_later_stages = stage->duration > 0 && state->stage + 1 < model->stage_count,
                            .has_finished = state->outcome == RUN_FINISHED,
                            .was_stopped = state->outcome == RUN_STOPPED,
                            .has_failed = state->outcome == RUN_FAILED,
                            .gpu = simulation->device.is_gpu ? simulation->device.index : -1,
                            .stream = simulation->device.stream,
                            .folder = simulation->outputs.recorder.folder,
                            .warning_count = simulation->warnings.count};
}

const char *carom_simulation_warning(const carom_simulation *simulation, int index) {
    return simulation && index >= 0 && index < simulation->warnings.count ? simulation->warnings.each[index].message
                                                                          : NULL;
}
