/* A case's lines of text, and its object in the JSON. */
#include "bench/bench.h"
#include "cli/mpi.h"

#include <stdarg.h>

void bench_record(bench_run *run, const char *format, ...) {
    va_list values;
    va_start(values, format);
    json_object_update_new(run->result, json_vpack_ex(NULL, 0, format, values));
    va_end(values);
}

void bench_print(const bench_run *run, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (run->prints) vprintf(format, values);
    va_end(values);
    fflush(stdout);
}

json_t *bench_rate_json(bench_rate rate) {
    return json_pack("{sf sf sf}", "median", rate.median, "least", rate.least, "most", rate.most);
}

static void report_rate(bench_run *run, const bench_timing *t, const char *size_key, const char *rate_key, int digits) {
    bench_record(run, "{ss si sI so}", "device", t->device, "threads", t->threads, size_key, (json_int_t)t->size,
                 rate_key, bench_rate_json(t->rate));
    bench_print(run, "%-16s %10zu %9.*g (%.*g to %.*g); ", run->spec->name, t->size, digits, 1e-6 * t->rate.median,
                digits, 1e-6 * t->rate.least, digits, 1e-6 * t->rate.most);
}

static void report_ranks(bench_run *run, const bench_timing *t) {
    if (!cli_world()) return;
    bench_record(run, "{si sf}", "ranks", cli_world()->count, "bytes_sent_per_step", t->sent_per_step);
    bench_print(run, "  the bytes are those of the first of %d ranks, which sends %.4g MB a step\n", cli_world()->count,
                1e-6 * t->sent_per_step);
}

carom_status bench_report_particles(bench_run *run, const bench_timing *t, const char *rate_key, carom_error *err) {
    char check[64];
    snprintf(check, sizeof check, "%s%s %.1e, pressure %.3f", t->checked ? t->checked : "drift",
             t->checked ? " out by" : "", t->checked ? t->error : t->drift, t->pressure);
    if (!t->passes)
        return carom_fail(err, CAROM_RUN_FAILED, "%s failed its check (%s), so its rate is withheld; run the tests",
                          run->spec->name, check);
    report_rate(run, t, "particles", rate_key, 4);
    bench_print(run, "%s; %.0f bytes each\n", check, t->bytes_each);
    bench_record(run, "{sf sf s[]}", "pressure", t->pressure, "bytes_per_particle", t->bytes_each, "peers");
    if (t->checked)
        bench_record(run, "{ss sf}", "checked", t->checked, "relative_error", t->error);
    else
        bench_record(run, "{sf}", "energy_drift", t->drift);
    report_ranks(run, t);
    return CAROM_OK;
}

static carom_status report_checked(bench_run *run, const bench_timing *t, const char *size_key, const char *bytes_key,
                                   const char *rate_key, carom_error *err) {
    if (!t->passes)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "%s failed its check, with the %s out by %.2g, so its rate is withheld; run the tests",
                          run->spec->name, t->checked, t->error);
    report_rate(run, t, size_key, rate_key, 5);
    bench_print(run, "%s out by %.1e; %.1f bytes each\n", t->checked, t->error, t->bytes_each);
    bench_record(run, "{ss sf sf}", "checked", t->checked, "relative_error", t->error, bytes_key, t->bytes_each);
    report_ranks(run, t);
    return CAROM_OK;
}

carom_status bench_report_fluid(bench_run *run, const bench_timing *t, carom_error *err) {
    return report_checked(run, t, "cells", "bytes_per_cell", "cell_updates_per_second", err);
}

carom_status bench_report_members(bench_run *run, const bench_timing *t, const char *rate_key, carom_error *err) {
    return report_checked(run, t, "members", "bytes_per_member", rate_key, err);
}

carom_status bench_report_photons(bench_run *run, const bench_timing *t, carom_error *err) {
    return report_checked(run, t, "cells", "bytes_per_cell", "photons_per_second", err);
}

void bench_report_share(bench_run *run, double share, const char *baseline) {
    bench_print(run, "  that is %.3f of the speed of %s\n", share, baseline);
    bench_record(run, "{s{sf}}", "share_of_speed", "median", share);
}
