/* A rendered case: the process that times it, and its line of text. */
#include "bench/bench.h"

/* The error is the last that the process said. */
static carom_status pass_on_failure(const char *name, int status, FILE *errors, carom_error *err) {
    carom_error_set(err, "the process that times %s gave no result; try `carom bench %s` alone", name, name);
    if (status != CAROM_RUN_FAILED && status != CAROM_BAD_INPUT) return CAROM_RUN_FAILED;
    char line[sizeof err->message];
    fseek(errors, 0, SEEK_SET);
    while (fgets(line, sizeof line, errors)) carom_error_set(err, "%.*s", (int)strcspn(line, "\n"), line);
    return (carom_status)status;
}

static carom_status render_apart(bench_run *run, carom_error *err) {
    char count[16], seconds[32];
    snprintf(seconds, sizeof seconds, "--seconds=%g", run->seconds);
    snprintf(count, sizeof count, "%d", run->threads);
    const char *arguments[] = {"/proc/self/exe",
                               run->spec->name,
                               "--json",
                               "--quiet",
                               seconds,
                               "--device",
                               run->device,
                               run->threads > 0 ? "--threads" : NULL,
                               count,
                               NULL};
    FILE *output = tmpfile(), *errors = tmpfile();
    carom_status status = CAROM_OK;
    if (output && errors) {
        const int ending = bench_run_process(arguments, stdin, output, errors);
        fseek(output, 0, SEEK_SET);
        json_t *results = json_loadf(output, 0, NULL);
        if (ending != 0 || json_object_update(run->result, json_array_get(results, 0)) != 0)
            status = pass_on_failure(run->spec->name, ending, errors, err);
        json_decref(results);
    } else {
        status = carom_fail(err, CAROM_RUN_FAILED, "%s needs two temporary files; make room in /tmp", run->spec->name);
    }
    if (output) fclose(output);
    if (errors) fclose(errors);
    return status;
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bench_rate rate_at(const json_t *object, const char *key) {
    const json_t *rate = json_object_get(object, key);
    return (bench_rate){
        .median = number_at(rate, "median"), .least = number_at(rate, "least"), .most = number_at(rate, "most")};
}

carom_status bench_rendering(bench_run *run, carom_error *err) {
    /* In one process CUDA shares memory with EGL or with GLX, whichever comes first, and only the window uses GLX. */
    const bool needs_process = run->spec->rendering == RENDER_IN_WINDOW && !run->is_alone;
    TRY(needs_process ? render_apart(run, err) : bench_render(run, err));
    const bench_rate frames = rate_at(run->result, "frames_per_second"), share = rate_at(run->result, "share_of_speed");
    bench_print(run, "%-16s %10.0f ", run->spec->name, number_at(run->result, run->spec->view ? "cells" : "particles"));
    if (run->spec->rendering == RENDER_ALONE)
        bench_print(run, "%9.3g (%.3g to %.3g) ms a frame", 1e3 / frames.median, 1e3 / frames.most, 1e3 / frames.least);
    else
        bench_print(run, "%9.3f (%.3f to %.3f) of its speed, at %.1f frames a second", share.median, share.least,
                    share.most, frames.median);
    bench_print(run, "; box covered %.3f; %s\n", number_at(run->result, "box_covered"),
                json_string_value(json_object_get(run->result, "drawn_with")));
    return CAROM_OK;
}
