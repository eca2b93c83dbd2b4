/* cli/commands.h: the commands. Each returns the exit status, and describes a failure in `err`. */
#pragma once

#include "cli/options.h"

typedef int cli_action(const cli_options *options, carom_error *err);
cli_action cli_run, cli_check, cli_sweep, cli_devices, cli_scenes, cli_copy;

/* Where the first operand is no file, but the bare name of a shipped scene, makes it that scene's path. */
void cli_find_shipped_scene(cli_options *options);

/* CUDA otherwise has eight for all streams, and works on no more runs at once. It counts only before CUDA starts. */
void cli_sweep_ask_for_queues(void);

/* Parses the arguments, starts the ranks, acts, and reports a failure. With COMMAND_NONE, the first argument names the
 * command. Returns the exit status. */
int cli_main(int argc, char **argv, cli_command command, cli_action *act);
