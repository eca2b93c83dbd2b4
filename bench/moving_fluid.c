/* A fluid with drops in it, and one that an impeller stirs. */
#include "bench/bench.h"

/* An emulsion in a shear wave. Two fifths of its cells are near an interface. */
static const char DROPS[] =
    "carom: 1\n"
    "parameters: {n: 1}\n"
    "box: {size: [64*n, 64*n, 64*n]}\n"
    "fluid:\n"
    "  {spacing: 1, density: 1, kinematic_viscosity: 0.02, dt: 1, velocity: [0.02*sin(pi*z/(32*n)), 0, 0],\n"
    "   second: {density: 0.1, kinematic_viscosity: 0.05, surface_tension: 0.002, initial:\n"
    "     {sphere: {center: [32, 32, 32], radius: 21},\n"
    "      repeat: {count: [n, n, n], step: [[64, 0, 0], [0, 64, 0], [0, 0, 64]]}}}}\n"
    "run: [{steps: 1e12}]\n";

/* Rushton's turbine, a third as wide as its tank, with six blades on a disc. */
static const char TANK[] =
    "carom: 1\n"
    "parameters: {T: 256, D: T/3}\n"
    "box: {size: [T, T, T], origin: [-T/2, -T/2, 0], periodic: false}\n"
    "walls:\n"
    "  turbine:\n"
    "    union:\n"
    "      - {cylinder: {center: [0, 0, T], axis: [0, 0, 1], radius: D/16, length: 4*T/3}}\n"
    "      - {cylinder: {center: [0, 0, D], axis: [0, 0, 1], radius: 3*D/8, length: 2}}\n"
    "      - {block: {min: [-D/2, -1, 0.9*D], max: [D/2, 1, 1.1*D]}}\n"
    "      - {block: {min: [-D/2, -1, 0.9*D], max: [D/2, 1, 1.1*D]}, rotate: {axis: [0, 0, 1], angle: 60}}\n"
    "      - {block: {min: [-D/2, -1, 0.9*D], max: [D/2, 1, 1.1*D]}, rotate: {axis: [0, 0, 1], angle: 120}}\n"
    "    pivot: [0, 0, D]\n"
    "    angular_velocity: [0, 0, 0.1/D]\n"
    "fluid: {spacing: 1, kinematic_viscosity: 0.01, dt: 1}\n"
    "run: [{steps: 1e12}]\n";

/* Checks that a column is kept. */
static carom_status time_keeping(bench_run *run, const char *column, const char *checked, bench_timing *t,
                                 carom_error *err) {
    TRY(bench_take_row(run, err));
    const double before = bench_column(run, column);
    TRY(bench_time_cells(run, grid_cells(&run->sim->model.grid), t, err));
    t->checked = checked;
    t->error = bench_column(run, column) / before - 1;
    t->passes = fabs(t->error) <= 1e-6;
    return CAROM_OK;
}

carom_status bench_drops(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, DROPS, "n=%d", run->spec->size[0] / 64));
    TRY(time_keeping(run, "second.volume", "volume", &t, err));
    return bench_report_fluid(run, &t, err);
}

carom_status bench_impeller(bench_run *run, carom_error *err) {
    bench_timing still, t;
    TRY(bench_create(run, err, TANK, "T=%d;walls.turbine.pivot=null;walls.turbine.angular_velocity=null",
                     run->spec->size[0]));
    TRY(bench_time_cells(run, grid_cells(&run->sim->model.grid), &still, err));
    TRY(bench_create(run, err, TANK, "T=%d", run->spec->size[0]));
    TRY(time_keeping(run, "fluid_mass", "mass", &t, err));
    TRY(bench_report_fluid(run, &t, err));
    bench_report_share(run, t.rate.median / still.rate.median, "the impeller at rest");
    return CAROM_OK;
}
