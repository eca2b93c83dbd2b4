#include "cli/launch.h"

#include "cli/mpi.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

carom_status cli_open_scene(const cli_options *options, carom_scene **scene, carom_error *err) {
    carom_status status = carom_scene_open(options->operands[0], scene, err);
    for (int k = 0; k < options->assignment_count && status == CAROM_OK; k++)
        status = carom_scene_set(*scene, options->assignments[k], err);
    if (status != CAROM_OK) {
        carom_scene_destroy(*scene);
        *scene = NULL;
    }
    return status;
}

void cli_name_folder(const cli_options *options, char folder[PATH_MAX]) {
    const char *scene = options->operands[0];
    const char *slash = strrchr(scene, '/');
    const char *name = slash ? slash + 1 : scene;
    const char *dot = strrchr(name, '.');
    if (options->folder)
        snprintf(folder, PATH_MAX, "%s", options->folder);
    else
        snprintf(folder, PATH_MAX, "out/%.*s", dot && dot > name ? (int)(dot - name) : (int)strlen(name), name);
}

carom_options cli_run_options(const cli_options *options, const char *folder, bool is_repeat) {
    return (carom_options){.device = options->device,
                           .threads = options->threads,
                           .ranks = cli_world(),
                           .folder = folder,
                           .takes_free_folder = !options->folder || is_repeat,
                           .overwrites = options->overwrite,
                           .resumes = options->resume && !is_repeat,
                           .skips_checkpoints = options->no_checkpoint};
}

void cli_warn_of_later_run(const cli_options *options) {
    char folder[PATH_MAX], later[PATH_MAX + 2];
    cli_name_folder(options, folder);
    snprintf(later, sizeof later, "%s.2", folder);
    if (options->resume && !options->folder && cli_speaks() && access(later, F_OK) == 0)
        fprintf(stderr, "warning: this goes on in %s, though %s is a later run; to choose, name one with -o\n", folder,
                later);
}

static atomic_bool is_asked_to_stop;

static void ask_to_stop(int signal_number) {
    (void)signal_number;
    is_asked_to_stop = true;
}

void cli_catch_signals(void) {
    const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    /* Under nohup it is ignored, and stays so. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);
}

bool cli_should_stop(const cli_options *options, const carom_simulation *sim) {
    return is_asked_to_stop || cli_seconds() + carom_simulation_info(sim).stopping_seconds > options->deadline;
}

int cli_tell_stopped(const carom_simulation *sim, carom_error *err) {
    const carom_run_info info = carom_simulation_info(sim);
    char checkpoint[PATH_MAX];
    snprintf(checkpoint, sizeof checkpoint, "%s/checkpoint.h5", info.folder);
    carom_error_set(err,
                    access(checkpoint, F_OK) == 0
                        ? "stopped at time %g; the same command with `-o %s --resume` goes on from there"
                        : "stopped at time %g; the results so far are in %s",
                    info.time, info.folder);
    return CAROM_STOPPED;
}
