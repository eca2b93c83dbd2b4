/* Field equations, and photons. */
#include "bench/bench.h"
#include "bench/plain_loops.h"

/* The pattern repeats every 64 cells, and is chaotic for the steps that are timed, so no tile rests. */
static const char GRAY_SCOTT[] =
    "carom: 1\n"
    "parameters: {n: 64}\n"
    "box: {size: [n, n]}\n"
    "grid:\n"
    "  spacing: 1\n"
    "  define: {seed: \"mod(x, 64) < 9 && mod(y, 64) < 14 || mod(x, 64) < 20 && mod(y, 64) < 5\"}\n"
    "  fields:\n"
    "    u: {initial: 1 - seed/2, rate: 0.16*laplacian(u) - u*v^2 + 0.026*(1 - u)}\n"
    "    v: {initial: seed/4, rate: 0.08*laplacian(v) + u*v^2 - 0.079*v}\n"
    "  method: euler\n"
    "  dt: 1\n"
    "run: [{steps: 1e11}]\n";

static const char CONDENSATE[] =
    "carom: 1\n"
    "parameters: {n: 64}\n"
    "box: {size: [16, 16, 16], origin: -8}\n"
    "grid:\n"
    "  cells: [n, n, n]\n"
    "  fields:\n"
    "    psi:\n"
    "      initial: exp(-(x^2 + y^2 + z^2)/4)/(2*pi)^0.75\n"
    "      schrodinger: {mass: 1, hbar: 1, potential: (x^2 + y^2 + z^2)/2 + 100*abs2(psi)}\n"
    "  dt: 0.0004\n"
    "run: [{steps: 1e11}]\n";

static const char LIFE[] = "carom: 1\n"
                           "parameters: {n: 64}\n"
                           "box: {size: [n, n]}\n"
                           "grid:\n"
                           "  spacing: 1\n"
                           "  fields: {a: {initial: 0, next: around(a) == 3 || (a && around(a) == 2)}}\n"
                           "run: [{steps: 1e11}]\n";

static const char CUBE[] = "carom: 1\n"
                           "box: {size: [60, 60, 60], periodic: false}\n"
                           "photons:\n"
                           "  medium: {absorption: 0.005, scattering: 1, anisotropy: 0.01, index: 1.37}\n"
                           "  sources: [{position: [29, 29, 0], direction: [0, 0, 1]}]\n"
                           "  speed: 299.8\n"
                           "  max_time: 5\n"
                           "  cells: [60, 60, 60]\n"
                           "run: [{photons: 1e11}]\n";

static double rate_of_loop(plain_loop *loop, int size) {
    double rates[REPEATS];
    for (int k = 0; k < REPEATS; k++) {
        const double began = carom_host_seconds(), steps = loop(size).steps;
        rates[k] = steps / (carom_host_seconds() - began);
    }
    return bench_rate_of(rates).median;
}

static size_t cells_of(const bench_run *run) { return grid_cells(&run->sim->model.grid); }

/* Each sample is one row, however long that takes. `each` is the work of a step. */
static carom_status time_rows(bench_run *run, double each, bench_timing *t, carom_error *err) {
    double rates[REPEATS];
    for (int k = 0; k < REPEATS; k++) {
        const double began = carom_host_seconds();
        TRY(bench_take_row(run, err));
        rates[k] = each * run->row_steps / bench_seconds_since(began);
    }
    bench_describe(run, cells_of(run), rates, t);
    return CAROM_OK;
}

carom_status bench_gray_scott(bench_run *run, carom_error *err) {
    const int side = run->spec->size[0];
    bench_timing t;
    TRY(bench_create(run, err, GRAY_SCOTT, "n=%d", side));
    run->row_steps = PLAIN_GRID_STEPS;
    TRY(bench_take_row(run, err));
    const double error = bench_column(run, "v.total") / (double)cells_of(run) / plain_gray_scott(64).mean - 1;
    run->row_steps = run->spec->size[1];
    TRY(time_rows(run, (double)cells_of(run), &t, err));
    t.checked = "v.total";
    t.error = error;
    t.passes = fabs(error) < 1e-4 && bench_column(run, "v.max") - bench_column(run, "v.min") > 0.05;
    TRY(bench_report_fluid(run, &t, err));
    if (run->spec->is_one_core)
        bench_report_share(run, t.rate.median / rate_of_loop(plain_gray_scott, side), "a plain loop in C");
    return CAROM_OK;
}

carom_status bench_condensate(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(bench_create(run, err, CONDENSATE, "n=%d", run->spec->size[0]));
    TRY(carom_simulation_thermo(run->sim, err));
    const double energy = bench_column(run, "psi.energy");
    TRY(bench_time_cells(run, cells_of(run), &t, err));
    t.checked = "psi.energy";
    t.error = bench_column(run, t.checked) / energy - 1;
    t.passes = fabs(t.error) < 1e-6 * (double)run->sim->state.now.step;
    return bench_report_fluid(run, &t, err);
}

/* The rate is that of one glider, which keeps its five cells. */
carom_status bench_life(bench_run *run, carom_error *err) {
    bench_timing crowded, t;
    TRY(bench_create(run, err, LIFE, "n=%d;grid.fields.a.initial=random() < 0.4", run->spec->size[0]));
    TRY(bench_time_cells(run, cells_of(run), &crowded, err));
    TRY(bench_create(run, err, LIFE,
                     "n=%d;grid.fields.a.initial=x < 3 && y < 1 || x == 2.5 && y < 2 || x == 1.5 && y == 2.5",
                     run->spec->size[0]));
    TRY(bench_time_cells(run, cells_of(run), &t, err));
    t.checked = "a.total";
    t.error = bench_column(run, t.checked) / 5 - 1;
    t.passes = t.error == 0;
    TRY(bench_report_fluid(run, &t, err));
    bench_report_share(run, t.rate.median / crowded.rate.median, "a random field");
    return CAROM_OK;
}

carom_status bench_photons(bench_run *run, carom_error *err) {
    static const struct {
        const char *changes;
        double absorbed;
    } CUBES[] = {{"", 0.1769},
                 {"photons.outside_index=1", 0.2723},
                 {"photons.outside_index=1;photons.regions={ball: {sphere: {center: [30, 30, 30], radius: 15}, "
                  "absorption: 0.002, scattering: 5, anisotropy: 0.9, index: 1}}",
                  0.2702}};
    bench_timing t;
    TRY(bench_create(run, err, CUBE, "%s", CUBES[run->spec->size[1]].changes));
    run->row_steps = run->spec->size[0];
    TRY(bench_take_row(run, err));
    TRY(time_rows(run, 1, &t, err));
    t.checked = "absorbed";
    t.error = bench_column(run, t.checked) / CUBES[run->spec->size[1]].absorbed - 1;
    t.passes = fabs(t.error) < 0.01;
    TRY(bench_report_photons(run, &t, err));
    if (run->spec->is_one_core)
        bench_report_share(run, t.rate.median / rate_of_loop(plain_cube, run->row_steps), "a plain loop in C");
    return CAROM_OK;
}
