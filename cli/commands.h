/* cli/commands.h: the commands. Each returns the exit status, and describes a failure in `err`. */
#pragma once

#include "cli/options.h"

int cli_run(const cli_options *options, carom_error *err);
int cli_check(const cli_options *options, carom_error *err);
int cli_bench(const cli_options *options, carom_error *err);
int cli_devices(const cli_options *options, carom_error *err);

void cli_print_bench_cases(void);
/* Opens the scene with its overrides, makes its first frame, and prints its warnings. */
carom_status cli_prepare(const cli_options *options, carom_simulation **simulation, carom_error *err);
