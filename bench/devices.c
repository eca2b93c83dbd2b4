/* Flows in devices: a chip, a pack of spheres, and a viscosity that is a formula. */
#include "bench/bench.h"

/* In cells and steps. Channels 40 wide, in a network between two holes in the lid, fill 9% of the box. */
static const char CHIP[] = "carom: 1\n"
                           "parameters: {n: 8, side: 444*n, rate: 1}\n"
                           "box: {size: [side, side, 32], periodic: false}\n"
                           "walls:\n"
                           "  inlet: {face: z_max, within: {sphere: {center: [222, 222, 32], radius: 20}}, "
                           "flow_rate: rate}\n"
                           "  outlet: {face: z_max, within: {sphere: {center: [side - 222, 222, 32], radius: 20}}, "
                           "pressure: 0}\n"
                           "  chip:\n"
                           "    hollow: true\n"
                           "    union:\n"
                           "      - block: {min: [202, 202, -1], max: [242, side - 202, 33]}\n"
                           "        repeat: {count: [n], step: [444]}\n"
                           "      - block: {min: [202, side - 242, -1], max: [686, side - 202, 33]}\n"
                           "        repeat: {count: [n/2], step: [888]}\n"
                           "      - block: {min: [202, 202, -1], max: [side - 202, 242, 33]}\n"
                           "fluid: {spacing: 1, density: 1, kinematic_viscosity: 0.125, dt: 1}\n"
                           "run: [{steps: 1e12}]\n";

/* Face-centred cubic, with 29% of fluid. */
static const char PACK[] = "carom: 1\n"
                           "parameters: {n: 8, a: 48, radius: a*cbrt(0.71*3/(16*pi)), g: 1e-5}\n"
                           "box: {size: [n*a, n*a, n*a]}\n"
                           "walls:\n"
                           "  pack:\n"
                           "    union:\n"
                           "      - sphere: {center: [0.2, 0.3, 0.1], radius: radius}\n"
                           "      - sphere: {center: [0.2 + a/2, 0.3 + a/2, 0.1], radius: radius}\n"
                           "      - sphere: {center: [0.2 + a/2, 0.3, 0.1 + a/2], radius: radius}\n"
                           "      - sphere: {center: [0.2, 0.3 + a/2, 0.1 + a/2], radius: radius}\n"
                           "    repeat: {count: [n, n, n], step: [a, a, a]}\n"
                           "fluid: {spacing: 1, density: 1, kinematic_viscosity: 0.125, dt: 1, "
                           "acceleration: [g, 0, 0]}\n"
                           "run: [{steps: 1e12}]\n";

/* At a density of 1, and before it has gained much. */
static size_t fluid_cells(const bench_run *run) { return (size_t)llround(bench_column(run, "fluid_mass")); }

/* While it fills, it gains what its ports pass. */
carom_status bench_chip(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, CHIP, "n=%d", run->spec->size[0]));
    TRY(bench_take_row(run, err));
    const double began = run->sim->state.now.time, mass = bench_column(run, "fluid_mass");
    run->averaged = "outlet.flow_rate";
    TRY(bench_time_steps(run, fluid_cells(run), &t, err));
    const double gain = (bench_column(run, "fluid_mass") - mass) / (run->sim->state.now.time - began);
    t.checked = "mass";
    t.error = (gain + t.mean) / bench_setting(run, "parameters", "rate") - 1;
    t.passes = fabs(t.error) <= 0.01;
    return bench_report_fluid(run, &t, err);
}

/* Its pores are steady within a few hundred steps, and the spheres then bear the fluid's weight. */
carom_status bench_pack(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, PACK, "n=%d;a=%d", run->spec->size[0], run->spec->size[1]));
    while (run->sim->state.now.step < 500) TRY(bench_take_row(run, err));
    TRY(bench_time_steps(run, fluid_cells(run), &t, err));
    t.checked = "drag";
    t.error = bench_column(run, "pack.force_x") / ((double)t.size * bench_setting(run, "parameters", "g")) - 1;
    t.passes = fabs(t.error) <= 0.01;
    return bench_report_fluid(run, &t, err);
}

/* The wave's shear is too slow to thin this fluid, so it decays as the plain one does. */
carom_status bench_rheology(bench_run *run, carom_error *err) {
    static const char CARREAU[] = "fluid.kinematic_viscosity=0.001 + 0.009*(1 + (10*shear_rate)^2)^-0.32";
    bench_timing plain, t;
    TRY(bench_create_fluid(run, "", err));
    TRY(bench_time_cells(run, grid_cells(&run->sim->model.grid), &plain, err));
    const double viscosity = bench_setting(run, "fluid", "kinematic_viscosity");
    TRY(bench_create_fluid(run, CARREAU, err));
    TRY(bench_time_flow(run, viscosity, &t, err));
    TRY(bench_report_fluid(run, &t, err));
    bench_report_share(run, t.rate.median / plain.rate.median, "a constant viscosity");
    return CAROM_OK;
}
