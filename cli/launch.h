/* cli/launch.h: what `run`, `view` and `sweep` share in starting a run, and in ending it. */
#pragma once

#include "cli/options.h"
#include "cli/progress.h"

#include <limits.h>

/* With the command's overrides. On failure *scene is NULL. */
carom_status cli_open_scene(const cli_options *options, carom_scene **scene, carom_error *err);
/* The folder that -o names, or else the first choice. */
void cli_name_folder(const cli_options *options, char folder[PATH_MAX]);
/* It borrows the folder, which may be NULL. A repeat of a run takes the next free number, even after -o. */
carom_options cli_run_options(const cli_options *options, const char *folder, bool is_repeat);
/* If --resume takes the first choice, though there is a second. */
void cli_warn_of_later_run(const cli_options *options);

void cli_catch_signals(void);
/* After a signal, or if the time left is just enough to stop in. The simulation may be NULL. */
bool cli_should_stop(const cli_options *options, const carom_simulation *sim);
/* Returns the exit status. */
int cli_tell_stopped(const carom_simulation *sim, carom_error *err);
