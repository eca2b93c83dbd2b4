/* Many small runs together, as `carom sweep` runs them. */
#include "bench/bench.h"
#include "cli/commands.h"

#include <stdlib.h>

enum { STEPS = 20000, LONGEST_NUMBER = 8 };

static carom_status write_scene(const char *path, int side, carom_error *err) {
    FILE *file = fopen(path, "w");
    if (file)
        fprintf(
            file,
            "carom: 1\nparticles: [{lattice: sc, cells: [%d, %d, %d], density: 0.8442, temperature: 1.44}]\n"
            "forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}]\n"
            "dynamics: {method: verlet, dt: 0.005}\nrun: [{steps: %d}]\noutput: [{thermo: thermo.csv, every: %d}]\n",
            side, side, side, STEPS, ROW_STEPS);
    if (file && fclose(file) == 0) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "cannot write %s; make room on its disk", path);
}

static carom_status sweep_seeds(bench_run *run, const char *scene, const char *name, int first, int last, int jobs,
                                carom_error *err) {
    char folder[BENCH_PATH];
    TRY(bench_scratch_path(run, name, folder, err));
    char *seeds = malloc((size_t)(last - first + 2) * LONGEST_NUMBER), *end = seeds;
    if (!seeds) return carom_out_of_memory(err);
    for (int seed = first; seed <= last; seed++) end += sprintf(end, seed == first ? "seed=%d" : ",%d", seed);
    const char *variation = seeds;
    const cli_options options = {.command = COMMAND_SWEEP,
                                 .operands = &scene,
                                 .operand_count = 1,
                                 .variations = &variation,
                                 .variation_count = 1,
                                 .folder = folder,
                                 .device = run->device,
                                 .threads = run->threads,
                                 .jobs = jobs,
                                 .deadline = HUGE_VAL,
                                 .quiet = true};
    const int status = cli_sweep(&options, err);
    free(seeds);
    return status == 0 ? CAROM_OK : CAROM_RUN_FAILED;
}

static json_t *summary_of(bench_run *run, const char *sweep, int seed) {
    char name[BENCH_PATH], path[BENCH_PATH];
    snprintf(name, sizeof name, "%s/seed=%d/summary.json", sweep, seed);
    return bench_scratch_path(run, name, path, NULL) == CAROM_OK ? json_load_file(path, 0, NULL) : NULL;
}

/* One sample: the whole command, with its folders and checkpoints. The last run must end as it does alone. */
carom_status bench_sweep(bench_run *run, carom_error *err) {
    const int runs = run->spec->size[0], side = run->spec->size[1], particles = side * side * side;
    char scene[BENCH_PATH];
    TRY(bench_scratch_path(run, "scene.yaml", scene, err));
    TRY(write_scene(scene, side, err));
    TRY(sweep_seeds(run, scene, "alone", runs, runs, 1, err));
    const double began = carom_host_seconds();
    TRY(sweep_seeds(run, scene, "all", 1, runs, 0, err));
    const double rate = (double)runs * particles * STEPS / (carom_host_seconds() - began);
    json_t *alone = summary_of(run, "alone", runs), *together = summary_of(run, "all", runs);
    const bool agree = json_equal(json_object_get(alone, "state_hash"), json_object_get(together, "state_hash"));
    json_decref(alone);
    json_decref(together);
    if (!agree)
        return carom_fail(err, CAROM_RUN_FAILED, "%s changed a run, so its rate is withheld; run the tests",
                          run->spec->name);
    bench_record(run, "{si s{sf}}", "particles", runs * particles, "particle_steps_per_second", "median", rate);
    bench_print(run, "%-16s %10d %9.4g; a run ends as it does alone\n", run->spec->name, runs * particles, 1e-6 * rate);
    return CAROM_OK;
}
