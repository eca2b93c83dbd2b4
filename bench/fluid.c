/* The lattice-Boltzmann fluid alone: a shear wave, a lid-driven cavity, and a channel with a sphere. */
#include "bench/bench.h"
#include "embedded_street_scene.h"
#include "embedded_wave_scene.h"

#include <stdlib.h>

/* The sound of the channel's sudden start sways its outflow by up to 6%, and has left after so many crossings. */
enum { CROSSINGS_TO_SETTLE = 3 };

/* The channel's wake and boundary layers are still growing, and sound still runs across it. */
static const struct {
    const char *checked;
    double tolerance;
    const char *overrides;
} FLOWS[] = {
    [FLOW_PERIODIC] = {"viscosity", 0.01, ""},
    [FLOW_CAVITY] = {"mass", 1e-6, "box.periodic=false;fluid.velocity=null;walls={z_max: {velocity: [0.05, 0, 0]}}"},
    [FLOW_CHANNEL] = {"outflow", 0.02,
                      "box.periodic=false;fluid.velocity=[0.05, 0, 0];walls={x_min: {inflow: [0.05, 0, 0]}, "
                      "x_max: {pressure: 0}, ball: {sphere: {center: [nx/3, ny/2, nz/2], radius: ny/8}}}"},
};

carom_status bench_create_fluid(bench_run *run, const char *overrides, carom_error *err) {
    const int *cells = run->spec->size;
    char depth[] = "box.size=[nx, ny];kz=0;fluid.velocity.2=null";
    if (cells[2]) snprintf(depth, sizeof depth, "nz=%d", cells[2]);
    return bench_create(run, err, WAVE_SCENE, "nx=%d;ny=%d;%s;run=[{steps: 1e12}];fluid.storage=%s;%s", cells[0],
                        cells[1], depth, run->spec->is_half ? "half" : "float", overrides);
}

double bench_wavenumber2(const bench_run *run) {
    return pow(bench_setting(run, "parameters", "kx"), 2) + pow(bench_setting(run, "parameters", "ky"), 2) +
           pow(bench_setting(run, "parameters", "kz"), 2);
}

carom_status bench_time_cells(bench_run *run, size_t cells, bench_timing *timing, carom_error *err) {
    TRY(bench_take_row(run, err));
    return bench_time_steps(run, cells, timing, err);
}

/* The bytes a second that one core reads and writes in a large copy; 0 if there is no memory for it. */
static double copy_bandwidth(void) {
    const size_t bytes = (size_t)1 << 28;
    char *buffers = malloc(2 * bytes);
    if (!buffers) return 0;
    memset(buffers, 1, 2 * bytes);
    /* Through a pointer that the compiler cannot see into, or it would drop a copy that nothing reads. */
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    double rates[REPEATS];
    for (int k = 0; k < REPEATS; k++) {
        const double began = carom_host_seconds();
        copy(buffers + bytes, buffers, bytes);
        rates[k] = 2 * (double)bytes / (carom_host_seconds() - began);
    }
    free(buffers);
    return bench_rate_of(rates).median;
}

static void report_bandwidth(bench_run *run, double cell_rate) {
    const double bandwidth = copy_bandwidth();
    if (bandwidth == 0) return;
    bench_record(run, "{sf}", "copied_bytes_per_second", bandwidth);
    bench_print(run, "  a copy reads and writes %.3g GB/s: Carom is %.2f times as fast as that moves 19 populations\n",
                1e-9 * bandwidth, cell_rate * sizeof(float[2][19]) / bandwidth);
}

carom_status bench_time_flow(bench_run *run, double viscosity, bench_timing *t, carom_error *err) {
    const bench_case *spec = run->spec;
    TRY(carom_simulation_run(run->sim, ROW_STEPS - run->row_steps, err));
    TRY(bench_take_row(run, err));
    const double *time = &run->sim->state.now.time, began = *time;
    const double mass = bench_column(run, "fluid_mass"), energy = bench_column(run, "fluid_kinetic_energy");
    TRY(bench_time_cells(run, grid_cells(&run->sim->model.grid), t, err));
    switch (spec->walls) {
    case FLOW_PERIODIC: {
        const double decay = log(energy / bench_column(run, "fluid_kinetic_energy")) / (*time - began);
        t->error = decay / (2 * bench_wavenumber2(run) * viscosity) - 1;
        break;
    }
    case FLOW_CAVITY: t->error = bench_column(run, "fluid_mass") / mass - 1; break;
    case FLOW_CHANNEL:
        /* The scene is in lattice units, where sound takes sqrt(3) steps a cell. */
        while (*time < CROSSINGS_TO_SETTLE * sqrt(3) * spec->size[0]) TRY(bench_take_row(run, err));
        t->error = bench_column(run, "x_max.flow_rate") / -bench_column(run, "x_min.flow_rate") - 1;
        break;
    }
    t->checked = FLOWS[spec->walls].checked;
    t->passes = fabs(t->error) <= FLOWS[spec->walls].tolerance;
    return CAROM_OK;
}

carom_status bench_fluid(bench_run *run, carom_error *err) {
    const bench_case *spec = run->spec;
    bench_timing t;
    TRY(bench_create_fluid(run, FLOWS[spec->walls].overrides, err));
    TRY(bench_time_flow(run, bench_setting(run, "fluid", "kinematic_viscosity"), &t, err));
    TRY(bench_report_fluid(run, &t, err));
    if (spec->is_one_core) {
        /* The copy gets the memory that the fluid had. */
        bench_release(run);
        report_bandwidth(run, t.rate.median);
    }
    return CAROM_OK;
}

/* It is timed once its inflow is steady. Sound still sways the outflow. */
carom_status bench_vortex_street(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, STREET_SCENE, "cells_across=%d;run=[{time: 1e6}];output=null", run->spec->size[0]));
    while (run->sim->state.now.time < 2) TRY(bench_take_row(run, err));
    run->averaged = "x_max.flow_rate";
    TRY(bench_time_cells(run, grid_cells(&run->sim->model.grid), &t, err));
    t.checked = "outflow";
    t.error = t.mean / -bench_column(run, "x_min.flow_rate") - 1;
    t.passes = fabs(t.error) <= 0.01;
    return bench_report_fluid(run, &t, err);
}
