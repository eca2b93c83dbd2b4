/* carom-view, which `carom view` starts with the arguments that follow its name. */
#include "cli/mpi.h"
#include "viewer/command.h"

static int view(const cli_options *options, carom_error *err) {
    if (options->help) {
        cli_print_help(COMMAND_VIEW, NULL);
        return 0;
    }
    if (!cli_world()) return viewer_command(options, err);
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "the window steers one process, and cannot steer several ranks; start `carom view` without mpirun, "
        "or use `carom run` and view its trajectory");
}

int main(int argc, char **argv) { return cli_main(argc, argv, COMMAND_VIEW, view); }
