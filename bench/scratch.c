/* The folder of a case that writes files. It lies in the working folder, so that they go to the user's own disk. */
#include "bench/bench.h"
#include "simulation/checkpoint.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>

carom_status bench_scratch_path(bench_run *run, const char *name, char path[BENCH_PATH], carom_error *err) {
    if (!run->scratch[0]) {
        char pattern[] = "carom-bench-XXXXXX";
        if (!mkdtemp(pattern))
            return carom_fail(err, CAROM_BAD_INPUT,
                              "cannot make a folder here: %s; run this case where results would go", strerror(errno));
        memcpy(run->scratch, pattern, sizeof pattern);
    }
    snprintf(path, BENCH_PATH, "%s/%s", run->scratch, name);
    return CAROM_OK;
}

carom_status bench_open_results(bench_run *run, carom_error *err) {
    char folder[BENCH_PATH];
    TRY(bench_scratch_path(run, "results", folder, err));
    return carom_simulation_open_results(run->sim, folder, (carom_recording){.skips_checkpoints = true}, err);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void bench_remove_scratch(const bench_run *run) {
    if (run->scratch[0]) nftw(run->scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
