/* carom-bench, which `carom bench` starts with the arguments that follow its name. */
#include "bench/bench.h"
#include "cli/commands.h"
#include "cli/mpi.h"
#include "core/spelling.h"

static void print_cases(void) {
    puts("\nCases:");
    for (const bench_case *c = BENCH_CASES; c->name; c++) printf("  %-21s %s\n", c->name, c->purpose);
    printf("  %-21s %s\n", "all", "Every case, on a GPU of 80 GB");
}

static carom_status find_case(const char *name, const bench_case **found, carom_error *err) {
    carom_spelling spelling = {.word = name};
    for (*found = BENCH_CASES; (*found)->name; ++*found) {
        if (strcmp(name, (*found)->name) == 0) return CAROM_OK;
        carom_spelling_offer(&spelling, (*found)->name);
    }
    return carom_fail(err, CAROM_BAD_INPUT, "there is no case '%.80s'; use one of %s", name, spelling.known);
}

static bool names_only(const cli_options *options, const char *name) {
    return options->operand_count == 1 && strcmp(options->operands[0], name) == 0;
}

static carom_status run_case(const bench_case *c, const cli_options *options, json_t *results, carom_error *err) {
    if (cli_world() && (c->is_one_core || c->rendering != NOT_RENDERED || c->writes))
        return carom_fail(err, CAROM_BAD_INPUT, "%s times one process; run it without mpirun", c->name);
    bench_run run = {.spec = c,
                     .device = c->is_one_core ? "cpu" : options->device,
                     .threads = c->is_one_core ? 1 : options->threads,
                     .seconds = options->seconds,
                     .row_steps = c->is_watched ? 1 : ROW_STEPS,
                     .prints = !options->json,
                     .is_alone = names_only(options, c->name),
                     .result = json_pack("{ss}", "case", c->name)};
    const carom_status status = c->time(&run, err);
    if (status == CAROM_OK) json_array_append(results, run.result);
    json_decref(run.result);
    bench_release(&run);
    bench_remove_scratch(&run);
    return status;
}

/* A case that fails, or does not fit the device, does not stop the rest. */
static carom_status run_suite(bool is_gpu, bool skips_rendering, const cli_options *options, json_t *results,
                              carom_error *err) {
    int failures = 0;
    for (const bench_case *c = BENCH_CASES; c->name; c++) {
        const bool is_wanted = names_only(options, "all") || c->when == EVERYWHERE || (c->when == ON_GPUS && is_gpu);
        if (!is_wanted || (c->rendering != NOT_RENDERED && skips_rendering)) continue;
        if (run_case(c, options, results, err) == CAROM_OK) continue;
        fprintf(stderr, "%s was not timed: %s\n", c->name, err->message);
        failures++;
    }
    return failures == 0 ? CAROM_OK : carom_fail(err, CAROM_RUN_FAILED, "%d cases were not timed; see above", failures);
}

static carom_status run_cases(const cli_options *options, json_t *results, carom_error *err) {
    const bench_case *c;
    const bool takes_all = names_only(options, "all"), is_suite = takes_all || options->operand_count == 0;
    for (int k = 0; k < options->operand_count && !takes_all; k++) TRY(find_case(options->operands[k], &c, err));
    if (cli_world() && is_suite)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "not every case runs on several ranks; name some, such as melt-1m or fluid-256");
    cli_sweep_ask_for_queues();
    carom_device dev;
    TRY(carom_device_open_among(cli_world(), options->device, options->threads, &dev, err));
    carom_error why;
    const bool is_gpu = dev.is_gpu;
    const bool skips_rendering = is_gpu && options->operand_count == 0 && !carom_image_can_draw(&dev, &why);
    if (skips_rendering) fprintf(stderr, "Pictures are not timed: %s.\n", why.message);
    if (!options->quiet && cli_speaks()) fprintf(stderr, "Timing on %s.\n", carom_device_describe(&dev).message);
    carom_device_close(&dev);
    if (takes_all && !is_gpu)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "`all` would take days on a CPU; name some cases, or none for those that suit it");
    if (!options->json)
        puts("case                   size  million particle-steps, collisions, cell updates, trajectories or reactions "
             "a second: the median of five (and the spread); checks");
    if (is_suite) return run_suite(is_gpu, skips_rendering, options, results, err);
    for (int k = 0; k < options->operand_count; k++) {
        TRY(find_case(options->operands[k], &c, err));
        TRY(run_case(c, options, results, err));
    }
    return CAROM_OK;
}

static int bench(const cli_options *options, carom_error *err) {
    if (options->help) {
        cli_print_help(COMMAND_BENCH, print_cases);
        return 0;
    }
    json_t *results = json_array();
    const carom_status status = run_cases(options, results, err);
    if (options->json && json_array_size(results) > 0) {
        json_dumpf(results, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    json_decref(results);
    return (int)status;
}

int main(int argc, char **argv) { return cli_main(argc, argv, COMMAND_BENCH, bench); }
