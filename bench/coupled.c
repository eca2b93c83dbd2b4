/* A fluid with a scalar, thermal noise or particles, beside the same work done apart. */
#include "bench/bench.h"

#include <stdlib.h>

#define POINTS                                                                                       \
    "types={A: {mass: 10}};particles=[{random: 100000, temperature: 1e-4, velocity: [0.02, 0, 0]}];" \
    "forces=[{pair: wca, epsilon: 1e-4, sigma: 1}];dynamics={method: verlet, dt: 1};view=null;"

/* The scalar is a wave with the flow's own crests, so it only diffuses. */
static const struct {
    const char *checked;
    double tolerance;
    const char *overrides;
} COUPLINGS[] = {
    [WITH_SCALAR] = {"amplitude", 0.01, "fluid.scalars={c: {diffusivity: 0.01, initial: sin(kx*x + ky*y + kz*z)}}"},
    [WITH_NOISE] = {"temperature", 0.01, "fluid.kT=1e-4;fluid.velocity=null;fluid.kinematic_viscosity=0.1"},
    [WITH_TRACERS] = {"count", 0, "particles=[{random: 1000000, diameter: 0}];fluid.coupling={method: tracer}"},
    [WITH_POINTS] = {"momentum", 1e-5, POINTS "fluid.coupling={method: point, drag: 0.5}"},
    [WITH_SPHERES] = {"momentum", 1e-5,
                      "types={A: {diameter: 12, density: 1.5}};particles=[{random: 10000, velocity: [0.02, 0, 0]}];"
                      "forces=[{contact: hooke, stiffness: 100, restitution: 0.9, friction: 0.3}];"
                      "dynamics={method: verlet, dt: 0.25};fluid.coupling={method: resolved}"},
    [WITH_BEADS] =
        {"momentum", 1e-3,
         "types={A: {mass: 10}};particles=[{random: 216, temperature: 1e-4, velocity: [0.02, 0, 0]}];"
         "forces=[{pair: wca, epsilon: 1e-4, sigma: 1}];dynamics={method: verlet, dt: 1};fluid.kT=1e-4;"
         "fluid.velocity=[0.02, 0, 0];fluid.kinematic_viscosity=0.1;fluid.coupling={method: point, drag: 0.5}"},
};

/* The scalar's norm, with its decay by diffusion undone. */
static carom_status find_amplitude(bench_run *run, double *amplitude, carom_error *err) {
    const carom_state *state = &run->sim->state;
    const size_t cells = grid_own_cells(&state->model->grid);
    /* It follows the velocity and the pressure. */
    float *fields = malloc(cells * sizeof(float[5]));
    if (!fields) return carom_out_of_memory(err);
    const carom_status status = state->fields->read(state->field_owner, fields, err);
    double squares = 0;
    for (size_t k = 4 * cells; k < 5 * cells && status == CAROM_OK; k++) squares += (double)(fields[k] * fields[k]);
    free(fields);
    TRY(status);
    TRY(carom_allreduce_sum(state->device->ranks, &squares, 1, err));
    *amplitude = sqrt(squares) * exp(0.01 * bench_wavenumber2(run) * state->now.time);
    return CAROM_OK;
}

/* What should stay as it is; or with noise, reach equipartition. */
static carom_status find_invariant(bench_run *run, double *value, carom_error *err) {
    TRY(carom_simulation_thermo(run->sim, err));
    switch (run->spec->coupled) {
    case WITH_SCALAR: return find_amplitude(run, value, err);
    case WITH_NOISE: *value = bench_column(run, "fluid_kinetic_energy"); break;
    case WITH_TRACERS: *value = bench_column(run, "particles"); break;
    case WITH_POINTS:
    case WITH_BEADS:
    case WITH_SPHERES: *value = bench_column(run, "momentum_x") + bench_column(run, "fluid_momentum_x"); break;
    }
    return CAROM_OK;
}

/* Adds the time that a part takes for a cell. */
static carom_status time_apart(bench_run *run, const char *overrides, size_t cells, double *seconds, carom_error *err) {
    bench_timing part;
    TRY(bench_create_fluid(run, overrides, err));
    TRY(bench_time_cells(run, cells, &part, err));
    *seconds += 1 / part.rate.median;
    return CAROM_OK;
}

carom_status bench_coupled(bench_run *run, carom_error *err) {
    const bench_case *spec = run->spec;
    TRY(bench_create_fluid(run, COUPLINGS[spec->coupled].overrides, err));
    const size_t cells = grid_cells(&run->sim->model.grid);
    bench_timing t;
    double first = 0, last = 0, apart = 0;
    TRY(find_invariant(run, &first, err));
    if (spec->coupled == WITH_NOISE) first = 1.5 * (double)cells * bench_setting(run, "fluid", "kT");
    TRY(bench_time_cells(run, cells, &t, err));
    TRY(find_invariant(run, &last, err));
    t.checked = COUPLINGS[spec->coupled].checked;
    t.error = last / first - 1;
    t.passes = fabs(t.error) <= COUPLINGS[spec->coupled].tolerance;
    const bool has_points = spec->coupled == WITH_POINTS;
    TRY(time_apart(run, "", cells, &apart, err));
    if (has_points) TRY(time_apart(run, POINTS "fluid=null", cells, &apart, err));
    TRY(bench_report_fluid(run, &t, err));
    bench_report_share(run, t.rate.median * apart,
                       has_points ? "the fluid and the particles, run apart" : "the plain fluid");
    return CAROM_OK;
}
