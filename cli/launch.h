/* cli/launch.h: what `run` and `view` share in starting a run, and in ending it. */
#pragma once

#include "cli/options.h"
#include "cli/progress.h"

/* With the command's overrides. On failure *scene is NULL. */
carom_status cli_open_scene(const cli_options *options, carom_scene **scene, carom_error *err);
/* Opens the scene, makes its first frame, and prints its warnings. */
carom_status cli_prepare(const cli_options *options, carom_simulation **simulation, carom_error *err);
/* Chooses a folder, opens the outputs in it, and says so. A repeat of a run takes the next free number, even after -o.
 */
carom_status cli_record(const cli_options *options, carom_simulation *sim, bool is_repeat, char folder[PATH_MAX],
                        cli_progress *progress, carom_error *err);

void cli_catch_signals(void);
bool cli_is_asked_to_stop(void);
