/* cli/progress.h: telling how a run goes, on standard error: a bar on a terminal, and plain lines otherwise. */
#pragma once

#include "carom.h"

#include <stdbool.h>

typedef struct {
    bool is_quiet;   /* it then tells only of warnings, and of a jam */
    bool is_watched; /* a window tells how far it has come */
    bool is_terminal, shows_bar;
    int stages_told; /* whose closing line has been printed */
    int warnings_told;
    double told_at;
} cli_progress;

cli_progress cli_progress_begin(carom_simulation *sim, bool is_quiet);
void cli_progress_update(cli_progress *progress, carom_simulation *sim);
/* Takes the bar away, so that a line can be printed. */
void cli_progress_clear(cli_progress *progress);
/* Those that it has not printed yet. */
void cli_print_warnings(cli_progress *progress, const carom_simulation *sim);
