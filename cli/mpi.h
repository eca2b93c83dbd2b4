/* cli/mpi.h: the ranks that a launcher has started with this process. */
#pragma once

#include "cli/options.h"

/* Once, before any work. Only the first rank keeps its standard output. */
carom_status cli_world_start(const char *device, carom_error *err);
/* NULL for a process alone. */
carom_ranks *cli_world(void);
/* Fails unless all ranks were given the same command. Their devices and threads may differ. */
carom_status cli_world_match(const cli_options *options, carom_error *err);
/* Prints the message of a failure, once for all ranks, and returns the exit status of all. */
int cli_world_stop(int status, carom_error *err);
/* Whether this is the first rank, which speaks for all. */
bool cli_speaks(void);
