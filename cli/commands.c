#include "cli/commands.h"

#include "cli/launch.h"

#include <stdio.h>
#include <stdlib.h>

static carom_status open_simulation(const cli_options *options, const char *folder, carom_simulation **sim,
                                    carom_error *err) {
    carom_scene *scene;
    TRY(cli_open_scene(options, &scene, err));
    const carom_options of_run = cli_run_options(options, folder, false);
    const carom_status status = carom_simulation_open(scene, &of_run, sim, err);
    carom_scene_destroy(scene);
    return status;
}

int cli_check(const cli_options *options, carom_error *err) {
    carom_simulation *sim;
    const char *plan;
    TRY(open_simulation(options, NULL, &sim, err));
    cli_print_warnings(&(cli_progress){0}, sim);
    const carom_status status = carom_simulation_describe(sim, CAROM_PLAN, 0, &plan, err);
    fputs(plan, stdout);
    carom_simulation_destroy(sim);
    return (int)status;
}

typedef struct {
    const cli_options *options;
    carom_simulation *sim;
    cli_progress progress;
} watched_run;

static int watch_run(const carom_simulation *sim, void *context) {
    watched_run *run = context;
    cli_progress_update(&run->progress, run->sim);
    return cli_should_stop(run->options, sim);
}

int cli_run(const cli_options *options, carom_error *err) {
    char folder[PATH_MAX];
    watched_run run = {.options = options};
    cli_name_folder(options, folder);
    TRY(open_simulation(options, folder, &run.sim, err));
    cli_catch_signals();
    cli_warn_of_later_run(options);
    run.progress = cli_progress_begin(run.sim, options->quiet);
    int status = (int)carom_simulation_advance_watched(run.sim, INT64_MAX, HUGE_VAL, watch_run, &run, err);
    if (status == CAROM_OK) status = (int)carom_simulation_stop(run.sim, err);
    cli_progress_update(&run.progress, run.sim);
    if (status == CAROM_OK && carom_simulation_info(run.sim).was_stopped) status = cli_tell_stopped(run.sim, err);
    carom_simulation_destroy(run.sim);
    return status;
}

void cli_sweep_ask_for_queues(void) { setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", 0); }

static void tell(const char *line, void *options) {
    (void)options;
    fprintf(stderr, "%s\n", line);
}

static int watch_sweep(const carom_simulation *sim, void *options) { return cli_should_stop(options, sim); }

int cli_sweep(const cli_options *options, carom_error *err) {
    carom_scene *scene;
    char folder[PATH_MAX];
    cli_catch_signals();
    cli_sweep_ask_for_queues();
    cli_name_folder(options, folder);
    TRY(cli_open_scene(options, &scene, err));
    cli_warn_of_later_run(options);
    const carom_options of_runs = cli_run_options(options, folder, false);
    const carom_sweep_def def = {.variations = options->variations,
                                 .variation_count = options->variation_count,
                                 .jobs = options->jobs,
                                 .is_quiet = options->quiet,
                                 .tell = tell,
                                 .watch = watch_sweep,
                                 .context = (void *)options};
    const carom_status status = carom_sweep_run(scene, &of_runs, &def, err);
    carom_scene_destroy(scene);
    return (int)status;
}

int cli_devices(const cli_options *options, carom_error *err) {
    (void)options;
    char text[1 << 14];
    TRY(carom_devices_describe(text, sizeof text, err));
    fputs(text, stdout);
    return 0;
}
