/* What all cases share in building a scene, reading it and timing it. */
#include "bench/bench.h"
#include "cli/mpi.h"

#include <stdarg.h>
#include <stdlib.h>

void bench_release(bench_run *run) {
    carom_simulation_destroy(run->sim);
    run->sim = NULL;
}

carom_status bench_create(bench_run *run, carom_error *err, const char *scene_text, const char *overrides, ...) {
    bench_release(run);
    char list[1024], *rest;
    va_list values;
    va_start(values, overrides);
    vsnprintf(list, sizeof list, overrides, values);
    va_end(values);
    carom_scene *scene;
    TRY(carom_scene_parse(scene_text, strlen(scene_text), "the benchmark's scene", &scene, err));
    carom_status status = CAROM_OK;
    for (char *each = strtok_r(list, ";", &rest); each && status == CAROM_OK; each = strtok_r(NULL, ";", &rest))
        status = carom_scene_set(scene, each, err);
    if (status == CAROM_OK)
        status = carom_simulation_prepare_among(cli_world(), scene, run->device, run->threads, &run->sim, err);
    carom_scene_destroy(scene);
    return status;
}

double bench_column(const bench_run *run, const char *name) {
    const carom_columns *columns = &run->sim->model.columns;
    for (int k = 0; k < columns->count; k++)
        if (strcmp(columns->names[k], name) == 0) return run->sim->state.row[k];
    return (double)NAN;
}

double bench_number(const bench_run *run, const carom_node *map, const char *key) {
    const carom_node *node = carom_node_get(map, key);
    double value;
    return node && carom_formula_number(run->sim->model.stages->scope, node, &value, NULL) == CAROM_OK ? value
                                                                                                       : (double)NAN;
}

double bench_setting(const bench_run *run, const char *section, const char *key) {
    return bench_number(run, carom_node_get(run->sim->model.root, section), key);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bench_rate bench_rate_of(double samples[REPEATS]) {
    qsort(samples, REPEATS, sizeof *samples, by_value);
    return (bench_rate){.median = samples[REPEATS / 2], .least = samples[0], .most = samples[REPEATS - 1]};
}

carom_status bench_take_row(bench_run *run, carom_error *err) {
    TRY(carom_simulation_run(run->sim, run->row_steps, err));
    return carom_simulation_thermo(run->sim, err);
}

void bench_describe(const bench_run *run, size_t size, double rates[REPEATS], bench_timing *timing) {
    const carom_device *dev = &run->sim->device;
    *timing = (bench_timing){.threads = dev->threads,
                             .size = size,
                             .rate = bench_rate_of(rates),
                             .bytes_each = (double)dev->peak_bytes / (double)size,
                             .sent_per_step = (double)dev->sent_bytes / fmax(1, (double)run->sim->state.now.step)};
    memcpy(timing->device, dev->name, sizeof timing->device);
}

carom_status bench_time_steps(bench_run *run, size_t size, bench_timing *timing, carom_error *err) {
    double rates[REPEATS], rows = 0, temperature = 0, pressure = 0, pressure_zz = 0, mean = 0, energy = 0,
                           energy_by_row = 0;
    for (int k = 0; k < REPEATS; k++) {
        const double began = carom_host_seconds(), first_row = rows;
        double seconds = 0;
        /* A small system's energy wanders, so its drift needs so many steps, however short the samples. */
        const double least_rows = k + 1 < REPEATS ? 0 : 2e7 / (double)size / run->row_steps;
        while (seconds < run->seconds || rows < least_rows) {
            TRY(bench_take_row(run, err));
            const double energy_each = bench_column(run, "total_energy") / (double)size;
            energy += energy_each;
            energy_by_row += rows++ * energy_each;
            temperature += bench_column(run, "temperature");
            pressure += bench_column(run, "pressure");
            pressure_zz += bench_column(run, "pressure_zz");
            if (run->averaged) mean += bench_column(run, run->averaged);
            seconds = bench_seconds_since(began);
        }
        rates[k] = (rows - first_row) * run->row_steps * (double)size / seconds;
    }
    bench_describe(run, size, rates, timing);
    timing->rows = rows;
    timing->temperature = temperature / rows;
    timing->pressure = pressure / rows;
    timing->pressure_zz = pressure_zz / rows;
    timing->mean = mean / rows;
    /* The least-squares slope over the rows 0 to n - 1, whose variance is (n^2 - 1) / 12. */
    const double slope = 12 * (energy_by_row - (rows - 1) / 2 * energy) / (rows * (rows * rows - 1));
    timing->drift = slope * 1000 / run->row_steps;
    return CAROM_OK;
}

double bench_seconds_since(double began) {
    double seconds = carom_host_seconds() - began;
    carom_allreduce_max(cli_world(), &seconds, 1, NULL);
    return seconds;
}
