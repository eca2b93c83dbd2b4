#include "cli/commands.h"
#include "cli/progress.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* How long the run goes between looks at the signals and the progress. */
static const double SLICE_SECONDS = 0.1;

static volatile sig_atomic_t is_asked_to_stop;

static void ask_to_stop(int signal_number) {
    (void)signal_number;
    is_asked_to_stop = 1;
}

static void catch_signals(void) {
    const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

/* Making the folder is what claims it, so runs that start together get different ones. */
static carom_status default_folder(const cli_options *options, char folder[PATH_MAX], carom_error *err) {
    const char *scene = options->operands[0], *slash = strrchr(scene, '/'), *name = slash ? slash + 1 : scene,
               *dot = strrchr(name, '.');
    const int length = dot && dot > name ? (int)(dot - name) : (int)strlen(name);
    TRY(carom_folder_create("out", err));
    snprintf(folder, PATH_MAX, "out/%.*s", length, name);
    for (int number = 2; mkdir(folder, 0777) != 0 && errno == EEXIST && !options->overwrite; number++)
        snprintf(folder, PATH_MAX, "out/%.*s.%d", length, name, number);
    return CAROM_OK;
}

static carom_status run_in_slices(carom_simulation *sim, cli_progress *progress, carom_error *err) {
    carom_status status = CAROM_OK;
    for (int64_t steps = 1; status == CAROM_OK && sim->outcome == RUN_GOING;) {
        const double began = carom_host_seconds();
        status = is_asked_to_stop ? carom_simulation_stop(sim, err) : carom_simulation_run(sim, steps, err);
        const double seconds = carom_host_seconds() - began;
        if (seconds < SLICE_SECONDS / 2 && steps < INT32_MAX) steps *= 2;
        if (seconds > 2 * SLICE_SECONDS && steps > 1) steps /= 2;
        cli_progress_update(progress, sim);
    }
    return status;
}

static int run(const cli_options *options, carom_simulation *sim, carom_error *err) {
    char chosen[PATH_MAX];
    sim->patience = SLICE_SECONDS;
    catch_signals();
    if (!options->folder) TRY(default_folder(options, chosen, err));
    const char *folder = options->folder ? options->folder : chosen;
    TRY(carom_recorder_open(&sim->recorder, &sim->plan, folder, options->overwrite, err));
    cli_progress progress = options->quiet ? (cli_progress){.is_quiet = true} : cli_progress_begin(sim, folder);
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
