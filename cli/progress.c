#include "cli/progress.h"

#include "cli/mpi.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };
static const double SECONDS_BETWEEN_BARS = 0.2, SECONDS_BETWEEN_LINES = 10;

void cli_progress_clear(cli_progress *progress) {
    if (progress->shows_bar) fputs("\r\033[K", stderr);
    progress->shows_bar = false;
}

void cli_print_warnings(cli_progress *progress, const carom_simulation *sim) {
    for (const char *text; cli_speaks() && (text = carom_simulation_warning(sim, progress->warnings_told));) {
        cli_progress_clear(progress);
        fprintf(stderr, "%s\n", text);
        progress->warnings_told++;
    }
}

static void tell(carom_simulation *sim, carom_topic topic, int stage) {
    const char *text;
    carom_simulation_describe(sim, topic, stage, &text, NULL);
    fputs(text, stderr);
}

cli_progress cli_progress_begin(carom_simulation *sim, bool is_quiet) {
    cli_progress progress = {.is_quiet = is_quiet || !cli_speaks(),
                             .is_terminal = isatty(STDERR_FILENO),
                             .stages_told = carom_simulation_info(sim).stage,
                             .told_at = cli_seconds()};
    cli_print_warnings(&progress, sim);
    if (!progress.is_quiet) tell(sim, CAROM_START, 0);
    return progress;
}

static void tell_stage_going(const cli_progress *progress, const carom_run_info *info) {
    const double seconds = info->seconds_left;
    fprintf(stderr, "%.16s: ", info->stage_name);
    for (int k = 0; k < BAR_WIDTH && progress->is_terminal; k++)
        fputc(k < info->stage_done * BAR_WIDTH ? '#' : '.', stderr);
    fprintf(stderr, "%3.0f%%, %.4g M/s, %.0f:%02.0f:%02.0f left%s%s", floor(100 * info->stage_done),
            1e-6 * info->work_rate, floor(seconds / 3600), floor(fmod(seconds, 3600) / 60), floor(fmod(seconds, 60)),
            info->counts_later_stages ? " in all" : "", progress->is_terminal ? "" : "\n");
}

void cli_progress_update(cli_progress *progress, carom_simulation *sim) {
    const carom_run_info info = carom_simulation_info(sim);
    const int stages_done = info.stage + info.has_finished;
    const double now = cli_seconds();
    const bool is_due =
        now - progress->told_at > (progress->is_terminal ? SECONDS_BETWEEN_BARS : SECONDS_BETWEEN_LINES);
    const bool has_ended = carom_simulation_ended(sim);
    if (is_due || progress->stages_told < stages_done || has_ended) {
        cli_progress_clear(progress);
        while (progress->stages_told < stages_done)
            tell(sim, progress->is_quiet ? CAROM_STAGE_ALERT : CAROM_STAGE_REPORT, progress->stages_told++);
        const bool is_going =
            is_due && !has_ended && info.stage_done > 0 && !progress->is_quiet && !progress->is_watched;
        if (is_going) tell_stage_going(progress, &info);
        progress->shows_bar = is_going && progress->is_terminal;
        progress->told_at = now;
    }
    cli_print_warnings(progress, sim);
}
