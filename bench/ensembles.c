/* Ensembles of equations and of reactions. */
#include "bench/bench.h"
#include "bench/plain_loops.h"

static const char LORENZ[] = "carom: 1\n"
                             "parameters: {members: 1}\n"
                             "ensemble:\n"
                             "  vary: {rho: {from: 0, to: 21, count: members}}\n"
                             "  variables: {x: 1, y: 0, z: 0}\n"
                             "  rates: {x: 10*(y - x), y: x*(rho - z) - y, z: x*y - 8/3*z}\n"
                             "run: [{time: 10}]\n"
                             "output: [{thermo: thermo.csv, interval: 10}]\n";

static const char GENE[] = "carom: 1\n"
                           "parameters: {members: 1}\n"
                           "ensemble:\n"
                           "  copies: members\n"
                           "  variables: {M: 0, P: 0}\n"
                           "  reactions: [{reaction: -> M, rate: 10}, {reaction: M -> M + P, rate: 5},\n"
                           "              {reaction: M ->, rate: 1}, {reaction: P ->, rate: 0.1}]\n"
                           "run: [{time: 100}]\n"
                           "output: [{thermo: thermo.csv, interval: 100}]\n";

typedef struct {
    const char *scene, *checked, *rate_key;
    bool counts_steps; /* and not members */
    plain_loop *loop;
    int loop_members;
} ensemble_case;

/* A sample is a whole run of the compiled kernel, from taking its memory to its last statistics. The first warms up. */
static carom_status time_runs(bench_run *run, const ensemble_case *c, bench_timing *t, carom_error *err) {
    const int members = run->spec->size[0];
    double rates[1 + REPEATS];
    for (size_t k = 0; k < COUNT_OF(rates); k++) {
        TRY(bench_create(run, err, c->scene, "members=%d;ensemble.precision=%s", members,
                         run->spec->is_float ? "float" : "double"));
        const double began = carom_host_seconds();
        TRY(carom_simulation_run(run->sim, INT64_MAX, err));
        TRY(carom_simulation_thermo(run->sim, err));
        const double seconds = bench_seconds_since(began);
        const double steps = run->sim->state.records->counts[run->sim->model.stages->engine->work_count];
        rates[k] = (c->counts_steps ? steps : members) / seconds;
    }
    bench_describe(run, (size_t)members, rates + 1, t);
    return CAROM_OK;
}

static bench_rate time_loop(const ensemble_case *c) {
    double rates[REPEATS];
    for (int k = 0; k < REPEATS; k++) {
        const double began = carom_host_seconds();
        const plain_result result = c->loop(c->loop_members);
        rates[k] = (c->counts_steps ? result.steps : c->loop_members) / (carom_host_seconds() - began);
    }
    return bench_rate_of(rates);
}

static carom_status bench_ensemble(bench_run *run, ensemble_case c, double expected, carom_error *err) {
    bench_timing t;
    TRY(time_runs(run, &c, &t, err));
    t.checked = c.checked;
    t.error = bench_column(run, c.checked) / expected - 1;
    t.passes = fabs(t.error) < 0.005 && bench_column(run, "failed") == 0;
    TRY(bench_report_members(run, &t, c.rate_key, err));
    if (run->spec->is_one_core) bench_report_share(run, t.rate.median / time_loop(&c).median, "a plain loop in C");
    return CAROM_OK;
}

carom_status bench_lorenz(bench_run *run, carom_error *err) {
    const ensemble_case c = {.scene = LORENZ,
                             .checked = "z.mean",
                             .rate_key = "trajectories_per_second",
                             .loop = plain_lorenz,
                             .loop_members = 10000};
    return bench_ensemble(run, c, plain_lorenz(c.loop_members).mean, err);
}

/* The means of reactions of the first order follow the rate equations. */
carom_status bench_gillespie(bench_run *run, carom_error *err) {
    const ensemble_case c = {.scene = GENE,
                             .checked = "P.mean",
                             .rate_key = "reactions_per_second",
                             .counts_steps = true,
                             .loop = plain_gene,
                             .loop_members = 1000};
    return bench_ensemble(run, c, 500 * (1 - exp(-10) / 0.9), err);
}
