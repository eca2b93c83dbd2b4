#include "tests/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

carom_device device;
const char *device_request;
carom_error failure;
static const char *device_name;

void check_near(double got, double want, double tolerance, const char *what, const char *file, int line) {
    if (fabs(got - want) <= tolerance) return;
    print_error("%s is %.12g, and not %.12g to within %.3g\n", what, got, want, tolerance);
    _fail(file, line);
}

void check_ok(carom_status status, const char *file, int line) {
    if (status == CAROM_OK) return;
    print_error("%s\n", failure.message);
    _fail(file, line);
}

bool begin_tests(int argc, char **argv) {
    device_name = argc > 1 ? argv[1] : "cpu";
    device_request = strcmp(device_name, "windows") == 0 ? "cpu" : device_name;
    if (argc > 2) cmocka_set_test_filter(argv[2]);
    if (carom_device_open(device_request, 0, &device, &failure) == CAROM_OK) return true;
    printf("skipped: %s\n", failure.message);
    return false;
}

int end_tests(int failures) {
    carom_device_close(&device);
    return failures != 0;
}

carom_simulation *simulate(const char *format, ...) {
    char text[4096] = "carom: 1\n";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    carom_scene *scene;
    carom_simulation *sim;
    CHECK_OK(carom_scene_parse(text, strlen(text), "test.yaml", &scene, &failure));
    CHECK_OK(carom_simulation_create(scene, device_request, &sim, &failure));
    carom_scene_destroy(scene);
    if (strcmp(device_name, "windows") == 0) sim->engines.scheduler = &carom_window_scheduler;
    return sim;
}

void seem_small(carom_simulation *sim) { sim->device.multiprocessors = 0; }

carom_simulation *finish(carom_simulation *sim) {
    CHECK_OK(carom_simulation_advance(sim, INT64_MAX, &failure));
    assert_true(carom_simulation_ended(sim));
    return sim;
}

double measure(carom_simulation *sim, const char *column) {
    double value = nan("");
    CHECK_OK(carom_simulation_measure(sim, column, &value, &failure));
    return value;
}

const carom_average *last_average(const carom_simulation *sim, int column) {
    return &sim->records[sim->plan.stage_count - 1].averages[column];
}

const carom_frame *present_frame(carom_simulation *sim) {
    CHECK_OK(carom_simulation_fetch(sim, &failure));
    return &sim->engines.frame;
}

FILE *scratch_file(char *path) {
    const int descriptor = mkstemp(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file) perror(path), abort();
    return file;
}

FILE *open_reference(const char *path) {
    FILE *table = fopen(path, "r");
    if (!table) fail_msg("cannot read %s; run the test from the project's root", path);
    return table;
}

bool next_reference_row(FILE *table, char line[256], char **fields, int count) {
    while (fgets(line, 256, table)) {
        if (!isdigit((unsigned char)*line)) continue;
        for (int k = 0; k < count; k++) fields[k] = strsep(&line, ",\n");
        return true;
    }
    return false;
}
