/* Event-driven hard spheres, and points in a Sinai billiard. */
#include "bench/bench.h"
#include "embedded_gas_scene.h"
#include "embedded_sediment_scene.h"
#include "embedded_sinai_scene.h"
#include "embedded_spheres_scene.h"

static const double MAX_ENERGY_CHANGE = 1e-10, TOLERANCE = 0.01;
/* The first stage warms up. The second has no end, and a sample of it is taken at a time. */
#define STAGES "run=[{time: 10}, {time: 1e12}]"

static double collisions(const carom_simulation *sim) {
    return sim->state.records[1].counts[sim->model.stages[1].engine->work_count];
}

static carom_status time_events(bench_run *run, bench_timing *t, carom_error *err) {
    carom_simulation *sim = run->sim;
    TRY(carom_simulation_thermo(sim, err));
    const double energy = bench_column(run, "total_energy");
    TRY(carom_simulation_run(sim, STAGE_PARTS, err));
    const carom_stage_record *record = &sim->state.records[1];
    double rates[REPEATS];
    sim->patience = run->seconds;
    for (int k = 0; k < REPEATS; k++) {
        const double before = collisions(sim), began = record->wall_seconds;
        TRY(carom_simulation_run(sim, 1, err));
        rates[k] = (collisions(sim) - before) / (record->wall_seconds - began);
    }
    TRY(carom_simulation_thermo(sim, err));
    bench_describe(run, sim->state.particle_count, rates, t);
    t->drift = (bench_column(run, "total_energy") - energy) / (double)t->size;
    t->pressure = bench_column(run, "pressure");
    t->passes = fabs(t->drift) <= MAX_ENERGY_CHANGE;
    return CAROM_OK;
}

static carom_status time_spheres(bench_run *run, double packing, double pressure, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, SPHERES_SCENE, "cells=%d;phi=%g;" STAGES, run->spec->size[0], packing));
    TRY(time_events(run, &t, err));
    t.passes &= fabs(t.pressure / pressure - 1) <= TOLERANCE;
    return bench_report_particles(run, &t, "collisions_per_second", err);
}

/* The pressures are from the equation of state in tests/reference. */
carom_status bench_dense_spheres(bench_run *run, carom_error *err) { return time_spheres(run, 0.45, 8.0822, err); }
carom_status bench_thin_spheres(bench_run *run, carom_error *err) { return time_spheres(run, 0.3, 2.2827, err); }

/* Beside the same spheres without the change. Only the energy is checked. */
static carom_status time_changed(bench_run *run, double packing, const char *change, carom_error *err) {
    bench_timing t[2];
    for (int k = 0; k < 2; k++) {
        TRY(bench_create(run, err, SPHERES_SCENE, "cells=%d;phi=%g;" STAGES ";%s", run->spec->size[0], packing,
                         k ? change : ""));
        TRY(time_events(run, &t[k], err));
    }
    TRY(bench_report_particles(run, &t[1], "collisions_per_second", err));
    bench_report_share(run, t[1].rate.median / t[0].rate.median, "plain spheres");
    return CAROM_OK;
}

carom_status bench_wells(bench_run *run, carom_error *err) {
    return time_changed(run, 0.3, "dynamics.well={range: 1.5, depth: 0.5}", err);
}

carom_status bench_closed_box(bench_run *run, carom_error *err) {
    return time_changed(
        run, 0.3,
        "parameters.side=cells*(2*pi/3/phi)^(1/3) + 0.5;box={size: [side, side, side], origin: -0.25, periodic: false}",
        err);
}

/* Boublik, Mansoori, Carnahan, Starling and Leland's equation, for a temperature of 1. `moments` are the sums of the
 * diameters' powers from 0 to 3, times pi / 6, over the volume. */
static double mixture_pressure(const double moments[4]) {
    const double free = 1 - moments[3];
    return 6 / CAROM_PI *
           (moments[0] / free + 3 * moments[1] * moments[2] / pow(free, 2) +
            (3 - moments[3]) * pow(moments[2] / free, 3));
}

static carom_status time_mixture(bench_run *run, double ratio, bench_timing *t, carom_error *err) {
    const int small = run->spec->size[0], large = run->spec->size[1];
    const double volume = CAROM_PI / 6 * (small + large * pow(ratio, 3)) / 0.25, side = cbrt(volume);
    double moments[4];
    for (int k = 0; k < 4; k++) moments[k] = CAROM_PI / 6 * (small + large * pow(ratio, k)) / volume;
    TRY(bench_create(run, err, "carom: 1\ndynamics: {method: events}",
                     "box={size: [%g, %g, %g]};types={A: {diameter: %g, mass: 10}, B: {diameter: 1}};"
                     "particles=[{random: %d, type: A, temperature: 1}, {random: %d, type: B, temperature: 1}];" STAGES,
                     side, side, side, ratio, large, small));
    TRY(time_events(run, t, err));
    t->passes &= fabs(t->pressure / mixture_pressure(moments) - 1) <= TOLERANCE;
    return CAROM_OK;
}

carom_status bench_mixture(bench_run *run, carom_error *err) {
    bench_timing t, equal;
    TRY(time_mixture(run, 1, &equal, err));
    TRY(time_mixture(run, run->spec->size[2], &t, err));
    t.passes &= equal.passes;
    TRY(bench_report_particles(run, &t, "collisions_per_second", err));
    bench_report_share(run, t.rate.median / equal.rate.median, "as many of one size");
    return CAROM_OK;
}

/* Inelastic collisions keep the momentum. */
carom_status bench_clusters(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, GAS_SCENE, "cells=%d;dynamics.restitution=e;run=[{time: 1370}, {time: 1e7}];output=null",
                     run->spec->size[0]));
    TRY(time_events(run, &t, err));
    t.checked = "momentum";
    t.error = hypot(bench_column(run, "momentum_x"), bench_column(run, "momentum_y")) / (double)t.size;
    t.passes = t.error < 1e-10 && t.drift < 0;
    return bench_report_particles(run, &t, "collisions_per_second", err);
}

/* The floor bears the weight. */
carom_status bench_sediment(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, SEDIMENT_SCENE, "side=%d;run=[{time: 8}, {time: 1e4}];output=null", run->spec->size[0]));
    TRY(time_events(run, &t, err));
    t.checked = "weight";
    t.error = -bench_column(run, "z_min.force_z") / (double)t.size - 1;
    t.passes = fabs(t.error) < 0.1;
    return bench_report_particles(run, &t, "collisions_per_second", err);
}

carom_status bench_billiard(bench_run *run, carom_error *err) {
    const double radius = 0.3, free_path = (1 - CAROM_PI * radius * radius) / (2 * radius);
    const int points = run->spec->size[0];
    bench_timing t;
    TRY(bench_create(run, err, SINAI_SCENE, "N=%d;R=%g;" STAGES, points, radius));
    TRY(time_events(run, &t, err));
    t.passes &= fabs(points * run->sim->state.records[1].time / collisions(run->sim) / free_path - 1) <= TOLERANCE;
    return bench_report_particles(run, &t, "collisions_per_second", err);
}
