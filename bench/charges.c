/* Ions, water, and charges in a coil. */
#include "bench/bench.h"
#include "embedded_salt_scene.h"
#include "embedded_water_scene.h"

#include <stdlib.h>

enum { WARM_UP_STEPS = 1000 };
#define THERMO_ALONE "output=[{thermo: thermo.csv, every: 100}]"

static carom_status time_at_temperature(bench_run *run, double temperature, carom_error *err) {
    carom_simulation *sim = run->sim;
    bench_timing t;
    while (sim->state.stage + 1 < sim->model.stage_count) TRY(carom_simulation_run(sim, ROW_STEPS, err));
    TRY(carom_simulation_run(sim, WARM_UP_STEPS, err));
    TRY(bench_time_steps(run, sim->state.particle_count, &t, err));
    t.checked = "temperature";
    t.error = t.temperature / temperature - 1;
    t.passes = fabs(t.error) < 0.02;
    return bench_report_particles(run, &t, "particle_steps_per_second", err);
}

carom_status bench_salt(bench_run *run, carom_error *err) {
    TRY(bench_create(run, err, SALT_SCENE, "cells=%d;run.1.steps=400;run.2.steps=1e12;" THERMO_ALONE,
                     run->spec->size[0]));
    return time_at_temperature(run, 1200, err);
}

/* At a fixed volume, as its peers are quoted. */
carom_status bench_water(bench_run *run, carom_error *err) {
    TRY(bench_create(run, err, WATER_SCENE, "count=%d;run.1.steps=600;run.2={steps: 1e12};" THERMO_ALONE,
                     run->spec->size[0]));
    return time_at_temperature(run, 300, err);
}

/* A helix of ten turns. The field does no work, so the charges keep their speed. */
carom_status bench_coil(bench_run *run, carom_error *err) {
    const int segments = run->spec->size[1];
    char *scene = NULL;
    size_t length;
    FILE *text = open_memstream(&scene, &length);
    if (!text) return carom_out_of_memory(err);
    fputs("carom: 1\nbox: {size: [2, 2, 2], origin: -1}\ndynamics: {method: verlet, dt: 0.01}\nrun: [{steps: 1e12}]\n"
          "forces: [{coil: {current: 1, permeability: 1, accuracy: 0, closed: false, points: [",
          text);
    for (int k = 0; k <= segments; k++)
        fprintf(text, "[%.6f, %.6f, %.6f], ", 2 * cos(20 * CAROM_PI * k / segments),
                2 * sin(20 * CAROM_PI * k / segments), 4.0 * k / segments - 2);
    fputs("]}}]\n", text);
    carom_status status = fclose(text) == 0 ? CAROM_OK : carom_out_of_memory(err);
    if (status == CAROM_OK)
        status = bench_create(run, err, scene, "particles=[{random: %d, diameter: 0, charge: 1, speed: 3^0.5}]",
                              run->spec->size[0]);
    free(scene);
    TRY(status);
    bench_timing t;
    TRY(carom_simulation_run(run->sim, ROW_STEPS, err));
    TRY(bench_time_steps(run, run->sim->state.particle_count, &t, err));
    t.rate = (bench_rate){t.rate.median * segments, t.rate.least * segments, t.rate.most * segments};
    t.checked = "temperature";
    t.error = t.temperature - 1;
    t.passes = fabs(t.error) < 1e-4;
    return bench_report_particles(run, &t, "point_segments_per_second", err);
}
