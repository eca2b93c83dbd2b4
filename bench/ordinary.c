/* Scenes that studies really run, each beside the plain melt of as many particles. */
#include "bench/bench.h"

enum { WARM_UP_STEPS = 2000 };

#define NOSE_HOOVER "dynamics.thermostat={method: nose_hoover, temperature: 1, tau: 0.5};"
#define LANGEVIN "dynamics.thermostat={method: langevin, temperature: 1, tau: 0.1};"
#define LJ_AND(other) "forces=[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}, " other "];"

/* Each changes the melt, and keeps about as many particles. The mean of a column is held to 1; without one, the energy
 * must not drift. Some add one thing to a baseline of their own. */
static const struct {
    const char *overrides, *checked;
    double tolerance;
    const char *baseline;
} SCENES[] = {
    [MELT_NVT] = {NOSE_HOOVER, "temperature", 0.02},
    [MELT_NPT] = {NOSE_HOOVER "dynamics.barostat={pressure: 1, tau: 2}", "pressure", 0.05},
    [MELT_MORSE] = {"forces=[{pair: morse, depth: 1, alpha: 5, r0: 1.12, cutoff: 2.5, shift: energy}]"},
    [MELT_YUKAWA] = {LJ_AND("{pair: yukawa, epsilon: 1, kappa: 2, cutoff: 2.5, shift: energy}")},
    [MELT_GLASS] = {NOSE_HOOVER
                    "types={A: {}, B: {}};particles.0.density=1.2;particles.0.type={A: 0.8, B: 0.2};" LJ_AND(
                        "{pair: lj, between: [A, B], epsilon: 1.5, sigma: 0.8, cutoff: 2}, "
                        "{pair: lj, between: [B, B], epsilon: 0.5, sigma: 0.88, cutoff: 2.2}"),
                    "temperature", 0.02},
    [MELT_DPD] = {"box={size: [1.1*cells, 1.1*cells, 1.1*cells]};particles=[{chains: 0.4*cells^3, length: 10, "
                  "bond_length: 0.8, temperature: T}];"
                  "forces=[{pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}, {bond: harmonic, k: 4, r0: "
                  "0}];dynamics.dt=0.02",
                  "temperature", 0.03},
    [MELT_SLIT] = {"box={size: [a*cells, a*cells, a*cells + 1.2], origin: [0, 0, -1], periodic: [true, true, false]};"
                   "parameters.a=(4/0.8442)^(1/3);" LJ_AND("{wall: lj93, epsilon: 1, sigma: 1, cutoff: 2.5}")},
    [MELT_SHEARED] = {NOSE_HOOVER "dynamics.shear_rate=0.1", "temperature", 0.02, NOSE_HOOVER},
    [MELT_ACTIVE] = {LANGEVIN LJ_AND("{active: {force: 2, rotational_diffusivity: 1}}"), "temperature", 0.03, LANGEVIN},
    [MELT_SAMPLED] = {SHIFTED_LJ ";output=[{rdf: rdf.csv, r_max: 2.5, every: 100}, {msd: msd.csv, every: 10}]"},
};

static carom_status time_melt_with(bench_run *run, const char *overrides, bench_timing *t, carom_error *err) {
    TRY(bench_create_melt(run, overrides, err));
    if (run->spec->writes && *overrides) TRY(bench_open_results(run, err));
    TRY(carom_simulation_run(run->sim, WARM_UP_STEPS, err));
    return bench_time_steps(run, run->sim->state.particle_count, t, err);
}

carom_status bench_ordinary(bench_run *run, carom_error *err) {
    const int kind = run->spec->size[1];
    bench_timing t, plain;
    TRY(time_melt_with(run, SCENES[kind].baseline ? SCENES[kind].baseline : "", &plain, err));
    TRY(time_melt_with(run, SCENES[kind].overrides, &t, err));
    t.checked = SCENES[kind].checked;
    if (t.checked) t.error = (strcmp(t.checked, "pressure") == 0 ? t.pressure : t.temperature) - 1;
    t.passes = t.checked ? fabs(t.error) <= SCENES[kind].tolerance : bench_keeps_energy(&t);
    TRY(bench_report_particles(run, &t, "particle_steps_per_second", err));
    bench_report_share(run, t.rate.median / plain.rate.median,
                       SCENES[kind].baseline ? "the same without it" : "the plain melt");
    return CAROM_OK;
}

/* WCA particles among some of ten times their diameter, at a packing of 0.27 in all. */
carom_status bench_colloids(bench_run *run, carom_error *err) {
    const int small = run->spec->size[0], large = small / 2500;
    bench_timing t;
    const double side = 110 * cbrt(small / 5e5);
    TRY(bench_create(
        run, err, "carom: 1\ndynamics: {method: verlet, dt: 0.004}\nrun: [{steps: 1e12}]",
        "box={size: [%g, %g, %g]};types={big: {diameter: 10.5, mass: 1000}, small: {}};"
        "particles=[{random: %d, type: big, temperature: 1}, {random: %d, type: small, temperature: 1}];"
        "forces=[{pair: wca, epsilon: 1, sigma: 1}, {pair: wca, between: [big, big], epsilon: 1, sigma: 10},"
        "{pair: wca, between: [big, small], epsilon: 1, sigma: 5.5}]",
        side, side, side, large, small));
    TRY(carom_simulation_run(run->sim, WARM_UP_STEPS, err));
    TRY(bench_time_steps(run, run->sim->state.particle_count, &t, err));
    t.passes = bench_keeps_energy(&t);
    return bench_report_particles(run, &t, "particle_steps_per_second", err);
}
