/* What it costs to write the melt's trajectory. */
#include "bench/bench.h"

enum { SAMPLE_STEPS = 5000, WARM_UP_STEPS = 2000 };

static carom_status time_frames(carom_simulation *sim, double *seconds, carom_error *err) {
    const double began = carom_host_seconds();
    TRY(carom_simulation_run(sim, SAMPLE_STEPS, err));
    TRY(carom_simulation_thermo(sim, err));
    TRY(carom_recorder_wait(&sim->outputs.recorder, err));
    *seconds = carom_host_seconds() - began;
    return CAROM_OK;
}

/* The bytes a second that one thread can write to a file there. */
static carom_status time_disk(bench_run *run, double *rate, carom_error *err) {
    enum { BLOCKS = 256 };
    static char BLOCK[1 << 20];
    char path[BENCH_PATH];
    TRY(bench_scratch_path(run, "probe", path, err));
    const double began = carom_host_seconds();
    FILE *file = fopen(path, "wb");
    int written = 0;
    while (file && written < BLOCKS && fwrite(BLOCK, sizeof BLOCK, 1, file) == 1) written++;
    if (!file || fclose(file) != 0 || written < BLOCKS)
        return carom_fail(err, CAROM_RUN_FAILED, "cannot write %s; make room on its disk", path);
    *rate = BLOCKS * (double)sizeof BLOCK / (carom_host_seconds() - began);
    return CAROM_OK;
}

/* Both runs have the output, but only `run` has a folder for it. */
static carom_status time_both(bench_run *run, bench_run *plain, carom_error *err) {
    const int every = run->spec->size[1];
    char output[64];
    snprintf(output, sizeof output, "output=[{trajectory: melt.%s, every: %d}]",
             run->spec->is_text ? "lammpstrj" : "gsd", every);
    const double began = carom_host_seconds();
    TRY(bench_create_melt(run, output, err));
    carom_simulation *sim = run->sim;
    TRY(bench_open_results(run, err));
    TRY(carom_simulation_run(sim, 1, err));
    TRY(carom_device_wait(&sim->device, err));
    const double start_up = carom_host_seconds() - began;
    TRY(bench_create_melt(plain, output, err));
    /* Each sample ends long after its last frame, so that all the writing is on the clock. */
    TRY(carom_simulation_run(plain->sim, WARM_UP_STEPS - 1, err));
    TRY(carom_simulation_run(sim, WARM_UP_STEPS - 2, err));
    double shares[REPEATS], rates[REPEATS], alone, writing;
    for (int k = 0; k < REPEATS; k++) {
        TRY(time_frames(plain->sim, &alone, err));
        TRY(time_frames(sim, &writing, err));
        shares[k] = alone / writing;
        rates[k] = SAMPLE_STEPS * (double)sim->state.particle_count / writing;
    }
    if (sim->outputs.recorder.files[0].written != (size_t)((WARM_UP_STEPS + REPEATS * SAMPLE_STEPS) / every) ||
        bench_column(plain, "total_energy") != bench_column(run, "total_energy"))
        return carom_fail(err, CAROM_RUN_FAILED,
                          "%s lost a frame or changed the run, so its rate is withheld; run the tests",
                          run->spec->name);
    const bench_rate share = bench_rate_of(shares), rate = bench_rate_of(rates);
    double disk;
    TRY(time_disk(run, &disk, err));
    bench_record(run, "{sI so so sf sf}", "particles", (json_int_t)sim->state.particle_count,
                 "particle_steps_per_second", bench_rate_json(rate), "share_of_speed", bench_rate_json(share),
                 "seconds_to_first_step", start_up, "disk_bytes_per_second", disk);
    bench_print(
        run, "%-16s %10zu %9.4g: %.3f (%.3f to %.3f) of its speed; first step after %.2f s; the disk takes %.2g GB/s\n",
        run->spec->name, sim->state.particle_count, 1e-6 * rate.median, share.median, share.least, share.most, start_up,
        1e-9 * disk);
    return CAROM_OK;
}

carom_status bench_trajectory(bench_run *run, carom_error *err) {
    bench_run plain = *run;
    const carom_status status = time_both(run, &plain, err);
    bench_release(&plain);
    return status;
}
