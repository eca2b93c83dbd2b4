#include "cli/commands.h"
#include "cli/mpi.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int act(const cli_options *options, carom_error *err) {
    static cli_action *const COMMANDS[COMMAND_NONE] = {[COMMAND_RUN] = cli_run,       [COMMAND_CHECK] = cli_check,
                                                       [COMMAND_SWEEP] = cli_sweep,   [COMMAND_DEVICES] = cli_devices,
                                                       [COMMAND_SCENES] = cli_scenes, [COMMAND_COPY] = cli_copy};
    if (options->version) printf("carom %s\n", carom_version());
    if (options->help) cli_print_help(options->command, NULL);
    return options->version || options->help ? 0 : COMMANDS[options->command](options, err);
}

/* The window and the benchmarks need more than carom.h, and are programs beside this one. Such a one takes over the
 * process before MPI starts, so that the launcher, the streams and the exit status are its own. This returns only if it
 * could not. */
static int start_beside(char **arguments) {
    char own[PATH_MAX], name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "carom-%s", arguments[0]);
    snprintf(path, sizeof path, "%s", name);
    if (realpath("/proc/self/exe", own)) {
        snprintf(path, sizeof path, "%s/%s", dirname(own), name);
        arguments[0] = name;
        execv(path, arguments);
    }
    carom_error error;
    carom_error_set(&error, "cannot start %s: %s; build or install %s beside `carom`", path, strerror(errno), name);
    /* So that only one rank reports it. */
    cli_world_start("cpu", NULL);
    return cli_world_stop(CAROM_BAD_INPUT, &error);
}

int main(int argc, char **argv) {
    const bool is_beside = argc > 1 && (strcmp(argv[1], "bench") == 0 || strcmp(argv[1], "view") == 0);
    return is_beside ? start_beside(argv + 1) : cli_main(argc, argv, COMMAND_NONE, act);
}
