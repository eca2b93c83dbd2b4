#include "cli/launch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

carom_status cli_open_scene(const cli_options *options, carom_scene **scene, carom_error *err) {
    carom_status status = carom_scene_open(options->operands[0], scene, err);
    for (int k = 0; k < options->assignment_count && status == CAROM_OK; k++)
        status = carom_scene_set(*scene, options->assignments[k], err);
    if (status != CAROM_OK) carom_scene_destroy(*scene), *scene = NULL;
    return status;
}

carom_status cli_prepare(const cli_options *options, carom_simulation **simulation, carom_error *err) {
    carom_scene *scene;
    *simulation = NULL;
    TRY(cli_open_scene(options, &scene, err));
    const carom_status status = carom_simulation_prepare(scene, options->device, options->threads, simulation, err);
    carom_scene_destroy(scene);
    TRY(status);
    cli_print_warnings(&(*simulation)->plan, 0);
    return CAROM_OK;
}

/* Making the folder is what claims it, so runs that start together get different ones. */
static carom_status choose_folder(const cli_options *options, bool is_repeat, char folder[PATH_MAX], carom_error *err) {
    const char *scene = options->operands[0], *slash = strrchr(scene, '/'), *name = slash ? slash + 1 : scene,
               *dot = strrchr(name, '.');
    if (options->folder) {
        snprintf(folder, PATH_MAX, "%s", options->folder);
        if (!is_repeat) return CAROM_OK;
    } else {
        TRY(carom_folder_create("out", err));
        snprintf(folder, PATH_MAX, "out/%.*s", dot && dot > name ? (int)(dot - name) : (int)strlen(name), name);
    }
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    for (int number = 2; mkdir(folder, 0777) != 0 && errno == EEXIST && !options->overwrite; number++)
        snprintf(folder + length, PATH_MAX - length, ".%d", number);
    return CAROM_OK;
}

carom_status cli_record(const cli_options *options, carom_simulation *sim, bool is_repeat, char folder[PATH_MAX],
                        cli_progress *progress, carom_error *err) {
    TRY(carom_painter_provide(sim, err));
    TRY(choose_folder(options, is_repeat, folder, err));
    TRY(carom_recorder_open(&sim->recorder, &sim->plan, folder, options->overwrite, err));
    *progress = options->quiet ? (cli_progress){.is_quiet = true} : cli_progress_begin(sim, folder);
    return CAROM_OK;
}

static volatile sig_atomic_t is_asked_to_stop;

static void ask_to_stop(int signal_number) {
    (void)signal_number;
    is_asked_to_stop = 1;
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

bool cli_is_asked_to_stop(void) { return is_asked_to_stop; }
