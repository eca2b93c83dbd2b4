#include "cli/timing.h"

#include "embedded_melt_scene.h"
#include "simulation/simulation.h"

#include <stdlib.h>
#include <string.h>

enum { WARM_UP_STEPS = 1000, ROW_STEPS = 100 };
/* The melted liquid's pressure, and the most that a sound run strays from it and drifts: see docs/performance.md. */
static const double MELT_PRESSURE = 0.74, PRESSURE_TOLERANCE = 0.06, MOST_DRIFT = 1e-4;

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

cli_rate cli_rate_of(double rates[TIMING_REPEATS]) {
    qsort(rates, TIMING_REPEATS, sizeof *rates, by_value);
    return (cli_rate){rates[TIMING_REPEATS / 2], rates[0], rates[TIMING_REPEATS - 1]};
}

static carom_status create_melt(int cells, const char *device, int threads, carom_simulation **sim, carom_error *err) {
    carom_scene *scene;
    char size[32];
    snprintf(size, sizeof size, "cells=%d", cells);
    TRY(carom_scene_parse(MELT_SCENE, strlen(MELT_SCENE), "scenes/melt.yaml", &scene, err));
    carom_status status = carom_scene_set(scene, size, err);
    if (status == CAROM_OK) status = carom_scene_set(scene, "run=[{steps: 1e12}]", err);
    /* The forces and the kernels stay the same, and the energy no longer jumps as pairs cross the cutoff. */
    if (status == CAROM_OK) status = carom_scene_set(scene, "forces.0.shift=energy", err);
    if (status == CAROM_OK) status = carom_simulation_prepare(scene, device, threads, sim, err);
    carom_scene_destroy(scene);
    return status == CAROM_OK ? carom_simulation_load(*sim, err) : status;
}

/* The sums for a straight line through the energy, and for the mean pressure. */
typedef struct {
    double rows, x, y, xx, xy, pressure;
} trend;

static carom_status time_one_second(carom_simulation *sim, trend *t, double *rate, carom_error *err) {
    const double began = carom_host_seconds();
    double steps = 0, seconds = 0;
    while (seconds < 1) {
        double row[THERMO_COLUMNS];
        TRY(carom_simulation_run(sim, ROW_STEPS, err));
        TRY(carom_simulation_thermo(sim, row, err));
        const double x = t->rows++, y = row[THERMO_total_energy] / row[THERMO_particles];
        t->x += x, t->y += y, t->xx += x * x, t->xy += x * y, t->pressure += row[THERMO_pressure];
        steps += ROW_STEPS;
        seconds = carom_host_seconds() - began;
    }
    *rate = steps * (double)sim->particles / seconds;
    return CAROM_OK;
}

static carom_status time_melt(carom_simulation *sim, cli_timing *timing, carom_error *err) {
    TRY(carom_simulation_run(sim, WARM_UP_STEPS, err));
    const carom_tick before = sim->stepper->clock->tick[0];
    double rates[TIMING_REPEATS];
    trend t = {0};
    for (int k = 0; k < TIMING_REPEATS; k++) TRY(time_one_second(sim, &t, &rates[k], err));
    const carom_tick after = sim->stepper->clock->tick[0];
    *timing =
        (cli_timing){.threads = sim->device.threads,
                     .particles = sim->particles,
                     .rate = cli_rate_of(rates),
                     .drift = (t.rows * t.xy - t.x * t.y) / (t.rows * t.xx - t.x * t.x) * 1000 / ROW_STEPS,
                     .pressure = t.pressure / t.rows,
                     .bytes_per_particle = (double)sim->device.peak_bytes / (double)sim->particles,
                     .steps_per_list = (double)(after.step - before.step) / (double)(after.rebuilds - before.rebuilds),
                     .skin = sim->stepper->list.def.skin};
    snprintf(timing->device, sizeof timing->device, "%s", sim->device.name);
    /* A slow machine times under 1,000 steps, and their slope would magnify the noise. */
    const double change = timing->drift * fmin(1, t.rows * ROW_STEPS / 1000);
    timing->passes = fabs(change) <= MOST_DRIFT && fabs(timing->pressure - MELT_PRESSURE) <= PRESSURE_TOLERANCE;
    return CAROM_OK;
}

carom_status cli_time_melt(int cells, const char *device, int threads, cli_timing *timing, carom_error *err) {
    carom_simulation *sim = NULL;
    carom_status status = create_melt(cells, device, threads, &sim, err);
    if (status == CAROM_OK) status = time_melt(sim, timing, err);
    carom_simulation_destroy(sim);
    return status;
}
