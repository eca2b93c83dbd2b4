#include "cli/commands.h"
#include "cli/launch.h"

/* How long the run goes between looks at the signals and the progress. */
static const double SLICE_SECONDS = 0.1;

static carom_status run_in_slices(carom_simulation *sim, cli_progress *progress, carom_error *err) {
    carom_status status = CAROM_OK;
    for (int64_t steps = 1; status == CAROM_OK && sim->outcome == RUN_GOING;) {
        const double began = carom_host_seconds();
        status = cli_is_asked_to_stop() ? carom_simulation_stop(sim, err) : carom_simulation_run(sim, steps, err);
        const double seconds = carom_host_seconds() - began;
        if (seconds < SLICE_SECONDS / 2 && steps < INT32_MAX) steps *= 2;
        if (seconds > 2 * SLICE_SECONDS && steps > 1) steps /= 2;
        cli_progress_update(progress, sim);
    }
    return status;
}

static int run(const cli_options *options, carom_simulation *sim, carom_error *err) {
    char folder[PATH_MAX];
    cli_progress progress;
    sim->patience = SLICE_SECONDS;
    cli_catch_signals();
    TRY(cli_record(options, sim, false, folder, &progress, err));
    const int warnings_told = sim->plan.warning_count;
    const carom_status status = run_in_slices(sim, &progress, err);
    cli_print_warnings(&sim->plan, warnings_told);
    TRY(status);
    if (sim->outcome == RUN_FINISHED) return 0;
    carom_error_set(err, "stopped by a signal at time %g; the results so far are in %s", sim->engines.now.time, folder);
    return EXIT_STOPPED;
}

int cli_run(const cli_options *options, carom_error *err) {
    carom_simulation *sim;
    TRY(cli_prepare(options, &sim, err));
    const int status = run(options, sim, err);
    carom_simulation_destroy(sim);
    return status;
}
