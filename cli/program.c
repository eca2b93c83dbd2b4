/* What the programs do before and after their command. */
#include "cli/commands.h"
#include "cli/mpi.h"

#include <signal.h>
#include <stdlib.h>

static int dispatch(int argc, char **argv, cli_action *act, cli_options *options, carom_error *err) {
    if (!options->operands || !options->assignments || !options->variations) return carom_out_of_memory(err);
    /* The ranks start even after a bad command, so that only one of them reports it. */
    const carom_status parsed = cli_options_parse(argc, argv, options, err);
    TRY(cli_world_start(options->device, err));
    TRY(parsed);
    TRY(cli_world_match(options, err));
    if (options->operand_count > 0 && options->command != COMMAND_BENCH && options->command != COMMAND_COPY)
        cli_find_shipped_scene(options);
    return act(options, err);
}

int cli_main(int argc, char **argv, cli_command command, cli_action *act) {
    /* A file that outgrows its limit is then an error that we can report, and mend. */
    signal(SIGXFSZ, SIG_IGN);
    carom_error error = {""};
    cli_options options = {.command = command,
                           .operands = (const char **)calloc((size_t)argc, sizeof(char *)),
                           .variations = (const char **)calloc((size_t)argc, sizeof(char *)),
                           .assignments = (const char **)calloc((size_t)argc, sizeof(char *))};
    const int status = cli_world_stop(dispatch(argc, argv, act, &options, &error), &error);
    free((void *)options.operands);
    free((void *)options.assignments);
    free((void *)options.variations);
    return status;
}
