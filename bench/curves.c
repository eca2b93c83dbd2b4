#include "bench/curves.h"

enum { WARM_UP_STEPS = 2000 };

#define CHAINS                                                                                                         \
    "box={size: [1.68*cells, 1.68*cells, 1.68*cells]};particles=[{chains: round(cells^3/5), length: 20, bond_length: " \
    "1, "                                                                                                              \
    "temperature: 1}];"                                                                                                \
    "forces=[{pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}, {bond: harmonic, k: 4, r0: "                   \
    "0}];dynamics.dt=0.02"

/* Without a thermostat, the energy must not drift. */
static const struct {
    const char *output, *scene;
    bool has_thermostat;
} CURVES[] = {
    [CURVE_STRUCTURE_FACTOR] = {"{structure_factor: s.csv, vectors: 2000, every: 100}", SHIFTED_LJ},
    [CURVE_SCATTERING] = {"{scattering: fs.csv, q: 7, every: 100}", SHIFTED_LJ},
    [CURVE_CORRELATION] = {"{correlation: c.csv, of: [pressure_xy, pressure_xz, pressure_yz], every: 10}", SHIFTED_LJ},
    [CURVE_ORDER] = {"{order: order.csv, every: 100}", SHIFTED_LJ},
    [CURVE_CLUSTERS] = {"{clusters: clusters.csv, cutoff: 1.2, every: 100}", SHIFTED_LJ},
    [CURVE_GYRATION] = {"{gyration: rg.csv, every: 100}", CHAINS, .has_thermostat = true},
};

/* `output` is NULL for the same scene without it. */
static carom_status time_scene(bench_run *run, const char *scene, const char *output, bench_timing *t,
                               carom_error *err) {
    char overrides[512];
    snprintf(overrides, sizeof overrides, "%s%s%s%s", scene, output ? ";output=[" : "", output ? output : "",
             output ? "]" : "");
    TRY(bench_create_melt(run, overrides, err));
    if (output) TRY(bench_open_results(run, err));
    TRY(carom_simulation_run(run->sim, WARM_UP_STEPS, err));
    return bench_time_steps(run, run->sim->state.particle_count, t, err);
}

carom_status bench_curve(bench_run *run, carom_error *err) {
    static const double TEMPERATURE_TOLERANCE = 0.03;
    const int kind = run->spec->size[1];
    bench_timing t, plain;
    TRY(time_scene(run, CURVES[kind].scene, NULL, &plain, err));
    TRY(time_scene(run, CURVES[kind].scene, CURVES[kind].output, &t, err));
    t.checked = CURVES[kind].has_thermostat ? "temperature" : NULL;
    t.error = t.temperature - 1;
    t.passes = t.checked ? fabs(t.error) <= TEMPERATURE_TOLERANCE : bench_keeps_energy(&t);
    TRY(bench_report_particles(run, &t, "particle_steps_per_second", err));
    bench_report_share(run, t.rate.median / plain.rate.median, "the same run without the curve");
    return CAROM_OK;
}
